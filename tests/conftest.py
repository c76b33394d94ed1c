import functools
import os
import signal

import pytest
from hypothesis import settings

from mendgate import FunctionModel
from mendgate.hunt.reading import Reader
from mendgate.hunt.reward import RewardModel
from tests.endpoint import Endpoint

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")
# A background job ignores Ctrl-C, and would pass that on to the commands under test.
signal.signal(signal.SIGINT, signal.default_int_handler)
# Tests run side by side, and torch's threads spin while they wait for a core.
os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.fixture(scope="session", autouse=True)
def private_environment(tmp_path_factory):
    """No test sees the user's settings, state or provider keys."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("MENDGATE_", "OPENAI_", "ANTHROPIC_")):
                patch.delenv(name)
        patch.setenv("MENDGATE_HOME", str(tmp_path_factory.mktemp("home")))
        yield


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def endpoint(monkeypatch):
    """A mock provider, which both SDKs are pointed at."""
    server = Endpoint()
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
    yield server
    server.close()


@pytest.fixture
def scripted(monkeypatch, tmp_path):
    """Makes `openai:NAME` a model that answers by `function(NAME, text)`, and returns its calls."""
    monkeypatch.setenv("MENDGATE_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("MENDGATE_MODEL", "openai:coder")
    monkeypatch.chdir(tmp_path)

    def install(function):
        calls = []

        class Scripted(FunctionModel):
            async def aclose(self):
                pass

        def open_model(spec, settings):
            def answer(messages):
                calls.append("\n".join(message.content for message in messages))
                return function(spec.removeprefix("openai:"), calls[-1])

            return Scripted(answer, spec)

        monkeypatch.setattr("mendgate.parts.open_model", open_model)
        return calls

    return install


@pytest.fixture(scope="session")
def shared_reader(private_environment):
    return functools.cache(lambda: Reader(threads=1))


@pytest.fixture
def warm_reward(shared_reader, monkeypatch):
    """The real reward model, whose language model is loaded once for all the tests."""
    monkeypatch.setattr(RewardModel, "_reader", property(lambda _: shared_reader()))


def pytest_collection_modifyitems(items):
    """Training takes longest, so it starts first."""
    items.sort(key=lambda item: "test_judges" not in item.nodeid)

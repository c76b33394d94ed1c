import contextlib
import os
import signal
import subprocess
import sys
import tempfile
import time
import venv
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from mendgate.errors import InputError
from mendgate.sandbox import open_sandbox, parse_suite, probe_backends
from mendgate.types import Run
from tests.disk import full_disk

STARTS_A_SLEEPER = (
    "import subprocess, time\n"
    "subprocess.Popen(['sleep', '59'], start_new_session=True)\n"
    "open('litter', 'w').close()\n"
)
HANGS = STARTS_A_SLEEPER + "time.sleep(59)"
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="counts processes as Linux does")


def eventually(condition):
    deadline = time.monotonic() + 30
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def running(processes):
    """The names of those that are still alive."""
    names = []
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                names.append(process.name())
    return names


@pytest.fixture
def started(tmp_path, monkeypatch):
    """Lists the processes begun during the test. Temporary folders go under tmp_path."""
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    before = set(psutil.Process().children(recursive=True))
    return lambda: [new for new in psutil.Process().children(recursive=True) if new not in before]


def once_asleep(started):
    eventually(lambda: "sleep" in running(started()))
    return started()


def test_nothing_starts_until_the_first_run(started):
    with open_sandbox():
        assert not started()


def test_a_child_does_not_survive_a_timeout(backend, started, tmp_path):
    with open_sandbox(backend=backend.name, timeout=1) as sandbox, ThreadPoolExecutor() as threads:
        result = threads.submit(sandbox.run, HANGS)
        processes = once_asleep(started)
        assert result.result().error == "TimeoutError: timed out after 1 s"
        assert result.result().error_line == 4
        assert not running(processes)
        assert not list(tmp_path.iterdir())


def test_a_child_does_not_survive_a_clean_run(backend, started):
    with open_sandbox(backend=backend.name) as sandbox:
        assert not sandbox.run(STARTS_A_SLEEPER).error
        assert "sleep" not in running(started())


def test_ignoring_the_alarm_does_not_help(backend):
    code = "import signal, time; signal.signal(signal.SIGALRM, signal.SIG_IGN); time.sleep(59)"
    with open_sandbox(backend=backend.name, timeout=0.1) as sandbox:
        assert sandbox.run(code).error.startswith("TimeoutError")


def test_close_from_another_thread_ends_a_run(backend, started, tmp_path):
    sandbox = open_sandbox(backend=backend.name, timeout=59)
    with ThreadPoolExecutor() as threads:
        result = threads.submit(sandbox.run, HANGS)
        processes = once_asleep(started)
        sandbox.close()
        assert not running(processes)
        assert not list(tmp_path.iterdir())
    assert result.result() == sandbox.run("") == Run(not_run="The sandbox was closed.")


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_nothing_survives_the_parent(backend, started, tmp_path, ending):
    script = (
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "from mendgate.sandbox import open_sandbox\n"
        f"open_sandbox(backend={backend.name!r}, timeout=59).run({HANGS!r})"
    )
    with subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.DEVNULL) as parent:
        processes = once_asleep(started)
        parent.send_signal(ending)
    eventually(lambda: not running(processes))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("victim", [0, -1], ids=["first process", "fork server"])
def test_a_killed_server_is_replaced(backend, started, tmp_path, victim):
    with open_sandbox(backend=backend.name) as sandbox:
        sandbox.run("")
        processes = started()
        processes[victim].kill()
        eventually(lambda: not running([processes[victim]]))
        assert sandbox.run("print(1)").output == "1\n"
    eventually(lambda: not running(processes))
    assert not list(tmp_path.iterdir())


def sleeper_among(processes):
    return next(process for process in processes if running([process]) == ["sleep"])


def kill_during_a_run(started, victim):
    processes = once_asleep(started)
    sleeper = sleeper_among(processes)
    (sleeper.parent().parent() if victim == "fork server" else processes[0]).kill()
    eventually(lambda: not running([sleeper]))
    return processes


@pytest.mark.parametrize("victim", ["first process", "fork server"])
def test_a_run_whose_server_is_killed_is_made_again(backend, started, victim):
    code = "import subprocess\nsubprocess.run(['sleep', '59'])\nprint('woken')"
    with open_sandbox(backend=backend.name, timeout=59) as sandbox, ThreadPoolExecutor() as threads:
        result = threads.submit(sandbox.run, code)
        kill_during_a_run(started, victim)
        sleeper_among(once_asleep(started)).kill()
        assert (result.result().error, result.result().output) == ("", "woken\n")


def test_a_run_that_loses_two_servers_fails_and_leaves_nothing(backend, started, tmp_path):
    with open_sandbox(backend=backend.name, timeout=59) as sandbox, ThreadPoolExecutor() as threads:
        result = threads.submit(sandbox.run, HANGS)
        processes = [each for _ in range(2) for each in kill_during_a_run(started, "first process")]
        assert result.result().error == "RuntimeError: the sandbox was stopped"
    eventually(lambda: not running(processes))
    assert not list(tmp_path.iterdir())


def test_a_full_disk_is_named_and_is_no_fault_of_the_code(jail):
    jail.run("")
    with full_disk():
        run = jail.run("print(1)")
    assert (run.error, run.not_run.rpartition(": ")[2]) == ("", "File too large.")
    assert jail.run("print(1)").output == "1\n"


def test_threads_run_at_once_without_mixing(jail):
    code = "import time; open('f', 'w').write('{}'); time.sleep(0.05); print(open('f').read())"
    with ThreadPoolExecutor(6) as threads:
        runs = threads.map(jail.run, map(code.format, range(12)))
    assert [int(run.output) for run in runs] == list(range(12))


def test_runs_leak_no_descriptors(jail):
    jail.run("")
    before = psutil.Process().num_fds()
    for code in ("", "1 / 0", "import os; os._exit(1)"):
        jail.run(code)
    assert psutil.Process().num_fds() == before


def test_without_a_backend_nothing_runs(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with open_sandbox(backend="bubblewrap") as sandbox:
        result = sandbox.run(f"open({str(tmp_path / 'ran')!r}, 'w')")
    assert "bwrap is not installed" in result.not_run
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ("echo 'bwrap: No permissions to create a namespace' >&2; exit 1", "No permissions"),
        ("echo; exit 0", "did not start"),
    ],
)
def test_a_blocked_bubblewrap_is_explained_and_passed_over(tmp_path, monkeypatch, script, reason):
    (tmp_path / "bwrap").write_text(f"#!/bin/sh\n{script}\n")
    (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    bubblewrap, landlock, _ = probe_backends()
    assert not bubblewrap.available
    assert reason in bubblewrap.reason
    with open_sandbox() as sandbox:
        assert sandbox.run("").backend == ("landlock" if landlock.available else "")


def test_windows_says_that_nothing_ran():
    script = (
        "import msgspec, platform, shutil, subprocess, sys, sysconfig, tempfile\n"
        "sysconfig.get_paths(); sys.platform = 'win32'\n"
        "sys.modules.update(fcntl=None, resource=None)\n"
        "from mendgate.sandbox import open_sandbox\n"
        "print(open_sandbox().run('').not_run)"
    )
    assert b"nothing was run" in subprocess.check_output([sys.executable, "-c", script])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"python": "/no/such/python"}, "no Python at /no/such/python"),
        ({"python": str(Path(__file__).parent)}, "no Python at"),
        ({"python": "/bin/true"}, "not a working Python"),
        ({"backend": "docker"}, "choose from bubblewrap"),
        ({"timeout": 0}, "timeout is 0"),
        ({"timeout": float("nan")}, "timeout is nan"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(InputError, match=message):
        open_sandbox(**settings)


@pytest.fixture
def project(tmp_path):
    """A project with its own environment, one library, and an editable install of itself."""
    folder = tmp_path / "my project"
    venv.create(folder / ".venv", symlinks=True)
    packages = next(folder.glob(".venv/lib/*/site-packages"))
    (packages / "theirs.py").write_text("ANSWER = 42")
    (packages / "editable.pth").write_text(str(folder))
    (folder / "settings.py").write_text("KEY = 'private'")
    return folder


def test_the_users_environment_gives_its_libraries_but_not_its_project(backend, project):
    tests = "import pytest\ndef test_it():\n    assert ANSWER == pytest.approx(42)"
    with open_sandbox(python=str(project / ".venv"), backend=backend.name) as sandbox:
        assert sandbox.run("from theirs import ANSWER", parse_suite(tests, "t.py")).passed == 1
        assert sandbox.run("import msgspec").error.startswith("ModuleNotFoundError")
        assert sandbox.run("import settings").error.startswith("ModuleNotFoundError")


@pytest.mark.parametrize("change", ["os.fchmod(os.open(path, 0), 0o777)", "open(path, 'a')"])
def test_the_users_environment_is_read_only(backend, project, change):
    code = f"import os, theirs\npath = theirs.__file__\n{change}"
    with open_sandbox(python=str(project / ".venv"), backend=backend.name) as sandbox:
        assert sandbox.run(code).error_line == 3


def test_tests_are_compiled_in_the_jail_for_another_python_version(check, monkeypatch):
    monkeypatch.setattr("mendgate.sandbox.interpreter.Interpreter.shares_our_bytecode", False)
    result = check("x = 1", "assert x == 1\ndef test_it():\n    assert x == 2")
    assert [outcome.detail for outcome in result.outcomes] == ["", "x was 1, expected 2"]

"""A program written against a release keeps working."""

import pytest

from tests.compatibility import surface


@pytest.fixture(scope="module")
def now():
    return surface.promises(surface.current())


def test_nothing_public_is_removed_or_changed(now):
    if broken := surface.promises(surface.recorded()) - now:
        advice = "Programs rely on these. Keep them, and add the new form beside them:"
        pytest.fail("\n".join([advice, *sorted(broken)]), pytrace=False)


def test_everything_public_is_recorded(now):
    if added := now - surface.promises(surface.recorded()):
        advice = "To promise these for good, run `python -m tests.compatibility.surface`:"
        pytest.fail("\n".join([advice, *sorted(added)]), pytrace=False)

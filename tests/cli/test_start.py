import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
@pytest.mark.parametrize("arguments", [["--version"], ["log", "--json"], ["review", "empty.py"]])
def test_a_full_disk_under_stdout_is_one_line_and_no_success(tmp_path, arguments):
    (tmp_path / "empty.py").touch()
    command = [Path(sys.executable).with_name("mendgate"), *arguments]
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True, cwd=tmp_path)
    assert (done.returncode, done.stderr) == (4, "mendgate: No space left on device.\n")

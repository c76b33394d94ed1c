import gzip
import os
import stat
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import pytest

from mendgate import InputError, files
from mendgate.files import read_rows, read_text, write_atomically
from tests.disk import full_disk


@dataclass
class Row:
    prompt: str


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.jsonl", b'\xef\xbb\xbf{"prompt": "a", "extra": 1}\r\n\r\n{"prompt": "b"}'),
        ("a.jsonl", b'{"prompt": "a"}\r{"prompt": "b"}\r'),
        ("a.json", b' [{"prompt": "a"},\n{"prompt": "b"}]'),
        ("a.jsonl.gz", gzip.compress(b'{"prompt": "a"}\n{"prompt": "b"}\n', mtime=0)),
    ],
)
def test_rows_read_the_same_however_they_were_saved(tmp_path, name, data):
    (tmp_path / name).write_bytes(data)
    assert read_rows(tmp_path / name, Row) == [Row("a"), Row("b")]


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b'{"prompt": "a"}\n\n{"text": 1}', "line 3.*prompt"),
        (b"\xff\xfe{", "not UTF-8"),
        (b'[{"prompt": "a"}, {"prompt": 1}]', "item 2.*prompt"),
        (b'[{"prompt": "a"},]', "trailing comma"),
        (b'{\n  "prompt": "a"\n}', "spreads an object over lines"),
        pytest.param(b"[" * 200_000, "recursion", id="deep"),
    ],
)
def test_a_bad_row_is_named(tmp_path, data, words):
    (tmp_path / "a.jsonl").write_bytes(data)
    with pytest.raises(InputError, match=words):
        read_rows(tmp_path / "a.jsonl", Row)


def test_a_replaced_file_keeps_its_mode_and_its_link(tmp_path):
    script, link = tmp_path / "script", tmp_path / "link"
    script.touch(mode=0o700)
    link.symlink_to(script)
    write_atomically(link, b"new")
    assert (script.read_bytes(), script.stat().st_mode & 0o777) == (b"new", 0o700)
    assert sorted(tmp_path.iterdir()) == [link, script]


def test_an_endless_or_inflating_file_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "LARGEST_FILE", 2_000_000)
    (tmp_path / "a.gz").write_bytes(gzip.compress(bytes(2_000_001)))
    for path in (Path("/dev/zero"), tmp_path / "a.gz"):
        with pytest.raises(InputError, match="is over 2 MB"):
            read_text(path)


def test_a_full_disk_leaves_the_old_file_and_no_litter(tmp_path):
    report = tmp_path / "report"
    report.write_text("old")
    with full_disk(), pytest.raises(InputError, match=r"Cannot write .*report: File too large"):
        write_atomically(report, b"new")
    assert (report.read_text(), list(tmp_path.iterdir())) == ("old", [report])


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_atomically(pipe, b"report")
        assert reader.read() == b"report"
    assert stat.S_ISFIFO(pipe.stat().st_mode)


def test_threads_that_write_one_file_leave_it_whole(tmp_path):
    path = tmp_path / ("n" * 255)
    versions = [bytes([number]) * 10_000 for number in range(200)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda data: write_atomically(path, data), versions))
    assert path.read_bytes() in versions
    assert list(tmp_path.iterdir()) == [path]

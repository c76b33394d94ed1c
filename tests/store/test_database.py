"""The file under stress: other processes, crashes, a full disk, damage and other versions."""

import os
import resource
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import msgspec
import pytest

from mendgate.store import Query, StoreError, database, open_store
from mendgate.store.reviews import StoredReview
from mendgate.types import Answer
from tests.store.samples import REPAIRED, entry

WRITER = """
import sys
from mendgate.store import open_store
from tests.store.samples import entry

print("ready", flush=True)
for home in sys.stdin:
    __import__("os").environ["MENDGATE_HOME"] = home.strip()
    with open_store() as store:
        for _ in range(int(sys.argv[1])):
            print(store.record(entry("words " * 3000)), flush=True)
"""


def start_writer(runs):
    """A process that records runs in each home that it is sent, and prints their ids."""
    command, pipe = [sys.executable, "-c", WRITER, str(runs)], subprocess.PIPE
    root = Path(__file__).parents[2]
    writer = subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, bufsize=1, cwd=root)
    assert writer.stdout.readline() == "ready\n"
    return writer


def ids_in(store):
    return {run.id for run in store.export(Query())}


def execute(path, script):
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)


def test_the_file_its_sidecars_and_its_folders_are_private(store, path):
    before = os.umask(0)
    try:
        store.record(entry())
    finally:
        os.umask(before)
    modes = {file.name: file.stat().st_mode & 0o777 for file in path.parent.iterdir()}
    assert modes == dict.fromkeys(["runs.db", "runs.db-wal", "runs.db-shm"], 0o600)
    assert [folder.stat().st_mode & 0o777 for folder in path.parents[:2]] == [0o700, 0o700]


def test_threads_share_a_store(store):
    with ThreadPoolExecutor(8) as threads:
        ids = list(threads.map(lambda number: store.record(entry(str(number))), range(64)))
    assert [store.get(run_id).prompt for run_id in ids] == list(map(str, range(64)))


def test_processes_create_and_share_a_store_at_once(tmp_path, monkeypatch):
    writers = [start_writer(3) for _ in range(4)]
    for attempt in range(10):
        monkeypatch.setenv("MENDGATE_HOME", str(tmp_path / str(attempt)))
        for writer in writers:
            print(os.environ["MENDGATE_HOME"], file=writer.stdin)
        acknowledged = {writer.stdout.readline().strip() for writer in writers * 3}
        assert len(acknowledged) == 12
        assert ids_in(open_store()) == acknowledged
    for writer in writers:
        writer.communicate()


def test_killing_a_writer_loses_no_acknowledged_run(store, path):
    acknowledged = set()
    for runs in (1, 7, 30):
        with start_writer(10**6) as writer:
            print(path.parents[1], file=writer.stdin)
            acknowledged |= {writer.stdout.readline().strip() for _ in range(runs)}
            writer.kill()
            acknowledged |= set(writer.stdout.read().split())
        assert acknowledged <= ids_in(store)
    with closing(sqlite3.connect(path)) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    assert store.record(entry())


def test_a_full_store_says_so_keeps_its_runs_and_recovers(store):
    acknowledged, limits = set(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, limits[1]))
    try:
        for _ in range(3):
            with pytest.raises(StoreError, match="disk is full"):
                for _ in range(100):
                    acknowledged.add(store.record(entry("words " * 3000)))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert acknowledged
    acknowledged.add(store.record(entry()))
    assert ids_in(store) == acknowledged


def test_a_locked_store_fails_every_waiting_writer_stays_readable_and_recovers(
    store, path, monkeypatch
):
    first = store.record(entry())
    with closing(sqlite3.connect(path)) as other, monkeypatch.context() as patch:
        patch.setattr(database, "PATIENCE", 0.2)
        other.execute("BEGIN EXCLUSIVE")
        with ThreadPoolExecutor(8) as threads:
            writes = [threads.submit(store.record, entry()) for _ in range(8)]
        assert all("locked" in str(write.exception()) for write in writes)
        assert ids_in(store) == {first}
    assert store.record(entry())


@pytest.mark.parametrize(
    "damage",
    [
        lambda whole: b"my notes\n" * 50,
        lambda whole: whole[: len(whole) // 2],
        lambda whole: whole[:4096] + b"\xff" * (len(whole) - 4096),
    ],
)
def test_a_damaged_file_is_left_as_it_is_until_it_is_moved(store, path, damage):
    store.record(entry())
    store.close()
    damaged = damage(path.read_bytes())
    path.write_bytes(damaged)
    for use in (lambda: store.record(entry()), lambda: ids_in(store)):
        with pytest.raises(StoreError, match="damaged"):
            use()
    assert path.read_bytes() == damaged
    path.rename(path.with_name("aside"))
    assert {store.record(entry())} == ids_in(store)


def test_a_damaged_run_costs_no_other_and_can_be_erased(store, path):
    damaged, sound = store.record(entry()), store.record(entry())
    execute(path, "UPDATE texts SET answer = CAST(x'7bff' AS TEXT) WHERE run = 1")
    exported = []
    with pytest.raises(StoreError, match=f"mendgate log delete {damaged}`"):
        exported.extend(run.id for run in store.export(Query()))
    assert exported == [sound]
    with pytest.raises(StoreError, match=f"mendgate log delete {damaged}`"):
        store.get(damaged[:8])
    store.delete([damaged])
    assert ids_in(store) == {sound}


def test_a_damaged_column_is_reported_by_the_list(store, path):
    store.record(entry())
    execute(path, "UPDATE runs SET seconds = 'x'")
    with pytest.raises(StoreError, match="damaged"):
        store.find(Query(), 1)


@pytest.mark.parametrize(
    ("body", "words"),
    [("NULL", "is damaged"), ("'{'", "is damaged"), ("""'{"version": 2}'""", "version 2.*Upgrade")],
)
def test_an_unreadable_review_is_named_and_hides_no_other(store, path, caplog, body, words):
    review = StoredReview(language="python", code="null")
    sound, unreadable = store.reviews.add(review), store.reviews.add(review)
    execute(path, f"UPDATE reviews SET body = {body} WHERE number = 2")
    assert list(store.reviews.all()) == [sound]
    assert unreadable.id in caplog.text
    with pytest.raises(StoreError, match=words):
        store.reviews.get(unreadable.id)


def test_a_newer_version_is_refused_and_untouched_even_by_an_open_store(store, path):
    store.record(entry())
    execute(path, "PRAGMA user_version = 99; PRAGMA wal_checkpoint(TRUNCATE)")
    newer = path.read_bytes()
    for use in (lambda: store.record(entry()), lambda: ids_in(open_store())):
        with pytest.raises(StoreError, match=r"version 99.*Upgrade"):
            use()
    assert path.read_bytes() == newer


def test_another_programs_database_is_untouched(store, path):
    execute(path, "CREATE TABLE recipes (name)")
    theirs = path.read_bytes()
    with pytest.raises(StoreError, match="another program"):
        store.record(entry())
    assert path.read_bytes() == theirs


def test_a_home_that_cannot_be_made_is_named(store, path):
    path.parents[1].write_text("a file")
    with pytest.raises(StoreError, match="home"):
        store.record(entry())


def test_a_store_removed_while_open_is_made_again(store, path):
    store.record(entry())
    shutil.rmtree(path.parent)
    assert {store.record(entry())} == ids_in(open_store())


def test_migrations_run_in_order_and_all_or_not_at_all(store, monkeypatch):
    first = store.record(entry())
    store.close()
    known = (*database.MIGRATIONS, ("CREATE TABLE later (a)",))
    monkeypatch.setattr(database, "MIGRATIONS", (*known, ("DROP TABLE missing",)))
    with pytest.raises(StoreError, match="missing"):
        store.record(entry())
    monkeypatch.setattr(database, "MIGRATIONS", (*known, ("DROP TABLE later",)))
    assert {first, store.record(entry())} == ids_in(store)


def test_a_store_of_version_1_opens_whole(store, path):
    """The sample stands for what is on users' disks. If this fails, add a migration."""
    execute(path, Path(__file__).with_name("version_1.sql").read_text(encoding="utf-8"))
    repaired, refused = store.export(Query())
    assert msgspec.convert(msgspec.to_builtins(repaired.answer), Answer) == REPAIRED
    assert (repaired.prompt, repaired.created.year) == ("Ping a host.", 2026)
    assert refused.answer.verdict.reason == "It harms."
    assert [run.id for run in store.find(Query(cwe=78), 5)] == [repaired.id]
    assert store.record(entry())


def test_a_store_of_version_2_opens_whole(store, path):
    execute(path, Path(__file__).with_name("version_2.sql").read_text(encoding="utf-8"))
    (run,), (review,) = store.export(Query()), store.reviews.all()
    assert msgspec.convert(msgspec.to_builtins(run.answer), Answer) == entry().answer
    assert (review.comments[0].decision, review.tamper.caught) == ("kept", 2)
    assert review.critiques[0].rating.overall == 5

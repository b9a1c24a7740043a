"""A lake holds all of an ingest or none of it, and says so when it is damaged."""

import errno
import json
import os
import random
import subprocess
import sys
import time

import pytest

from ehrlake.errors import EhrlakeError
from ehrlake.lake import Lake, writer
from ehrlake.sources import ingest
from tests.sources.extracts import load, select, write

PERSON = {"person.csv": "person_id\n1\n"}
MORE = {"person.csv": "person_id\n2\n", "death.csv": "person_id,death_date\n2,2020-01-01\n"}


def files_in(lake):
    return {path.relative_to(lake).as_posix() for path in lake.rglob("*") if path.is_file()}


def assert_no_debris(lake):
    listed = {part["file"] for part in json.loads((lake / "manifest.json").read_text())["files"]}
    assert files_in(lake) - {".ehrlake/lock"} == {"manifest.json", *listed}


@pytest.fixture
def lake(tmp_path):
    load(tmp_path, PERSON)
    return tmp_path / "lake"


def test_everything_is_private_to_the_user(lake):
    with writer.transaction(lake) as writing:
        paths = [lake, writing.scratch, *(p for p in lake.rglob("*") if p.name != "lock")]
        assert {path.stat().st_mode & 0o077 for path in paths} == {0}


def test_a_second_writer_is_refused_and_readers_go_on(tmp_path, lake):
    with writer.transaction(lake) as first:
        with pytest.raises(EhrlakeError, match="Another ehrlake is writing"):
            load(tmp_path, MORE, mode="append")
        assert first.scratch.is_dir()
        assert select(tmp_path, "SELECT person_id FROM person") == [(1,)]


@pytest.mark.parametrize("mode", ["append", "replace"])
@pytest.mark.parametrize("writes_that_fit", [0, 1, 2])
def test_a_full_disk_leaves_the_lake_as_it_was(tmp_path, lake, monkeypatch, mode, writes_that_fit):
    real, room = writer._write_durably, iter(range(writes_that_fit))

    def write_until_full(path, content):
        if next(room, None) is None:
            real(path, content[:10])
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        real(path, content)

    monkeypatch.setattr(writer, "_write_durably", write_until_full)
    with pytest.raises(EhrlakeError, match=r"No space left.*as it was"):
        load(tmp_path, MORE, mode=mode)
    assert select(tmp_path, "SELECT person_id FROM person") == [(1,)]
    assert_no_debris(lake)


@pytest.mark.parametrize("mode", ["create", "replace"])
@pytest.mark.parametrize("name", ["thesis.txt", "manifest.json"])
def test_a_folder_that_is_not_a_lake_is_left_alone(tmp_path, mode, name):
    write(tmp_path / "lake", {name: "{}"})
    with pytest.raises(EhrlakeError, match=r"not a lake|not the manifest"):
        load(tmp_path, PERSON, mode=mode)
    assert files_in(tmp_path / "lake") == {name}


def test_the_users_own_files_in_a_lake_outlive_a_replace(tmp_path, lake):
    write(lake, {"notes.txt": "mine", "person/mine.parquet": "mine"})
    load(tmp_path, MORE, mode="replace")
    assert {"notes.txt", "person/mine.parquet"} < files_in(lake)


def flip_a_bit(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)


@pytest.mark.parametrize(
    ("harm", "word"),
    [
        (os.remove, "missing"),
        (lambda path: os.truncate(path, 9), "damaged"),
        (flip_a_bit, "damaged"),
    ],
)
def test_a_missing_or_damaged_file_is_named(tmp_path, lake, harm, word):
    (part,) = lake.rglob("*.parquet")
    harm(part)
    with pytest.raises(EhrlakeError, match=f"{part.name}, part of the table person, is {word}"):
        Lake(lake)
    assert load(tmp_path, PERSON, mode="replace").tables == {"person": 1}


def test_verify_finds_damage_that_left_the_time_unchanged(lake):
    (part,) = lake.rglob("*.parquet")
    status = part.stat()
    flip_a_bit(part)
    os.utime(part, ns=(status.st_atime_ns, status.st_mtime_ns))
    with pytest.raises(EhrlakeError, match="damaged"):
        Lake(lake).verify()


def test_a_damaged_manifest_costs_no_file_until_it_is_replaced(tmp_path, lake):
    before = files_in(lake)
    (lake / "manifest.json").write_text("{")
    with pytest.raises(EhrlakeError, match=r"manifest.json is damaged"):
        load(tmp_path, MORE, mode="append")
    assert files_in(lake) == before
    load(tmp_path, MORE, mode="replace")
    assert_no_debris(lake)


def test_a_lost_manifest_costs_no_file_until_it_is_replaced(tmp_path, lake):
    (lake / "manifest.json").unlink()
    before = files_in(lake)
    with pytest.raises(EhrlakeError, match=r"manifest.json is missing.*--replace"):
        load(tmp_path, MORE, mode="append")
    assert files_in(lake) == before
    assert load(tmp_path, MORE, mode="replace").tables == {"death": 1, "person": 1}


@pytest.mark.parametrize("mode", ["append", "replace"])
def test_a_newer_format_is_named_and_left_alone(tmp_path, lake, mode):
    manifest = json.loads((lake / "manifest.json").read_text()) | {"format_version": 99}
    (lake / "manifest.json").write_text(json.dumps(manifest))
    before = files_in(lake)
    with pytest.raises(EhrlakeError, match=r"version 99.*Upgrade"):
        load(tmp_path, MORE, mode=mode)
    assert files_in(lake) == before


def test_a_moved_lake_still_reads(tmp_path, lake):
    moved = lake.rename(tmp_path / "elsewhere")
    assert Lake(moved).sql("SELECT person_id FROM person")[0].to_pylist() == [1]


# Ingests without end, so that a kill finds it at any point, the commit included.
INGESTING = """
import sys
from ehrlake.sources import ingest
from ehrlake.sources.files import delimited
from ehrlake.sources.ingestion import loading
delimited.BLOCK_BYTES = loading.BATCH_BYTES = 4096
lake, first, second = sys.argv[1:]
while True:
    ingest(first, lake, mode="replace")
    print(flush=True)
    ingest(second, lake, mode="append")
"""


@pytest.mark.slow
def test_a_kill_at_any_moment_leaves_a_whole_state(tmp_path):
    def extract(name, ids):
        lines = "".join(f"{n},{n}\n" for n in ids)
        files = {
            "person.csv": "person_id,year_of_birth\n" + lines,
            "measurement.csv": "measurement_id,person_id\n" + lines,
        }
        return write(tmp_path / name, files)

    lake = tmp_path / "lake"
    first, second = extract("first", range(2000)), extract("second", range(2000, 5000))
    ingest(first, lake)
    started = time.monotonic()
    ingest(second, lake, mode="append")
    cycle = 4 * (time.monotonic() - started)
    whole_states = {(n, sum(range(n))) * 2 for n in (2000, 5000)}
    totals = "(SELECT count(*), sum(person_id) FROM {})"
    query = f"FROM {totals.format('person')}, {totals.format('measurement')}"
    moments, seen = random.Random(0), set()
    for _ in range(50):
        command = [sys.executable, "-c", INGESTING, lake, first, second]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            assert process.stdout.readline()
            time.sleep(moments.uniform(0, cycle))
            process.kill()
        Lake(lake).verify()
        seen.update(select(tmp_path, query))
    assert seen == whole_states
    ingest(second, lake, mode="append")
    assert_no_debris(lake)


def test_the_next_run_clears_what_a_killed_first_ingest_left(tmp_path):
    killed = "import os, sys\nfrom ehrlake.lake import writer\nfrom ehrlake.sources import ingest\n"
    killed += "writer.Transaction.commit = lambda *_: os._exit(9)\ningest(*sys.argv[1:])"
    lake = tmp_path / "lake"
    subprocess.run([sys.executable, "-c", killed, write(tmp_path / "a", MORE), lake], check=False)
    assert len(list(lake.rglob("*.parquet"))) == 2
    assert load(tmp_path, PERSON).tables == {"person": 1}
    assert_no_debris(lake)

"""Memory, threads, room for temporary files, and stopping a query."""

import select
import signal
import subprocess
import sys
import time

import pytest

from ehrlake.errors import EhrlakeError
from ehrlake.lake import Lake, Resources, engine
from tests.sources.extracts import load

LEAST = Resources(memory_limit="512MB")
MEASURED = """
import sys, ehrlake
ehrlake.ingest(sys.argv[1], sys.argv[2], memory_limit="512MB")
print(next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")))
"""
KILLED = """
import os, pathlib, sys
from ehrlake.lake import engine
with engine.connect(spill=pathlib.Path(sys.argv[1])) as connection:
    connection.execute("SET threads = 1; SET memory_limit = '20MB'")
    connection.execute("CREATE TABLE big AS SELECT hash(i) FROM range(4000000) AS r(i)")
    os._exit(9)
"""
ENDLESS = """
import signal
from ehrlake.lake import Resources, engine
signal.signal(signal.SIGINT, signal.default_int_handler)
for threads in (1, 4, 4, 4):
    try:
        with engine.connect(Resources(threads)) as connection:
            print(flush=True)
            connection.execute("SELECT sum(hash(i)) FROM range(10000000000000) AS r(i)").fetchall()
    except KeyboardInterrupt:
        pass
"""


@pytest.fixture
def lake(tmp_path):
    load(tmp_path, {"person.csv": "person_id\n1\n"})
    return Lake(tmp_path / "lake")


def test_a_jobs_allocation_is_the_default_limit(monkeypatch):
    with engine.connect(Resources(memory_limit="1GB")) as connection:
        stated = engine.allowance(connection)
    monkeypatch.setenv("SLURM_MEM_PER_NODE", "1000")
    with engine.connect() as connection:
        assert engine.allowance(connection) == pytest.approx(stated, rel=0.1)
    assert stated[1] < 500_000_000


@pytest.mark.parametrize("before", ["", "SELECT ['a'] FROM range(3000000) UNION ALL"])
def test_too_little_memory_is_said_plainly(lake, before):
    with pytest.raises(EhrlakeError, match=r"^There is not enough memory\. Raise --memory-limit"):
        lake.sql(f"{before} SELECT list(i::VARCHAR) FROM range(100000000) AS r(i)", LEAST)


def test_too_little_room_to_spill_is_said_plainly(lake):
    def spill():
        with lake.connect(LEAST) as connection:
            connection.execute("SET max_temp_directory_size = '1MB'")
            connection.execute("CREATE TABLE big AS SELECT hash(i) FROM range(100000000) AS r(i)")

    with pytest.raises(EhrlakeError, match=r"no room for temporary files .* set TMPDIR"):
        spill()


def test_what_a_killed_process_spilled_is_removed_by_the_next(tmp_path):
    subprocess.run([sys.executable, "-c", KILLED, tmp_path], check=False)
    (left,) = tmp_path.iterdir()
    assert any(left.glob("*.tmp"))
    with engine.connect(spill=tmp_path):
        (running,) = tmp_path.iterdir()
        with engine.connect(spill=tmp_path):
            assert running.exists()
    assert running != left
    assert not any(tmp_path.iterdir())


@pytest.mark.skipif(sys.platform == "win32", reason="sends a signal")
def test_ctrl_c_stops_a_query_whichever_thread_runs_it():
    with subprocess.Popen([sys.executable, "-c", ENDLESS], stdout=subprocess.PIPE) as process:
        try:
            for _ in range(4):
                assert select.select([process.stdout], [], [], 60)[0]
                process.stdout.readline()
                time.sleep(0.2)
                process.send_signal(signal.SIGINT)
            assert process.wait(60) == 0
        finally:
            process.kill()


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
def test_the_limit_holds_for_the_whole_process(tmp_path):
    with engine.connect() as connection:
        connection.sql(
            "SELECT i AS labevent_id, i // 100 AS subject_id, 50800 + i % 200 AS itemid, "
            "TIMESTAMP '2150-01-01' + to_seconds(i) AS charttime, i % 977 AS value, "
            "i % 977 AS valuenum, repeat('x', 60) AS comments FROM range(5000000) AS r(i)"
        ).write_csv(str(tmp_path / "labevents.csv"))
    command = [sys.executable, "-c", MEASURED, tmp_path / "labevents.csv", tmp_path / "lake"]
    peak = 1024 * int(subprocess.run(command, capture_output=True, check=True).stdout)
    assert Lake(tmp_path / "lake").tables["measurement"] == 5_000_000
    assert peak < 512_000_000

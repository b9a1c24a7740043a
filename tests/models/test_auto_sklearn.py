"""The bridge, with scripts in place of the worker; and, as a slow test, the real thing."""

import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import pytest
from sklearn.metrics import roc_auc_score

from ehrlake.errors import EhrlakeError
from ehrlake.models import MODELS
from ehrlake.models.auto_sklearn import environment, process, require_set_up, set_up
from ehrlake.study.settings import EvaluateSettings
from tests.models.samples import draw, training

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="auto-sklearn needs Linux")

WORKER_WITH_A_CHILD = """
import os, pathlib, time
child = os.fork()
if not child:
    time.sleep(60)
    os._exit(0)
pathlib.Path({note!r}).write_text(f"{{os.getpid()}} {{child}} {{os.getcwd()}}\\n")
{then}
"""
PARENT = """
import pathlib, signal, sys
from ehrlake.models.auto_sklearn import process
signal.signal(signal.SIGINT, signal.default_int_handler)
home = pathlib.Path(sys.argv[1])
process._WORKER = home / "worker.py"
with process.running(home) as worker:
    worker.run("fit", {}, 60)
"""


@pytest.fixture
def home(tmp_path, monkeypatch):
    (tmp_path / "venv" / "bin").mkdir(parents=True)
    (tmp_path / "venv" / "bin" / "python").symlink_to(Path(sys.executable).resolve())
    monkeypatch.setattr(process, "_WORKER", tmp_path / "worker.py")
    monkeypatch.setenv("EHRLAKE_HOME", str(tmp_path))
    return tmp_path


def write_worker(home, then):
    (home / "worker.py").write_text(WORKER_WITH_A_CHILD.format(note=str(home / "note"), then=then))


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_alive(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False


def assert_nothing_is_left(home):
    worker, child, folder = (home / "note").read_text().strip().split(maxsplit=2)
    eventually(lambda: not (is_alive(int(worker)) or is_alive(int(child)) or Path(folder).exists()))


def test_asking_before_set_up_says_how(home):
    with pytest.raises(EhrlakeError, match=f"not set up in {home}.*ehrlake setup auto-sklearn"):
        MODELS["auto-sklearn"].fit(training(*draw(50)[:2]), 0, EvaluateSettings())


def test_lives_in_the_users_data_folder(monkeypatch, tmp_path):
    monkeypatch.delenv("EHRLAKE_HOME", raising=False)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    assert environment.location() == tmp_path / "ehrlake" / "auto-sklearn"


def test_a_failed_set_up_says_why_and_leaves_nothing(home):
    pytest.importorskip("uv")
    with pytest.raises(EhrlakeError, match="There is no folder"):
        set_up(wheels=home / "absent")
    with pytest.raises(EhrlakeError, match=r"is not Python 3\.9"):
        set_up(python=sys.executable, wheels=home)
    with pytest.raises(EhrlakeError, match=r"Could not find Python 3\.9.*--python"):
        set_up(python=home / "absent", wheels=home)
    assert [path.name for path in home.iterdir()] == ["venv"]


def test_a_worker_that_ends_well_leaves_nothing(home):
    write_worker(home, "pathlib.Path('answer.json').write_text('{\"members\": 3}')")
    with process.running(home) as worker:
        assert worker.run("fit", {}, 60) == {"members": 3}
        assert (worker.folder / "answer.json").exists()
    assert_nothing_is_left(home)


@pytest.mark.parametrize(
    ("then", "seconds", "message"),
    [
        ("raise MemoryError('no room')", 60, "MemoryError: no room"),
        ("os.kill(os.getpid(), 9)", 60, "killed by SIGKILL"),
        ("time.sleep(60)", 3, "no answer in 3 seconds"),
    ],
)
def test_a_worker_that_fails_says_why_and_leaves_nothing(home, then, seconds, message):
    write_worker(home, then)
    with pytest.raises(EhrlakeError, match=message), process.running(home) as worker:
        worker.run("fit", {}, seconds)
    assert_nothing_is_left(home)


@pytest.mark.parametrize("ending", ["SIGINT", "SIGKILL", "whole tree"])
def test_an_interrupted_or_killed_parent_leaves_nothing(home, ending):
    write_worker(home, "time.sleep(60)")
    note = home / "note"
    with subprocess.Popen([sys.executable, "-c", PARENT, home], stderr=subprocess.PIPE) as parent:
        eventually(lambda: note.exists() and note.read_text().endswith("\n"))
        descendants = psutil.Process(parent.pid).children(recursive=True)
        parent.send_signal(getattr(signal, ending, signal.SIGKILL))
        for descendant in descendants if ending == "whole tree" else ():
            with suppress(psutil.NoSuchProcess):
                descendant.kill()
    assert_nothing_is_left(home)


@pytest.mark.slow
def test_a_short_real_fit_learns_and_leaves_our_validation_rows_out():
    try:
        require_set_up()
    except EhrlakeError as error:
        pytest.skip(str(error))
    others = psutil.Process().children(recursive=True)
    x, y, _ = draw(600)
    x[::3, 2] = np.nan
    person = np.concatenate((np.arange(600), np.flatnonzero((y == 1) & (np.arange(600) % 5 > 0))))
    data = training(x[person], y[person], person=person, imputer="auto")
    predictor = MODELS["auto-sklearn"].fit(data, 0, EvaluateSettings(auto_sklearn_seconds=40))
    new, labels, _ = draw(1000, seed=1)
    found = predictor.predict(np.vstack([new, data.x[data.validation]]))
    on_new = roc_auc_score(labels, found[:1000])
    assert on_new > 0.75
    # A search that split the rows itself would favour forests that know these rows by heart.
    assert roc_auc_score(data.y[data.validation], found[1000:]) < on_new + 0.09
    assert predictor.chosen_imputer in ("mean", "median", "most_frequent")
    assert set(psutil.Process().children(recursive=True)) <= set(others)

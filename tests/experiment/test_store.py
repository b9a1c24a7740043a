from dataclasses import replace

import pyarrow as pa
import pytest

from ehrlake.experiment import evaluation, fingerprints, pipeline
from ehrlake.folders import versions
from tests.experiment.running import evaluated, made_table, probabilities, table

GRID = {"models": ["logistic"], "imputers": ["mean"], "mechanisms": ["mcar"], "rates": [0.5]}


@pytest.fixture
def ran(monkeypatch):
    """The tasks that were run. Setting `limit` interrupts the run after so many."""

    class Tasks(list):
        limit = None

    tasks = Tasks()

    def run_task(experiment, task):
        if len(tasks) == tasks.limit:
            raise KeyboardInterrupt
        tasks.append(task)
        return pipeline.run_task(experiment, task)

    monkeypatch.setattr(evaluation, "run_task", run_task)
    return tasks


def test_an_interrupted_run_resumes_with_identical_results(tmp_path, ran):
    ran.limit = 3
    with pytest.raises(KeyboardInterrupt):
        evaluated(table(), folder=tmp_path, replicates=2, **GRID)
    ran.limit = None
    resumed = evaluated(table(), folder=tmp_path, replicates=2, **GRID)
    assert len(ran) == len(set(ran)) == 4
    unbroken = evaluated(table(), replicates=2, **GRID)
    assert probabilities(resumed) == probabilities(unbroken)
    assert resumed.tallies == unbroken.tallies
    assert [replace(run, probability=None) for run in resumed.runs] == [
        replace(run, probability=None) for run in unbroken.runs
    ]


@pytest.mark.parametrize(
    ("change", "again"),
    [
        ({"replicates": 2}, 2),
        ({"rates": [0.5, 0.2]}, 1),
        ({"bootstrap": 10, "min_cell": 0, "threshold": 0.3}, 0),
        ({"seed": 1}, 2),
        ({"emptied": "drop"}, 2),
        ({"models": ["lasso"]}, 2),
    ],
)
def test_only_what_a_change_touches_is_run_again(tmp_path, ran, change, again):
    evaluated(table(), folder=tmp_path, replicates=1, **GRID)
    ran.clear()
    evaluated(table(), folder=tmp_path, **{"replicates": 1, **GRID, **change})
    assert len(ran) == again


def test_a_changed_cell_makes_every_task_stale(tmp_path, ran):
    source = made_table()
    echo = source["echo"].to_numpy().copy()
    echo[17] += 1e-9
    for each in (source, source.set_column(3, "echo", [echo])):
        evaluated(table(each), folder=tmp_path, replicates=1, **GRID)
    assert len(ran) == 4


def test_changed_events_make_every_task_stale(tmp_path, ran, sequence_cohort):
    settings = {"representation": "counts", "models": ["lasso"], "mechanisms": []}
    shorter = replace(sequence_cohort, held_events=sequence_cohort.events().slice(1))
    for each in (sequence_cohort, sequence_cohort, shorter):
        evaluated(each, folder=tmp_path, **settings)
    assert len(ran) == 2


def test_changed_concept_sets_make_every_task_stale(tmp_path, ran, feature_cohort):
    codes = feature_cohort.codes
    no_sets = pa.array([[]] * len(codes), codes["sets"].type)
    changed = codes.set_column(codes.column_names.index("sets"), codes.field("sets"), no_sets)
    for each in (feature_cohort, feature_cohort, replace(feature_cohort, codes=changed)):
        evaluated(each, folder=tmp_path, replicates=1, **GRID)
    assert len(ran) == 4


def test_other_code_or_libraries_make_every_task_stale(tmp_path, ran, monkeypatch):
    code = tmp_path / "code"
    code.mkdir()
    monkeypatch.setattr(fingerprints, "files", lambda package: code)
    monkeypatch.setattr(fingerprints, "_code_digest", fingerprints._code_digest.__wrapped__)

    def tasks_run():
        ran.clear()
        evaluated(table(), folder=tmp_path, replicates=1, **GRID)
        return len(ran)

    assert [tasks_run(), tasks_run()] == [2, 0]
    for name in ("model.py", "features.sql"):
        (code / name).write_text(name)
        assert tasks_run() == 2
    monkeypatch.setattr(fingerprints, "versions", lambda: versions() | {"numpy": "0.1"})
    assert tasks_run() == 2


def test_a_damaged_task_is_run_again(tmp_path, ran):
    first = evaluated(table(), folder=tmp_path, replicates=1, **GRID)
    path = min((tmp_path / "kept").iterdir())
    path.write_bytes(path.read_bytes()[:-20])
    second = evaluated(table(), folder=tmp_path, replicates=1, **GRID)
    assert len(ran) == 3
    assert probabilities(first) == probabilities(second)

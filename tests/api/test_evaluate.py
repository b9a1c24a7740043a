import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
from sklearn import metrics

import ehrlake
from tests.experiment.running import made_table

QUICK = {"imputers": ["none", "mean"], "oversample": "no", "bootstrap": 50}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("evaluate") / "results"
    frame = made_table(1500).to_pandas()
    return ehrlake.evaluate(
        frame, folder, label="y", id="id", groups="site", withhold=True, **QUICK
    )


def test_metrics_equal_scikit_learns_on_the_saved_predictions(results):
    expected = {
        "auroc": metrics.roc_auc_score,
        "log_loss": metrics.log_loss,
        "average_precision": metrics.average_precision_score,
        "balanced_accuracy": lambda y, p: metrics.balanced_accuracy_score(y, p >= 0.5),
        "f1": lambda y, p: metrics.f1_score(y, p >= 0.5),
    }
    saved = results.predictions.to_pandas()
    rows = results.metrics.to_pandas().query(
        "mechanism == 'none' and group_by in ('all', 'site') and metric in @expected"
    )
    assert len(rows) == 2 * 3 * 5
    for row in rows.itertuples():
        own = saved[
            (saved.imputer == row.imputer) & ((saved.site == row.group) | (row.group == "all"))
        ]
        assert row.value == pytest.approx(expected[row.metric](own.label, own.probability))


def test_the_sole_informative_column_matters_most(results):
    ranked = results.table("withheld").to_pandas()
    # Those with most missing lack the signal already.
    first = ranked.query(
        "rank == 1 and metric in ('auroc', 'log_loss') and group_by != 'n_missing'"
    )
    assert set(first.withheld) == {"signal"}


def test_the_folder_records_its_format_study_and_versions(results):
    manifest = json.loads((results.path / "private" / "results.json").read_text())
    assert manifest["format_version"] == 1
    assert manifest["studies"]["table"]["evaluate"]["models"] == ["boosting"]
    assert manifest["versions"]["numpy"] == np.__version__
    assert sorted(path.name for path in results.path.iterdir()) == [
        "figures", "private", "report.html", "tables",
    ]  # fmt: skip


def test_results_open_again_and_show_themselves(results):
    opened = ehrlake.Results(results.path)
    assert opened.findings == results.findings != []
    assert "<iframe" in opened._repr_html_()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "--label COLUMN"),
        ({"label": "y", "predictions": "echo", "models": "forest"}, "nothing is fitted"),
        ({"label": "y", "jobs": 0}, "at least 1"),
        ({"label": "y", "reference": "south"}, "with its column"),
        ({"label": "y", "replicates": 2}, "--replicates needs a mechanism"),
        ({"labels": "y"}, "Did you mean 'label'"),
        ({"label": "y", "n_jobs": 2}, "Did you mean 'jobs'"),
        ({"label": np.array([0, 1])}, "the name of a column"),
        ({"drop": np.array(["echo", "site"])}, "--drop is for a plain table"),
        ({"sheet": "first"}, "--sheet is for a plain table"),
    ],
)
def test_a_mistake_writes_nothing(tmp_path, options, message):
    with pytest.raises(ehrlake.EhrlakeError, match=message):
        ehrlake.evaluate(made_table(), tmp_path / "results", **options)
    assert not any(tmp_path.iterdir())


def test_results_never_give_the_tables_of_a_later_run_into_their_folder(tmp_path):
    first, second = (
        ehrlake.evaluate(made_table(), tmp_path / "out", label="y", **options)
        for options in (QUICK, QUICK | {"imputers": {"median"}, "drop": None})
    )
    assert set(second.metrics["imputer"].to_pylist()) == {"median"}
    for read in (lambda: first.metrics, first._repr_html_):
        with pytest.raises(ehrlake.EhrlakeError, match="has been replaced"):
            read()


def test_a_lake_is_answered_with_the_missing_step(small_lake, tmp_path):
    for function in (ehrlake.evaluate, ehrlake.export):
        with pytest.raises(ehrlake.EhrlakeError, match="`ehrlake extract`"):
            function(small_lake, tmp_path / "out")


def test_every_long_step_shows_at_a_prompt(sequence_cohort, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(sys, "ps1", ">>> ", raising=False)
    ehrlake.synth(tmp_path / "records", 10)
    ehrlake.graph(sequence_cohort)
    ehrlake.export(sequence_cohort, tmp_path / "meds")
    assert [line.split()[0] for line in capsys.readouterr().err.splitlines()] == [
        "Making", "Learning", "Writing",
    ]  # fmt: skip


def test_injection_leaves_its_input_and_the_labels(feature_cohort, tmp_path):
    before = {path.name: path.read_bytes() for path in feature_cohort.path.iterdir()}
    thin = ehrlake.inject(feature_cohort.path, tmp_path / "thin", mechanism="graph", rate=0.5)
    assert before == {path.name: path.read_bytes() for path in feature_cohort.path.iterdir()}
    assert thin.persons.drop_columns("selected") == feature_cohort.persons
    assert len(thin.events()) == pytest.approx(len(feature_cohort.events()) / 2, abs=2)
    counts = [pc.sum(each.features["sodium_count"]).as_py() for each in (thin, feature_cohort)]
    assert counts[0] / counts[1] == pytest.approx(0.5, abs=0.08)
    with pytest.raises(ehrlake.EhrlakeError, match="stays whole"):
        ehrlake.inject(feature_cohort, feature_cohort.path, mechanism="mcar", rate=0.5)


def test_a_saved_graph_answers_by_code_and_drives_injection(sequence_cohort, tmp_path):
    edges = ehrlake.graph(sequence_cohort, tmp_path / "graph.csv")
    token = edges["parent"][0].as_py()
    found = ehrlake.related(sequence_cohort, token, graph=tmp_path / "graph.csv")
    assert found == edges.filter((pc.field("parent") == token) | (pc.field("child") == token))
    thin = [
        ehrlake.inject(
            sequence_cohort, tmp_path / "thin", mechanism="graph", rate=0.5, graph=graph
        ).events()
        for graph in (None, tmp_path / "graph.csv", edges.slice(0, 1))
    ]
    assert thin[0] == thin[1] != thin[2]


def test_a_graph_is_neither_ignored_nor_written_over_its_cohort(sequence_cohort, tmp_path):
    edges = ehrlake.graph(sequence_cohort)
    with pytest.raises(ehrlake.EhrlakeError, match="follows no graph"):
        ehrlake.inject(sequence_cohort, tmp_path / "thin", mechanism="mcar", rate=0.5, graph=edges)
    copy = shutil.copytree(sequence_cohort.path, tmp_path / "copy")
    with pytest.raises(ehrlake.EhrlakeError, match="part of the cohort"):
        ehrlake.graph(copy, copy / "events.parquet")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["mimic3_demo", "mimic4_demo"])
def test_the_mimic_demos_can_be_degraded_but_have_too_few_cases(public_data, tmp_path, name):
    ehrlake.ingest(public_data / name, tmp_path / "lake")
    cohort = ehrlake.extract(tmp_path / "lake", "next-heart-failure", tmp_path / "cohort")
    edges = ehrlake.graph(cohort)
    thin = ehrlake.inject(cohort, tmp_path / "thin", mechanism="graph", rate=0.4, graph=edges)
    tokens = [pc.count(each.events()["token"]).as_py() for each in (thin, cohort)]
    assert tokens[0] / tokens[1] == pytest.approx(0.6, abs=0.01)
    with pytest.raises(ehrlake.EhrlakeError, match="too few cases"):
        ehrlake.evaluate(cohort, tmp_path / "results")


@pytest.mark.slow
def test_row_order_threads_and_time_zone_change_nothing(tmp_path):
    records = ehrlake.synth(tmp_path / "a", 1000)
    (tmp_path / "b").mkdir()
    for path in records.rglob("*.parquet"):
        rows = pq.read_table(path)
        order = np.random.default_rng(0).permutation(len(rows))
        pq.write_table(rows.take(pa.array(order)), tmp_path / "b" / path.name)
    script = """
import ehrlake, sys
name, threads = sys.argv[1], int(sys.argv[2])
ehrlake.ingest(name, f"{name}-lake", threads=threads)
cohort = ehrlake.extract(f"{name}-lake", "diabetes-detection", f"{name}-cohort", threads=threads)
ehrlake.evaluate(cohort, f"{name}-results", imputers="ridge", mechanisms="mar", rates=0.5,
                 replicates=1, bootstrap=50, jobs=threads)
"""
    for name, threads, zone in (("a", "1", "UTC"), ("b", "2", "Pacific/Auckland")):
        environment = os.environ | {"TZ": zone, "OMP_NUM_THREADS": threads}
        command = [sys.executable, "-c", script, name, threads]
        subprocess.run(command, cwd=tmp_path, env=environment, check=True)
    files = ["cohort/persons", "cohort/features", "cohort/events", "results/private/metrics"]
    for file in (*files, "results/private/trends", "results/private/effects"):
        first, second = (pq.read_table(tmp_path / f"{name}-{file}.parquet") for name in "ab")
        assert first == second, file


@pytest.mark.slow
def test_icu_mortality_on_real_records(public_data, tmp_path):
    report = ehrlake.ingest(public_data / "physionet2012_omop", tmp_path / "lake")
    assert report.tables["measurement"] == 3_257_211
    cohort = ehrlake.extract(tmp_path / "lake", "icu-mortality", tmp_path / "cohort")
    assert len(cohort.persons) == 8000
    found = ehrlake.evaluate(cohort, tmp_path / "results", **QUICK).metrics.to_pandas()
    assert found.query("group_by == 'all' and metric == 'auroc'").value.min() > 0.8


def test_the_report_gives_the_seed_that_split_a_table(tmp_path):
    def tested(name, **options):
        found = ehrlake.evaluate(
            made_table(), tmp_path / name, label="y", id="id", **QUICK, **options
        )
        assert "The seed of the split is 5," in found.report.read_text(encoding="utf-8")
        return set(found.predictions["person_id"].to_pylist())

    assert tested("option", seed=5) == tested("study", study={"cohort": {"seed": 5}})

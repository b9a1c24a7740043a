"""Folders of each format version keep opening.

An archive is never rewritten. It holds what its version wrote from `synth --persons 150 --seed 1`:
a lake, a cohort of `STUDY`, and its results with two folds.
"""

import shutil
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import ehrlake
from ehrlake.cohort import build_features

ARCHIVES = sorted(Path(__file__).parent.glob("version-*.zip"))
STUDY = {"extends": "diabetes-detection", "features": {"measurements": ["sodium", "weight"]}}


@pytest.fixture(params=ARCHIVES, ids=lambda path: path.stem)
def stored(request, tmp_path):
    shutil.unpack_archive(request.param, tmp_path)
    return tmp_path


def test_a_lake_has_all_its_rows_and_takes_more(stored):
    lake = ehrlake.Lake(stored / "lake")
    files = list(lake.path.glob("*/*.parquet"))
    assert len(files) > 5
    for file in files:
        rows = pq.ParquetFile(file).read()
        assert lake.sql(f"FROM {file.parent.name}").select(rows.column_names) == rows
    (stored / "person.csv").write_text("person_id,year_of_birth\n-1,1970\n")
    assert ehrlake.ingest(stored / "person.csv", lake.path, append=True).tables["person"] == 151


def test_a_lake_gives_the_same_cohort(stored):
    again = ehrlake.extract(stored / "lake", STUDY, stored / "again")
    assert again.features == pq.read_table(stored / "cohort" / "features.parquet")
    assert again.persons == pq.read_table(stored / "cohort" / "persons.parquet")


def test_a_cohort_rebuilds_its_features_and_can_be_degraded_and_exported(stored):
    cohort = ehrlake.read_cohort(stored / "cohort")
    assert build_features(cohort, cohort.events()) == cohort.features
    thin = ehrlake.inject(cohort, stored / "thin", mechanism="random", rate=0.5)
    assert len(thin.events()) == pytest.approx(len(cohort.events()) / 2, rel=0.02)
    assert list(ehrlake.export(cohort, stored / "meds").glob("data/train/*.parquet"))


def test_results_open_and_can_be_written_again(stored):
    results = ehrlake.Results(stored / "results")
    assert "AUROC is 0.784" in results.findings[1]
    files = {file.stem: pq.read_table(file) for file in results.path.glob("private/*.parquet")}
    assert {name: results.table(name).num_rows for name in results.tables} == {
        name: table.num_rows for name, table in files.items()
    }
    options = {"imputers": "median", "models": "logistic", "oversample": False, "folds": 2}
    again = ehrlake.evaluate(stored / "cohort", results.path, bootstrap=0, **options)
    earlier = files["predictions"]["probability"].to_pylist()
    assert again.predictions["probability"].to_pylist() == pytest.approx(earlier, abs=1e-4)

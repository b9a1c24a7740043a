import pickle
import shutil
from dataclasses import replace

import pyarrow.parquet as pq
import pytest

from ehrlake.cohort import extract, read_cohort, write_cohort
from ehrlake.errors import EhrlakeError
from ehrlake.study import load_study
from tests.cohort.records import Records, study_at

STUDY = study_at("2021-01-01", name="mine", features={"measurements": "all", "lookback": "2y"})


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    records = Records().person(1, 2).reading(1, "2020-01-01", 1).reading(2, "2020-01-01", 2)
    return records.lake(tmp_path_factory.mktemp("folder"))


@pytest.fixture(scope="module")
def cohort(lake):
    return extract(lake, load_study(STUDY), lake.path.with_name("cohort"))


def test_a_cohort_reads_back_and_travels(cohort):
    assert read_cohort(cohort.path) == replace(cohort, held_features=cohort.features)
    assert pickle.loads(pickle.dumps(cohort)).events() == cohort.events()
    assert cohort.features["creatinine_mean"].to_pylist() == [1, 2]


def test_a_cohort_shows_its_size_and_attrition(cohort):
    assert repr(cohort).splitlines()[:2] == [
        "Cohort mine: 2 persons, 0 cases, 3 features",
        "           2  Persons in the lake",
    ]


def test_a_cohort_never_reads_the_files_of_one_that_replaced_it(lake, tmp_path):
    first = extract(lake, load_study(STUDY), tmp_path / "cohort")
    extract(lake, load_study(study_at("2019-01-01")), tmp_path / "cohort")
    for read in (first.events, lambda: first.features):
        with pytest.raises(EhrlakeError, match="has been replaced"):
            read()


def test_other_events_are_written_and_the_source_stays(cohort, tmp_path):
    thinned = replace(read_cohort(cohort.path), held_events=cohort.events().slice(1))
    thinned = replace(thinned, injections=({"rate": 0.5},))
    written = write_cohort(thinned, tmp_path / "thinned")
    assert read_cohort(tmp_path / "thinned") == written
    assert (written.events().num_rows, cohort.events().num_rows) == (1, 2)


@pytest.mark.parametrize("name", ["events.parquet", "persons.parquet", "cohort.json"])
def test_a_missing_file_is_named(cohort, tmp_path, name):
    copy = shutil.copytree(cohort.path, tmp_path / "copy")
    (copy / name).unlink()
    with pytest.raises(EhrlakeError, match=name):
        read_cohort(copy)


def test_features_that_no_longer_line_up_are_refused(cohort, tmp_path):
    copy = shutil.copytree(cohort.path, tmp_path / "copy")
    pq.write_table(cohort.features.take([1, 0]), copy / "features.parquet")
    with pytest.raises(EhrlakeError, match="no longer has"):
        read_cohort(copy)

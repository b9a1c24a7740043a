import pickle
import shutil
from dataclasses import replace

import pyarrow.parquet as pq
import pytest

from ehrlake.cohort import read_cohort, write_cohort
from ehrlake.errors import EhrlakeError
from tests.cohort.records import Records, study_at


@pytest.fixture(scope="module")
def cohort(tmp_path_factory):
    records = Records().person(1, 2).reading(1, "2020-01-01", 1).reading(2, "2020-01-01", 2)
    study = study_at("2021-01-01", name="<b>", features={"measurements": "all", "lookback": "2y"})
    return records.cohort(tmp_path_factory.mktemp("folder"), study)


def test_a_cohort_reads_back_and_travels(cohort):
    assert read_cohort(cohort.path) == cohort == pickle.loads(pickle.dumps(cohort))
    assert "&lt;b&gt;" in cohort._repr_html_()


def test_other_events_are_written_and_the_source_stays(cohort, tmp_path):
    thinned = replace(cohort, held_events=cohort.events().slice(1), injections=({"rate": 0.5},))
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

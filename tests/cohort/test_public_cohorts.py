import pytest

from ehrlake.cohort import revealing_columns, table_cohort
from ehrlake.lake import Lake
from ehrlake.sources import ingest, read_table
from tests.cohort.records import extracted

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("source", "study", "persons", "cases"),
    [
        ("physionet2012_omop", "icu-mortality", 8000, 1122),
        ("diabetes130_omop", "next-heart-failure", 13_518, 2325),
        ("mimic4_demo", "diabetes-detection", 100, 35),
    ],
)
def test_cohort_sizes(public_data, tmp_path, source, study, persons, cases):
    ingest([public_data / source], tmp_path / "lake")
    labels = extracted(Lake(tmp_path / "lake"), study, events=False).persons["label"].to_numpy()
    assert (len(labels), labels.sum()) == (persons, cases)


def test_nhanes_has_columns_that_give_the_label_away(public_data):
    table = read_table(public_data / "nhanes_2017_2018" / "NHANES_data_2017-2018.tsv")
    cohort = table_cohort(
        table, name="nhanes", label="DoctorToldYouHaveDiabetes", positive="1", id="SEQN"
    )
    found = revealing_columns(cohort).to_pydict()
    by = dict(zip(found["column"], found["by"], strict=True))
    assert by["AgeWhenFirstToldYouHadDiabetes"] == "presence"
    assert "AgeInYearsAtScreening" not in by

from datetime import date, datetime

import pyarrow as pa
import pytest

from ehrlake.cohort.profile import ODDITIES, profile_lake
from ehrlake.lake import Lake, Resources
from ehrlake.sources import ingest

PERSON = """person_id,gender_concept_id,race_concept_id,year_of_birth
1,8507,8527,1950
2,8532,8516,1990
2,8532,8516,1990
3,8532,0,1890
4,0,0,
"""
VISIT = """visit_occurrence_id,person_id,visit_start_datetime,visit_end_datetime
10,1,2020-03-01 10:00,2020-03-01 00:00
11,1,2019-01-05 10:00,2019-01-05 09:00
20,2,2021-01-01 10:00,2020-12-31 00:00
20,2,2021-01-01 10:00,2021-01-02 00:00
"""
CONDITION = """condition_occurrence_id,person_id,visit_occurrence_id,condition_start_date,\
condition_concept_id,condition_source_value
1,1,10,2020-03-02,0,250.0
1,1,10,2020-03-03,0,250.0
3,2,20,1989-12-31,0,250.0
4,2,10,2999-01-01,77,
5,3,99,2020-01-01,0,0389
6,9,,,0,250.0
"""
MEASUREMENT = """measurement_id,person_id,measurement_date,measurement_concept_id,value_as_number,\
unit_source_value,unit_concept_id,operator_concept_id
1,1,2019-01-05,5,100,mg/dL,,
2,1,2019-01-05,5,100,mg/dL,,
3,1,2020-03-01,5,123.456,MG/DL,,
4,2,2021-01-01,5,80,,8840,4171756
5,2,2021-01-01,5,5.5,mmol/L,,4172703
6,2,2021-01-01,5,,mmol/L,,
7,3,2005-01-01,6,1,,,
8,3,someday,6,1,,,
"""
CONCEPT = """concept_id,concept_name,vocabulary_id,concept_code
5,Glucose,LOINC,2345-7
5,Glucose,LOINC,2345-7
6,Score,Local,S
"""
FILES = {
    "person": PERSON,
    "visit_occurrence": VISIT,
    "condition_occurrence": CONDITION,
    "measurement": MEASUREMENT,
    "concept": CONCEPT,
    "death": "person_id,death_date\n1,2020-03-02\n",
}


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    folder = tmp_path_factory.mktemp("odd")
    for name, text in FILES.items():
        (folder / f"{name}.csv").write_text(text)
    ingest(sorted(folder.iterdir()), folder / "lake", skip_bad_rows=True)
    return Lake(folder / "lake")


@pytest.fixture(scope="module")
def profile(lake):
    return profile_lake(lake)


def rows(table):
    return list(zip(*table.to_pydict().values(), strict=True))


def test_tables_have_rows_persons_and_dates(profile):
    tables = {name: rest for name, *rest in rows(profile.tables)}
    assert tables["person"] == [5, 4, None, None]
    assert tables["measurement"] == [7, 3, date(2005, 1, 1), date(2021, 1, 1)]
    assert tables["concept"] == [3, None, None, None]
    assert [row[1:] for row in rows(profile.years) if row[0] == "measurement"] == [
        (2005, 1, 1, 1),
        (2019, 1, 1, 0),
        (2020, 1, 0, 1),
        (2021, 1, 1, 1),
    ]


def test_each_oddity_is_counted_once(profile):
    assert rows(profile.oddities) == [
        ("rejected", "measurement", 1, None),
        ("repeated_person", "person", 1, 1),
        ("repeated_id", "concept", 1, None),
        ("repeated_id", "condition_occurrence", 1, 1),
        ("repeated_id", "visit_occurrence", 1, 1),
        ("duplicate", "measurement", 1, 1),
        ("duplicate", "person", 1, 1),
        ("unknown_person", "condition_occurrence", 1, 1),
        ("unknown_visit", "condition_occurrence", 1, 1),
        ("visit_of_another", "condition_occurrence", 1, 1),
        ("no_birth", "person", 1, 1),
        ("no_date", "condition_occurrence", 1, 1),
        ("ends_before_start", "visit_occurrence", 2, 2),
        ("before_birth", "condition_occurrence", 1, 1),
        ("after_death", "condition_occurrence", 1, 1),
        ("over_120", "condition_occurrence", 2, 2),
        ("in_future", "condition_occurrence", 1, 1),
        ("ids_out_of_order", "visit_occurrence", 1, 1),
        ("no_standard_concept", "condition_occurrence", 5, 4),
        ("unknown_concept", "condition_occurrence", 1, 1),
        ("no_number", "measurement", 1, 1),
        ("censored", "measurement", 1, 1),
        ("no_unit", "measurement", 1, 1),
        ("other_unit", "measurement", 1, 1),
    ]
    assert set(profile.oddities["oddity"].to_pylist()) == set(ODDITIES)


def test_spellings_of_a_unit_join_and_units_stay_apart(profile):
    assert rows(profile.measurements) == [
        (1, "LOINC", "2345-7", "Glucose", 6, 2),
        (2, "Local", "S", "Score", 1, 1),
    ]
    assert rows(profile.units) == [
        (1, "mg/dL", 4, 2, 80, 100, 100),
        (1, "mmol/L", 2, 1, 5.5, 5.5, 5.5),
        (2, None, 1, 1, 1, 1, 1),
    ]
    assert [row[2:] for row in rows(profile.extremes) if row[1] == "mg/dL"] == [
        (80, 1, 1),
        (100, 1, 0),
        (123.5, 0, 1),
    ]


def test_completeness_counts_each_person_of_the_person_table_once(profile):
    glucose = {row[2:4]: row[4:] for row in rows(profile.completeness) if row[1] == 1}
    assert glucose == {
        ("all", "all"): (4, 2),
        ("sex", "male"): (1, 0),
        ("sex", "female"): (2, 1),
        ("sex", "unknown"): (1, 1),
        ("race", "White"): (1, 0),
        ("race", "Black"): (1, 0),
        ("race", "unknown"): (2, 2),
        ("age_band", "65-79"): (1, 0),
        ("age_band", "unknown"): (3, 2),
        ("insurance", "unknown"): (4, 2),
    }
    assert ("condition_occurrence", None, "all", "all", 4, 1) in rows(profile.completeness)


def test_unmapped_codes_are_listed_as_text(profile):
    assert rows(profile.unmapped) == [
        ("condition_occurrence", None, "250.0", None, 4, 3),
        ("condition_occurrence", None, "0389", None, 1, 1),
    ]


def test_threads_change_nothing(lake, profile):
    assert profile_lake(lake, Resources(threads=1)) == profile


def test_a_clean_lake_has_no_oddities(tmp_path):
    person = pa.table({"person_id": [1], "birth_datetime": [datetime(2020, 1, 1, 12)]})
    visit = pa.table({"person_id": [1], "visit_start_date": [date(2020, 1, 1)]})
    ingest({"person": person, "visit_occurrence": visit}, tmp_path / "lake")
    assert len(profile_lake(Lake(tmp_path / "lake")).oddities) == 0

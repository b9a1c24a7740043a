import pytest

from ehrlake.cohort import missing_features, withhold
from ehrlake.errors import EhrlakeError
from tests.cohort.records import SODIUM, WEIGHT, Records, by_person, extracted, study_at

THEN, INDEX = "2020-01-01", "2021-01-01"
ALBUMIN, MOLAR_CREATININE = 3024561, 3020564


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    records = Records().person(*range(1, 9)).person(9, born="2015-01-01")
    records.reading(1, THEN, 1, unit="MG/DL").reading(1, THEN, 100, unit="µmol/L")
    records.reading(2, THEN, 200, unit_concept_id=8749)
    records.reading(3, THEN, 100, MOLAR_CREATININE)
    records.reading(4, THEN, 0.5, unit="mg/dL", operator_concept_id=4171756)
    records.reading(5, THEN, 2, unit="mg/dL").reading(5, THEN, 7, unit="furlongs")
    records.reading(5, THEN, 999, unit="mg/dL").reading(6, THEN, None, value_source_value="___")
    records.reading(1, THEN, 60, ALBUMIN, "g/L").reading(2, THEN, 30, ALBUMIN, "g/L")
    records.reading(3, THEN, 4, ALBUMIN, "g/dL").reading(4, THEN, 35, ALBUMIN, "UNK")
    records.reading(1, THEN, 140, SODIUM)
    pounds = records.concept("MIMIC item", "226531")
    records.reading(1, THEN, 200, 0, measurement_source_concept_id=pounds)
    records.reading(8, THEN, 17, WEIGHT, "kg").reading(9, THEN, 17, WEIGHT, "kg")
    glucose = records.concept("Local", "GLU", "Glucose")
    for person, value, unit in ((1, 90, "mg/dL"), (1, 5, "mmol/l"), (2, 100, "mg/dl"), (3, 80, "")):
        records.reading(person, THEN, value, glucose, unit)
    records.reading(1, THEN, 30, records.concept("Local", "UNA", "Sodium"), "mmol/L")
    records.reading(1, THEN, 3e-12, 0, measurement_source_value='tiny"; --')
    return records.lake(tmp_path_factory.mktemp("units"))


@pytest.fixture(scope="module")
def cohort(lake):
    return extracted(lake, study_at(INDEX, features={"measurements": "all", "person": []}))


def values(cohort, column):
    found = by_person(cohort.features, column)
    return {person: value for person, value in found.items() if value}


def test_values_reach_the_canonical_unit_or_stay_out_of_the_mean(cohort):
    assert values(cohort, "creatinine_mean") == pytest.approx(
        {1: (1 + 1.1312) / 2, 2: 2.2624, 3: 1.1312, 4: 0.5, 5: 2}
    )
    assert values(cohort, "creatinine_count") == {1: 2, 2: 1, 3: 1, 4: 1, 5: 3, 6: 1}
    tally = next(row for row in cohort.readings.to_pylist() if row["feature"] == "creatinine")
    notes = ("assumed_unit", "censored", "unconvertible", "implausible")
    assert tally == {"feature": "creatinine", "readings": 9, "readings_persons": 6} | {
        note + part: 1 for note in notes for part in ("", "_persons")
    }


def test_a_reading_without_a_unit_takes_the_implied_the_commonest_or_the_canonical(cohort):
    assert values(cohort, "weight_mean")[1] == pytest.approx(90.718474)
    assert values(cohort, "albumin_mean") == pytest.approx({1: 6, 2: 3, 3: 4, 4: 3.5})
    assert values(cohort, "sodium_mean") == {1: 140}


def test_the_adult_range_does_not_apply_to_children(cohort):
    assert values(cohort, "weight_mean").keys() == {1, 9}


def test_other_measurements_never_mix_units_or_names(cohort):
    assert values(cohort, "glucose_mg_dl_mean") == {1: 90, 2: 100, 3: 80}
    assert values(cohort, "glucose_mmol_l_mean") == {1: 5}
    assert values(cohort, "sodium_2000000003_mean") == {1: 30}
    assert values(cohort, "tiny_mean") == pytest.approx({1: 3e-12}, rel=1e-4, abs=0)


def test_means_of_huge_and_of_small_values(tmp_path):
    records = Records().person(1, 2, 3)
    for person, readings in ((1, [1e15, 1e15, 4e14]), (2, [1e300, -1e16, 2]), (3, [1e-9, 2e-9])):
        for value in readings:
            records.reading(person, THEN, value, 0, measurement_source_value="x")
    cohort = records.cohort(tmp_path, study_at(INDEX, features={"measurements": "all"}))
    assert values(cohort, "x_mean") == pytest.approx({1: 8e14, 2: 2, 3: 1.5e-9}, rel=1e-8, abs=0)
    assert cohort.readings["implausible"].to_pylist() == [2]


def test_the_study_states_units_and_sets_of_its_own(lake):
    study = study_at(
        INDEX,
        features={"measurements": ["albumin", "sugar", "hdl"], "person": [], "drugs": ["statin"]},
        units={"albumin": "g/dL"},
        concepts={"sugar": {"ids": [2000000002], "unit": "mg/dL", "convert": {"mmol/L": 18}}},
    )
    cohort = extracted(lake, study)
    assert 4 not in values(cohort, "albumin_mean")
    assert values(cohort, "sugar_mean") == {1: 90, 2: 100, 3: 80}
    assert "no hdl or statin at all" in cohort.notes[0]
    names, missing = missing_features(cohort.columns, cohort.features)
    assert names == ["albumin", "sugar"]
    assert missing.sum(axis=1).tolist() == [0, 0, 0, 2, 2, 2, 2, 2, 2]


def test_withholding_is_the_same_as_never_recording(cohort):
    withheld = withhold(cohort.columns, cohort.features, ["creatinine"])
    assert withheld["creatinine_mean"].null_count == 9
    assert withheld["creatinine_count"].to_pylist() == [0] * 9
    assert withheld["albumin_mean"].equals(cohort.features["albumin_mean"])
    assert withheld.schema == cohort.features.schema


@pytest.mark.parametrize(
    ("sections", "message"),
    [
        ({"units": {"glucse": "mg/dL"}}, "Did you mean 'glucose'"),
        (
            {
                "features": {"measurements": ["mine", "albumin"]},
                "concepts": {"mine": {"ids": [ALBUMIN]}},
            },
            "both match",
        ),
    ],
)
def test_mistakes_that_only_the_lake_shows(lake, sections, message):
    with pytest.raises(EhrlakeError, match=message):
        extracted(lake, study_at(INDEX, **sections))


@pytest.mark.parametrize("is_outcome", [True, False])
def test_a_unit_that_an_own_set_cannot_convert_is_pointed_out(tmp_path, is_outcome):
    records = Records().person(1, 2).reading(1, "2020-02-01", 250, 77, "mg/dl")
    lake = records.reading(2, "2020-02-01", 14, 77, "mmol/L").lake(tmp_path)
    outcome = {"measurement": "glucose", "above": 200}
    study = study_at("2021-01-01", features={"measurements": ["glucose"]})
    if is_outcome:
        study = {"cohort": {"index": {"rule": "date", "date": "2020-01-01"}, "outcome": outcome}}

    def notes(**keys):
        concepts = {"glucose": {"ids": [77], "unit": "mg/dL", **keys}}
        return " ".join(extracted(lake, study | {"concepts": concepts}).notes)

    assert "readings of glucose are in a unit that cannot be converted" in notes()
    assert "converted" not in notes(convert={"mmol/l": 18})

"""Hand-worked edges of the history, the horizon and the follow-up."""

import pytest

from ehrlake.errors import EhrlakeError
from tests.cohort.records import HBA1C, Records, at, by_person, extracted, study_at

NOON = {"rule": "date", "date": "2020-01-10T12:00"}
STILL_PATIENT = 32220


def test_history_and_lookback_edges(tmp_path):
    counted = {
        "2020-01-10 11:59:59.999999": (1, 0),
        "2020-01-10 12:00": (0, 0),
        "2020-01-10": (0, 0),
        "2020-01-09": (1, 1),
        "2020-01-09 23:59:59": (1, 1),
        "2020-01-05 12:00": (1, 1),
        "2020-01-05 11:59:59": (0, 1),
        "2020-01-05": (0, 1),
        "2020-01-04 23:59:59": (0, 0),
    }
    records = Records()
    for person, time in enumerate(counted):
        records.person(person).reading(person, time, 1)
    lake = records.lake(tmp_path)
    features = {"measurements": ["creatinine"], "lookback": "5d"}
    for position, index in enumerate(["2020-01-10 12:00", "2020-01-10"]):
        cohort = extracted(lake, study_at(index, features=features))
        counts = cohort.features["creatinine_count"].to_pylist()
        assert counts == [expected[position] for expected in counted.values()]


def test_horizon_and_eligibility_edges(tmp_path):
    records = Records().person(*range(1, 14))
    records.diagnosis(1, "2020-01-10 11:59", "4280")  # Had it before.
    records.diagnosis(2, "2020-01-10 12:00", "4280")
    records.diagnosis(3, "2020-01-10", "4280")  # Not known to be before noon.
    records.diagnosis(4, "2020-01-20 12:00", "4280")
    records.diagnosis(5, "2020-01-20 12:01", "4280")
    records.diagnosis(6, "2020-01-20", "4280")
    records.observed(7, "2020-01-20")  # An empty history, followed to the last day.
    records.observed(8, "2020-01-19").reading(8, "2021-01-01", 1)
    records.reading(9, "2020-01-20 11:59", 1)
    records.reading(10, "2020-01-20 12:00", 1)
    records.death(11, "2020-01-09").observed(11, "2021-01-01")
    records.death(12, "2020-01-15")
    records.death(13, "2020-02-01").observed(13, "2020-01-12")
    records.person(14, born="2020-01-11")
    lake = records.lake(tmp_path)
    study = {"index": NOON, "outcome": "heart_failure", "horizon": "10d"}

    cohort = extracted(lake, {"cohort": study})
    assert by_person(cohort.persons, "label") == {2: 1, 3: 1, 4: 1, 5: 0, 6: 1, 7: 0, 10: 0}
    assert cohort.attrition["persons"].to_pylist() == [14, 13, 12, 11, 7]
    assert cohort.exclusions.select(["sex", "age_band"]).to_pylist() == 4 * [
        {"sex": "female", "age_band": "55-64"}
    ]
    assert cohort.matches.to_pylist() == [
        {"concept_set": "heart_failure", "role": "outcome", "codes": 1, "events": 6, "persons": 6}
    ]
    deaths = extracted(lake, {"cohort": study | {"outcome": "death"}})
    assert by_person(deaths.persons, "label") == {4: 0, 5: 0, 6: 0, 7: 0, 10: 0, 12: 1, 13: 0}


def test_a_placeholder_for_an_open_end_is_no_follow_up(tmp_path):
    records = Records().person(1, 2, 3, 4).diagnosis(4, "2020-01-15", "428.0")
    records.visit(1, 1, "2020-01-01", "9999-12-31")
    records.observed(2, "2099-12-31").reading(2, "2020-01-12", 1)
    records.observed(3, "2099-12-31").reading(3, "2020-02-01", 1)
    lake = records.lake(tmp_path)
    study = {"index": NOON, "outcome": "heart_failure", "horizon": "10d"}
    assert by_person(extracted(lake, {"cohort": study}).persons, "label") == {3: 0, 4: 1}
    whole = extracted(lake, {"cohort": {"index": "whole_record", "outcome": "heart_failure"}})
    assert by_person(whole.persons, "index_time")[1] == at("2020-01-02")


def test_visit_end_needs_an_open_visit_and_compares_dates(tmp_path):
    records = Records().person(1, 2, 3, 4, 5)
    records.visit(1, 1, "2020-01-01 08:00", "2020-01-05 09:00").death(1, "2020-01-05 23:00")
    records.visit(2, 2, "2020-01-01 08:00", "2020-01-05 09:00").death(2, "2020-01-06")
    records.visit(3, 3, "2020-01-01 08:00", "2020-01-03 08:00")
    records.visit(4, 4, "2020-01-01 08:00", "2020-01-03")
    records.visit(5, 5, "2020-01-05 08:00", "2020-01-01")  # Discharged before admission.
    assert by_person(records.cohort(tmp_path, "icu-mortality").persons, "label") == {
        1: 1,
        2: 0,
        4: 0,
    }


def test_next_visit_goes_by_time_and_by_belonging(tmp_path):
    records = Records().person(1, 2, 3, 4, 5)
    for person in (1, 2, 3, 4):
        for visit, month in ((9, 1), (5, 2), (1, 3)):  # Ids fall as time goes on.
            records.visit(person, 10 * person + visit, f"2020-0{month}-01", f"2020-0{month}-05")
    records.diagnosis(1, "2020-01-05", "401.9", 19).diagnosis(1, "2020-02-05", "428.0", 15)
    records.diagnosis(1, "2020-01-20", "250.00", 15).diagnosis(1, "2020-01-20", "272.4", 11)
    records.diagnosis(1, "2020-02-01 00:01", "585.9", 19)
    records.diagnosis(2, "2020-02-03", "285.9").diagnosis(2, "2020-04-01", "428.0")
    records.diagnosis(3, "2020-01-03", "428.0", 777)  # Dangling, and covered by the first visit.
    records.diagnosis(4, "2020-02-20", "428.0")  # Between visits, before the index.
    records.visit(5, 50, "2020-01-01").diagnosis(5, "2020-06-01", "401.9")
    cohort = records.cohort(tmp_path, "next-heart-failure")
    assert by_person(cohort.persons, "label") == {1: 1, 2: 0}
    assert by_person(cohort.persons, "index_time") == {1: at("2020-02-01"), 2: at("2020-03-01")}
    assert cohort.events().select(["visit_id", "token"]).to_pydict() == {
        "visit_id": [19, 25],
        "token": ["d_401", "d_285"],
    }
    assert cohort.attrition["persons"].to_pylist() == [5, 4, 3, 3, 2]
    assert cohort.target_tokens == ("d_428",)


def test_the_diabetes_studies(tmp_path):
    records = Records().person(1, 2, 3, 4, 6).person(5, born="2010-01-01")
    for person in (1, 2, 3, 5):
        records.diagnosis(person, "2015-01-01", "E11.9", vocabulary="ICD10CM")
    records.diagnosis(1, "2018-12-31", "E11.65", vocabulary="ICD10CM")
    records.diagnosis(2, "2015-12-31", "250.02").reading(3, "2019-01-01 10:00", 1.5)
    records.reading(4, "2016-05-05", 2)
    lake = records.lake(tmp_path)

    detection = extracted(lake, "diabetes-detection")
    assert by_person(detection.persons, "label") == {1: 1, 2: 1, 3: 1, 4: 0, 6: 0}
    assert by_person(detection.persons, "index_time")[3] == at("2019-01-02")
    assert detection.events()["value"].to_pylist() == [1.5, 2]
    assert len(detection.columns) == 79
    assert len({column.feature for column in detection.columns}) == 47
    assert "does not forecast" in detection.notes[0]

    forecast = extracted(lake, "uncontrolled-diabetes")
    assert by_person(forecast.persons, "label") == {1: 1, 3: 0}
    assert set(forecast.persons["index_time"].to_pylist()) == {at("2016-01-01")}


def test_notes_say_what_matched_nothing_and_what_cannot_be_evaluated(tmp_path):
    records = Records().person(1).diagnosis(1, "2020-02-01", "428.0")
    study = {
        "cohort": {"index": NOON, "outcome": "heart_failure", "exclude": ["gout"]},
        "features": {"conditions": ["heart_failure", "anemia"]},
    }
    *unmatched, one_class = records.cohort(tmp_path, study).notes
    assert unmatched == [
        "No event in the lake matched gout.",
        "The outcome is never history, so the feature heart_failure is 0 for everyone.",
        "No event in the histories matched anemia.",
    ]
    assert one_class.startswith("Everyone in the cohort is a case")


def test_a_measurement_as_the_outcome(tmp_path):
    later = "2020-02-01"
    records = Records().person(*range(1, 9))
    records.reading(1, later, 9, HBA1C, "%").reading(2, later, 9.1, HBA1C, "%")
    records.reading(3, later, 80, HBA1C, "mmol/mol").reading(4, later, 60, HBA1C, "mmol/mol")
    records.reading(5, later, 9, HBA1C, "%", operator_concept_id=4172704)  # >9
    records.reading(6, later, 99, HBA1C, "%")  # Implausible.
    records.reading(7, "2019-01-01", 10, HBA1C, "%").reading(8, "2019-01-01", 8, HBA1C, "%")
    study = {
        "cohort": {"index": NOON, "outcome": {"measurement": "hba1c", "above": 9}},
        "features": {"measurements": ["hba1c"]},
    }
    cohort = records.cohort(tmp_path, study)
    assert by_person(cohort.persons, "label") == {1: 0, 2: 1, 3: 1, 4: 0, 5: 1, 6: 0, 8: 0}
    assert by_person(cohort.features, "hba1c_mean")[8] == 8


def test_criteria_split_by_date_and_an_empty_cohort(tmp_path):
    records = Records().person(1, 2, 3, 4).person(5, born="2002-01-11").death(1, "2030-01-01")
    for person, day in ((1, 9), (2, 10), (3, 10), (4, 10), (5, 10)):
        records.visit(person, person, f"2020-01-{day:02}")
        records.diagnosis(person, "2020-01-10" if person == 3 else "2019-01-01", "25000")
    records.diagnosis(4, "2019-01-01", "5859")
    lake = records.lake(tmp_path)
    settings = {
        "index": "last_visit",
        "outcome": "death",
        "min_age": 18,
        "require": ["diabetes"],
        "exclude": ["chronic_kidney_disease"],
        "test_from": "2020-01-10",
    }
    features = {"measurements": ["sodium"], "conditions": ["gout"], "drugs": ["statin"]}
    cohort = extracted(lake, {"cohort": settings, "features": features})
    assert by_person(cohort.persons, "split") == {1: "train", 2: "test"}
    assert cohort.attrition["persons"].to_pylist() == [5, 5, 4, 4, 3, 2]

    late = extracted(lake, {"cohort": settings | {"test_from": "2021-01-01", "max_age": 59}})
    assert "everyone in the train set" in late.notes[-1]

    settings |= {"min_age": 100, "test_from": None}
    empty = extracted(lake, {"cohort": settings, "features": features})
    assert empty.attrition["persons"].to_pylist() == [5, 5, 0, 0, 0, 0]
    assert empty.notes[0].startswith("Nobody is left")
    assert empty.persons.schema == cohort.persons.schema
    assert empty.features.schema == cohort.features.schema
    assert empty.events().schema == cohort.events().schema


@pytest.mark.parametrize(
    ("study", "message"),
    [("next-heart-failure", "'heart_failure' matches no event"), ("icu-mortality", "records none")],
)
def test_an_outcome_that_matches_nothing_fails_and_writes_nothing(tmp_path, study, message):
    with pytest.raises(EhrlakeError, match=message):
        Records().person(1).diagnosis(1, "2020-01-01", "4019").cohort(tmp_path, study)
    assert not list(tmp_path.glob("*/*/*cohort*"))


def test_a_record_spans_its_observation_periods(tmp_path):
    # Some sources have a period for each stay, so nearly every horizon ends between two.
    records = Records().person(*range(1, 7)).diagnosis(2, "2020-01-15", "428.0")
    for person in (1, 2):
        records.observed(person, "2020-01-12").observed(person, "2023-01-01", since="2022-01-01")
    records.observed(3, "2023-01-01", since="2020-01-21")  # Joins the day after the horizon.
    records.observed(4, "2023-01-01", since="2020-01-20")
    records.observed(5, "2020-01-12")
    lake = records.death(6, "2020-01-11").lake(tmp_path)
    study = {"index": NOON, "outcome": "heart_failure", "horizon": "10d"}
    assert by_person(extracted(lake, {"cohort": study}).persons, "label") == {1: 0, 2: 1, 4: 0}
    # Whoever is observed later was alive.
    deaths = extracted(lake, {"cohort": study | {"outcome": "death"}})
    assert by_person(deaths.persons, "label") == {1: 0, 2: 0, 3: 0, 4: 0, 6: 1}


@pytest.mark.parametrize("index", [{"rule": "first_visit", "offset": "48h"}, NOON], ids=str)
def test_someone_still_in_hospital_is_not_a_survivor(tmp_path, index):
    records = Records().person(1, 2, 3, 4).death(4, "2020-01-14")
    records.visit(1, 1, "2020-01-08", "2020-01-15")
    records.visit(2, 2, "2020-01-08", "2020-01-15", visit_type_concept_id=STILL_PATIENT)
    records.visit(3, 3, "2020-01-08", "9999-12-31").visit(4, 4, "2020-01-08", "9999-12-31")
    cohort = records.cohort(tmp_path, {"extends": "icu-mortality", "cohort": {"index": index}})
    assert by_person(cohort.persons, "label") == {1: 0, 4: 1}
    assert cohort.attrition["persons"].to_pylist()[-2:] == [4, 2]
    assert cohort.exclusions.num_rows == 2

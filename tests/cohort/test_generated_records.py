"""Properties of extraction on generated records whose times crowd around each other's edges."""

import random
import time
from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np
import pyarrow.parquet as pq
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from ehrlake.cohort import build_features
from ehrlake.cohort.extraction import history
from ehrlake.lake import Resources
from tests.cohort import naive
from tests.cohort.naive import Event, Person
from tests.cohort.records import Records, by_person, extracted

HOUR = timedelta(hours=1)
KINDS = ["creatinine"] * 10 + ["arthritis"] * 3 + ["statin", "insulin", "outcome"]
RULES = [
    ("first_visit", 48, 72),
    ("first_visit", 24, "visit_end"),
    ("last_visit", -12, None),
    ("first_event", 36, "visit_end"),
    ("next_visit", 0, None),
    ("whole_record", 0, None),
]


def draw_persons(draw, count=150):
    def moment():
        return datetime(2020, 3, 1) + 12 * HOUR * draw.randrange(16)

    persons = []
    for number in range(count):
        born = datetime(draw.randrange(1930, 2000), 3, draw.randrange(1, 10))
        person = Person(draw.randrange(-(2**50), 2**50) * 1000 + number, born)
        for visit in draw.sample(range(4), draw.randrange(5)):
            start = moment()
            end = start + 12 * HOUR * draw.randrange(-1, 7)
            person.visits.append((start, end, 10 * number + visit))
        for what in draw.choices(KINDS, k=draw.randrange(1, 14)):
            event = Event(what, moment(), draw.choice([None, 10 * number + draw.randrange(5)]))
            if what == "creatinine":
                value = draw.choice([None, 0.05, 60.0, draw.uniform(0.1, 3), draw.uniform(30, 900)])
                event = replace(event, value=value, unit=draw.choice([*naive.TO_MG_PER_DL, "%"]))
            person.events += [event] * draw.choice([1, 1, 1, 2])
        person.died = moment() if draw.random() < 0.1 else None
        if draw.random() < 0.3:
            person.observed_until = moment().replace(hour=0)
        persons.append(person)
    return persons


def records_of(persons):
    records = Records()
    for person in persons:
        records.person(person.id, born=person.born)
        for start, end, visit in person.visits:
            records.visit(person.id, visit, start, end)
        for each in person.events:
            if each.what == "creatinine":
                records.reading(person.id, each.time, each.value, unit=each.unit, visit=each.visit)
            elif each.what in ("statin", "insulin"):
                name = {"statin": "Simvastatin 20 MG", "insulin": "Insulin"}[each.what]
                records.drug(person.id, each.time, name, each.visit)
            else:
                code = {"arthritis": "715.90", "outcome": "428.0"}[each.what]
                records.diagnosis(person.id, each.time, code, each.visit)
        if person.died:
            records.death(person.id, person.died)
        if person.observed_until:
            records.observed(person.id, person.observed_until)
    return records


def study_of(rule, offset, horizon, lookback=None):
    index = {"rule": rule, "offset": f"{offset}h"}
    return {
        "cohort": {
            "index": index | ({"concept": "arthritis"} if rule == "first_event" else {}),
            "outcome": "heart_failure",
            "horizon": f"{horizon}h" if isinstance(horizon, int) else horizon,
        },
        "features": {
            "person": ["age"],
            "measurements": ["creatinine"],
            "conditions": ["arthritis"],
            "drugs": ["statin"],
            "statistics": ["mean", "count", "min", "max", "last"],
            "lookback": lookback and f"{lookback}h",
        },
    }


def agrees_with_naive(folder, seed, rule, lookback):
    persons = sorted(draw_persons(random.Random(seed)), key=lambda person: person.id)
    cohort = records_of(persons).cohort(folder, study_of(*rule, lookback))
    name, offset, horizon = rule
    horizon = horizon * HOUR if isinstance(horizon, int) else horizon
    members = [
        (person, *found)
        for person in persons
        if (found := naive.member(person, name, offset * HOUR, horizon))
    ]
    assert len(members) > 5
    assert cohort.persons.select(["person_id", "index_time", "label"]).to_pylist() == [
        {"person_id": person.id, "index_time": index, "label": label}
        for person, index, label, _ in members
    ]
    for row, (person, index, _, events) in zip(cohort.features.to_pylist(), members, strict=True):
        expected = naive.features(person, index, events, lookback and lookback * HOUR)
        if expected["creatinine_mean"] is not None:
            expected["creatinine_mean"] = pytest.approx(expected["creatinine_mean"], rel=1e-12)
        assert row == expected
    assert cohort.events().num_rows == sum(len(events) for *_, events in members)
    assert build_features(cohort, cohort.events()).equals(cohort.features)


@pytest.mark.parametrize("rule", RULES, ids=str)
def test_each_rule_agrees_with_the_naive_implementation(tmp_path, rule):
    agrees_with_naive(tmp_path, 1, rule, 36)


@pytest.mark.slow
@settings(max_examples=40, phases=[Phase.generate])
@given(
    seed=st.integers(0, 2**32),
    rule=st.sampled_from(RULES)
    | st.tuples(
        st.sampled_from(["first_visit", "last_visit", "first_event"]),
        st.sampled_from([0, 12, 24, 25]),
        st.sampled_from([None, 12, 24, 49, "visit_end"]),
    ),
    lookback=st.sampled_from([None, 12, 24, 60]),
)
def test_any_study_agrees_with_the_naive_implementation(tmp_path_factory, seed, rule, lookback):
    agrees_with_naive(tmp_path_factory.mktemp("generated"), seed, rule, lookback)


def test_nothing_at_or_after_the_index_changes_a_feature(tmp_path):
    draw = random.Random(2)
    persons = [person for person in draw_persons(draw) if person.visits]
    study = study_of("first_visit", 48, 24)
    study["features"]["measurements"] = "all"
    index = {person.id: min(person.visits)[0] + 48 * HOUR for person in persons}

    def with_an_own_test(records):
        for person in persons:
            unit = draw.choice([None, "IU", "ng"])
            records.reading(person.id, index[person.id] - HOUR, 5, 77, unit)
        return records

    state = draw.getstate()
    first = with_an_own_test(records_of(persons)).cohort(tmp_path, study)
    for person in persons:
        start = index[person.id]
        person.events = [event for event in person.events if naive.is_before(event.time, start)]
        person.visits = [(s, min(e, start), id) for s, e, id in person.visits if s < start]
    draw.setstate(state)
    changed = with_an_own_test(records_of(persons))
    for person in persons[::2]:
        start = index[person.id]
        changed.reading(person.id, start, 9, unit="mg/dL").drug(person.id, start, "simvastatin")
        changed.diagnosis(person.id, start, "715.90").diagnosis(person.id, start, "428.0")
        for unit in ("ug", "ug", "ug"):
            changed.reading(person.id, start, 1, 77, unit).reading(person.id, start, 1, 78, unit)
    second = changed.cohort(tmp_path, study)

    before = {row["person_id"]: row for row in first.features.to_pylist()}
    after = {row["person_id"]: row for row in second.features.to_pylist()}
    assert before.keys() != after.keys()
    assert len(common := before.keys() & after.keys()) > 20
    assert all(before[person] == after[person] for person in common)
    assert {"concept_77_iu_mean", "concept_77_ng_mean"} < set(second.features.column_names)


def test_row_order_threads_and_time_zone_change_nothing(tmp_path, monkeypatch):
    draw = random.Random(3)
    records = records_of(draw_persons(draw))
    study = study_of("next_visit", 0, None)
    first = records.cohort(tmp_path, study, resources=Resources(threads=1))
    for rows in records.rows.values():
        draw.shuffle(rows)
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "Pacific/Chatham")
        time.tzset()
        second = records.cohort(tmp_path, study, resources=Resources(threads=4))
    time.tzset()
    assert replace(first, path=None) == replace(second, path=None)
    assert first.events().equals(second.events())


@pytest.mark.parametrize("bound", [("_BLOCK_EVENTS", 60), ("_BYTES_PER_CELL", 2 * 10**7)])
def test_blocks_of_any_size_give_the_same_cohort(tmp_path, monkeypatch, bound):
    draw = random.Random(5)
    records = records_of(draw_persons(draw, 400))
    for rows in records.rows.values():
        draw.shuffle(rows)
    lake, study = records.lake(tmp_path), study_of("first_visit", 48, 72, 36)
    whole = extracted(lake, study)
    monkeypatch.setattr(history, *bound)
    parted = extracted(lake, study, resources=Resources(memory_limit="8GB"))
    assert 3 < pq.read_metadata(parted.path / "features.parquet").num_row_groups < 40
    assert replace(whole, path=None) == replace(parted, path=None)
    assert parted.events().equals(whole.events())


def test_features_follow_the_events_that_are_left(tmp_path):
    lake = records_of(draw_persons(random.Random(4))).lake(tmp_path)
    study = study_of("whole_record", 0, None)
    cohort = extracted(lake, study)
    assert extracted(lake, study, events=False).features.equals(cohort.features)

    events = cohort.events()
    shuffled = events.take(np.random.default_rng(0).permutation(events.num_rows))
    assert build_features(cohort, shuffled).equals(cohort.features)

    left = shuffled.slice(0, 300)
    readings = [row["person_id"] for row in left.to_pylist() if row["measurement"] == 0]
    counts = by_person(build_features(cohort, left), "creatinine_count")
    assert counts == {person: readings.count(person) for person in counts}

    emptied = build_features(cohort, events.slice(0, 0))
    assert emptied.schema == cohort.features.schema
    assert emptied["statin"].null_count == emptied["creatinine_mean"].null_count == len(counts)

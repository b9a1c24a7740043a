import numpy as np
import pyarrow as pa
import pytest

from ehrlake.errors import EhrlakeError
from ehrlake.missingness import (
    MECHANISMS,
    check_mechanism,
    gap_groups,
    index_history,
    remove_events,
)
from ehrlake.study.settings import SimulateSettings
from tests.missingness.records import events_of, graph_of, persons_of

DEFAULTS = SimulateSettings()
GRAPH = graph_of(("d_0", "l_1", 0.5))


def history_of(persons):
    events = events_of(persons, visits=1, sizes=(1, 2), tokens=4)
    return index_history(persons, events, GRAPH, count="rows"), events


def selected(history, mechanism, settings=DEFAULTS, rate=0.0, seed=0):
    return remove_events(history, mechanism, rate, seed, settings).selected


@pytest.mark.parametrize(
    ("column", "lacking", "rich", "unknown"),
    [
        ("sex", "male", "female", "unknown"),
        ("age", 54.9, 55.0, None),
        ("race", "Asian", "White", "unknown"),
        ("insurance", "government", "private", "unknown"),
    ],
)
def test_one_attribute_selects_with_088_and_035(column, lacking, rich, unknown):
    persons = pa.table({"person_id": range(90_000), column: [lacking, rich, unknown] * 30_000})
    history, events = history_of(persons)
    check_mechanism("mar", persons, events, DEFAULTS)
    shares = selected(history, "mar").reshape(-1, 3).mean(axis=0)
    assert shares == pytest.approx([0.88, 0.35, 0.5], abs=0.01)


def test_the_odds_of_attributes_multiply():
    person = {"person_id": 1, "sex": "male", "age": 70, "race": "Black", "insurance": "unknown"}
    history, _ = history_of(pa.Table.from_pylist([person]))
    odds = (0.88 / 0.12) ** 2 * (0.35 / 0.65)
    assert MECHANISMS["mar"].who(history, DEFAULTS) == pytest.approx([odds / (1 + odds)])
    only_age = SimulateSettings(attributes=("age",), young_below=80, selected_if_lacking=0.6)
    assert MECHANISMS["mar"].who(history, only_age) == pytest.approx([0.6])


def test_an_underlying_condition_selects_with_088_and_035():
    persons = pa.table({"person_id": range(60_000)})
    history, events = history_of(persons)
    affected = np.isin(np.arange(60_000), events.filter(events["underlying"])["person_id"])
    chosen = selected(history, "mnar")
    assert [chosen[affected].mean(), chosen[~affected].mean()] == pytest.approx(
        [0.88, 0.35], abs=0.01
    )


def test_mcar_selects_078_and_the_rest_everyone():
    history, _ = history_of(persons_of(30_000))
    assert selected(history, "mcar").mean() == pytest.approx(0.78, abs=0.01)
    assert all(selected(history, name).all() for name in ("random", "graph", "gap:age"))


def test_the_selection_depends_on_the_seed_and_not_on_the_rate():
    history, _ = history_of(persons_of(300))
    assert (selected(history, "mar", rate=0.2) == selected(history, "mar", rate=0.75)).all()
    assert (selected(history, "mar", seed=1) != selected(history, "mar", seed=2)).any()


@pytest.mark.parametrize(
    ("mechanism", "settings", "expected"),
    [
        ("gap:race", {}, "RL--"),
        ("gap:race", {"lacking": {"race": ["asian", "Black"]}}, "RLL-"),
        ("gap:race", {"lacking": {"race": ["White"]}}, "LRR-"),
        ("gap:sex", {}, "LR-L"),
        ("gap:sex", {"rich": {"sex": ["male"]}}, "RL-R"),
    ],
)
def test_gap_groups(mechanism, settings, expected):
    persons = pa.table(
        {
            "race": ["White", "Black", "Asian", "unknown"],
            "sex": ["male", "female", "unknown", "male"],
        }
    )
    lacking, rich = gap_groups(mechanism, persons, SimulateSettings(**settings))
    assert "".join(np.select([lacking, rich], ["L", "R"], "-")) == expected


@pytest.mark.parametrize(
    ("mechanism", "settings", "message"),
    [
        ("marr", {}, "Did you mean 'mar'"),
        ("gap:race", {}, "no person of this cohort is in either"),
        ("gap:age", {"young_below": 200}, "data-rich one.*young_below"),
        ("mar", {"attributes": ["race"]}, "which this cohort has for no one"),
        ("mar", {"lacking": {"sex": ["mael"]}}, "Did you mean 'male'"),
        ("mar", {"lacking": {"sex": ["male"]}, "rich": {"sex": ["male"]}}, "both name 'male'"),
        ("mnar", {}, "the study names none"),
        ("mnar", {"underlying": ["gout"]}, "no history holds any of gout"),
    ],
)
def test_a_mechanism_with_nothing_to_go_by_is_refused(mechanism, settings, message):
    persons = persons_of(20, race=["unknown"] * 20)
    events = events_of(persons).drop_columns("underlying")
    with pytest.raises(EhrlakeError, match=message):
        check_mechanism(mechanism, persons, events, SimulateSettings(**settings))

import pickle
import random
from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import chi2_contingency

from ehrlake.errors import EhrlakeError
from ehrlake.missingness import (
    MECHANISMS,
    Mechanism,
    gap_groups,
    index_history,
    inject_events,
    learn_graph,
    removal,
    remove_events,
    selection,
)
from ehrlake.study.settings import SimulateSettings
from tests.missingness.records import (
    DAY,
    START,
    events_of,
    from_matrix,
    graph_of,
    persons_of,
    planted,
)
from tests.missingness.references import plain_cascade

DEFAULTS = SimulateSettings()
GRAPH = graph_of(("d_0", "l_1", 0.9), ("l_1", "p_2", 1.0), ("p_2", "d_0", 0.4), ("d_4", "s_3", 0))
EVERY_MECHANISM = pytest.mark.parametrize("mechanism", MECHANISMS)


def removed(persons, events, mechanism, rate, seed=0, graph=GRAPH, count="rows"):
    """Which events go, and which belong to selected persons."""
    history = index_history(persons, events, graph, count=count)
    keep, selected = remove_events(history, mechanism, rate, seed, DEFAULTS)
    return ~keep, selected[history.person]


def same_visits(tokens, visits):
    return from_matrix(np.ones((visits, len(tokens))), tokens)


def whole_share(gone, visit):
    return (np.bincount(visit, ~gone) == 0).mean()


@EVERY_MECHANISM
@pytest.mark.parametrize("sizes", [(100, 200), (2, 3)])
def test_the_rate_is_achieved_in_each_split(mechanism, sizes):
    persons = persons_of(200 if sizes[0] > 3 else 1500)
    events = events_of(persons, sizes=sizes)
    history = index_history(persons, events, GRAPH, count="tokens")
    for rate in MECHANISMS[mechanism].default_rates:
        keep, selected = remove_events(history, mechanism, rate, 0, DEFAULTS)
        groups = [(selected, rate), (~selected, 0)]
        if MECHANISMS[mechanism].is_gap:
            lacking, _ = gap_groups(mechanism, persons, DEFAULTS)
            groups = [(lacking, rate), (~lacking, 0.15)]
        for members, expected in groups:
            for split in ("train", "test"):
                own = (members & (persons["split"].to_numpy() == split))[history.person]
                assert abs((~keep[own]).sum() - expected * own.sum()) <= 0.002 * own.sum()


@settings(max_examples=60)
@given(
    st.sampled_from(["mcar", "mar", "random", "graph"]),
    st.floats(0, 1) | st.sampled_from([0.0, 1.0]),
    st.integers(0, 1000),
    st.integers(0, 5),
)
def test_the_budget_is_met_to_the_event_in_tiny_cohorts(mechanism, rate, seed, count):
    persons = persons_of(count, seed).drop_columns("split")
    events = events_of(persons, 1 + seed % 3, (0, 9), tokens=5, untokened=0.3, seed=seed)
    gone, chosen = removed(persons, events, mechanism, rate, seed)
    assert np.floor(rate * chosen.sum()) <= gone.sum() <= np.ceil(rate * chosen.sum())
    assert not gone[~chosen].any()


@EVERY_MECHANISM
def test_rate_0_removes_nothing(mechanism):
    persons = persons_of(50)
    assert not removed(persons, events_of(persons), mechanism, 0)[0].any()


@pytest.mark.parametrize("rate", [-0.1, 40, float("nan")])
def test_a_rate_outside_0_to_1_is_refused(rate):
    with pytest.raises(EhrlakeError, match="not between 0 and 1"):
        inject_events(*reversed(same_visits(["d_1"], 2)), "mcar", rate)


def test_short_visits_are_thinned_as_much_as_long_ones():
    persons = persons_of(4000)
    events = events_of(persons, sizes=(1, 12))
    gone, _ = removed(persons, events, "graph", 0.2)
    size = np.bincount(events["visit_id"])[events["visit_id"]]
    assert [gone[size <= 3].mean(), gone[size > 9].mean()] == pytest.approx([0.2, 0.2], abs=0.01)


def test_mar_takes_whole_visits_and_graph_none():
    persons = persons_of(2000)
    events = events_of(persons, sizes=(10, 20))
    visit = events["visit_id"].to_numpy()
    gone, chosen = removed(persons, events, "mar", 0.64)
    share = whole_share(gone[chosen], np.unique(visit[chosen], return_inverse=True)[1])
    assert share == pytest.approx(1 - 0.6, abs=0.02)
    assert whole_share(removed(persons, events, "graph", 0.64)[0], visit) == 0


@pytest.mark.parametrize(("returning", "share_of_stays"), [(0, 0.25), (1000, 0.5)])
def test_days_act_as_visits_where_persons_have_one(returning, share_of_stays):
    stay = np.repeat(np.arange(3000), 20)
    events = pa.table(
        {
            "person_id": stay % (3000 - returning),
            "visit_id": stay,
            "time": START + np.arange(len(stay)) % 2 * DAY,
            "token": [f"l_{row % 20}" for row in range(len(stay))],
        }
    )
    everyone = Mechanism(selection.everyone, (removal.whole_visits, removal.cascades))
    gone, _ = removed(pa.table({"person_id": range(3000)}), events, everyone, 0.75)
    assert whole_share(gone, stay) == pytest.approx(share_of_stays, abs=0.03)


def test_single_events_leave_other_copies_and_cascades_take_them():
    persons, events = same_visits(["d_1", "d_1", "p_a", "p_a"], 4000)
    single = removed(persons, events, "random", 0.5)[0].reshape(-1, 2)
    cascaded = removed(persons, events, "graph", 0.5)[0].reshape(-1, 2)
    assert (single[:, 0] == single[:, 1]).mean() == pytest.approx(0.5, abs=0.02)
    assert (cascaded[:, 0] == cascaded[:, 1]).all()


def test_events_without_a_token_cascade_by_code():
    persons, events = same_visits(pa.nulls(4, pa.string()), 500)
    events = events.append_column("code", pa.array([7, 8, 7, 8] * 500))
    gone = removed(persons, events, "graph", 0.5)[0].reshape(-1, 4)
    assert {tuple(row) for row in gone} == {(1, 0, 1, 0), (0, 1, 0, 1)}


def test_cascades_remove_linked_codes_together_more_often_than_chance():
    present, tokens = planted(6000, np.eye(10) * 0.9, prevalence=0.5)
    persons, events = from_matrix(present, tokens)

    def together(mechanism, child):
        gone = np.zeros_like(present)
        gone[present] = removed(persons, events, mechanism, 0.4, graph=learn_graph(events))[0]
        return gone[gone[:, 0] & present[:, child], child].mean()

    assert together("graph", 10) > 0.7
    assert together("graph", 11) < 0.42
    assert together("random", 10) == pytest.approx(0.4, abs=0.05)


@pytest.mark.parametrize("budget", [2, 4, 6])
def test_cascades_are_distributed_as_in_plain_python(budget):
    tokens = ["d_1", "d_1", "l_1", "l_2", "p_1", "p_2", "s_1", "c_1"]
    importance = {
        "d_1": {"l_1": 0.8, "l_2": 0.3, "p_1": 0.5, "p_9": 0.9},
        "l_1": {"s_1": 1.0, "d_1": 0.2, "p_1": 0.0},
        "l_2": {"p_2": 0.9},
        "p_1": {"l_2": 0.4, "s_1": 0.6},
    }
    graph = graph_of(*[(a, b, value) for a, own in importance.items() for b, value in own.items()])
    gone, _ = removed(*same_visits(tokens, 20_000), "graph", budget / 8, graph=graph)
    ours = Counter(tuple(np.flatnonzero(row)) for row in gone.reshape(-1, 8))
    luck = random.Random(0)
    plain = Counter(
        tuple(sorted(plain_cascade(tokens, budget, importance, luck))) for _ in range(20_000)
    )
    table = np.array([[ours[outcome], plain[outcome]] for outcome in ours | plain])
    assert len(table) > 10
    assert chi2_contingency(table).pvalue > 0.001


@pytest.mark.parametrize("count", ["rows", "tokens"])
def test_under_mnar_no_selected_person_keeps_an_underlying_condition(count):
    persons = persons_of(500)
    events = events_of(persons, tokens=10, untokened=0.2)
    underlying = events["underlying"].to_numpy()
    gone, chosen = removed(persons, events, "mnar", 0.2, count=count)
    assert (gone == chosen)[underlying].all()
    assert gone[chosen].mean() == pytest.approx(0.2, abs=0.001)


def test_underlying_conditions_beyond_the_budget_all_go_and_nothing_else_does():
    persons = persons_of(200)
    events = events_of(persons, tokens=4)
    gone, chosen = removed(persons, events, "mnar", 0.1)
    assert (gone == chosen & events["underlying"].to_numpy()).all()


def test_the_data_rich_lose_the_same_events_at_every_rate():
    persons = persons_of(300, sex=["male", "female"] * 150)
    events = events_of(persons)
    rich = events["person_id"].to_numpy() % 2 == 0
    low, high = (removed(persons, events, "gap:sex", rate)[0] for rate in (0.15, 0.75))
    assert low[rich].any()
    assert (low == high)[rich].all()


@EVERY_MECHANISM
def test_training_persons_do_not_depend_on_test_persons(mechanism):
    persons = persons_of(120)
    events = events_of(persons, untokened=0.2)
    trained = persons.filter(pc.field("split") == "train")
    own = np.isin(events["person_id"], trained["person_id"])
    alone, _ = removed(trained, events.filter(own), mechanism, 0.4)
    assert (removed(persons, events, mechanism, 0.4)[0][own] == alone).all()


@EVERY_MECHANISM
def test_rows_without_a_token_follow_and_never_lead(mechanism):
    persons = persons_of(300)
    events = events_of(persons, sizes=(20, 40), untokened=0.5)
    token, visit = events["token"].is_valid().to_numpy(), events["visit_id"].to_numpy()
    gone, _ = removed(persons, events, mechanism, 0.3, count="tokens")
    alone, _ = removed(persons, events.filter(token), mechanism, 0.3, count="tokens")
    assert (gone[token] == alone).all()
    assert gone[~token].mean() == pytest.approx(gone[token].mean(), abs=0.01)
    if removal.whole_visits in MECHANISMS[mechanism].what:
        missed = np.bincount(visit[token], ~alone) == 0
        assert missed.any()
        assert gone[missed[visit]].all()


@EVERY_MECHANISM
def test_row_order_changes_nothing(mechanism):
    persons = persons_of(100)
    events = events_of(persons, tokens=8, untokened=0.2)
    shuffle = np.random.default_rng(0).permutation
    order = shuffle(len(events))
    gone, _ = removed(persons.take(shuffle(100)), events.take(order), mechanism, 0.4)
    assert (gone == removed(persons, events, mechanism, 0.4)[0][order]).all()


def test_a_history_survives_pickling_and_reuse():
    persons = persons_of(50)
    history = index_history(persons, events_of(persons), GRAPH, count="rows")
    first = remove_events(history, "mnar", 0.4, 0, DEFAULTS).keep
    copy = pickle.loads(pickle.dumps(history))
    assert (remove_events(copy, "mnar", 0.4, 0, DEFAULTS).keep == first).all()
    assert (remove_events(copy, "mnar", 0.4, 1, DEFAULTS).keep != first).any()


@pytest.mark.slow
def test_one_visit_with_a_million_events():
    persons = persons_of(1)
    events = events_of(persons, visits=1, sizes=(10**6, 10**6), tokens=30_000)
    assert removed(persons, events, "graph", 0.5)[0].sum() == 500_000


def test_injection_keeps_order_labels_and_one_selected_column():
    persons = persons_of(100)
    events = events_of(persons, tokens=8)
    events = events.append_column("row", pa.array(range(len(events))))
    once = inject_events(events, persons, "mar", 0.4)
    left, marked = inject_events(*once, "random", 0.5)
    assert marked.drop_columns("selected") == persons
    assert marked["selected"].to_numpy().all()
    assert left == events.take(np.sort(left["row"]))
    assert len(left) == pytest.approx(len(once[0]) / 2, abs=2)


def test_injection_learns_its_graph_from_training_persons():
    persons = persons_of(200)
    events = events_of(persons, sizes=(2, 6), tokens=8)
    trained = persons.filter(pc.field("split") == "train")["person_id"]
    graph = learn_graph(events.filter(pc.is_in(events["person_id"], trained)))
    learnt = inject_events(events, persons, "graph", 0.5)
    assert learnt == inject_events(events, persons, "graph", 0.5, graph=graph)
    assert learnt != inject_events(events, persons, "graph", 0.5, graph=learn_graph(events))


def test_events_and_persons_that_do_not_belong_together_are_refused():
    persons = persons_of(3)
    events = events_of(persons)
    with pytest.raises(EhrlakeError, match="Event 1 belongs to none"):
        inject_events(events, persons.slice(1), "mcar", 0.2)
    with pytest.raises(EhrlakeError, match="person_id is repeated"):
        inject_events(events, persons.take([0, 1, 2, 2]), "mcar", 0.2)
    with pytest.raises(EhrlakeError, match="no column 'visit_id'"):
        inject_events(events.drop_columns("visit_id"), persons, "mcar", 0.2)

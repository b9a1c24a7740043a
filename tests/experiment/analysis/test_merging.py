"""What the shared analysis merges, and that its numbers are those of the merged groups."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest
from sklearn.metrics import roc_auc_score

from ehrlake.catalogue import age_span
from ehrlake.experiment.analysis import analyse
from ehrlake.experiment.analysis.groups.merging import merge_neighbours
from ehrlake.experiment.runs import Evaluated, Run
from tests.experiment.analysis import made_up
from tests.experiment.analysis.frames import one, scored, where


def evaluated(made):
    run = Run(made_up.key(), probability=made_up.probability(made))
    return Evaluated(made, made_up.scored(made), 0.5, [run])


def with_column(made, name, shares):
    """The cohort with a column of consecutive groups of these sizes."""
    values = pa.array(np.repeat(list(shares), list(shares.values())))
    return replace(made, persons=made.persons.drop_columns(name).append_column(name, values))


@pytest.fixture(scope="module")
def study():
    return evaluated(made_up.cohort(groups=("race*insurance",)))


@pytest.fixture(scope="module")
def both(study):
    return analyse(study)


@pytest.mark.parametrize(
    ("sizes", "expected"),
    [([5, 5, 5], [0, 1, 2]), ([1, 4, 9, 2, 3, 1], [0, 0, 1, 2, 2, 2]), ([1, 1], [0, 0]), ([], [])],
)
def test_neighbours_join_until_they_are_enough(sizes, expected):
    assert merge_neighbours(len(sizes), lambda a, b: sum(sizes[a:b]) >= 5).tolist() == expected


def test_a_rare_group_joins_the_next_smallest_and_is_never_named(study, both):
    row = one(both.shared.metrics, group="Asian and smaller groups", metric="auroc")
    persons = scored(study, made_up.key())
    own = persons[persons.race.isin(["Asian", made_up.RARE])]
    assert (row.n, row.value) == (
        len(own),
        pytest.approx(roc_auc_score(own.label, own.probability)),
    )
    assert made_up.RARE in both.private.groups["group"].to_pylist()
    assert made_up.RARE not in str([table.to_pylist() for table in both.shared.tables().values()])


@pytest.mark.parametrize("name", ["groups", "baseline", "strata", "calibration"])
def test_every_shared_row_has_enough_cases_and_non_cases(both, name):
    rows = both.shared.tables()[name].to_pandas()
    assert min(rows.positives.min(), (rows.n - rows.positives).min()) >= 25


def test_merging_loses_nobody(both):
    assert set(both.shared.groups.to_pandas().groupby("group_by").n.sum()) == {2000}
    assert where(both.shared.strata, metric="auroc").n.sum() == 2000
    for table in (both.shared.patterns, both.shared.missing_counts):
        assert sum(table["persons"].to_pylist()) == 8000
        assert min(table["persons"].to_pylist()) >= 25


def test_subtracting_intersections_from_a_group_leaves_no_small_count(both):
    groups = both.shared.groups.to_pandas()
    cells = where(groups, group_by="race*insurance")
    assert "other combinations" in set(cells.group)
    for part, column in enumerate(["race", "insurance"]):
        for _, margin in where(groups, group_by=column).iterrows():
            inside = cells[cells.group.str.split(" & ").str[part] == margin.group]
            assert not 0 < margin.positives - inside.positives.sum() < 25


def test_a_step_that_removes_a_few_joins_the_next(both):
    assert both.shared.attrition["removed"].to_pylist() == [None, 500, 307]
    assert both.shared.attrition["step"][2].as_py() == "Alive at the index; Followed to the horizon"


def test_trends_stay_those_of_the_exact_strata(both):
    assert both.shared.trends == both.private.trends
    assert len(both.shared.strata) < len(both.private.strata)


def test_unknown_stays_out_of_the_rest_when_a_rare_group_joins_it():
    shares = {"White": 2000, "Black": 1200, "unknown": 788, made_up.RARE: 12}
    shared = analyse(evaluated(with_column(made_up.cohort(4000), "race", shares))).shared
    rows = where(shared.fairness, group_by="race", metric="class_imbalance")
    assert dict(zip(rows.group, rows.n, strict=True)) == {
        "Black": 300,
        "unknown and smaller groups": 200,
        "rest": 300,
    }


def test_a_small_reference_or_a_column_left_with_one_group_is_dropped_with_a_note():
    made = with_column(made_up.cohort(4000), "sex", {"female": 3980, "male": 20})
    made = with_column(made, "race", {"White": 20, "Black": 2000, "Asian": 1980})
    shared = analyse(evaluated(made)).shared
    assert where(shared.metrics, group_by="sex").empty
    assert where(shared.fairness, group_by="race").value.isna().all()
    assert "Results by sex are left out" in " ".join(shared.notes)
    assert "Fairness is not shown for race" in " ".join(shared.notes)


def test_without_protection_nothing_is_merged():
    both = analyse(evaluated(made_up.cohort(1000, min_cell=0)))
    assert both.shared is both.private


def test_merged_age_bands_are_named_as_one_range():
    assert age_span(("0-17", "18-39", "40-54")) == "0-54"
    assert age_span(("65-79", "80+")) == "65+"
    assert age_span(("80+", "unknown")) == "80+ and unknown"

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ehrlake.report.disclosure import (
    LABEL,
    PRIVATE,
    Amount,
    Count,
    Name,
    Rule,
    Share,
    Statistic,
    UnknownDataError,
    protect,
)

RULE = Rule(21)


def protected(policy, rule=RULE, **columns):
    return protect(pa.table(columns), policy, rule).to_pydict()


@pytest.mark.parametrize(
    ("min_cell", "shown"),
    [
        (21, [0, None, None, None, None, None, 30, 30, 40]),
        (20, [0, None, None, None, 20, 20, 30, 30, 40]),
        (11, [0, None, None, 20, 20, 20, 30, 30, 40]),
        (0, [0, 1, 14, 15, 20, 24, 25, 34, 35]),
    ],
)
def test_a_count_must_reach_the_minimum_before_and_after_rounding(min_cell, shown):
    counts = [0, 1, 14, 15, 20, 24, 25, 34, 35]
    assert protected({"n": Count()}, Rule(min_cell), n=counts)["n"] == shown


def test_a_small_remainder_hides_the_part_and_its_share():
    policy = {"n": Count(), "part": Count("n"), "share": Share("part", "n")}
    found = protected(policy, n=[1000, 1000, 104, 96], part=[987, 1000, 79, 34])
    assert found["part"] == [None, 1000, None, 30]  # 100 less 80 would read as 20.
    assert found["share"] == [None, 1.0, None, 0.3]
    assert found["hidden"] == ["part share", "", "part share", ""]


def test_the_next_smallest_group_goes_with_a_lone_small_one():
    policy = {"by": LABEL, "n": Count(adds_up=("by",))}
    found = protected(policy, by=list("aaabbbcc"), n=[500, 13, 60, 15, 16, 70, 40, 50])
    assert found["n"] == [500, None, None, None, None, 70, 40, 50]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 60), st.integers(0, 60)), min_size=1, max_size=6))
def test_no_total_less_its_shown_groups_is_small(groups):
    cases, others = np.array(groups).T
    policy = {"n": Count(adds_up=()), "cases": Count("n", ())}
    found = protected(policy, n=cases + others, cases=cases)
    for column, cells in (("n", [cases + others]), ("cases", [cases, others])):
        hidden = np.array([value is None for value in found[column]])
        for cell in cells:
            assert all(count == 0 or count > 20 for count in cell[~hidden])
            assert not 0 < cell[hidden].sum() <= 20 or cell.sum() <= 24


def test_what_few_persons_stand_behind_is_hidden_or_dropped():
    policy = {"unit": Name("users"), "rows": Amount("persons"), "mean": Statistic("persons")}
    found = protected(
        {**policy, "persons": PRIVATE, "users": PRIVATE},
        unit=["mg/dL", "g/L", "Ada's unit"],
        rows=[1234, 900, 900],
        mean=[1.23456, 2.0, 3.0],
        persons=[21, 13, 50],
        users=[21, 21, 1],
    )
    assert found == {
        "unit": ["mg/dL", "g/L"],
        "rows": [1230, None],
        "mean": [1.23, None],
        "hidden": ["", "rows mean"],
    }


def test_a_column_without_a_rule_is_refused():
    with pytest.raises(UnknownDataError, match="person_id"):
        protected({"n": Count()}, n=[100], person_id=[7])


def test_counts_in_a_note_are_protected_and_other_numbers_are_not():
    note = "13 test persons and 1,234 rows have ICD-9 cases at 48 hours, of 0.5 persons."
    assert RULE.prose(note) == (
        "few test persons and about 1,230 rows have ICD-9 cases at 48 hours, of 0.5 persons."
    )
    assert Rule(0).prose(note) == note

from dataclasses import replace
from itertools import pairwise

import pyarrow as pa
import pytest

from ehrlake.experiment.analysis import Analysis
from ehrlake.experiment.analysis.tables import LACKING
from ehrlake.report.disclosure import Rule, UnknownDataError
from ehrlake.report.disclosure.release import release
from ehrlake.study import Study
from tests.report.made_up import released


def column(results, table, name):
    return results.tables[table][name].to_pylist()


def metric(name, tp, fn, fp, tn, group="all"):
    return {
        "group_by": "all" if group == "all" else "race",
        "group": group,
        "metric": name,
        "value": 0.123456,
        "n": tp + fn + fp + tn,
        "positives": tp + fn,
        "true_positives": tp,
        "false_positives": fp,
    }


@pytest.mark.parametrize(
    ("cells", "hidden"),
    [
        ((21, 21, 21, 21), set()),
        ((13, 50, 50, 50), {"precision", "recall", "f1", "balanced_accuracy"}),
        ((50, 13, 50, 50), {"recall", "f1", "balanced_accuracy"}),
        ((50, 50, 13, 50), {"precision", "f1", "balanced_accuracy"}),
        ((50, 50, 50, 13), {"balanced_accuracy"}),
        ((10, 10, 50, 50), {"auroc", "precision", "recall", "f1", "balanced_accuracy"}),
    ],
)
def test_a_metric_needs_enough_persons_in_each_cell_that_it_uses(cells, hidden):
    metrics = ["auroc", "precision", "recall", "f1", "balanced_accuracy"]
    rows = released(metrics=[metric(name, *cells) for name in metrics]).rows("metrics")
    assert {row["metric"] for row in rows if row["value"] is None} == hidden
    assert "true_positives" not in rows[0]


def test_a_ratio_of_counts_has_too_few_decimals_to_tell_them():
    results = released(metrics=[metric(name, 211, 13, 53, 900) for name in ("auroc", "precision")])
    assert column(results, "metrics", "value") == [0.1235, 0.12]


def test_a_hidden_rate_comes_back_neither_by_subtraction_nor_from_another_table():
    groups = {"all": (353, 400), "a": (13, 100), "b": (40, 100), "c": (300, 200)}
    elsewhere = {"group_by": "race", "metric": "recall", "value": 0.5, "fewest": 40}
    pair = {f"reference_{key}": value for key, value in metric("", 300, 200, 99, 99).items()}
    results = released(
        metrics=[metric("recall", *cells, 99, 99, group) for group, cells in groups.items()],
        disparities=[elsewhere | {"group": "b"}, elsewhere | {"group": "c"}],
        fairness=[
            metric("equal_opportunity_difference", 40, 100, 99, 99, "b") | pair | {"reference": "c"}
        ],
    )
    assert column(results, "metrics", "value") == [0.12, None, None, 0.12]
    assert column(results, "disparities", "value") == [None, 0.5]
    assert column(results, "fairness", "value") == [None]


def test_the_rest_does_not_give_back_a_hidden_unknown_group():
    def rest(groups):
        pair = {f"reference_{key}": value for key, value in metric("", 300, 200, 99, 99).items()}
        row = metric("equal_opportunity_difference", 113, 200, 99, 99, "rest") | pair
        results = released(
            metrics=[metric("recall", found, 100, 99, 99, name) for name, found in groups.items()],
            fairness=[row | {"reference": "c"}],
        )
        return column(results, "fairness", "value")

    assert rest({"a": 13, "b": 40, "unknown": 100, "c": 300}) == [0.12]
    assert rest({"a": 13, "b": 100, "unknown": 40, "c": 300}) == [None]


EVERYONE = {"group_by": "all", "group": "all", "split": "all"}


def test_a_few_training_cases_cannot_be_had_from_the_test_cases():
    whole = EVERYONE | {"n": 2000, "positives": 113}
    results = released(
        groups=[EVERYONE | {"n": 1500, "positives": 100}],
        baseline=[whole],
        complete_cases=[whole | {"complete": 2000, "complete_positives": 113}],
    )
    assert column(results, "baseline", "n") == [2000]
    assert column(results, "baseline", "positives") == [None]
    assert column(results, "complete_cases", "positives") == [None]
    assert column(results, "complete_cases", "complete_positives") == [None]


@pytest.mark.parametrize(
    ("missing", "ones", "shown"),
    [
        (500, 340, [[], ["a"], ["a", "b"], ["b"], None]),
        (413, 340, [[], ["a"], ["b"], None]),
        (500, 353, [[], ["a"], ["a", "b"], None]),
    ],
)
def test_patterns_leave_no_small_part_of_a_feature_or_of_the_histogram(missing, ones, shown):
    patterns = [([], 1000), (["a"], 300), (["a", "b"], 100), (["b"], 40), (None, 560)]
    results = released(
        patterns=[{"features": own, "persons": size, "n": 2000} for own, size in patterns],
        missingness=[EVERYONE | {"feature": "a", "n": 2000, "missing": missing}],
        missing_counts=[{"low": 1, "high": 1, "persons": ones, "n": 2000}],
    )
    assert column(results, "patterns", "features") == shown
    assert sum(column(results, "patterns", "persons")) == 2000


def test_zeros_do_not_tell_which_groups_a_few_persons_are_in():
    def shown(*missing):
        rows = [
            {"feature": "a", "group_by": "race", "group": str(i), "n": 500, "missing": own}
            for i, own in enumerate(missing)
        ]
        return column(released(missingness=rows), "missingness", "missing")

    assert shown(13, 0, 0) == shown(487, 500, 500) == [None, None, None]
    assert shown(13, 100, 0) == [None, None, 0]


def test_a_concept_set_does_not_nearly_match_the_cases_or_a_step():
    results = released(
        attrition=steps(2000, 1500),
        baseline=[EVERYONE | {"n": 1500, "positives": 300}],
        matches=[{"persons": size, "events": size} for size in (313, 1987, 513, 300, 900)],
    )
    for name in ("persons", "events"):
        assert column(results, "matches", name) == [None, None, None, 300, 900]


def test_nearly_all_readings_do_not_give_away_the_others():
    rows = [
        {"feature": "a", "readings": 513, "assumed_unit": own}
        | {"readings_persons": 200, "assumed_unit_persons": 190}
        for own in (500, 400, 513)
    ]
    assert column(released(readings=rows), "readings", "assumed_unit") == [None, 400, 510]


def steps(*left):
    removed = [None, *(a - b for a, b in pairwise(left))]
    return [
        {"step": f"step {number}", "persons": persons, "removed": gone}
        for number, (persons, gone) in enumerate(zip(left, removed, strict=True))
    ]


def test_no_two_attrition_counts_differ_by_a_small_one():
    results = released(attrition=steps(2000, 1513, 1500, 1500, 1000, 987))
    assert column(results, "attrition", "persons") == [2000, None, 1500, 1500, None, 990]
    assert column(results, "attrition", "removed") == [None, None, None, 0, None, None]


def test_exclusions_do_not_uncover_the_rest_of_a_merged_step():
    excluded = {"step": "step 1", "group_by": "all", "group": "all", "n": 1100, "excluded": 100}
    results = released(attrition=steps(1113, 1000), exclusions=[excluded])
    assert column(results, "attrition", "persons") == [None, 1000]
    assert column(results, "exclusions", "excluded") == [100]


def test_a_few_exclusions_cannot_be_had_from_the_persons_before_them():
    excluded = {"step": "s", "group_by": "all", "group": "all", "n": 1013, "excluded": 13}
    (row,) = released(exclusions=[excluded]).rows("exclusions")
    assert [value for value in row.values() if not isinstance(value, str)] == [1000, None, None]


def test_a_line_through_three_strata_goes_when_one_of_them_is_small():
    line = {"metric": "auroc", "slope": 0.1, "n": 900, "positives": 400}
    large = metric("auroc", 99, 99, 99, 99) | {"low": 0, "high": 0}
    for strata, high, slope in ((3, 0, 0.1), (3, 2, None), (9, 2, 0.1)):
        results = released(
            trends=[line], slopes=[line | {"strata": strata}], strata=[large | {"high": high}]
        )
        assert column(results, "trends", "slope") == [slope]


def test_an_edge_needs_enough_known_persons():
    edges = [{"parent": str(n), "importance": 0.5, "persons": n} for n in (20, 21, None)]
    assert column(released(graph=edges), "graph", "parent") == ["21"]


def test_a_table_or_column_without_a_rule_is_refused():
    class Wider(Analysis):
        def tables(self):
            return super().tables() | {"persons": pa.table({"person_id": [1]})}

    with pytest.raises(UnknownDataError, match="persons"):
        release(Wider("c", Study(), (), False, 0.5), Rule(21))
    plain = Analysis("c", Study(), (), False, 0.5)
    wider = replace(plain, graph=plain.graph.append_column("who", pa.array([], pa.int64())))
    with pytest.raises(UnknownDataError, match="who"):
        release(wider, Rule(21))


def test_nothing_changes_with_the_rule_off(imputation_study):
    private = imputation_study.private
    results = release(private, Rule(0))
    assert column(results, "metrics", "value") == private.metrics["value"].to_pylist()
    assert column(results, "baseline", "n") == private.baseline["n"].to_pylist()
    assert all(set(table["hidden"].to_pylist()) <= {""} for table in results.tables.values())


def bars(*rows):
    n = sum(persons for *_, persons in rows)
    return [{"low": low, "high": high, "persons": persons, "n": n} for low, high, persons in rows]


def strata(*rows):
    line = {"metric": "auroc", "group_by": "n_missing"}
    return [
        line | {"low": low, "high": high, "group": str(low), "n": n, "positives": cases}
        for low, high, n, cases in rows
    ]


@pytest.mark.parametrize(("incomplete", "hidden"), [(500, False), (513, True), (600, False)])
def test_the_complete_and_one_features_gaps_do_not_leave_a_few(incomplete, hidden):
    complete = 2000 - incomplete
    by_missing = strata((0, 0, complete, 500), (1, 2, incomplete, 200))
    whole = EVERYONE | {"n": 2000, "positives": 700}
    results = released(
        missingness=[whole | {"feature": "a", "missing": 500}],
        complete_cases=[whole | {"complete": complete, "complete_positives": 500}],
        missing_counts=bars((0, 0, complete), (1, 1, incomplete - 100), (2, 2, 100)),
        groups=[whole, *by_missing],
        metrics=by_missing,
        strata=by_missing,
    )
    assert (column(results, "complete_cases", "complete") == [None]) == hidden
    assert column(results, "missing_counts", "high") == ([1, 2] if hidden else [0, 1, 2])
    # Everyone is scored here, so the first stratum and quintile are the complete persons again.
    for table in ("strata", "metrics", "groups"):
        assert (column(results, table, "n")[-2:] == [None, None]) == hidden


@pytest.mark.parametrize(("size", "highs"), [(2000, [2, 3]), (4000, [0, 2, 3])])
def test_a_histogram_and_strata_of_the_same_persons_do_not_differ_by_a_few(size, highs):
    # 13 persons lack one feature: the second bar has them, and so has the first stratum.
    results = released(
        groups=[EVERYONE | {"n": 2000, "positives": 700}],
        missing_counts=bars((0, 0, size - 1000), (1, 2, 400), (3, 3, 600)),
        strata=strata((0, 1, 1013, 400), (2, 3, 987, 300)),
    )
    assert column(results, "missing_counts", "high") == highs
    assert sum(column(results, "missing_counts", "persons")) == size


@pytest.mark.parametrize(
    ("first", "complete", "cases"),
    [((1000, 300), 1000, 300), ((1013, 300), None, None), ((1100, 313), 1000, None)],
)
def test_the_first_stratum_less_the_complete_is_no_few(first, complete, cases):
    whole = EVERYONE | {"n": 2000, "positives": 700}
    results = released(
        groups=[whole],
        complete_cases=[whole | {"complete": 1000, "complete_positives": 300}],
        strata=strata((0, 1, *first), (2, 3, 2000 - first[0], 700 - first[1])),
    )
    assert column(results, "complete_cases", "complete") == [complete]
    assert column(results, "complete_cases", "complete_positives") == [cases]


def test_a_gaps_achieved_rate_needs_enough_data_lacking_persons():
    tally = {"n": 2000, "selected": 2000, "emptied": 100, "achieved": 7 / 12}
    lacking = {"gap:race": 3, "gap:sex": 900}
    results = released(
        removals=[tally | {"mechanism": name} for name in ("mcar", *lacking)],
        effects=[{"group_by": name, "group": LACKING, "n": n} for name, n in lacking.items()],
    )
    assert column(results, "removals", "achieved") == [0.583, None, 0.583]
    assert column(results, "removals", "selected") == [2000] * 3


def test_a_merged_stratums_mean_does_not_tell_how_it_divides():
    # A mean of 3.03 would leave 3 of the 100 persons who lack four features.
    stratum = {"low": 3, "high": 4, "n_missing": 3.03, "metric": "auroc", "n": 100, "positives": 50}
    assert column(released(strata=[stratum]), "strata", "n_missing") == [3]


@pytest.mark.parametrize(("both", "highs"), [(487, [2]), (400, [0, 1, 2])])
def test_those_who_lack_everything_and_one_features_gaps_do_not_leave_a_few(both, highs):
    whole = EVERYONE | {"n": 2000, "positives": 700}
    results = released(
        groups=[whole],
        missingness=[
            whole | {"feature": name, "missing": n} for name, n in (("a", 500), ("b", 900))
        ],
        complete_cases=[whole | {"complete": 600 + both, "complete_positives": 300}],
        missing_counts=bars((0, 0, 600 + both), (1, 1, 1400 - 2 * both), (2, 2, both)),
        strata=strata((0, 1, 2000 - both, 500), (2, 2, both, 200)),
    )
    assert column(results, "missing_counts", "high") == highs
    assert column(results, "strata", "n") == ([None, None] if both == 487 else [1600, 400])

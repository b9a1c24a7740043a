"""Counts that no table lists, but that follow from two tables together."""

from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from ehrlake.arrays import Floats
from ehrlake.experiment.analysis.tables import ALL, LACKING, N_MISSING
from ehrlake.report.disclosure.policies import GROUP, READING_KINDS
from ehrlake.report.disclosure.treatments import Review, Reviews
from ehrlake.report.names import GAP

Columns = dict[str, Floats]


class Stratum(NamedTuple):
    """The persons who lack `low` to `high` features."""

    low: int
    high: int
    persons: int
    cases: int


def implied_counts(reviews: Reviews) -> dict[str, Columns]:
    """Further columns for each table, by which its policy judges the others."""
    exclusions, baseline = reviews["exclusions"], reviews["baseline"]
    unscored = _unscored(baseline, reviews["groups"])
    return {
        "attrition": {"unexplained": _unexplained(reviews["attrition"], exclusions)},
        "exclusions": {"stayed": exclusions.counts("n") - exclusions.counts("excluded")},
        "baseline": {name: own * baseline.among("split", ALL) for name, own in unscored.items()},
        "complete_cases": _complete_cases(reviews),
        "matches": _matches(reviews),
        "readings": _readings(reviews["readings"]),
        "removals": _removals(reviews["removals"], reviews["effects"]),
        **_by_missingness(reviews),
    }


def strata_of_everyone(reviews: Reviews, everyone: float) -> list[Stratum]:
    """The strata, if they hold the whole cohort, as they do under cross-validation."""
    groups = reviews["groups"]
    if groups.counts("n")[groups.everyone()].sum() != everyone:
        return []
    return sorted(
        {Stratum(*row) for row in reviews["strata"].keys("low", "high", "n", "positives")}
    )


def lacking_other_features(reviews: Reviews) -> Floats:
    """For each group, the fewest who have some feature and still are not complete.

    They are the persons who have that feature, less the complete ones.
    """
    complete, missingness = reviews["complete_cases"], reviews["missingness"]
    lacking: dict[tuple[str, ...], list[int]] = {}
    for *group, split, missing in missingness.keys(*GROUP, "split", "missing"):
        if split == ALL:
            lacking.setdefault(tuple(group), []).append(missing)
    incomplete = complete.counts("n") - complete.counts("complete")
    return np.array(
        [
            min((total - own for own in lacking.get(group, []) if 0 < own < total), default=0.0)
            for group, total in zip(complete.keys(*GROUP), incomplete, strict=True)
        ]
    )


def having_other_features(reviews: Reviews, low: int, persons: int) -> float:
    """If these persons lack all that anyone lacks, the fewest who lack a feature and not all."""
    missingness = reviews["missingness"]
    lacking = [own for own in missingness.counts("missing")[missingness.everyone()] if own]
    if low != len(lacking):
        return 0.0
    return float(min((own - persons for own in lacking if own > persons), default=0))


def _unexplained(steps: Review, exclusions: Review) -> Floats:
    """A merged step, less the exclusions for follow-up that are part of it, is its other parts."""
    removed, unexplained = steps.counts("removed"), np.zeros(len(steps.table))
    for row in exclusions.table.filter(exclusions.everyone()).to_pylist():
        within = np.asarray(pc.match_substring(steps.table["step"], row["step"], ignore_case=True))
        unexplained = np.where(within, removed - row["excluded"], unexplained)
    return unexplained


def _unscored(whole: Review, scored: Review) -> Columns:
    """A group less its test persons, whom many tables count, is its training persons."""
    place = {key: row for row, key in enumerate(scored.keys(*GROUP))}
    rows = [place.get(key, -1) for key in whole.keys(*GROUP)]
    n, cases = (whole.counts(c) - np.append(scored.counts(c), 0)[rows] for c in ("n", "positives"))
    return {"unscored": n, "unscored_cases": cases, "unscored_non_cases": n - cases}


def _complete_cases(reviews: Reviews) -> Columns:
    """Those who are not complete: all of them, and those in the stratum of the complete."""
    table = reviews["complete_cases"]
    everyone = table.everyone()
    complete, cases = table.counts("complete"), table.counts("complete_positives")
    lost, lost_cases = table.counts("n") - complete, table.counts("positives") - cases
    beside, beside_cases = 0, 0
    if strata := strata_of_everyone(reviews, table.counts("n")[everyone].sum()):
        beside = strata[0].persons - complete[everyone].sum()
        beside_cases = strata[0].cases - cases[everyone].sum()
    return {
        **_unscored(table, reviews["groups"]),
        "lost_cases": lost_cases,
        "lost_non_cases": lost - lost_cases,
        "lacking_others": lacking_other_features(reviews) * (complete > 0),
        # Every row gets these, since a column's groups add up to everyone.
        "beside": np.where(complete > 0, beside, 0.0),
        "beside_cases": np.where(cases > 0, beside_cases, 0.0),
        "beside_non_cases": np.where(complete > cases, beside - beside_cases, 0.0),
    }


def _by_missingness(reviews: Reviews) -> dict[str, Columns]:
    """The first stratum may be those who lack nothing, and the last those who lack everything."""
    complete = reviews["complete_cases"]
    strata = strata_of_everyone(reviews, complete.counts("n")[complete.everyone()].sum())
    left = []
    if strata:
        left.append(having_other_features(reviews, strata[-1].low, strata[-1].persons))
        if strata[0].high == 0:
            left.extend(lacking_other_features(reviews)[complete.everyone()])
    implied = min(filter(None, left), default=0.0)
    rows = {name: reviews[name].among("group_by", N_MISSING) for name in ("groups", "metrics")}
    rows["strata"] = ~reviews["strata"].nowhere()
    return {name: {"near_miss": np.where(own, implied, 0.0)} for name, own in rows.items()}


def _matches(reviews: Reviews) -> Columns:
    """Those who match a concept set, less a step of attrition or the cases, are often a few."""
    matches, steps, baseline = (reviews[name] for name in ("matches", "attrition", "baseline"))
    cases = baseline.counts("positives")[baseline.everyone()]
    known = np.concatenate([steps.counts("persons"), steps.counts("removed"), cases])
    persons = matches.counts("persons")
    close = matches.rule.close(persons[:, np.newaxis], known).any(axis=1) & (persons > 0)
    return {"near_miss": close.astype(float), "behind_events": np.where(close, 0, persons)}


def _readings(readings: Review) -> Columns:
    """Where nearly all readings are of one kind, the few others may be of one person."""
    return {
        f"{kind}_persons": np.where(
            readings.rule.close(readings.counts("readings"), readings.counts(kind)),
            0,
            readings.counts(f"{kind}_persons"),
        )
        for kind in READING_KINDS
    }


def _removals(removals: Review, effects: Review) -> Columns:
    """A gap selects everyone, but its achieved rate is that of the data-lacking group alone."""
    lacking = {gap: n for gap, group, n in effects.keys(*GROUP, "n") if group == LACKING and n}
    at_the_rate = [
        lacking.get(mechanism, 0) if mechanism.startswith(GAP) else selected
        for mechanism, selected in removals.keys("mechanism", "selected")
    ]
    spared = removals.counts("selected") - removals.counts("emptied")
    return {"at_the_rate": np.array(at_the_rate, float), "spared": spared}

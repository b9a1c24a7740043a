"""Counts that no table lists, but that follow from two tables together."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ehrlake.arrays import Floats
from ehrlake.experiment.analysis.tables import ALL
from ehrlake.report.disclosure.policies import GROUP, READING_KINDS
from ehrlake.report.disclosure.treatments import Review

Reviews = dict[str, Review]
Columns = dict[str, Floats]


def implied_counts(reviews: Reviews) -> dict[str, Columns]:
    """Further columns for each table, by which its policy judges the others."""
    exclusions, complete, baseline = (
        reviews[name] for name in ("exclusions", "complete_cases", "baseline")
    )
    lost_cases = complete.counts("positives") - complete.counts("complete_positives")
    lost = complete.counts("n") - complete.counts("complete")
    unscored = _unscored(baseline, reviews["groups"])
    return {
        "attrition": {"unexplained": _unexplained(reviews["attrition"], exclusions)},
        "exclusions": {"stayed": exclusions.counts("n") - exclusions.counts("excluded")},
        "baseline": {name: own * baseline.among("split", ALL) for name, own in unscored.items()},
        "complete_cases": {"lost_cases": lost_cases, "lost_non_cases": lost - lost_cases}
        | _unscored(complete, reviews["groups"]),
        "matches": _matches(reviews),
        "readings": _readings(reviews["readings"]),
    }


def _unexplained(steps: Review, exclusions: Review) -> Floats:
    """A merged step, less the exclusions for follow-up that are part of it, is its other parts."""
    removed, unexplained = steps.counts("removed"), np.zeros(len(steps.table))
    for row in exclusions.table.filter(exclusions.among("group_by", ALL)).to_pylist():
        within = np.asarray(pc.match_substring(steps.table["step"], row["step"], ignore_case=True))
        unexplained = np.where(within, removed - row["excluded"], unexplained)
    return unexplained


def _unscored(whole: Review, scored: Review) -> Columns:
    """A group less its test persons, whom many tables count, is its training persons."""
    place = {key: row for row, key in enumerate(scored.keys(*GROUP))}
    rows = [place.get(key, -1) for key in whole.keys(*GROUP)]
    n, cases = (whole.counts(c) - np.append(scored.counts(c), 0)[rows] for c in ("n", "positives"))
    return {"unscored": n, "unscored_cases": cases, "unscored_non_cases": n - cases}


def _matches(reviews: Reviews) -> Columns:
    """Those who match a concept set, less a step of attrition or the cases, are often a few."""
    matches, steps, baseline = (reviews[name] for name in ("matches", "attrition", "baseline"))
    everyone = baseline.among("group_by", ALL) & baseline.among("split", ALL)
    known = np.concatenate(
        [steps.counts("persons"), steps.counts("removed"), baseline.counts("positives")[everyone]]
    )
    persons = matches.counts("persons")
    own = persons[:, np.newaxis]
    close = matches.rule.close(np.maximum(own, known), np.minimum(own, known)).any(axis=1)
    close &= persons > 0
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


def safe_patterns(reviews: Reviews) -> pa.Table:
    """The patterns of missingness, with some moved to the others.

    Those who lack a feature, those who have it and those in a bar of the histogram are each a
    known total. None of these, less the patterns that are shown, may leave a small count.
    """
    patterns, shares, bars = (reviews[n] for n in ("patterns", "missingness", "missing_counts"))
    rule, rows = patterns.rule, patterns.table.to_pylist()
    named = [row for row in rows if row["features"] is not None]
    if not (named and rule.active):
        return patterns.table
    lacking, persons = [set(r["features"]) for r in named], np.array([r["persons"] for r in named])
    totals = [
        (bar["persons"], [bar["low"] <= len(own) <= bar["high"] for own in lacking])
        for bar in bars.table.to_pylist()
    ]
    everyone = shares.among("group_by", ALL) & shares.among("split", ALL)
    for row in shares.table.filter(everyone).to_pylist():
        totals.append((row["missing"], [row["feature"] in own for own in lacking]))
        totals.append((row["n"] - row["missing"], [row["feature"] not in own for own in lacking]))
    shown = ~rule.small(persons)
    for total, parts in totals:
        inside = shown & np.array(parts)
        if inside.any() and rule.close(np.array(total), persons[inside].sum()):
            shown[np.flatnonzero(inside)[persons[inside].argmin()]] = False
    kept = [row for row, own in zip(named, shown, strict=True) if own]
    if others := sum(row["persons"] for row in rows) - int(persons[shown].sum()):
        kept.append({"features": None, "persons": others, "n": rows[0]["n"]})
    return pa.Table.from_pylist(kept, patterns.table.schema)

"""Making the histogram and the patterns of missingness coarser, where other tables cut across."""

import numpy as np
import pyarrow as pa

from ehrlake.report.disclosure.implied import (
    having_other_features,
    lacking_other_features,
    strata_of_everyone,
)
from ehrlake.report.disclosure.treatments import Reviews


def safe_histogram(reviews: Reviews) -> pa.Table:
    """The histogram, with two bars joined wherever their boundary is a few persons from another."""
    histogram = reviews["missing_counts"]
    rule, bars = histogram.rule, histogram.table.to_pylist()
    below = np.cumsum(histogram.counts("persons"))
    if not bars or below[-1] != bars[0]["n"]:  # Ids that recur are in several bars.
        return histogram.table
    cuts = np.cumsum([stratum.persons for stratum in strata_of_everyone(reviews, below[-1])])
    joins_next = [rule.close(np.array(edge), cuts).any() for edge in below]
    if bars[0]["high"] == 0:  # These are the complete persons.
        everyone = reviews["complete_cases"].everyone()
        joins_next[0] |= rule.small(lacking_other_features(reviews)[everyone]).any()
    others = having_other_features(reviews, bars[-1]["low"], bars[-1]["persons"])
    if len(bars) > 1:
        joins_next[-2] |= rule.small(np.array(others)).any()
    joined = bars[:1]
    for bar, joins in zip(bars[1:], joins_next, strict=False):
        if joins:
            joined[-1] |= {"high": bar["high"], "persons": joined[-1]["persons"] + bar["persons"]}
        else:
            joined.append(bar)
    return pa.Table.from_pylist(joined, histogram.table.schema)


def safe_patterns(reviews: Reviews) -> pa.Table:
    """The patterns of missingness, with some moved to the others.

    Those who lack a feature, those who have it, and those in a bar of the histogram or a stratum
    are each a known total. None of these, less the patterns that are shown, may leave a few.
    """
    patterns, missingness = reviews["patterns"], reviews["missingness"]
    rule, rows = patterns.rule, patterns.table.to_pylist()
    named = [row for row in rows if row["features"] is not None]
    if not named:
        return patterns.table
    lacking = [set(row["features"]) for row in named]
    ranges = reviews["missing_counts"].keys("low", "high", "persons")
    ranges += [stratum[:3] for stratum in strata_of_everyone(reviews, rows[0]["n"])]
    totals = [(total, [low <= len(own) <= high for own in lacking]) for low, high, total in ranges]
    for row in missingness.table.filter(missingness.everyone()).to_pylist():
        totals.append((row["missing"], [row["feature"] in own for own in lacking]))
        totals.append((row["n"] - row["missing"], [row["feature"] not in own for own in lacking]))
    persons = np.array([row["persons"] for row in named])
    shown = ~rule.small(persons)
    for total, parts in totals:
        inside = shown & np.array(parts)
        if inside.any() and rule.close(np.array(total), persons[inside].sum()):
            shown[np.flatnonzero(inside)[persons[inside].argmin()]] = False
    kept = [row for row, own in zip(named, shown, strict=True) if own]
    if others := sum(row["persons"] for row in rows) - int(persons[shown].sum()):
        kept.append({"features": None, "persons": others, "n": rows[0]["n"]})
    return pa.Table.from_pylist(kept, patterns.table.schema)

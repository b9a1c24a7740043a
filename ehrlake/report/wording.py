"""Phrases that depend on a cohort's results or settings."""

from ehrlake.report import cells
from ehrlake.report.cells import Row
from ehrlake.report.disclosure.estimates import CONFUSION_CELLS
from ehrlake.report.disclosure.release import Release

_PLAIN_MECHANISMS = {
    "mcar": "gaps by chance (MCAR)",
    "mar": "gaps tied to a person's groups (MAR)",
    "mnar": "gaps tied to what is missing (MNAR)",
    "random": "random loss",
    "graph": "loss of related events together",
    "patterns": "gaps like the table's own",
}
_GAP_SIDES = {
    "sex": ("male", "female"),
    "race": ("Black", "White"),
    "insurance": ("government", "private"),
}


def decimals(results: Release, row: Row) -> int:
    """No more than disclosure control has left. A stratum is a subgroup too."""
    subgroup = row.get("group_by", "all") != "all" or "low" in row
    return 2 if results.rule.active and (subgroup or row.get("metric") in CONFUSION_CELLS) else 3


def value(results: Release, row: Row, column: str = "value", signed: bool = False) -> str:
    places = decimals(results, row)
    return cells.cell(row, column, lambda number: cells.number(number, places, signed))


def estimate(
    results: Release,
    row: Row,
    column: str = "value",
    *,
    signed: bool = False,
    named: bool = False,
    ends: tuple[str, str] = ("ci_low", "ci_high"),
) -> str:
    """A value with its interval, which is `named` for what it is where a sentence needs that."""
    low, high = row[ends[0]], row[ends[1]]
    if row[column] is None or low is None or high is None:
        return value(results, row, column, signed)
    places = decimals(results, row)
    # A further decimal, so that a narrow interval shows on which side of zero it lies.
    places += places == 3 and (high - low < 0.005 or 0 < min(abs(low), abs(high)) < 0.0005)
    middle, low, high = (
        cells.number(number, places, signed) for number in (row[column], low, high)
    )
    if named:
        return f"{middle} (95% interval {low} to {high})"
    return f"{middle} " + f"({low} to {high})".replace(" ", "\N{NO-BREAK SPACE}")


def change(results: Release, row: Row, column: str = "difference", named: bool = False) -> str:
    """A difference, with its sign and its interval."""
    return estimate(results, row, column, signed=True, named=named)


def unsettled(row: Row) -> bool:
    """Whether only Monte Carlo error keeps a difference from being clear."""
    if row["verdict"] != "unclear" or None in (row["ci_low"], row["ci_high"]):
        return False
    return bool(row["ci_low"] > 0 or row["ci_high"] < 0)


def too_few_replicates(results: Release) -> str:
    return f"{results.study.simulate.replicates} replicates are too few to be sure"


def verdict(row: Row, **words: str) -> str:
    words["unclear"] = "needs more replicates" if unsettled(row) else "no clear difference"
    return cells.cell(row, "verdict", lambda word: words.get(word) or str(word))


def about(results: Release, persons: int) -> str:
    return "about " * results.rule.active + cells.count(persons)


def is_table(results: Release) -> bool:
    return not (results.study.cohort.index or results.study.cohort.sql)


def is_audit(results: Release) -> bool:
    """Whether the user's own scores were measured, and nothing was fitted."""
    return results.values("runs", "model") == ["given"]


def scored(results: Release) -> str:
    """The persons on whom performance was measured."""
    return "persons" if results.study.evaluate.folds or is_audit(results) else "test persons"


def removed_things(results: Release) -> str:
    return "recorded values" if is_table(results) else "events"


def threshold(results: Release) -> str:
    """The setting and never its result: a prevalence to many decimals gives a count away."""
    setting = results.study.evaluate.threshold
    return "the share of cases in training" if setting == "prevalence" else f"{setting:g}"


def plain_mechanism(name: str) -> str:
    return _PLAIN_MECHANISMS.get(name, name)


def gap_sides(results: Release, mechanism: str) -> tuple[str, str]:
    """Who is data-lacking and who is data-rich."""
    settings, attribute = results.study.simulate, mechanism.removeprefix("gap:")
    if attribute == "age":
        return (
            f"persons under {settings.young_below:g}",
            f"persons of {settings.young_below:g} or over",
        )
    named: list[tuple[str, ...]] = [
        getattr(settings, side).get(attribute, ()) for side in ("lacking", "rich")
    ]
    taken = {group.casefold() for side in named for group in side}
    lacking, rich = (
        f"the group “{', '.join(own) or ('all others' if usual.casefold() in taken else usual)}”"
        for own, usual in zip(named, _GAP_SIDES[attribute], strict=True)
    )
    return lacking, rich


def rate(share: float) -> str:
    return f"{share * 100:.4g}%"

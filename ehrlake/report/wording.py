"""Phrases that depend on a cohort's results or settings."""

from ehrlake.experiment.analysis.tables import ALL
from ehrlake.missingness.attributes import USUAL_SIDES
from ehrlake.report import cells, names
from ehrlake.report.disclosure import Rule
from ehrlake.report.disclosure.estimates import CONFUSION_CELLS
from ehrlake.report.disclosure.release import Release
from ehrlake.report.rows import Row


def _decimals(results: Release, row: Row) -> int:
    """No more than disclosure control has left. A stratum is a subgroup too."""
    subgroup = row.get("group_by", ALL) != ALL or "low" in row
    return 2 if results.rule.active and (subgroup or row.get("metric") in CONFUSION_CELLS) else 3


def value(results: Release, row: Row, column: str = "value", *, signed: bool = False) -> str:
    places = _decimals(results, row)
    return cells.cell(row, column, lambda number: cells.number(number, places, signed=signed))


def estimate(
    results: Release, row: Row, column: str = "value", *, signed: bool = False, named: bool = False
) -> str:
    """A value with its interval, which is `named` for what it is where a sentence needs that."""
    numbers = row[column], row["ci_low"], row["ci_high"]
    if None in numbers:
        return value(results, row, column, signed=signed)
    places = _decimals(results, row)
    narrow = row["ci_high"] - row["ci_low"] < 0.005
    near_zero = 0 < min(abs(row["ci_low"]), abs(row["ci_high"])) < 0.0005
    if places == 3 and (narrow or near_zero):
        places += 1  # So that the interval shows on which side of zero it lies.
    middle, low, high = (cells.number(number, places, signed=signed) for number in numbers)
    if row.get("verdict") in ("worse", "better"):  # An end that rounds to zero is still beyond it.
        zero = cells.number(0, places)
        side = "\N{MINUS SIGN}" if row[column] < 0 else "+"
        low, high = (side + end if end == zero and middle != zero else end for end in (low, high))
    if named:
        return f"{middle} (95% interval {low} to {high})"
    return f"{middle} ({low}\N{NO-BREAK SPACE}to\N{NO-BREAK SPACE}{high})"


def change(results: Release, row: Row, column: str = "difference", *, named: bool = False) -> str:
    """A difference, with its sign and its interval."""
    return estimate(results, row, column, signed=True, named=named)


def unsettled(row: Row) -> bool:
    """Whether only Monte Carlo error keeps a difference from being clear."""
    if row["verdict"] != "unclear" or None in (row["ci_low"], row["ci_high"]):
        return False
    return bool(row["ci_low"] > 0 or row["ci_high"] < 0)


def unsettled_fall(row: Row) -> bool:
    return unsettled(row) and row["difference"] < 0


def too_few_replicates(results: Release) -> str:
    replicates = results.study.simulate.replicates
    repeats = "one repeat of the removal is" if replicates == 1 else f"{replicates} repeats are"
    return f"{repeats} too few to be sure"


def verdict(row: Row, **words: str) -> str:
    words["unclear"] = "needs more replicates" if unsettled(row) else "no clear difference"
    return cells.cell(row, "verdict", lambda word: words.get(word) or str(word))


def about(rule: Rule, persons: int) -> str:
    return f"about {cells.count(persons)}" if rule.active else cells.count(persons)


def is_table(results: Release) -> bool:
    return not (results.study.cohort.index or results.study.cohort.sql)


def is_audit(results: Release) -> bool:
    """Whether the user's own scores were measured, and nothing was fitted."""
    return results.values("runs", "model") == ["given"]


def has_test_set(results: Release) -> bool:
    return not (results.study.evaluate.folds or is_audit(results))


def uses_features(results: Release) -> bool:
    return results.study.evaluate.representation == "features"


def scored(results: Release) -> str:
    """The persons on whom performance was measured."""
    return "test persons" if has_test_set(results) else "persons"


def removed_things(results: Release) -> str:
    return "recorded values" if is_table(results) else "recorded events"


def threshold(results: Release) -> str:
    """The setting and never its result: a prevalence to many decimals gives a count away."""
    setting = results.study.evaluate.threshold
    return "the prevalence in training" if setting == "prevalence" else cells.rate(setting)


def gap_sides(results: Release, mechanism: str) -> tuple[str, str]:
    """Who is data-lacking and who is data-rich."""
    settings, attribute = results.study.simulate, mechanism.removeprefix(names.GAP)
    if attribute == "age":
        age = f"{settings.young_below:g}"
        return f"persons under {age}", f"persons of {age} or over"
    lacking, rich = (getattr(settings, side).get(attribute, ()) for side in ("lacking", "rich"))
    named = {group.casefold() for group in (*lacking, *rich)}

    def side(groups: tuple[str, ...], usual: str) -> str:
        if not groups and usual.casefold() in named:
            return f"all others of known {attribute}"
        return names.persons(attribute, ", ".join(groups) or usual)

    usual_lacking, usual_rich = USUAL_SIDES[attribute]
    return side(lacking, usual_lacking), side(rich, usual_rich)

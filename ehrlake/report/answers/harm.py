"""How much worse the model gets with missing data."""

from collections.abc import Iterator, Sequence
from itertools import takewhile

from ehrlake.experiment.analysis.tables import ALL
from ehrlake.report import cells, conditions, fits, names, wording
from ehrlake.report.cells import listed, percent
from ehrlake.report.conditions import rate_of
from ehrlake.report.disclosure.release import Release
from ehrlake.report.page import Finding
from ehrlake.report.rows import Row, gathered

_SECOND_TEST_LEVEL = 0.025


def removal(results: Release) -> Iterator[Finding]:
    scenario = conditions.main_scenario(results)
    if not (found := _measured(results, scenario)):
        return
    changes = [
        f"{wording.change(results, rows[-1])} under {names.mechanism(name).term} at "
        f"{cells.rate(rate_of(rows[-1]))}"
        for name, rows in found.items()
    ]
    things = wording.removed_things(results)
    evidence = (
        f"With {things} removed from {names.scenario(scenario)}, AUROC changes by "
        f"{listed(changes)}."
    )
    if scenario == "train":
        things += " in training"
    elif trained := _measured(results, "train"):
        worst = min((rows[-1] for rows in trained.values()), key=lambda row: row["difference"])
        evidence += (
            " With only training records degraded, the worst of these is "
            f"{wording.change(results, worst)}."
        )
    yield Finding(" ".join(_fall(results, found, things)), evidence, "simulation")


def _measured(results: Release, scenario: str) -> dict[str, list[Row]]:
    """Each mechanism's rows that have a result, in order of rate."""
    found = conditions.effects(results, fits.headline(results))
    rows = (row for (own, _), each in found.items() if own == scenario for row in each)
    return gathered((row for row in rows if row["difference"] is not None), "mechanism")


def _fall(results: Release, found: dict[str, list[Row]], things: str) -> Iterator[str]:
    """How far AUROC has fallen at the highest rate, and from which rate the fall is clear."""
    top = max(rate_of(rows[-1]) for rows in found.values())
    last = [rows[-1] for rows in found.values() if rate_of(rows[-1]) == top]
    clear = [row for row in last if row["verdict"] == "worse"]
    unsure = [row for row in last if wording.unsettled_fall(row)]
    when = f"When affected persons lose {cells.rate(top)} of their {things}"
    if not (fallen := clear or unsure):
        yield f"{when}, AUROC does not clearly fall."
        if any(row["verdict"] == "worse" for rows in found.values() for row in rows):
            yield "It does at some lower rates."
        return
    sizes = sorted(-row["difference"] for row in fallen)
    least, most = cells.number(sizes[0]), cells.number(sizes[-1])
    span = least if least == most else f"between {least} and {most}"
    every = len(fallen) == len(found) > 1
    under = " under every kind of loss tried" if every else f" under {_kinds(fallen)}"
    too_few = wording.too_few_replicates(results)
    if not clear:
        yield f"{when}, AUROC seems to fall by {span}{under}, but {too_few}."
        return
    yield f"{when}, AUROC falls by {span}{under}."
    onsets = [_onset(found[row["mechanism"]]) for row in clear]
    if (first := min(map(rate_of, onsets))) < top:
        earliest = [row for row in onsets if rate_of(row) == first]
        which = "" if earliest == onsets else f" under {_kinds(earliest)}"
        yield f"The fall is already clear at {cells.rate(first)}{which}."
    if unsure:
        yield f"It seems to fall under {_kinds(unsure)} too, but {too_few}."


def _onset(rows: Sequence[Row]) -> Row:
    """The row of the lowest rate from which every higher one is clearly worse too."""
    return list(takewhile(lambda row: row["verdict"] == "worse", reversed(rows)))[-1]


def _kinds(rows: Sequence[Row]) -> str:
    return listed([names.mechanism(row["mechanism"]).plain for row in rows])


def mechanism(results: Release) -> Iterator[Finding]:
    scenario = conditions.main_scenario(results)
    rows = fits.headline_rows(results, "contrasts", metric="auroc", scenario=scenario)
    rows = [row for row in rows if None not in (row["difference"], row["removed_share"])]
    pairs = gathered(rows, "mechanism", "against").values()
    furthest = [max(own, key=lambda row: row["removed_share"]) for own in pairs]
    if not furthest:
        return
    clear = [row for row in furthest if row["verdict"] in ("worse", "better")]
    unsure = [row for row in furthest if wording.unsettled(row)]
    if clear:
        claim = _harsher(clear)
    elif unsure:
        claim = f"the kinds of loss may differ, but {wording.too_few_replicates(results)}"
    else:
        claim = "no kind of loss is clearly worse than another"
    widest = max(clear or unsure or furthest, key=lambda row: abs(row["difference"]))
    evidence = (
        f"With {percent(widest['removed_share'])} of everyone's {wording.removed_things(results)} "
        f"gone, AUROC under {names.mechanism(widest['mechanism']).term} minus that under "
        f"{names.mechanism(widest['against']).term} is "
        f"{wording.change(results, widest, named=True)}."
    )
    if len(furthest) > 1:
        evidence += f" Such intervals hold for all {len(furthest)} pairs of mechanisms at once."
    yield Finding(f"For the same amount of missing data, {claim}.", evidence, "simulation")


def _harsher(contrasts: Sequence[Row]) -> str:
    milder: dict[str, list[str]] = {}
    for row in contrasts:
        own, other = (names.mechanism(row[side]).plain for side in ("mechanism", "against"))
        harsh, mild = (own, other) if row["verdict"] == "worse" else (other, own)
        milder.setdefault(harsh, []).append(mild)
    return "; ".join(f"{harsh} does more harm than {listed(own)}" for harsh, own in milder.items())


def shift(results: Release) -> Iterator[Finding]:
    if not results.rows("runs", scenario="shift", replicate=0):
        return
    mechanisms = conditions.mechanisms(results)
    rows = fits.headline_rows(
        results, "effects", group_by=ALL, metric="auroc", mechanism=mechanisms
    )
    rows = [row for row in rows if row["difference"] is not None]
    if not (unprepared := [row for row in rows if row["scenario"] == "test"]):
        return
    worst = min(
        unprepared,
        key=lambda row: (-row["test_rate"], row["verdict"] != "worse", row["difference"]),
    )
    size = cells.number(-worst["difference"])
    if len(mechanisms) > 1:
        size += f" under {_kinds([worst])}"
    if worst["verdict"] == "worse":
        fate = f"falls by {size}"
    elif wording.unsettled_fall(worst):
        fate = f"seems to fall by {size}, but {wording.too_few_replicates(results)}"
    else:
        fate = "does not clearly fall"
    answer = (
        f"If the model is built on whole records and then meets a loss of "
        f"{cells.rate(worst['test_rate'])}, AUROC {fate}."
    )
    evidence = (
        f"Under {names.mechanism(worst['mechanism']).term}, AUROC changes by "
        f"{wording.change(results, worst, named=True)}."
    )
    for row in rows:
        equally_poor = row["rate"] == row["test_rate"] == worst["test_rate"]
        if equally_poor and row["mechanism"] == worst["mechanism"]:
            evidence += (
                " For a model built on equally poor records the change is "
                f"{wording.change(results, row)}."
            )
    yield Finding(answer, evidence, "shift")


def withheld(results: Release) -> Iterator[Finding]:
    if not (ranked := conditions.ranked_losses(results, panels=False)):
        return
    clear = [row for row in ranked if row["verdict"] == "worse"]
    answer = "No single test is clearly needed."
    if clear:
        tests = [f"“{names.spaced(row['withheld'])}”" for row in clear]
        answer = f"The model clearly leans on {listed(tests, 4)}."
    first = (clear or ranked)[0]
    evidence = (
        f"Without {first['withheld']}, the loss in AUROC is "
        f"{wording.estimate(results, first, 'loss', named=True)}."
    )
    if panels := conditions.ranked_losses(results, panels=True):
        evidence += (
            f" Among panels the largest loss is without {panels[0]['withheld']}: "
            f"{wording.estimate(results, panels[0], 'loss')}."
        )
    yield Finding(answer, evidence, "withheld")


def trend(results: Release) -> Iterator[Finding]:
    slopes = {row["metric"]: row for row in fits.headline_rows(results, "slopes")}
    tests = {row["metric"]: row for row in fits.headline_rows(results, "trends")}
    if "auroc" not in slopes:
        return
    slope, test = slopes["auroc"], tests["auroc"]
    if None in (slope["weighted_slope"], test["adjusted_slope_pvalue"]):
        return
    answer = "In the records as they are, AUROC shows no clear trend with how much is missing."
    if side := {"falls": "lower", "rises": "higher"}.get(slope["direction"]):
        answer = (
            f"In the records as they are, more missing data is associated with a {side} AUROC: "
            f"by {abs(slope['weighted_slope']):.4f} for each value that a person lacks."
        )
    evidence = (
        f"AUROC changes by {wording.change(results, slope, 'weighted_slope', named=True)} with "
        f"each further missing feature; adjusted {_p(test['adjusted_slope_pvalue'])}."
    )
    if steadier := {"widens": "less", "narrows": "more"}.get(slope["spread"]):
        spread = _p(test["adjusted_spread_pvalue"])
        evidence += f" It is {steadier} steady where more is missing ({spread})."
    if "recall" in slopes and slopes["recall"]["direction"] == "falls":
        recall = tests["recall"]["adjusted_slope_pvalue"]
        if recall < _SECOND_TEST_LEVEL:
            answer += " Missing data is associated with more missed cases."
            evidence += f" Recall falls, with adjusted {_p(recall)}."
    # A model of embedded events does not see the features whose absence is counted here.
    yield Finding(answer, evidence, "trends", minor=not wording.uses_features(results))


def _p(value: float) -> str:
    return "p < 0.001" if value < 0.001 else f"p = {value:.3f}"

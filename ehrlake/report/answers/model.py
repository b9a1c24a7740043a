"""How good the model is, and what may make it look better than it is."""

from collections.abc import Iterator

from ehrlake.experiment.analysis.tables import ALL
from ehrlake.report import fits, wording
from ehrlake.report.cells import listed, percent
from ehrlake.report.disclosure.release import Release
from ehrlake.report.page import Finding
from ehrlake.report.rows import Row

_TOO_GOOD = 0.99
_FEWEST_RESAMPLES = 100
_HARDLY_ANY = 0.1
_HEAVY_LOSS = 0.2


def revealing(results: Release) -> Iterator[Finding]:
    if columns := [f"“{name}”" for name in results.values("revealing", "column")]:
        yield Finding(
            f"{listed(columns, 4)} may give the outcome away, which would make every result "
            "look too good.",
            "Leave out any column that is not known at the time of prediction.",
            "baseline",
        )
    elif any(
        (row["value"] or 0) >= _TOO_GOOD
        for row in fits.headline_rows(results, "metrics", group_by=ALL, metric="auroc")
    ):
        yield Finding(
            "The model is all but perfect, which usually means that its inputs together give the "
            "outcome away.",
            "Leave out whatever is not known at the time of prediction.",
        )


def short_follow_up(results: Release) -> Iterator[Finding]:
    for row in results.rows("exclusions", group_by=ALL):
        if (row["share"] or 0) >= _HEAVY_LOSS:
            yield Finding(
                f"Short follow-up left out {percent(row['share'])} of those at risk. Everyone who "
                "had the outcome stayed, so its risk looks higher than it is.",
                "A shorter horizon leaves out fewer.",
                "flow",
            )


def failed_runs(results: Release) -> Iterator[Finding]:
    if failed := len(results.rows("runs", status="failed")):
        yield Finding(
            f"{percent(failed / len(results.tables['runs']))} of the runs could not be fitted.",
            "Results rest on the others, and may flatter the conditions in which runs failed.",
            "runs",
        )


def few_resamples(results: Release) -> Iterator[Finding]:
    if 0 < (resamples := results.study.evaluate.bootstrap) < _FEWEST_RESAMPLES:
        yield Finding(
            f"Only {resamples} resamples stand behind the intervals, so they are too narrow, and "
            "chance may pass for a clear difference.",
            "Raise --bootstrap before you publish.",
        )


def accuracy(results: Release) -> Iterator[Finding]:
    found = {row["metric"]: row for row in fits.headline_rows(results, "metrics", group_by=ALL)}
    if not found:
        yield Finding("No model could be fitted.", "", "runs")
        return
    auroc, persons = found["auroc"], wording.scored(results)
    if auroc["value"] is None:
        answer = f"Too few of the {persons} have the outcome, or lack it, to judge the model."
        needed = f"It takes {results.rule.min_cell} of each. The private report has the numbers."
        yield Finding(answer, needed if results.rule.active else "", "performance")
        return
    answer = (
        f"The model scores {wording.estimate(results, auroc, named=True)} at telling who has the "
        "outcome, on a scale (AUROC) where 0.5 is a coin toss and 1 is perfect."
    )
    if auroc["ci_low"] is not None and auroc["ci_low"] <= 0.5:
        answer += " It cannot be shown to do better than chance."
    answer += f" {_flagging(results, found)}"
    index = results.study.cohort.index
    if index and index.rule == "whole_record":
        answer += " The model detects the outcome and does not forecast it."
    if auroc["n"]:
        persons = f"{wording.about(results.rule, auroc['n'])} {persons}"
    yield Finding(answer, f"This is for {fits.description(results)}, in {persons}.", "performance")


def _flagging(results: Release, found: dict[str, Row]) -> str:
    """What the threshold finds, and what to do if it is too high for the outcome."""
    auroc, recall, precision = (found[name]["value"] for name in ("auroc", "recall", "precision"))
    risks = f"every risk of at least {wording.threshold(results)}"
    if recall is None:
        text = f"Flagging {risks} finds too few of those with the outcome, or misses too few, "
        text += "to say how many."
    else:
        text = f"Flagging {risks} finds {percent(recall)} of those with the outcome"
        text += "." if precision is None else f", and {percent(precision)} of flags are right."
    threshold = results.study.evaluate.threshold
    cases, persons = found["auroc"]["positives"], found["auroc"]["n"]
    rare = threshold != "prevalence" and cases and cases / persons < threshold / 2
    if rare and (recall or 0) < _HARDLY_ANY and auroc < _TOO_GOOD:
        text += " That bar is high for so rare an outcome: try --threshold prevalence."
    return text

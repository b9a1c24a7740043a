"""Answers about the records as they are."""

from collections import Counter
from collections.abc import Iterator, Sequence

from ehrlake.report import cells, fits, names, wording
from ehrlake.report.cells import Row, listed, percent
from ehrlake.report.disclosure.release import Release
from ehrlake.report.fits import EVERYONE
from ehrlake.report.names import capital
from ehrlake.report.page import Finding

_LEVEL = 0.05


def revealing(results: Release) -> Iterator[Finding]:
    if columns := results.values("revealing", "column"):
        yield Finding(
            "Check first",
            f"{len(columns)} {'column' if len(columns) == 1 else 'columns'} may give the answer "
            "away, which would make every result below look too good.",
            f"Leave out any that is not known at the time of prediction: {listed(columns, 5)}.",
            "baseline",
        )


def accuracy(results: Release) -> Iterator[Finding]:
    found = {row["metric"]: row for row in fits.main_rows(results, "metrics", **EVERYONE)}
    if not found:
        yield Finding("Performance", "No model could be fitted.", "", "runs")
        return
    auroc, persons = found["auroc"], wording.scored(results)
    if auroc["value"] is None:
        answer = f"Too few of the {persons} are cases, or non-cases, for performance to be shown."
        needed = f"It takes {results.rule.min_cell} of each. The private report has the numbers."
        yield Finding("Performance", answer, needed * results.rule.active, "performance")
        return
    if auroc["ci_low"] is not None and auroc["ci_low"] <= 0.5:
        answer = "The model cannot be shown to tell who has the outcome better than a coin toss."
    else:
        answer = (
            "Given one person with the outcome and one without, the model gives the first the "
            f"higher risk {percent(auroc['value'])} of the time."
        )
    among = f"{wording.about(results, auroc['n'])} " if auroc["n"] else ""
    evidence = (
        f"AUROC {wording.estimate(results, auroc, named=True)}, for {fits.description(results)}, "
        f"in {among}{persons}."
    )
    recall, precision = found["recall"]["value"], found["precision"]["value"]
    if recall is not None and precision is not None:
        evidence += (
            f" With the threshold at {wording.threshold(results)} it flags {percent(recall)} of "
            f"cases, and {percent(precision)} of its flags are right."
        )
    yield Finding("Performance", answer, evidence, "performance")


def imputer(results: Release) -> Iterator[Finding]:
    main = fits.main_fit(results)
    rows = results.rows("ranking", model=main.model, oversampled=main.oversampled) if main else []
    if len(rows) < 2 or any(row["difference"] is None for row in rows):
        return
    best, *others = sorted(rows, key=lambda row: row["rank"])
    worse = [row["imputer"] for row in others if row["verdict"] == "worse"]
    level = [row["imputer"] for row in others if row["verdict"] != "worse"]
    first, last = names.imputer(best["imputer"]), others[-1]
    if not results.study.evaluate.bootstrap:
        answer = f"{capital(first)} did best, but without intervals that may be chance."
    elif not worse:
        answer = "The ways of filling in missing values cannot be told apart."
    elif not level:
        answer = f"Use {first}: it did better than every other way of handling missing values."
    else:
        answer = (
            f"{capital(first)} did better than {_imputers(worse)}, and cannot be told apart from "
            f"{_imputers(level)}."
        )
    evidence = (
        f"Log loss was lowest with {first} ({cells.number(best['log_loss'])}) and highest with "
        f"{names.imputer(last['imputer'])}, by "
        f"{wording.estimate(results, last, 'difference', named=True)}."
    )
    yield Finding("Which imputer", answer, evidence, "comparisons")


def _imputers(imputers: list[str]) -> str:
    if len(imputers) == 1:
        return names.imputer(imputers[0])
    named = ["no imputation" if name == "none" else name for name in imputers]
    return listed(named)


def trend(results: Release) -> Iterator[Finding]:
    slopes = fits.main_rows(results, "slopes", metric="auroc")
    if not slopes or slopes[0]["weighted_slope"] is None:
        return
    slope, tests = slopes[0], fits.main_rows(results, "trends", metric="auroc")[0]
    if tests["adjusted_slope_pvalue"] is None:
        return
    answer = {
        "falls": "More missing data is associated with worse performance.",
        "rises": "More missing data is associated with better performance.",
    }.get(slope["direction"], "Performance shows no clear trend with the amount of missing data.")
    change = wording.change(results, slope, "weighted_slope", named=True)
    evidence = (
        f"AUROC changes by {change} with each further missing feature; adjusted "
        f"{_p(tests['adjusted_slope_pvalue'])}."
    )
    if slope["spread"] in ("widens", "narrows"):
        steadier = "less" if slope["spread"] == "widens" else "more"
        evidence += (
            f" It is {steadier} steady where more is missing "
            f"({_p(tests['adjusted_spread_pvalue'])})."
        )
    yield Finding("With missing data", answer, evidence, "trends")


def _p(value: float) -> str:
    return "p < 0.001" if value < 0.001 else f"p = {value:.3f}"


def served_worst(results: Release) -> Iterator[Finding]:
    rows = [row for row in fits.main_rows(results, "disparities") if row["group_by"] != "n_missing"]
    ranking, finding = (
        sorted(
            (row for row in rows if row["metric"] == metric and row["difference"] is not None),
            key=lambda row: row["difference"],
        )
        for metric in ("auroc", "recall")
    )
    if not ranking:
        if rows:
            answer = "The groups hold too few cases to be compared here."
            yield Finding("Who is served worst", answer, "", "fairness")
        return
    worse, missed = (
        [row for row in own if row["verdict"] == "worse"] for own in (ranking, finding)
    )
    if worse:
        answer = f"The model tells cases from non-cases less well for {_groups(worse)}."
    elif all(row["ci_low"] is None for row in ranking):
        answer = "Without intervals, no group can be said to be served worse."
    elif missed:
        answer = f"The model misses a larger share of the cases in {_groups(missed)}."
    else:
        answer = "No group is clearly served worse than the others, which does not prove equality."
    evidence = _disparity(results, (worse or ranking)[0])
    if missed:
        evidence += f" {_disparity(results, missed[0])}"
    if len(ranking) < sum(row["metric"] == "auroc" for row in rows):
        evidence += " Some groups hold too few cases to be judged."
    yield Finding("Who is served worst", answer, evidence, "fairness")


def _groups(rows: Sequence[Row]) -> str:
    return listed([names.persons_of(row) for row in rows], most=3)


def _disparity(results: Release, row: Row) -> str:
    return (
        f"{capital(names.metric(row['metric']))} is {wording.value(results, row)} for "
        f"{names.persons_of(row)} and {wording.value(results, row, 'others')} for the others, a "
        f"difference of {wording.change(results, row, named=True)}."
    )


def missing(results: Release) -> Iterator[Finding]:
    complete = results.row("complete_cases", **EVERYONE)
    shares = results.rows("missingness", **EVERYONE, split="all")
    if complete is None or not shares or results.study.evaluate.representation != "features":
        return
    if all(row["missing"] == 0 for row in shares):
        yield Finding("What is missing", "No feature is missing for anyone.")
        return
    answers, evidence = ["Some features are missing."], []
    if complete["complete"] == 0:
        answers = ["Nobody has every feature recorded."]
    elif complete["share"] is not None:
        answers = [f"{percent(1 - complete['share'])} of persons lack at least one feature."]
    if mostly := sum(row["share_bound"] == ">90%" or (row["share"] or 0) > 0.5 for row in shares):
        evidence.append(f"Features missing for most persons: {mostly} of {len(shares)}.")
    if thinnest := _thinnest(results):
        answers.append(f"Records are thinner for {names.persons_of(thinnest)}.")
        more = wording.estimate(results, thinnest, "coefficient", named=True)
        evidence.append(
            f"Other things equal, it lacks {more} features more than the average group."
        )
    yield Finding("What is missing", " ".join(answers), " ".join(evidence), "missingness")


def _thinnest(results: Release) -> Row | None:
    """The group with the largest coefficient, among those clearly above the average."""
    rows = results.rows("missingness_model")
    terms = [row for row in rows if row["group_by"] != "all" and row["pvalue"] is not None]
    # One of many is picked, so the level of its test is shared among them all.
    clear = [row for row in terms if row["pvalue"] * len(terms) < _LEVEL and row["coefficient"] > 0]
    return max(clear, key=lambda row: row["coefficient"], default=None)


def oversampling(results: Release) -> Iterator[Finding]:
    main = fits.main_fit(results)
    if main is None:
        return
    rows = results.rows("comparisons", varies="oversampled", model=main.model, imputer=main.imputer)
    found = {row["metric"]: row for row in rows if row["difference"] is not None}
    if not {"auroc", "log_loss"} <= found.keys() or found["auroc"]["ci_low"] is None:
        return
    ranks = {
        "better": "improves how persons are ranked",
        "worse": "worsens how persons are ranked",
    }.get(found["auroc"]["verdict"], "does not clearly change how persons are ranked")
    risks = {
        "better": ", and makes the predicted risks more accurate",
        "worse": ", and makes the predicted risks less accurate",
    }.get(found["log_loss"]["verdict"], "")
    changes = [
        f"{names.metric(name)} by {wording.change(results, found[name])}"
        for name in ("auroc", "log_loss", "recall")
        if name in found
    ]
    answer = f"Oversampling {ranks}{risks}."
    yield Finding("Oversampling", answer, f"It changes {listed(changes)}.", "comparisons")


def not_fitted(results: Release) -> Iterator[Finding]:
    counts = Counter(results.tables["runs"]["status"].to_pylist())
    if counts["failed"]:
        yield Finding(
            "Failed runs",
            f"{percent(counts['failed'] / counts.total())} of the runs could not be fitted.",
            "Results rest on the others, and may flatter the conditions in which runs failed.",
            "runs",
        )


def notes(results: Release) -> Iterator[Finding]:
    if results.notes:
        yield Finding("Keep in mind", "", " ".join(results.notes))

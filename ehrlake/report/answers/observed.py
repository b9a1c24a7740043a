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
            f"{listed(columns, 4)} may give the outcome away, which would make every result "
            "look too good.",
            "Leave out any column that is not known at the time of prediction.",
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
    answer = f"AUROC is {wording.estimate(results, auroc, named=True)}: "
    if auroc["ci_low"] is not None and auroc["ci_low"] <= 0.5:
        answer += "the model cannot be shown to do better than a coin toss."
    else:
        answer += f"the model ranks a case above a non-case {percent(auroc['value'])} of the time."
    recall, precision = found["recall"]["value"], found["precision"]["value"]
    if recall is not None:
        right = "" if precision is None else f", and {percent(precision)} of its flags are right"
        threshold = wording.threshold(results)
        answer += f" With the threshold at {threshold} it flags {percent(recall)} of cases{right}."
    index = results.study.cohort.index
    if index and index.rule == "whole_record":
        answer += " It detects the outcome and does not forecast it."
    among = f"{wording.about(results, auroc['n'])} " if auroc["n"] else ""
    evidence = f"This is for {fits.description(results)}, in {among}{persons}."
    yield Finding("Performance", answer, evidence, "performance")


def imputer(results: Release) -> Iterator[Finding]:
    main = fits.main_fit(results)
    if main is None:
        return
    rows = results.rows("ranking", model=main.model, oversampled=main.oversampled)
    # Where `auto` chose an imputer that ran anyway, it is the same run twice and no rival.
    auto = results.row("runs", **main._replace(imputer="auto")._asdict(), mechanism="none")
    losses = {row["imputer"]: row["log_loss"] for row in rows}
    if auto and losses.get(auto["chosen_imputer"]) == losses.get("auto"):
        rows = [row for row in rows if row["imputer"] != "auto"]
    if len(rows) < 2 or any(row["difference"] is None for row in rows):
        return
    best, *others = sorted(rows, key=lambda row: row["rank"])
    worse = [row["imputer"] for row in others if row["verdict"] == "worse"]
    level = [row["imputer"] for row in others if row["verdict"] != "worse"]
    every = [row["imputer"] for row in (best, *others)]
    first, last = names.imputer(best["imputer"]), others[-1]
    # "No imputation did better" would read as its opposite.
    subject = "Leaving the gaps unfilled" if best["imputer"] == "none" else capital(first)
    if not results.study.evaluate.bootstrap:
        answer = f"{subject} did best, but without intervals that may be chance."
    elif not worse:
        answer = f"The ways of handling missing values cannot be told apart: {_imputers(every)}."
    elif not level:
        answer = f"Use {first}: it did better than {_imputers(worse)}."
    else:
        answer = (
            f"{subject} did better than {_imputers(worse)}, and cannot be told apart from "
            f"{_imputers(level)}."
        )
    evidence = (
        f"Log loss was lowest with {first} ({cells.number(best['log_loss'])}), and "
        f"{wording.estimate(results, last, 'difference', named=True)} higher at worst, with "
        f"{names.imputer(last['imputer'])}."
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
        "falls": "More missing data is associated with a lower AUROC.",
        "rises": "More missing data is associated with a higher AUROC.",
    }.get(slope["direction"], "AUROC shows no clear trend with the amount of missing data.")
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
    if fits.main_rows(results, "slopes", metric="recall", direction="falls"):
        recall = fits.main_rows(results, "trends", metric="recall")[0]["adjusted_slope_pvalue"]
        if recall < _LEVEL / 2:  # It is the second test of one question.
            answer += " At the threshold, more missing data is associated with more missed cases."
            evidence += f" Recall falls, with adjusted {_p(recall)}."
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
    faults = {"tells cases from non-cases less well for": worse, "misses more cases among": missed}
    if claims := [f"{fault} {_groups(results, own)}" for fault, own in faults.items() if own]:
        answer = f"The model {'. It '.join(claims)}."
    elif all(row["ci_low"] is None for row in ranking):
        answer = "No group can be said to be served worse, as the differences have no intervals."
    else:
        answer = (
            "No group is clearly served worse, which does not prove equality. Furthest behind: "
            f"{_groups(results, ranking[:1])}."
        )
    evidence = " ".join(
        f"For {names.persons_of(row)}, {names.metric(row['metric'])} differs from the others' by "
        f"{wording.change(results, row, named=True)}."
        for row in [*(worse or ranking)[:1], *missed[:1]]
    )
    if len(ranking) < sum(row["metric"] == "auroc" for row in rows):
        evidence += " Some groups hold too few cases to be judged."
    yield Finding("Who is served worst", answer, evidence, "fairness")


def _groups(results: Release, rows: Sequence[Row]) -> str:
    """The groups, the first with its value against the others'."""
    first, *others = (names.persons_of(row) for row in rows)
    own, rest = (wording.value(results, rows[0], column) for column in ("value", "others"))
    metric = names.metric(rows[0]["metric"])
    comma = "," * (len(others) == 1)  # A longer list brings its own.
    return listed([f"{first}, with {metric} {own} against {rest}{comma}", *others], 3)


def missing(results: Release) -> Iterator[Finding]:
    complete = results.row("complete_cases", **EVERYONE)
    shares = results.rows("missingness", **EVERYONE, split="all")
    if complete is None or not shares or results.study.evaluate.representation != "features":
        return
    if all(row["missing"] == 0 for row in shares):
        if not wording.is_audit(results):
            yield Finding("What is missing", "No feature is missing for anyone.")
        return
    answers, evidence = ["Some features are missing."], []
    if complete["complete"] == 0:
        answers = ["Nobody has every feature recorded."]
    elif complete["share"] is not None:
        answers = [f"{percent(1 - complete['share'])} of persons lack at least one feature."]
    if mostly := sum(row["share_bound"] == ">90%" or (row["share"] or 0) > 0.5 for row in shares):
        evidence.append(f"Features that most persons lack: {mostly} of {len(shares)}.")
    if thinnest := _thinnest(results):
        answers.append(f"Records are thinner for {names.persons_of(thinnest)}.")
        more = wording.estimate(results, thinnest, "coefficient", named=True)
        evidence.insert(
            0, f"Other things equal, that group lacks {more} more features than the average group."
        )
    yield Finding(
        "What is missing", " ".join(answers), " ".join(evidence), "missingness", minor=True
    )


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
    yield Finding(
        "Oversampling", answer, f"It changes {listed(changes)}.", "comparisons", minor=True
    )


def not_fitted(results: Release) -> Iterator[Finding]:
    counts = Counter(results.tables["runs"]["status"].to_pylist())
    if counts["failed"]:
        yield Finding(
            "Failed runs",
            f"{percent(counts['failed'] / counts.total())} of the runs could not be fitted.",
            "Results rest on the others, and may flatter the conditions in which runs failed.",
            "runs",
        )

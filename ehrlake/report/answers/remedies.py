"""What makes up for missing data: repairs, imputers and oversampling."""

from collections.abc import Iterator, Sequence

from ehrlake.experiment.analysis.tables import ALL
from ehrlake.report import cells, fits, names, wording
from ehrlake.report.cells import listed, percent
from ehrlake.report.disclosure.release import Release
from ehrlake.report.page import Finding
from ehrlake.report.rows import Row, gathered


def repair(results: Release) -> Iterator[Finding]:
    rows = fits.headline_rows(results, "repairs", group_by=ALL, metric="log_loss")
    harm = fits.headline_rows(results, "effects", group_by=ALL, metric="auroc", verdict="worse")
    if harm and not results.study.simulate.repairs and not rows:
        yield Finding("No repair was tried.", "To try two: --repair augment --repair recalibrate")
    for own in gathered((row for row in rows if row["gain"] is not None), "repair").values():
        yield _of_repair(results, own)


def _of_repair(results: Release, rows: Sequence[Row]) -> Finding:
    """One repair, at the highest rate and under the mechanism that does most harm there."""
    row = max(rows, key=lambda row: (row["test_rate"], row["loss"] or 0))
    answer = f"{names.capital(names.repair(row['repair']).plain)} {_help(results, row)}."
    if sum(each["test_rate"] == row["test_rate"] for each in rows) > 1:
        answer += f" This is under {names.mechanism(row['mechanism']).plain}."
    evidence = (
        f"With {cells.rate(row['test_rate'])} removed, log loss changes by "
        f"{wording.value(results, row, 'loss', signed=True)}, and the gain from "
        f"{names.repair(row['repair']).term} is {wording.change(results, row, 'gain', named=True)}"
    )
    if row["recovered_low"] is not None and row["verdict"] == "better":
        low, high = percent(row["recovered_low"]), percent(row["recovered_high"])
        evidence += f", or {low} to {high} of that"
    evidence += "."
    for whole in rows:
        same = whole["mechanism"] == row["mechanism"] and whole is not row
        if same and whole["test_rate"] == 0 and whole["verdict"] == "worse":
            answer += " It has a cost on whole records."
            evidence += f" On whole records it is {wording.change(results, whole, 'gain')}."
    return Finding(answer, evidence, "repairs")


def _help(results: Release, row: Row) -> str:
    if row["verdict"] == "worse":
        return "does not help: it makes predictions worse"
    if wording.unsettled(row) and row["gain"] > 0:
        return f"may help, but {wording.too_few_replicates(results)}"
    if row["verdict"] != "better":
        return "does not clearly help"
    if row["recovered"] is None:
        return "helps, though the harm is too uncertain to say how much of it is undone"
    share = "all" if row["recovered"] >= 1 else percent(row["recovered"])
    return (
        f"helps: at a loss of {cells.rate(row['test_rate'])}, it undoes about {share} of the harm "
        "to the predicted risks"
    )


def imputer(results: Release) -> Iterator[Finding]:
    rows = _distinct_imputers(results)
    if len(rows) < 2 or any(row["difference"] is None for row in rows):
        return
    best, *others = sorted(rows, key=lambda row: row["rank"])
    first, last = names.imputer(best["imputer"]), others[-1]
    # Runs that all but agree can differ clearly, by less than any table shows.
    beaten = [row for row in others if row["verdict"] == "worse" and round(row["difference"], 4)]
    worse = [names.imputer(row["imputer"]).plain for row in beaten]
    level = [names.imputer(row["imputer"]).plain for row in others if row not in beaten]
    if not results.study.evaluate.bootstrap:
        claim = f"{first.plain} did best, but without intervals that may be chance"
    elif not worse:
        claim = "none did clearly best"
    elif not level:
        claim = f"{first.plain} did clearly best"
    else:
        claim = f"{first.plain} did better than {listed(worse)}, but not clearly better than "
        claim += listed(level)
    evidence = (
        f"Log loss was lowest with {first.term} ({cells.number(best['log_loss'])}), and "
        f"{wording.estimate(results, last, 'difference', named=True)} higher at worst, with "
        f"{names.imputer(last['imputer']).term}."
    )
    answer = f"Of {len(rows)} ways to handle missing values, {claim}."
    yield Finding(answer, evidence, "comparisons")


def _distinct_imputers(results: Release) -> list[Row]:
    """Where `auto` chose an imputer that ran anyway, it is the same run twice and no rival."""
    rows = fits.rival_rows(results, "ranking")
    losses = {row["imputer"]: row["log_loss"] for row in rows}
    auto = fits.rival_rows(results, "runs", imputer="auto", mechanism="none")
    if auto and losses.get(auto[0]["chosen_imputer"]) == losses.get("auto"):
        return [row for row in rows if row["imputer"] != "auto"]
    return rows


def imputation_error(results: Release) -> Iterator[Finding]:
    rows = fits.rival_rows(results, "imputation_errors", scenario=["both", "test"])
    rows = [row for row in rows if row["error"] is not None]
    by_condition = gathered(rows, "test_rate", "mechanism", "scenario").values()
    own = max(by_condition, key=lambda each: each[0]["test_rate"], default=[])
    if len(own) < 2:
        return
    own.sort(key=lambda row: row["error"])
    closest = own[0]
    errors = listed([f"{cells.number(row['error'], 2)} for {row['imputer']}" for row in own])
    yield Finding(
        f"Here {names.imputer(closest['imputer']).term} came closest to the removed values.",
        f"Under {names.mechanism(closest['mechanism']).term} at "
        f"{cells.rate(closest['test_rate'])}, the error in standard deviations is {errors}.",
        "imputation-error",
        minor=True,
    )


def oversampling(results: Release) -> Iterator[Finding]:
    fit = fits.headline(results)
    if fit is None:
        return
    rows = results.rows("comparisons", varies="oversampled", model=fit.model, imputer=fit.imputer)
    found = {row["metric"]: row for row in rows if row["difference"] is not None}
    if not {"auroc", "log_loss"} <= found.keys() or found["auroc"]["ci_low"] is None:
        return
    verbs = {"better": "improves", "worse": "worsens"}
    verb = verbs.get(found["auroc"]["verdict"], "does not clearly change")
    answer = f"Oversampling {verb} how persons are ranked"
    if more := {"better": "more", "worse": "less"}.get(found["log_loss"]["verdict"]):
        answer += f", and makes the predicted risks {more} accurate"
    changes = [
        f"{names.metric(name)} by {wording.change(results, found[name])}"
        for name in ("auroc", "log_loss", "recall")
        if name in found
    ]
    yield Finding(f"{answer}.", f"It changes {listed(changes)}.", "comparisons", minor=True)

"""Answers about shift, the tests that matter, repairs and imputation error."""

from collections.abc import Iterator

from ehrlake.report import cells, fits, names, wording
from ehrlake.report.cells import Row, listed, percent
from ehrlake.report.disclosure.release import Release
from ehrlake.report.fits import EVERYONE
from ehrlake.report.names import capital
from ehrlake.report.page import Finding
from ehrlake.report.sections.marks import gathered
from ehrlake.report.sections.simulation import mechanisms
from ehrlake.report.sections.stress import ranked_losses


def shift(results: Release) -> Iterator[Finding]:
    if not results.rows("runs", scenario="shift", replicate=0):
        return
    where = {**EVERYONE, "metric": "auroc", "mechanism": mechanisms(results)}
    rows = [r for r in fits.main_rows(results, "effects", **where) if r["difference"] is not None]
    if not (untrained := [row for row in rows if row["scenario"] == "test"]):
        return
    worst = min(untrained, key=lambda row: (-row["test_rate"], row["difference"]))
    unsure = wording.unsettled(worst) and worst["difference"] < 0
    fate = "does worse" if worst["verdict"] == "worse" else "does not do clearly worse"
    answer = (
        f"A model built on whole records {'did worse' if unsure else fate} when affected persons "
        f"lose {wording.rate(worst['test_rate'])} of theirs (AUROC "
        f"{wording.value(results, worst, 'mean')} against "
        f"{wording.value(results, worst, 'baseline')})"
        f"{f', but {wording.too_few_replicates(results)}' * unsure}."
    )
    evidence = (
        f"Under {names.mechanism(worst['mechanism'])}, AUROC changes by "
        f"{wording.change(results, worst, named=True)}."
    )
    for row in rows:
        if (row["mechanism"], row["rate"], row["test_rate"]) == (
            worst["mechanism"],
            worst["test_rate"],
            worst["test_rate"],
        ):
            evidence += (
                " For a model built on equally poor records the change is "
                f"{wording.change(results, row)}."
            )
    yield Finding("Shift", answer, evidence, "shift")


def tests(results: Release) -> Iterator[Finding]:
    ranked = ranked_losses(results, panels=False)
    if not ranked:
        return
    clear = [row for row in ranked if row["verdict"] == "worse"]
    first = (clear or ranked)[0]
    answer = (
        f"The model leans most on {listed([row['withheld'] for row in clear[:3]])}."
        if clear
        else "No single test is clearly needed."
    )
    evidence = (
        f"Without {first['withheld']}, AUROC falls by "
        f"{wording.estimate(results, first, 'loss', named=True)}."
    )
    for panel in ranked_losses(results, panels=True)[:1]:
        evidence += (
            f" Among panels the largest loss is without {panel['withheld']}: "
            f"{wording.estimate(results, panel, 'loss')}."
        )
    yield Finding("Tests that matter", answer, evidence, "withheld")


def repair(results: Release) -> Iterator[Finding]:
    rows = fits.main_rows(results, "repairs", **EVERYONE, metric="log_loss")
    harm = fits.main_rows(results, "effects", **EVERYONE, metric="auroc", verdict="worse")
    if harm and not results.study.simulate.repairs and not rows:
        answer = "No repair was tried. Add --repair augment --repair recalibrate to try two."
        yield Finding("Repair", answer)
    for name, own in gathered((r for r in rows if r["gain"] is not None), "repair").items():
        row = max(own, key=lambda row: (row["test_rate"], row["loss"] or 0))
        several = sum(each["test_rate"] == row["test_rate"] for each in own) > 1
        where = f" under {names.mechanism(row['mechanism'])}" * several
        answer = f"{capital(names.repair(name))} {_help(results, row, where)}."
        evidence = (
            f"With {wording.rate(row['test_rate'])} removed, log loss changes by "
            f"{wording.value(results, row, 'loss', signed=True)} and the repair's gain is "
            f"{wording.change(results, row, 'gain', named=True)}"
        )
        if row["recovered_low"] is not None and row["verdict"] == "better":
            evidence += (
                f", or {percent(row['recovered_low'])} to {percent(row['recovered_high'])} of that"
            )
        evidence += "."
        for whole in own:
            same = whole["mechanism"] == row["mechanism"] and whole is not row
            if same and whole["test_rate"] == 0 and whole["verdict"] == "worse":
                answer += " It has a cost on whole records."
                evidence += f" On whole records it is {wording.change(results, whole, 'gain')}."
        yield Finding("Repair", answer, evidence, "repairs")


def _help(results: Release, row: Row, where: str) -> str:
    if row["verdict"] == "worse":
        return f"does not help{where}: it makes predictions worse"
    if wording.unsettled(row) and row["gain"] > 0:
        return f"may help{where}, but {wording.too_few_replicates(results)}"
    if row["verdict"] != "better":
        return f"does not clearly help{where}"
    if row["recovered"] is None:
        return f"helps{where}, though the loss is too uncertain to say how much of it is won back"
    share = "all" if row["recovered"] >= 1 else percent(row["recovered"])
    return (
        f"helps{where}: with {wording.rate(row['test_rate'])} removed, it wins back about {share} "
        "of the rise in log loss"
    )


def imputation_error(results: Release) -> Iterator[Finding]:
    main = fits.main_fit(results)
    if main is None:
        return
    rows = results.rows("imputation_errors", model=main.model, oversampled=main.oversampled)
    rows = [row for row in rows if row["error"] is not None and row["scenario"] in ("both", "test")]
    conditions = gathered(rows, "test_rate", "mechanism", "scenario")
    own = conditions[max(conditions, key=lambda key: key[0])] if conditions else []
    if len(own) < 2:
        return
    own.sort(key=lambda row: row["error"])
    errors = listed([f"{cells.number(row['error'], 2)} for {row['imputer']}" for row in own])
    yield Finding(
        "Imputation error",
        f"In this run, {names.imputer(own[0]['imputer'])} came closest to the removed values.",
        f"Under {names.mechanism(own[0]['mechanism'])} at {wording.rate(own[0]['test_rate'])}, the "
        f"error in standard deviations is {errors}. A closer guess need not predict better.",
        "imputation-error",
        minor=True,
    )

"""A methods paragraph for a manuscript, of what was run and nothing else."""

from collections.abc import Iterator
from datetime import timedelta

from ehrlake import __version__
from ehrlake.experiment.analysis import simplest_first
from ehrlake.experiment.analysis.tables import ALL, N_MISSING
from ehrlake.report import cells, fits, names, wording
from ehrlake.report.cells import listed, percent
from ehrlake.report.disclosure.release import Release
from ehrlake.report.names import spaced
from ehrlake.report.page import Block, Text
from ehrlake.study.definition import CohortSettings, Index, Threshold

_INDEX = {
    "first_visit": "the start of the first visit",
    "last_visit": "the start of the last visit",
    "next_visit": "the first visit with the outcome for cases, and the last visit for all others",
    "whole_record": "the end of the record, so the outcome was detected and not forecast",
}
_REMOVALS = {
    "mcar": "completely at random (MCAR)",
    "mar": "depending on a person's groups (MAR)",
    "mnar": "depending on what is removed (MNAR)",
    "random": "singly and at random from everyone",
    "graph": "in cascades along a noisy-OR knowledge graph",
    "patterns": "in the table's own patterns of missingness",
}


def methods(results: Release) -> Iterator[Block]:
    yield Text("For a manuscript. Add the source of the records and its approvals.", "note")
    for part in (_cohort, _models, _statistics, _simulation):
        if sentences := list(part(results)):
            yield Text(" ".join(sentences), "quote")


def _span(span: timedelta) -> str:
    hours = abs(span) / timedelta(hours=1)
    amount, unit = (hours, "hour") if hours < 72 else (hours / 24, "day")
    return f"1 {unit}" if amount == 1 else f"{amount:,g} {unit}s"


def _index_time(index: Index) -> str:
    if index.rule in _INDEX:
        start = _INDEX[index.rule]
    elif index.concept:
        start = f"the first record of {spaced(index.concept)}"
    else:
        start = f"{index.date:%Y-%m-%d}"
    if not index.offset:
        return start
    return f"{_span(index.offset)} {'after' if index.offset > timedelta() else 'before'} {start}"


def _outcome(outcome: str | Threshold, horizon: timedelta | str | None) -> str:
    if isinstance(outcome, Threshold):
        bounds = {"above": outcome.above, "below": outcome.below}
        beyond = " or ".join(f"{side} {at:g}" for side, at in bounds.items() if at is not None)
        outcome = f"a reading of {outcome.measurement} {beyond}"
    if isinstance(horizon, timedelta):
        return f"{spaced(outcome)} within {_span(horizon)}"
    return f"{spaced(outcome)} by the end of the visit" if horizon else spaced(outcome)


def _criteria(cohort: CohortSettings) -> Iterator[str]:
    if cohort.min_age:
        yield f"an age of at least {cohort.min_age}"
    if cohort.max_age is not None:
        yield f"an age of at most {cohort.max_age}"
    yield from (f"a history of {spaced(name)}" for name in cohort.require)
    yield from (f"no history of {spaced(name)}" for name in cohort.exclude)


def _design(cohort: CohortSettings) -> Iterator[str]:
    if cohort.sql:
        yield "Persons, index times and labels were defined by a SQL query."
    if cohort.index is None or cohort.outcome is None:
        return
    yield f"The index time was {_index_time(cohort.index)}."
    yield f"The outcome was {_outcome(cohort.outcome, cohort.horizon)}."
    if criteria := list(_criteria(cohort)):
        yield f"Eligibility required {listed(criteria)}."
    yield "Predictors came only from events before the index time."


def _cohort(results: Release) -> Iterator[str]:
    study, everyone = results.study, results.row("baseline", group_by=ALL, split=ALL)
    if everyone and everyone["n"]:
        cases = ""
        if (share := everyone["prevalence"]) is not None:
            # From rounded counts, a decimal would be false precision.
            part = f"about {percent(share)}" if results.rule.active else cells.share(share)
            cases = f", of whom {part} had the outcome"
        kind = "synthetic persons" if results.synthetic else "persons"
        yield f"We studied {wording.about(results.rule, everyone['n'])} {kind}{cases}."
    yield from _design(study.cohort)
    if wording.is_audit(results):
        yield "Existing predictions were evaluated for everyone, and no model was fitted."
    elif study.evaluate.folds:
        yield f"We used {study.evaluate.folds}-fold cross-validation by person."
    elif study.cohort.test_from:
        yield f"Index times from {study.cohort.test_from:%Y-%m-%d} on formed the test set."
    elif study.cohort.sql:
        yield "Performance was measured on persons held out from training."
    else:
        share = cells.rate(study.cohort.test_share)
        yield f"A random {share} of persons, stratified by outcome, were held out for testing."


def _models(results: Release) -> Iterator[str]:
    every, settings = fits.all_fits(results), results.study.evaluate
    if not every or wording.is_audit(results):
        return
    models = listed([names.model(name) for name in dict.fromkeys(fit.model for fit in every)])
    if settings.representation == "features":
        features = len(results.values("missingness", "feature"))
        imputers = [
            names.imputer(name).term for name in dict.fromkeys(fit.imputer for fit in every)
        ]
        inputs = f" on {features} features" if features else ""
        yield f"We evaluated {models}{inputs}, with {listed(imputers)}."
    else:
        sequences = results.study.sequences
        method = {
            "word2vec": f"word2vec ({sequences.algorithm}, {sequences.epochs} epochs)",
            "counts": "a truncated SVD of positive pointwise mutual information",
        }[settings.representation]
        yield (
            f"Coded events were embedded in up to {sequences.dimensions} dimensions by {method} "
            f"with a window of {sequences.window}, and averaged for each person with weights that "
            f"favour recent events (decay {sequences.decay:g}). On these we evaluated {models}."
        )
    if settings.imputations > 1 and any(fit.imputer == "ridge" for fit in every):
        yield f"Chained ridge averaged predictions over {settings.imputations} imputations."
    if any(fit.oversampled for fit in every):
        both = "" if all(fit.oversampled for fit in every) else "without and "
        yield f"Training was {both}with random oversampling of the rarer class."
    yield "No model that was fitted in this analysis was trained on a person whom it scored."
    if len(every) > 1:
        yield (
            f"Headline results are for {fits.description(results)}, which was chosen by log loss "
            f"among the {wording.scored(results)}, so they may be slightly optimistic."
        )


def _division(name: str) -> str:
    if name == N_MISSING:
        return "quintile of missing features"
    return f"the intersection of {names.column(name)}" if "*" in name else names.column(name)


def _statistics(results: Release) -> Iterator[str]:
    settings = results.study.evaluate
    columns = [_division(c) for c in results.values("groups", "group_by") if c != ALL]
    groups = f" and by {listed(columns)}" if columns else ""
    yield (
        "We measured discrimination, log loss, calibration, and classification with the threshold "
        f"at {wording.threshold(results)}, overall{groups}."
    )
    if settings.bootstrap:
        yield (
            f"On whole records, 95% intervals came from {settings.bootstrap:,} bootstrap resamples "
            "of persons, the same for every run, so that differences between runs are paired. "
            "Those of AUROC and average precision are bias-corrected and accelerated."
        )
    if references := results.rows("groups", reference=True):
        against = listed(
            [f"{row['group']} for {names.column(row['group_by'])}" for row in references]
        )
        yield f"Fairness metrics follow the definitions of AIF360, against the reference {against}."
    if any(results.values("trends", "adjusted_slope_pvalue")):
        yield (
            "The trend of each metric with the number of missing features was tested by permuting "
            "that number within each outcome class, with strata weighted by size."
        )
    if results.rule.active:
        yield (
            "Counts are rounded to ten, and results that rest on fewer than "
            f"{results.rule.min_cell} persons are withheld."
        )
    yield f"Analyses used ehrlake {__version__} with seed {settings.seed}."


def _gap(results: Release, mechanism: str) -> str:
    lacking, rich = wording.gap_sides(results, mechanism)
    return f"from {lacking}, while {rich} lost {cells.rate(results.study.simulate.rich_rate)}"


def _simulation(results: Release) -> Iterator[str]:
    settings = results.study.simulate
    if removals := results.rows("removals"):
        run = simplest_first(results.values("removals", "mechanism"))
        kinds = "; ".join(_REMOVALS.get(name) or _gap(results, name) for name in run)
        rates = [cells.rate(rate) for rate in sorted({row["rate"] for row in removals}) if rate]
        scenarios = [s for s in results.values("effects", "scenario") if s != "none"]
        yield f"We removed {wording.removed_things(results)} in these ways: {kinds}."
        yield (
            f"The share removed among the selected persons was {listed(rates)}, from "
            f"{', or from '.join(names.scenario(s) for s in scenarios) or 'test records'}. "
            f"Each condition had {settings.replicates} Monte Carlo replicates. Changes are paired "
            "within replicates, and their 95% sampling intervals came from influence functions."
        )
        fate = "kept in the test set" if settings.emptied == "keep" else "dropped"
        yield f"Persons left with an empty record were {fate}."
    if repairs := [names.repair(name).term for name in results.values("repairs", "repair")]:
        yield (
            f"We compared {listed(repairs)} ({settings.copies} degraded copies of each training "
            "person, and at least one for each rate) with no repair on the same persons."
        )
    if results.tables["withheld"].num_rows:
        yield "Each test and panel was withheld in turn at prediction time, without refitting."

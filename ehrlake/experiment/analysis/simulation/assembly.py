"""The analysis of the runs that degrade records, each paired with its baseline."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from ehrlake.experiment.analysis.groups.groupings import Grouping, by_gap
from ehrlake.experiment.analysis.groups.persons import Persons
from ehrlake.experiment.analysis.groups.views import Layout, Listing, View
from ehrlake.experiment.analysis.rows import METRIC, Columns, Tables, gathered, rows
from ehrlake.experiment.analysis.simulation.contrasts import Point, contrast_rows
from ehrlake.experiment.analysis.simulation.effects import (
    change_columns,
    level_columns,
    replicate_rows,
    vulnerability_rows,
)
from ehrlake.experiment.analysis.simulation.removals import Removals
from ehrlake.experiment.analysis.simulation.repairs import ranked, repair_rows, withheld_rows
from ehrlake.experiment.analysis.simulation.replicates import (
    Pooled,
    Replicates,
    counts,
    whole_records,
)
from ehrlake.experiment.analysis.threads import mapped
from ehrlake.experiment.runs import NONE, WITHHELD, Evaluated, Key, Run
from ehrlake.metrics import INDEX, Sample
from ehrlake.metrics.intervals import mean, monte_carlo_error

_BLIND_TO_GROUPS = ("mcar", "random", "graph")


def analyse_simulation(
    evaluated: Evaluated, persons: Persons, views: Sequence[View], jobs: int
) -> list[Tables]:
    """The tables of each view."""
    if all(run.key.mechanism == NONE and not run.key.replicate for run in evaluated.runs):
        return [{} for _ in views]
    gaps = {name: by_gap(name, *masks) for name, masks in evaluated.gaps.items()}
    layout = Layout(persons, [*(each for v in views for each in v.groupings), *gaps.values()])
    runs = Replicates(evaluated.runs, layout.sample, evaluated.threshold)
    removals, errors = Removals(evaluated.tallies), _imputation_errors(evaluated.runs)
    simulation = _Simulation(evaluated, views, gaps, layout, runs, removals, errors)
    # One model's conditions come together, so that their baseline is measured once.
    fits = {fit: i for i, fit in enumerate(dict.fromkeys(map(whole_records, runs.fitted)))}
    conditions = sorted(runs.fitted, key=lambda c: (fits[whole_records(c)], c.mechanism != NONE, c))
    found = mapped("Summarising the replicates", simulation.analyse, conditions, jobs)

    everyone = Sample.of(layout.sample.labels, person=layout.sample.person)
    common = {
        "contrasts": contrast_rows([point for _, point in found if point], everyone),
        "removals": removals.table(),
    }
    by_view = [gathered(tables[i] for tables, _ in found) | common for i in range(len(views))]
    for tables in by_view:
        if "withheld" in tables:
            tables["withheld"] = ranked(tables["withheld"])
    return by_view


def _imputation_errors(runs: Sequence[Run]) -> dict[Key, list[float]]:
    """Each condition's error in each replicate that has one."""
    errors: dict[Key, list[float]] = {}
    for run in sorted(runs, key=lambda run: run.key.replicate):
        if run.imputation_error is not None:
            errors.setdefault(run.key._replace(replicate=0), []).append(run.imputation_error)
    return errors


@dataclass(frozen=True)
class _Simulation:
    evaluated: Evaluated
    views: Sequence[View]
    gaps: dict[str, Grouping]
    layout: Layout
    runs: Replicates
    removals: Removals
    errors: dict[Key, list[float]]

    def analyse(self, condition: Key) -> tuple[list[Tables], Point | None]:
        """One condition's rows for each view, and its point on its mechanism's curve."""
        listings, point = self._listings(condition), None
        own = self.runs.paired(condition)
        parts = {}
        if own:
            parts["metrics"] = [replicate_rows(condition, own[0], each) for each in listings]
        if condition.mechanism == WITHHELD:
            features = self.evaluated.withheld[condition.withheld]
            parts["withheld"] = withheld_rows(condition, features, self.runs, listings)
        elif condition.repair != NONE:
            parts["repairs"] = repair_rows(condition, self.runs, listings)
        elif self.evaluated.cohort.study.simulate.mechanisms:
            effects, point = self._effects(condition, own[0] if own else None, listings)
            parts |= effects | self._vulnerability(condition)
        return [{name: t[i] for name, t in parts.items()} for i in range(len(listings))], point

    def _listings(self, condition: Key, least_groups: int = 1) -> list[Listing]:
        gap = [self.gaps[condition.mechanism]] if condition.mechanism in self.gaps else []
        return [
            self.layout.listing(each for each in (*v.groupings, *gap) if len(each) >= least_groups)
            for v in self.views
        ]

    def _baseline(self, condition: Key) -> Key:
        """Whole records; or for a gap, its own run with everyone at the rich rate."""
        rich = self.evaluated.cohort.study.simulate.rich_rate
        if condition.mechanism not in self.gaps or not rich:
            return whole_records(condition)
        scenario = "both" if condition.scenario == "shift" else condition.scenario
        rate, test_rate = (rich if each else 0.0 for each in (condition.rate, condition.test_rate))
        return condition._replace(rate=rate, test_rate=test_rate, scenario=scenario)

    def _effects(
        self, condition: Key, own: Pooled | None, listings: list[Listing]
    ) -> tuple[dict[str, list[pa.Table]], Point | None]:
        share = self.removals.share(condition)
        common = {"metric": METRIC, "removed_share": share, "failed": self.runs.failed[condition]}
        common["replicates"] = len(own.replicates) if own else 0
        columns = [each.names | (level_columns(own, each) if own else {}) for each in listings]
        parts, point = {}, None
        paired = self.runs.paired(condition, self._baseline(condition))
        if paired and condition.mechanism != NONE:
            change = paired[0] - paired[1]
            summary = self.runs.summary(change)
            for found, listing in zip(columns, listings, strict=True):
                found |= change_columns(change, summary, paired[1], listing)
            if condition.scenario != "shift" and condition.mechanism not in self.gaps:
                point = Point.of(condition, share, change, len(self.runs.sample.labels))
            if condition in self.errors:
                error = rows("imputation_errors", condition, **self._error(condition, change))
                parts["imputation_errors"] = [error] * len(listings)
        parts["effects"] = [rows("effects", condition, **common, **each) for each in columns]
        return parts, point

    def _error(self, condition: Key, change: Pooled) -> Columns:
        errors, persons = np.array(self.errors[condition]), counts(change, [0])
        effects = {m: mean(change.values[INDEX[m], 0]) for m in ("auroc", "log_loss")}
        return {
            "error": mean(errors),
            "mcse": monte_carlo_error(errors),
            **{f"{metric}_difference": effect for metric, effect in effects.items()},
            "replicates": len(errors),
            "n": persons["n"],
            "positives": persons["positives"],
        }

    def _vulnerability(self, condition: Key) -> dict[str, list[pa.Table]]:
        """Groups are compared only where they all lose at one rate."""
        at_rich_rate = condition.mechanism in self.gaps and condition == self._baseline(condition)
        if condition.mechanism not in _BLIND_TO_GROUPS and not at_rich_rate:
            return {}
        paired = self.runs.paired(condition, whole_records(condition))
        if not paired:
            return {}
        change, sample = paired[0] - paired[1], self.runs.sample
        listings = self._listings(condition, least_groups=2)
        return {
            "vulnerability": [vulnerability_rows(condition, change, sample, e) for e in listings]
        }

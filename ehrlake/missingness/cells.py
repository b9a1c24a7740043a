"""The mechanisms for a plain table, which remove observed cells."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ehrlake.arrays import Floats, Mask
from ehrlake.errors import EhrlakeError, unknown
from ehrlake.missingness.attributes import UNKNOWN, USUAL_SIDES, named_sides
from ehrlake.missingness.encoding import ranked, splits, training
from ehrlake.missingness.mechanisms import check_rate
from ehrlake.missingness.patterns import copy_patterns
from ehrlake.missingness.removal import budget_of
from ehrlake.seeds import generator
from ehrlake.study.settings import SimulateSettings


@dataclass(frozen=True)
class Cells:
    """The columns that may lose cells. `observed` has a row for each of them."""

    columns: pa.Table
    observed: Mask
    persons: pa.Table
    trained: Mask
    groups: Sequence[str]
    settings: SimulateSettings


CellMechanism = Callable[[Cells, Mask, int, np.random.Generator], Mask]
"""Picks a budget of cells among some rows; the result is shaped like their part of `observed`."""


def _mcar(cells: Cells, rows: Mask, budget: int, random: np.random.Generator) -> Mask:
    return _logistic(cells.observed[:, rows], lambda _: np.zeros(1), budget, random)


def _mar(cells: Cells, rows: Mask, budget: int, random: np.random.Generator) -> Mask:
    terms = _group_terms(cells)[rows]
    return _logistic(cells.observed[:, rows], lambda _: terms, budget, random)


def _mnar(cells: Cells, rows: Mask, budget: int, random: np.random.Generator) -> Mask:
    def own_value(column: int) -> Floats:
        known = cells.observed[column] & cells.trained
        return _standardised(cells.columns.column(column), known)[rows]

    return _logistic(cells.observed[:, rows], own_value, budget, random)


def _patterns(cells: Cells, rows: Mask, budget: int, random: np.random.Generator) -> Mask:
    gaps = ~cells.observed[:, cells.trained]
    return copy_patterns(cells.observed[:, rows].T, gaps.T, budget, random).T


CELL_MECHANISMS: dict[str, CellMechanism] = {
    "mcar": _mcar,
    "mar": _mar,
    "mnar": _mnar,
    "patterns": _patterns,
}


def removable_columns(features: pa.Table, groups: Sequence[str]) -> list[str]:
    """The columns whose observed cells a rate counts."""
    return [name for name in features.column_names if name not in ("person_id", *groups)]


def check_cell_mechanism(
    name: str,
    features: pa.Table,
    persons: pa.Table,
    groups: Sequence[str],
    settings: SimulateSettings | None = None,
    rates: Sequence[float] = (),
) -> None:
    """Refuse a mechanism that is unknown, has nothing to go by, or cannot reach these rates."""
    _resolved(name)
    for rate in rates:
        check_rate(rate)
    cells = _cells(features, persons, groups, settings)
    if not cells.observed.any():
        raise EhrlakeError(
            "There is no cell to remove: the table has no values beside its id, label and groups."
        )
    if name == "mar" and not np.ptp(_group_terms(cells)):
        raise EhrlakeError(
            "mar removes cells by group, and this table has no group column with two groups. "
            "Name one with --group, or choose mcar or mnar."
        )
    if name == "patterns":
        has_gaps = ~cells.observed[:, cells.trained].all(axis=1)
        reach = cells.observed[has_gaps].sum() / cells.observed.sum()
        if not reach:
            raise EhrlakeError(
                "patterns copies the gaps of the training rows, and they have none to copy. "
                "Choose mcar, mar or mnar."
            )
        if max(rates, default=0) > reach:
            raise EhrlakeError(
                "patterns removes cells only from columns that have gaps, and so cannot reach the "
                f"rate {max(rates):g}. Give rates up to {np.floor(reach * 1000) / 1000:g}."
            )


def remove_cells(
    features: pa.Table,
    persons: pa.Table,
    groups: Sequence[str],
    mechanism: str,
    rate: float,
    seed: int,
    settings: SimulateSettings | None = None,
) -> pa.Table:
    """The features less the share `rate` of their observed cells, pooled within each split."""
    pick = _resolved(mechanism)
    check_rate(rate)
    cells = _cells(features, persons, groups, settings)
    gone = np.zeros_like(cells.observed)
    per_row = cells.observed.sum(axis=0)
    for split, rows in splits(persons).items():
        random = generator(seed, "cells", split)
        if budget := budget_of(rate, int(per_row[rows].sum()), random):
            gone[:, rows] = pick(cells, rows, budget, random)
    thinned = {
        name: pc.if_else(lost, pa.scalar(None, features[name].type), features[name])
        for name, lost in zip(cells.columns.column_names, gone, strict=True)
    }
    columns = [thinned.get(name, features[name]) for name in features.column_names]
    return pa.table(columns, schema=features.schema)


def _resolved(name: str) -> CellMechanism:
    if name not in CELL_MECHANISMS:
        raise unknown("mechanism for a plain table", name, CELL_MECHANISMS)
    return CELL_MECHANISMS[name]


def _cells(
    features: pa.Table, persons: pa.Table, groups: Sequence[str], settings: SimulateSettings | None
) -> Cells:
    columns = features.select(removable_columns(features, groups))
    observed = np.empty((columns.num_columns, len(features)), np.bool_)
    for place, column in enumerate(columns.columns):
        observed[place] = ~pc.is_null(column, nan_is_null=True).to_numpy()
    return Cells(
        columns, observed, persons, training(persons), groups, settings or SimulateSettings()
    )


def _logistic(
    observed: Mask, log_odds: Callable[[int], Floats], budget: int, random: np.random.Generator
) -> Mask:
    """The cells whose log odds most exceed a logistic draw.

    This is the logistic model with the intercept at which exactly the budget goes.
    """
    margin = np.empty(observed.shape, np.float32)
    for column, known in enumerate(observed):
        margin[column] = np.where(
            known, random.logistic(size=len(known)) - log_odds(column), np.inf
        )
    intercept = np.partition(margin, budget - 1, axis=None)[budget - 1]
    picked: Mask = observed & (margin <= intercept)
    return picked


def _group_terms(cells: Cells) -> Floats:
    """The sum of the group columns' terms. Failing the paper's, the largest group is data-rich."""
    terms = np.zeros(len(cells.persons))
    papers = {"f", *(rich.casefold() for _, rich in USUAL_SIDES.values())}
    for column in cells.groups:
        place, values = ranked(cells.persons[column])
        sizes = np.bincount(place[cells.trained & (place >= 0)], minlength=len(values))
        names = values.take(np.argsort(-sizes, kind="stable")).to_pylist()
        known = [group for name in names if (group := str(name).casefold()) != UNKNOWN]
        if len(known) > 1:
            rich = papers.intersection(known) or known[:1]
            sides = named_sides(cells.persons, column, (), rich, cells.settings)
            terms += sides.log_odds(cells.settings)
    return terms


def _standardised(column: pa.ChunkedArray, known: Mask) -> Floats:
    """Values in the standard deviations of the known ones. Text is 0 if commonest, else 1."""
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        values: Floats = column.to_numpy().astype(np.float64)
    else:
        place = ranked(column)[0]
        values = (place != np.bincount(place[known], minlength=1).argmax()).astype(np.float64)
    if not known.any() or not np.ptp(values[known]):
        return np.zeros(len(values))
    scores: Floats = (values - values[known].mean()) / values[known].std()
    return scores

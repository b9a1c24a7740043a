"""The ways in which persons are divided into groups, and the reference of each."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ehrlake.arrays import Floats, Ints, Mask
from ehrlake.catalogue import UNKNOWN
from ehrlake.cohort import Cohort
from ehrlake.errors import EhrlakeError, suggestion, unknown
from ehrlake.experiment.analysis.tables import ALL, LACKING, N_MISSING, RICH

AND = " & "
MOST_GROUPS = 500
_DEFAULT_REFERENCES = ("male", "white")


@dataclass(frozen=True, eq=False)
class Grouping:
    """Groups that do not overlap."""

    name: str
    groups: tuple[str, ...]
    codes: Ints
    """The group of each row of the cohort; -1 for none."""
    reference: int | None = None
    parts: tuple["Grouping", ...] = ()
    """The columns that an intersection crosses."""
    members: tuple[tuple[str, ...], ...] = ()
    """After merging, the real groups behind each group."""

    def __len__(self) -> int:
        return len(self.groups)

    def of_groups(self, other: "Grouping") -> Ints:
        """For each of these groups, the group of a coarser grouping that holds it."""
        holder = np.zeros(len(self), int)
        holder[self.codes] = other.codes
        return holder

    def known(self) -> Mask:
        """The rows whose group is not `unknown`, in any part."""
        if self.parts:
            return np.asarray(np.all([part.known() for part in self.parts], axis=0))
        return np.array([group.casefold() != UNKNOWN for group in self.groups])[self.codes]


def check_groups(cohort: Cohort) -> None:
    """Refuse a group or a reference that the cohort's study names and the cohort lacks."""
    attribute_groupings(cohort)


def everyone(size: int) -> Grouping:
    return Grouping(ALL, (ALL,), np.zeros(size, int))


def attribute_groupings(cohort: Cohort) -> list[Grouping]:
    """The cohort's group columns, and then the study's intersections."""
    settings = cohort.study.evaluate
    wanted = {name: _parts(name, cohort.groups) for name in (*cohort.groups, *settings.groups)}
    wanted = {"*".join(parts): parts for parts in wanted.values()}
    references = {
        _named("group column", "*".join(_parts(name, cohort.groups)), list(wanted)): value
        for name, value in settings.reference.items()
    }
    found: dict[str, Grouping] = {}
    for name, parts in wanted.items():
        grouping = crossed([found[p] for p in parts]) if len(parts) > 1 else _column(cohort, name)
        if len(grouping) > MOST_GROUPS:
            raise EhrlakeError(
                f"{name!r} makes {len(grouping):,} groups, and at most {MOST_GROUPS} can be "
                "compared. Put its values into bands, or leave it out of the groups."
            )
        found[name] = _with_reference(grouping, references.get(name))
    return list(found.values())


def crossed(parts: Sequence[Grouping]) -> Grouping:
    """The intersections that hold anyone. The reference is that of every part."""
    sizes = [len(part) for part in parts]
    cells = np.ravel_multi_index([part.codes for part in parts], sizes)
    present, codes = np.unique(cells, return_inverse=True)
    places = [tuple(map(int, place)) for place in np.transpose(np.unravel_index(present, sizes))]
    groups = [AND.join(p.groups[i] for p, i in zip(parts, at, strict=True)) for at in places]
    wanted = tuple(part.reference for part in parts)
    reference = next((i for i, place in enumerate(places) if place == wanted), None)
    return Grouping("*".join(p.name for p in parts), tuple(groups), codes, reference, tuple(parts))


def quantile_edges(values: Floats | Ints, bins: int) -> Floats:
    """The top value of each bin but the last. Equal values stay together, so bins may be fewer."""
    edges = np.unique(np.quantile(values, np.arange(1, bins) / bins, method="inverted_cdf"))
    return np.asarray(edges[edges < values.max()])


def by_missingness(n_missing: Ints, edges: Floats | Ints) -> Grouping:
    """Ranges of `n_missing` that end at `edges`, and an open one after them."""
    lows = [0, *(int(edge) + 1 for edge in edges)]
    closed = [f"{a}" if a == b else f"{a}-{b:.0f}" for a, b in zip(lows, edges, strict=False)]
    return Grouping(N_MISSING, (*closed, f"{lows[-1]}+"), np.searchsorted(edges, n_missing))


def by_gap(mechanism: str, lacking: Mask, rich: Mask) -> Grouping:
    return Grouping(mechanism, (LACKING, RICH), np.select([lacking, rich], [0, 1], -1))


def _parts(name: str, columns: Sequence[str]) -> tuple[str, ...]:
    if name in columns:
        return (name,)
    parts = (_named("group column", part.strip(), columns) for part in name.split("*"))
    return tuple(dict.fromkeys(parts))


def _named(kind: str, name: str, known: Sequence[str]) -> str:
    at = _find(name, known)
    if at is None:
        raise unknown(kind, name, known)
    return known[at]


def _find(name: str, known: Sequence[str]) -> int | None:
    """The exact name, else the first that differs only in case."""
    folded = (i for i, option in enumerate(known) if option.casefold() == name.casefold())
    return known.index(name) if name in known else next(folded, None)


def _column(cohort: Cohort, name: str) -> Grouping:
    order = cohort.group_order(name)
    places = pc.index_in(cohort.persons[name], pa.array(order, cohort.persons[name].type))
    present, codes = np.unique(places.to_numpy(), return_inverse=True)
    return Grouping(name, tuple(order[i] for i in present), codes)


def _with_reference(grouping: Grouping, value: str | None) -> Grouping:
    if value is None:
        defaults = (_find(default, grouping.groups) for default in _DEFAULT_REFERENCES)
        first = next((at for at in defaults if at is not None), grouping.reference)
        return replace(grouping, reference=first)
    if grouping.parts:
        value = AND.join(part.strip() for part in value.split("*"))
    at = _find(value, grouping.groups)
    if at is None:
        raise EhrlakeError(
            f"Nobody in the cohort has {grouping.name} {value!r}, so it cannot be the reference. "
            + suggestion(value, grouping.groups)
        )
    return replace(grouping, reference=at)

"""Which measurement each coded reading is, and how its value reaches the canonical unit."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from ehrlake.catalogue import ConceptSet, catalogue, unit_name, unit_of
from ehrlake.errors import EhrlakeError, suggestion
from ehrlake.lake import engine
from ehrlake.lake.engine import Connection
from ehrlake.study import Study

# OMOP's operators, the strict one first.
LESS = [4171756, 4171754]
MORE = [4172704, 4171755]

_LARGEST_VALUE = 1e15  # No instrument reads so much, and sums of less cannot overflow.
_ROUNDING = 1e-12
_LONGEST_NAME = 60
_CONVERSION = pa.schema(
    {
        "variant": pa.int32(),
        "measurement": pa.int32(),
        "unit": pa.string(),
        "assumed": pa.bool_(),
        "from_age": pa.int32(),
    }
    | dict.fromkeys(("factor", "shift", "low", "high"), pa.float64())
)

Row = dict[str, Any]


@dataclass(frozen=True)
class Reading:
    """One way of coding a reading, as a row of `coding`, with its concept set and its unit."""

    coding: Row
    concept_set: str | None
    unit: str | None
    assumed: bool


def interpret(codings: Sequence[Row], set_of: dict[int, str], study: Study) -> list[Reading]:
    """Give each coding its unit. Those without one take the commonest among these codings."""
    sets = study.concept_sets()
    own_units = [unit_of(row["unit_concept_id"], row["unit"], row["unit_code"]) for row in codings]
    seen: dict[Hashable, Counter[str]] = defaultdict(Counter)
    for row, unit in zip(codings, own_units, strict=True):
        for key in _code_keys(row) if unit else ():
            seen[key][str(unit)] += row["events"]

    def assumed(row: Row, name: str | None) -> str | None:
        known = sets[name] if name else ConceptSet()
        stated = [study.units.get(key) for key in (*_spellings(row), name) if key]
        implied = [known.implied_units.get(key) for key in _spellings(row)]
        usual = [_commonest(seen[key]) for key in _code_keys(row) if key in seen]
        return next(filter(None, map(unit_name, (*stated, *implied, *usual, known.unit))), None)

    readings = []
    for row, own in zip(codings, own_units, strict=True):
        name = set_of.get(row["variant"])
        unit = own or assumed(row, name)
        readings.append(Reading(row, name, unit, assumed=unit != own))
    return readings


def measurement_sets(connection: Connection, study: Study) -> dict[int, str]:
    """The one measurement set of each variant that has any.

    The study's own sets come before the catalogue's, and a match on the source's code before one
    on its concept. An own set that is no feature takes no reading away from one that is.
    """
    named, best = set(study.features.named_measurements), dict[int, str]()
    idle = study.concepts.keys() - named - catalogue().keys() if named else set()
    sets = [name for name in study.measurement_sets() if name not in idle]
    rows = engine.run(connection, "cohort/measurement_members", sets=sets, own=list(study.concepts))
    for row in rows.to_pylist():
        name = row["concept_set"]
        first = best.setdefault(row["variant"], name)
        if first != name and {first, name} <= named and {first, name} & study.concepts.keys():
            raise EhrlakeError(
                f"The measurements {first!r} and {name!r} both match the code {row['code']}, and "
                "a reading can count towards one only. Take the code out of one of them."
            )
    return best


def conversions(
    readings: Sequence[Reading], study: Study, positions: dict[int, int] | None = None
) -> pa.Table:
    """For each variant: canonical = value * factor + shift, and the plausible range."""
    sets, plain = study.concept_sets(), ConceptSet()
    rows = []
    for reading in readings:
        known = sets[reading.concept_set] if reading.concept_set else plain
        factor, shift = known.conversion(reading.unit) or (None, None)
        low, high = known.plausible or (-_LARGEST_VALUE, _LARGEST_VALUE)
        rows.append(
            {
                "variant": reading.coding["variant"],
                "measurement": (positions or {}).get(reading.coding["variant"]),
                "unit": known.unit if known.unit and factor else reading.unit,
                "assumed": reading.assumed,
                "from_age": known.plausible_from_age,
                "factor": factor,
                "shift": shift,
                "low": max(low - abs(low) * _ROUNDING, -_LARGEST_VALUE),
                "high": min(high + abs(high) * _ROUNDING, _LARGEST_VALUE),
            }
        )
    return pa.Table.from_pylist(rows, _CONVERSION)


def check_stated_units(connection: Connection, study: Study) -> None:
    """Refuse a key of `[units]` that names neither a measurement nor a code in the lake."""
    if strangers := study.units.keys() - set(study.measurement_sets()):
        rows = connection.sql("FROM coding WHERE domain = 'measurement'").to_arrow_table()
        known = {spelling for row in rows.to_pylist() for spelling in _spellings(row)}
        for key in sorted(strangers - known):
            raise EhrlakeError(
                f"[units] names {key!r}, which is no measurement and no code in the lake. "
                + suggestion(key, [*study.measurement_sets(), *sorted(known)])
            )


def identity(row: Row) -> int | str | None:
    """What tells a measurement outside the catalogue from the others."""
    key: int | str | None = row["concept_id"] or row["source_concept_id"] or row["source_value"]
    return key


def plain_name(row: Row) -> str:
    """A column's name for a measurement outside the catalogue."""
    if row["concept_id"]:
        return slug(row["standard_name"] or f"concept {row['concept_id']}")
    return slug(row["name"] or row["code"] or "")


def slug(text: str) -> str:
    """Text as lower-case words joined by underscores."""
    words = re.findall(r"[^\W_]+", text.casefold().replace("%", " percent "))
    return "_".join(words)[:_LONGEST_NAME].rstrip("_") or "unnamed"


def _spellings(row: Row) -> list[str]:
    """What a user or the catalogue may call a code, the most specific first."""
    keys = ("code", "source_value", "source_concept_id", "standard_code", "concept_id")
    return [*(str(row[key]) for key in keys if row[key] is not None), plain_name(row)]


def _code_keys(row: Row) -> tuple[Hashable, Hashable]:
    return (identity(row), row["vocabulary"], row["code"]), identity(row)


def _commonest(units: Counter[str]) -> str:
    return min(units, key=lambda unit: (-units[unit], unit))

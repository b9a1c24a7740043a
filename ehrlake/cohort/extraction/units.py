"""Which measurement each variant of a reading is, and how its value reaches the canonical unit."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace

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
_NO_SET = ConceptSet()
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


@dataclass(frozen=True)
class Variant:
    """One way in which readings are coded: a row of `coding`, with its concept set and unit."""

    number: int
    events: int
    identity: int | str | None
    """What tells a measurement outside the catalogue from the others."""
    vocabulary: str | None
    code: str | None
    concept_id: int | None
    name: str
    """A column's name for a measurement outside the catalogue."""
    spellings: tuple[str, ...]
    """What a user or the catalogue may call the code, the most specific first."""
    concept_set: str | None
    unit: str | None
    assumed: bool = False


def variants(codings: pa.Table, set_of: Mapping[int, str]) -> list[Variant]:
    """Rows of `coding`, each with the unit that it records."""
    found = []
    for row in codings.to_pylist():
        if row["concept_id"]:
            name = slug(row["standard_name"] or f"concept {row['concept_id']}")
        else:
            name = slug(row["name"] or row["code"] or "")
        keys = ("code", "source_value", "source_concept_id", "standard_code", "concept_id")
        found.append(
            Variant(
                number=row["variant"],
                events=row["events"],
                identity=row["concept_id"] or row["source_concept_id"] or row["source_value"],
                vocabulary=row["vocabulary"],
                code=row["code"],
                concept_id=row["concept_id"],
                name=name,
                spellings=(*(str(row[key]) for key in keys if row[key] is not None), name),
                concept_set=set_of.get(row["variant"]),
                unit=unit_of(row["unit_concept_id"], row["unit"], row["unit_code"]),
            )
        )
    return found


def assume_units(recorded: Sequence[Variant], study: Study) -> list[Variant]:
    """Give a variant without a unit the stated, the implied, the commonest or the canonical one."""
    sets = study.concept_sets()
    seen: dict[Hashable, Counter[str]] = defaultdict(Counter)
    for variant in recorded:
        if variant.unit:
            for key in _code_keys(variant):
                seen[key][variant.unit] += variant.events

    def with_unit(variant: Variant) -> Variant:
        known = sets[variant.concept_set] if variant.concept_set else _NO_SET
        stated = [study.units.get(key) for key in (*variant.spellings, variant.concept_set) if key]
        implied = [known.implied_units.get(key) for key in variant.spellings]
        usual = [_commonest(seen[key]) for key in _code_keys(variant) if key in seen]
        unit = next(filter(None, map(unit_name, (*stated, *implied, *usual, known.unit))), None)
        return replace(variant, unit=unit, assumed=unit is not None)

    return [variant if variant.unit else with_unit(variant) for variant in recorded]


def measurement_sets(connection: Connection, study: Study) -> dict[int, str]:
    """The one measurement set of each variant that has any.

    The study's own sets come before the catalogue's, and a match on the source's code before one
    on its concept. An own set that is no feature takes no reading away from one that is.
    """
    named, own = set(study.features.named_measurements), study.concepts.keys()
    idle = own - named - catalogue().keys() if named else set()
    sets = [name for name in study.measurement_sets() if name not in idle]
    rows = engine.run(connection, "cohort/concepts/measurement_members", sets=sets, own=list(own))
    best: dict[int, str] = {}
    for row in rows.to_pylist():
        name = row["concept_set"]
        first = best.setdefault(row["variant"], name)
        if first != name and {first, name} <= named and {first, name} & own:
            raise EhrlakeError(
                f"The measurements {first!r} and {name!r} both match the code {row['code']}, and "
                "a reading can count towards one only. Take the code out of one of them."
            )
    return best


def conversions(
    converted: Sequence[Variant], study: Study, positions: Mapping[int, int]
) -> pa.Table:
    """For each variant: canonical = value * factor + shift, the plausible range and the feature."""
    sets = study.concept_sets()
    rows = []
    for variant in converted:
        known = sets[variant.concept_set] if variant.concept_set else _NO_SET
        factor, shift = known.conversion(variant.unit) or (None, None)
        low, high = known.plausible or (-_LARGEST_VALUE, _LARGEST_VALUE)
        rows.append(
            {
                "variant": variant.number,
                "measurement": positions.get(variant.number),
                "unit": known.unit if known.unit and factor else variant.unit,
                "assumed": variant.assumed,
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
        codings = connection.sql("FROM coding WHERE domain = 'measurement'").to_arrow_table()
        known = {spelling for each in variants(codings, {}) for spelling in each.spellings}
        for key in sorted(strangers - known):
            raise EhrlakeError(
                f"[units] names {key!r}, which is no measurement and no code in the lake. "
                + suggestion(key, [*study.measurement_sets(), *sorted(known)])
            )


def slug(text: str) -> str:
    """Text as lower-case words joined by underscores."""
    words = re.findall(r"[^\W_]+", text.casefold().replace("%", " percent "))
    return "_".join(words)[:_LONGEST_NAME].rstrip("_") or "unnamed"


def _code_keys(variant: Variant) -> tuple[Hashable, Hashable]:
    return (variant.identity, variant.vocabulary, variant.code), variant.identity


def _commonest(units: Counter[str]) -> str:
    return min(units, key=lambda unit: (-units[unit], unit))

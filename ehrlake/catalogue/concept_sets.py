"""Named sets of codes: the catalogue's, and the form that a user's own take."""

import re
import tomllib
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from itertools import product
from typing import Annotated, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    StringConstraints,
    model_validator,
)

from ehrlake.catalogue.units import unit_name
from ehrlake.errors import unknown

_MOST_WILDCARDS = 3
_BEFORE_DOT = {"icd9": r"[0-9X]{3}|V[0-9X]{2}|E[0-9X]{3}", "icd10": r"[A-Z][0-9A-Z]{2}"}


def icd_prefixes(key: str, text: str) -> list[str]:
    """The prefixes for a code as papers list it: `428.x` is `428`, and `250.x1` has any digit."""
    category, dot, _ = text.upper().partition(".")
    if dot and not re.fullmatch(_BEFORE_DOT[key], category):
        raise ValueError(
            f"{key} {text!r} has its dot where no diagnosis of that version has. Keep leading "
            'zeros, as in "038.9", check the version, and list procedures under codes.ICD9Proc'
        )
    stem = _stem(text)
    # Inside a code of ICD-10-CM, as in T40.2X1, the capital is a character like any other.
    wildcards = "xX" if key == "icd9" else "x"
    places = ["X0123456789" if each in wildcards else each for each in stem[1:]]
    return ["".join(characters) for characters in product(stem[0], *places)]


def _stem(text: str) -> str:
    return text[0] + text[1:].rstrip(".xX*%")


def _icd_code(text: str) -> str:
    stem = _stem(text)
    is_code = re.fullmatch(r"[A-Za-z0-9]+\.?[A-Za-z0-9]*", stem)
    if not is_code or stem[1:].lower().count("x") > _MOST_WILDCARDS:
        raise ValueError(
            f'{text!r} is not the start of an ICD code. Write "428" for all of 428.x, and list '
            "each code of a range"
        )
    return text


Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
IcdCode = Annotated[Text, AfterValidator(_icd_code)]
ConceptId = Annotated[int, Field(strict=True, gt=0, lt=2**63)]
Factor = Annotated[float, Field(gt=0)]

MATCHING_KEYS = (
    "include", "ids", "icd9", "icd10", "loinc", "snomed", "rxnorm", "codes", "source_values",
    "names",
)  # fmt: skip


class ConceptSet(BaseModel):
    """The codes that stand for one thing. An event belongs to the set if any key matches it."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    include: tuple[str, ...] = ()
    ids: tuple[ConceptId, ...] = ()
    icd9: tuple[IcdCode, ...] = ()
    icd10: tuple[IcdCode, ...] = ()
    loinc: tuple[Text, ...] = ()
    snomed: tuple[Text, ...] = ()
    rxnorm: tuple[Text, ...] = ()
    codes: dict[Text, tuple[Text, ...]] = {}
    source_values: tuple[Text, ...] = ()
    names: tuple[Text, ...] = ()

    unit: Text | None = None
    convert: dict[Text, Factor | tuple[Factor, float]] = {}
    """For each other unit, the factor, or the factor and the offset, that lead to `unit`."""
    implied_units: dict[Text, Text] = {}
    """The unit of a code or concept id whose readings are not in `unit`."""
    plausible: tuple[float, float] | None = None
    plausible_from_age: int = Field(0, ge=0, le=120)
    """Younger persons' values need only be above 0 and within the upper bound."""
    panel: Text | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.plausible and self.plausible[0] >= self.plausible[1]:
            raise ValueError("plausible must be [lowest, highest]")
        return self

    def by_vocabulary(self) -> list[tuple[str, str]]:
        """Every whole code of the set, with its vocabulary."""
        named = [("LOINC", self.loinc), ("SNOMED", self.snomed), ("RxNorm", self.rxnorm)]
        return [(name, code) for name, codes in [*named, *self.codes.items()] for code in codes]

    def conversion(self, unit: str | None) -> tuple[float, float] | None:
        """The factor and offset from `unit` to the set's own, or None if there are none."""
        if self.unit is None or unit == unit_name(self.unit):
            return 1.0, 0.0
        for other, step in self.convert.items():
            if unit_name(other) == unit:
                return step if isinstance(step, tuple) else (step, 0.0)
        return None


@cache
def catalogue() -> Mapping[str, ConceptSet]:
    """The built-in concept sets. Those with a unit are measurements."""
    sets: dict[str, ConceptSet] = {}
    for part in ("measurements", "conditions", "drugs"):
        text = files(__package__).joinpath(f"{part}.toml").read_text(encoding="utf-8")
        sets |= {name: ConceptSet(**keys) for name, keys in tomllib.loads(text).items()}
    return sets


def members(name: str, sets: Mapping[str, ConceptSet]) -> list[ConceptSet]:
    """The set of this name and all that it includes, at any depth."""
    names = [name]
    for member in names:
        if member not in sets:
            raise unknown("concept set", member, sets)
        names.extend(other for other in sets[member].include if other not in names)
    return [sets[member] for member in names]

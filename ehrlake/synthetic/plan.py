"""The planted truth, read from `diagnoses.toml` and `findings.toml` with the catalogue's codes."""

import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import count
from typing import Any

from ehrlake.catalogue import catalogue

# OMOP leaves ids from two billion to each site.
_OWN_IDS_FROM = 2_000_000_001
# A few persons without a prescription come on top, which makes the imputation paper's 9.9%.
_NO_DRUG_RECORDS = 0.083
_ABNORMAL_LEAK = 0.012
_ABBREVIATIONS = {name.lower(): name for name in ("HbA1c", "HDL", "LDL", "MCH", "MCHC", "MCV")}


@dataclass(frozen=True)
class Concept:
    """A row of `concept`."""

    id: int
    name: str
    domain: str
    vocabulary: str
    code: str


@dataclass(frozen=True)
class Diagnosis:
    """A parent in the graph, and the model of its onset."""

    key: str
    concept: Concept
    token: str
    onset: float
    risk: Mapping[str, float]
    causes: Mapping[str, float]
    lasting: bool
    requires: str | None


@dataclass(frozen=True)
class Finding:
    """A child in the graph. `missing` is the share of persons for whom it is never recorded."""

    key: str
    concept: Concept
    token: str
    leak: float
    missing: float
    panel: str


@dataclass(frozen=True)
class Unit:
    """A unit, whose values times `factor` plus `offset` are canonical."""

    name: str
    factor: float
    offset: float


@dataclass(frozen=True)
class LabTest(Finding):
    """A measurement, whose finding is an abnormal result. The first unit is the canonical one."""

    normal: tuple[float, float]
    abnormal: float | None
    plausible: tuple[float, float]
    traits: Mapping[str, float]
    units: tuple[Unit, ...]


@dataclass(frozen=True)
class Plan:
    """Everything that the records can hold."""

    diagnoses: tuple[Diagnosis, ...]
    tests: tuple[LabTest, ...]
    drugs: tuple[Finding, ...]
    symptoms: tuple[Finding, ...]

    def findings(self) -> dict[str, Finding]:
        """The children of the graph, by key."""
        return {finding.key: finding for finding in (*self.tests, *self.drugs, *self.symptoms)}

    def concepts(self) -> list[Concept]:
        """Every concept that the records use."""
        return [d.concept for d in self.diagnoses] + [f.concept for f in self.findings().values()]


@cache
def load_plan() -> Plan:
    """The one plan."""
    diagnoses, findings = (
        tomllib.loads(files(__package__).joinpath(name).read_text(encoding="utf-8"))
        for name in ("diagnoses.toml", "findings.toml")
    )
    ids = count(_OWN_IDS_FROM)
    return Plan(
        tuple(_diagnosis(key, entry, ids) for key, entry in diagnoses.items()),
        tuple(_test(key, entry) for key, entry in findings["tests"].items()),
        tuple(_drug(key, entry, ids) for key, entry in findings["drugs"].items()),
        tuple(_symptom(key, entry, ids) for key, entry in findings["symptoms"].items()),
    )


def _diagnosis(key: str, entry: dict[str, Any], ids: Iterator[int]) -> Diagnosis:
    code = entry["code"]
    return Diagnosis(
        key,
        Concept(next(ids), entry["name"], "Condition", "ICD9CM", code),
        token=f"c_{code.replace('.', '')}" if code.startswith("V") else f"d_{code[:3]}",
        onset=entry["onset"],
        risk=entry["risk"],
        causes=entry.get("causes", {}),
        lasting=entry.get("lasting", False),
        requires=entry.get("requires"),
    )


def _symptom(key: str, entry: dict[str, Any], ids: Iterator[int]) -> Finding:
    concept = Concept(next(ids), _name(key), "Condition", "ICD9CM", entry["code"])
    return Finding(key, concept, f"s_{concept.code.replace('.', '')}", entry["leak"], 0, "symptoms")


def _drug(key: str, entry: dict[str, Any], ids: Iterator[int]) -> Finding:
    name = catalogue()[key].names[0] if key in catalogue() else key
    concept = Concept(next(ids), name, "Drug", "Synthetic drug", name)
    return Finding(key, concept, f"p_{name}", entry["leak"], _NO_DRUG_RECORDS, "drugs")


def _test(key: str, entry: dict[str, Any]) -> LabTest:
    known = catalogue()[key]
    assert known.unit is not None
    assert known.plausible is not None
    names = [known.unit, *([entry["other_unit"]] if "other_unit" in entry else [])]
    steps = {name: step for name in names if (step := known.conversion(name))}
    return LabTest(
        key,
        Concept(known.ids[0], _name(key), "Measurement", "LOINC", known.loinc[0]),
        token=f"l_{known.ids[0]}",
        leak=_ABNORMAL_LEAK if "abnormal" in entry else 0,
        missing=entry["missing"],
        panel=known.panel or key,
        normal=tuple(entry["normal"]),
        abnormal=entry.get("abnormal"),
        plausible=known.plausible,
        traits=entry["traits"],
        units=tuple(Unit(name, *steps[name]) for name in names),
    )


def _name(key: str) -> str:
    return _ABBREVIATIONS.get(key) or key.replace("_", " ").capitalize()

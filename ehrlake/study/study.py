"""A whole study, with every name in it checked."""

from typing import Self

from pydantic import Field, model_validator

from ehrlake.catalogue import ConceptSet, catalogue, unit_name
from ehrlake.catalogue.concept_sets import MATCHING_KEYS, Text
from ehrlake.errors import EhrlakeError, suggestion
from ehrlake.study.definition import DEATH, CohortSettings, FeatureSettings, Threshold
from ehrlake.study.settings import EvaluateSettings, Section, SequenceSettings, SimulateSettings

_UNIT_KEYS = ("unit", "convert", "plausible", "plausible_from_age")


class Study(Section):
    """Everything that defines a cohort and its evaluation."""

    name: Text = "study"
    description: str = ""
    cohort: CohortSettings = CohortSettings()
    features: FeatureSettings = FeatureSettings()
    concepts: dict[Text, ConceptSet] = Field({})
    units: dict[Text, Text] = Field({})
    sequences: SequenceSettings = SequenceSettings()
    evaluate: EvaluateSettings = EvaluateSettings()
    simulate: SimulateSettings = SimulateSettings()

    def concept_sets(self) -> dict[str, ConceptSet]:
        """The catalogue, with the study's own sets added or in place of their namesakes."""
        known = catalogue()
        own = {name: _over(known.get(name), given) for name, given in self.concepts.items()}
        return {**known, **own}

    def roles(self) -> list[tuple[str, str]]:
        """Each use of a concept set, as its name and its role."""
        index, outcome = self.cohort.index, self.cohort.outcome_set
        uses = {
            "outcome": () if outcome is None else (outcome,),
            "index": (index.concept,) if index and index.concept is not None else (),
            "require": self.cohort.require,
            "exclude": self.cohort.exclude,
            "measurement": self.features.named_measurements,
            "condition": self.features.conditions,
            "drug": self.features.drugs,
            "underlying": self.simulate.underlying,
        }
        return [(name, role) for role, names in uses.items() for name in dict.fromkeys(names)]

    def measurement_sets(self) -> list[str]:
        """The sets that are measurements: those with a unit, and those used as one."""
        used = set(self.features.named_measurements)
        if isinstance(self.cohort.outcome, Threshold):
            used.add(self.cohort.outcome.measurement)
        return [name for name, each in self.concept_sets().items() if each.unit or name in used]

    def require_cohort(self) -> None:
        """Refuse a study that does not say who is in the cohort, as one for a table need not."""
        lacking = [key for key in ("index", "outcome") if getattr(self.cohort, key) is None]
        if lacking and not self.cohort.sql:
            raise EhrlakeError(
                f"The study {self.name!r} needs {' and '.join(lacking)} in [cohort], or sql. "
                "`ehrlake studies uncontrolled-diabetes` prints an example."
            )

    @model_validator(mode="after")
    def _names_are_known(self) -> Self:
        sets = self.concept_sets()
        if DEATH in self.concepts:
            raise ValueError("the outcome death is the death table; give [concepts.death] a name")
        for name in self.concepts:
            _check_set(name, sets)
        measurements = [name for name, each in sets.items() if each.unit or name in self.concepts]
        for name, role in self.roles():
            is_reading = role == "measurement" or (
                role == "outcome" and isinstance(self.cohort.outcome, Threshold)
            )
            known = measurements if is_reading else [*sets, *[DEATH] * (role == "outcome")]
            if name not in known:
                if role in ("condition", "drug", "underlying"):
                    known = [each for each in known if _suits(role, sets[each])]
                raise ValueError(
                    f"unknown {'measurement' if is_reading else 'concept set'} {name!r} ({role}). "
                    f"{suggestion(name, known)} Your own go in a [concepts.NAME] table"
                )
        for name, unit in self.units.items():
            if name in sets and sets[name].conversion(unit_name(unit)) is None:
                units = [str(sets[name].unit), *sets[name].convert]
                raise ValueError(
                    f"[units] {name} cannot be converted from {unit!r}. {suggestion(unit, units)}"
                )
        return self


def _suits(role: str, candidate: ConceptSet) -> bool:
    """Whether a set is worth suggesting as a drug, or else as a condition."""
    return not candidate.unit and bool(candidate.names or candidate.rxnorm) == (role == "drug")


def _over(known: ConceptSet | None, given: ConceptSet) -> ConceptSet:
    """The user's codes replace all of the catalogue's, and their unit all that rests on it."""
    if known is None:
        return given
    keys = {key: value for key, value in given if value != getattr(ConceptSet(), key)}
    if keys.keys() & MATCHING_KEYS:
        keys |= {key: getattr(given, key) for key in MATCHING_KEYS}
    if given.unit and unit_name(given.unit) != known.unit:
        keys |= {key: getattr(given, key) for key in _UNIT_KEYS}
    else:
        keys["convert"] = {**known.convert, **given.convert}
    return known.model_copy(update=keys)


def _check_set(name: str, sets: dict[str, ConceptSet]) -> None:
    checked = sets[name]
    if not any(getattr(checked, key) for key in MATCHING_KEYS):
        raise ValueError(f"[concepts.{name}] has no codes. Give any of {', '.join(MATCHING_KEYS)}")
    if (checked.convert or checked.plausible) and not checked.unit:
        raise ValueError(f"[concepts.{name}] needs the unit that convert and plausible refer to")
    for other in checked.include:
        if other == name:
            raise ValueError(f"[concepts.{name}] includes itself. Give the wider set a new name")
        if other not in sets:
            raise ValueError(
                f"[concepts.{name}] includes the unknown set {other!r}. {suggestion(other, sets)}"
            )

"""Made-up persons, visits and findings as OMOP tables."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from ehrlake.arrays import Ints, Mask
from ehrlake.catalogue import ZIP_QUESTION
from ehrlake.synthetic.persons import (
    AREAS,
    DAY,
    FIRST_ZIP3,
    PAYERS,
    RACES,
    SEXES,
    Persons,
    area_deprivation,
)
from ehrlake.synthetic.plan import Concept, Plan
from ehrlake.synthetic.readings import Readings
from ehrlake.synthetic.visits import Visits

SOURCE_NAME = "ehrlake synthetic records"
_EHR = 32817
_INPATIENT, _OUTPATIENT = 9201, 9202
_HISPANIC, _NOT_HISPANIC = 38003563, 38003564
_ZIP3 = [f"{FIRST_ZIP3 + area}**" for area in range(AREAS)]


def person_tables(persons: Persons, visits: Visits, end: Ints) -> dict[str, pa.Table]:
    """The tables with a row for each person, or each death. Records close at `end`."""
    hispanic = np.array([race.name == "Hispanic" for race in RACES])[persons.race]
    races = ["Other" if race.name == "Hispanic" else race.name for race in RACES]
    birth_year = persons.birth.astype("datetime64[s]").astype("datetime64[Y]")
    return {
        "person": _table(
            person_id=persons.ids,
            gender_concept_id=_pick([sex.concept_id for sex in SEXES], persons.sex),
            year_of_birth=1970 + birth_year.astype(np.int64),
            birth_datetime=_times(persons.birth),
            race_concept_id=_pick([race.concept_id for race in RACES], persons.race),
            ethnicity_concept_id=np.where(hispanic, _HISPANIC, _NOT_HISPANIC),
            gender_source_value=_pick([sex.name for sex in SEXES], persons.sex),
            race_source_value=_pick(races, persons.race),
        ),
        "observation_period": _table(
            person_id=persons.ids,
            observation_period_start_date=_dates(persons.entry),
            observation_period_end_date=_dates(end),
            period_type_concept_id=_EHR,
        ),
        "payer_plan_period": _table(
            person_id=persons.ids,
            payer_plan_period_start_date=_dates(persons.entry),
            payer_plan_period_end_date=_dates(end),
            payer_source_value=_pick(PAYERS, persons.payer),
        ),
        "observation": _table(
            person_id=persons.ids,
            observation_concept_id=0,
            **_when("observation", persons.entry),
            observation_type_concept_id=_EHR,
            value_as_string=_pick(_ZIP3, persons.area),
            observation_source_concept_id=ZIP_QUESTION,
        ),
        "death": _table(
            person_id=persons.ids[visits.person[visits.died]],
            **_when("death", visits.end[visits.died]),
            death_type_concept_id=_EHR,
        ),
    }


def visit_table(persons: Persons, visits: Visits) -> pa.Table:
    """Stays and outpatient visits."""
    return _table(
        **_whose(persons, visits, np.arange(len(visits))),
        visit_concept_id=np.where(visits.inpatient, _INPATIENT, _OUTPATIENT),
        **_when("visit_start", visits.start),
        **_when("visit_end", visits.end),
        visit_type_concept_id=_EHR,
    )


def condition_table(persons: Persons, visits: Visits, symptoms: Mask, plan: Plan) -> pa.Table:
    """Symptoms as a visit starts, and diagnoses as it ends."""
    visit, column = np.nonzero(np.hstack([symptoms, visits.diagnoses]))
    concepts = [each.concept for each in plan.symptoms] + [d.concept for d in plan.diagnoses]
    time = np.where(column < len(plan.symptoms), visits.start[visit], visits.end[visit])
    return _table(
        **_whose(persons, visits, visit),
        condition_concept_id=0,
        **_when("condition_start", time),
        condition_type_concept_id=_EHR,
        condition_source_value=_pick([concept.code for concept in concepts], column),
        condition_source_concept_id=_pick([concept.id for concept in concepts], column),
    )


def drug_table(persons: Persons, visits: Visits, drugs: Mask, plan: Plan) -> pa.Table:
    """Prescriptions for 30 days, written 45 minutes into the visit."""
    visit, column = np.nonzero(drugs)
    time = visits.start[visit] + 45 * 60
    end = np.where(visits.died[visit], visits.end[visit], time + 30 * DAY)
    return _table(
        **_whose(persons, visits, visit),
        drug_concept_id=0,
        **_when("drug_exposure_start", time),
        drug_exposure_end_date=_dates(end),
        drug_type_concept_id=_EHR,
        drug_source_value=_pick([drug.concept.name for drug in plan.drugs], column),
        drug_source_concept_id=_pick([drug.concept.id for drug in plan.drugs], column),
    )


def measurement_table(persons: Persons, visits: Visits, readings: Iterable[Readings]) -> pa.Table:
    """Readings with their units and reference ranges, by visit."""
    parts = list(readings)
    visit = np.concatenate([part.visit for part in parts])
    order = np.argsort(visit, kind="stable")
    part_of = np.repeat(np.arange(len(parts)), [len(part.visit) for part in parts])[order]
    return _table(
        **_whose(persons, visits, visit[order]),
        measurement_concept_id=_pick([part.test.concept.id for part in parts], part_of),
        **_when("measurement", np.concatenate([part.time for part in parts])[order]),
        measurement_type_concept_id=_EHR,
        value_as_number=np.concatenate([part.value for part in parts])[order],
        range_low=_pick([part.range_low for part in parts], part_of),
        range_high=_pick([part.range_high for part in parts], part_of),
        unit_source_value=_pick([part.unit.name for part in parts], part_of),
    )


def reference_tables(plan: Plan) -> dict[str, pa.Table]:
    """The tables that do not depend on the persons."""
    deprivation = area_deprivation()
    # Income follows deprivation loosely, so that the two are not one feature twice.
    income = 62_000 * np.exp(-0.22 * deprivation + 0.12 * np.sin(2.4 * np.arange(AREAS)))
    return {
        "cdm_source": pa.table({"cdm_source_name": [SOURCE_NAME], "cdm_version": ["5.4"]}),
        "concept": pa.Table.from_pylist([_concept_row(concept) for concept in plan.concepts()]),
        "zip3_ses_map": _table(
            zip3=FIRST_ZIP3 + np.arange(AREAS),
            zip3_as_string=_ZIP3,
            median_income=income.round(),
            deprivation_index=(0.33 + 0.06 * deprivation).round(4),
        ),
    }


def _concept_row(concept: Concept) -> dict[str, str | int]:
    return {
        "concept_id": concept.id,
        "concept_name": concept.name,
        "domain_id": concept.domain,
        "vocabulary_id": concept.vocabulary,
        "concept_code": concept.code,
    }


def _table(**columns: Any) -> pa.Table:
    """A table in which a plain integer stands for a constant column."""
    rows = len(next(iter(columns.values())))
    return pa.table({k: np.full(rows, v) if isinstance(v, int) else v for k, v in columns.items()})


def _whose(persons: Persons, visits: Visits, visit: Ints) -> dict[str, Ints]:
    return {"person_id": persons.ids[visits.person[visit]], "visit_occurrence_id": visits.id[visit]}


def _when(prefix: str, seconds: Ints) -> dict[str, pa.Array]:
    return {f"{prefix}_date": _dates(seconds), f"{prefix}_datetime": _times(seconds)}


def _dates(seconds: Ints) -> pa.Array:
    return pa.array((seconds // DAY).astype(np.int32), pa.date32())


def _times(seconds: Ints) -> pa.Array:
    return pa.array(seconds * 1_000_000, pa.timestamp("us"))


def _pick(options: Sequence[str | float | None], which: Ints) -> pa.Array:
    return pa.array(options).take(which)

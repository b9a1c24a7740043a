"""Exports of the All of Us dataset builder: OMOP rows, with names in place of a vocabulary."""

from ehrlake.lake.schema import columns
from ehrlake.sources.layouts.common import EVENTS, WHOLE_EVENT
from ehrlake.sources.layouts.layout import Layout, SourceTable

_NAMES = (
    "standard_concept_name standard_concept_code standard_vocabulary source_concept_name "
    "source_concept_code source_vocabulary visit_occurrence_concept_name"
)


def _shown(names: str) -> str:
    """The Data Explorer puts a concept id in these columns, and their text in one beside each."""
    return " ".join(f"t_disp_{name}" for name in names.split())


def _events(name: str, time: str, more: str, *aliases: str) -> SourceTable:
    schema = columns(
        f"person_id:integer {name}_concept_id:integer {time}:datetime {name}_source_value "
        f"{name}_source_concept_id:integer {name}_type_concept_id:integer "
        f"visit_occurrence_id:integer {_NAMES} {_shown(_NAMES)} {more}"
    )
    return SourceTable(
        name,
        schema,
        required=("person_id", time),
        filled=("person_id",),
        aliases=aliases,
        marks=(*_NAMES.split(), "unit_concept_name"),
        foreign=(time.removesuffix("time"),),
    )


_VALUE = (
    "value_as_number:number value_as_concept_id:integer value_as_concept_name value_source_value "
    "unit_concept_id:integer unit_concept_name unit_source_value "
    + _shown("value_as_concept_name unit_concept_name")
)
_STEPS = (
    "named_person",
    "exported_event",
    "named_event",
    "identified_event",
    "residence",
    "coded_event",
)

ALL_OF_US = Layout(
    "all_of_us",
    "All of Us dataset builder",
    (
        SourceTable(
            "person",
            columns(
                "person_id:integer date_of_birth:datetime gender_concept_id:integer gender "
                "race_concept_id:integer race ethnicity_concept_id:integer ethnicity "
                "sex_at_birth_concept_id:integer sex_at_birth "
                + _shown("gender race ethnicity sex_at_birth")
            ),
            required=("person_id", "date_of_birth"),
            filled=("person_id",),
            foreign=("year_of_birth",),
        ),
        _events(
            "condition",
            "condition_start_datetime",
            "condition_end_datetime:datetime",
            "condition_occurrence",
        ),
        _events(
            "drug",
            "drug_exposure_start_datetime",
            "drug_exposure_end_datetime:datetime",
            "drug_exposure",
            "ingredient_occurrence",
        ),
        _events("procedure", "procedure_datetime", "", "procedure_occurrence"),
        _events(
            "measurement",
            "measurement_datetime",
            f"{_VALUE} operator_concept_id:integer range_low:number range_high:number",
            "measurement_occurrence",
        ),
        _events(
            "observation",
            "observation_datetime",
            f"{_VALUE} value_as_string",
            "observation_occurrence",
        ),
        SourceTable(
            "visit_occurrence",
            columns(
                "visit_occurrence_id:integer person_id:integer visit_concept_id:integer "
                "visit_start_datetime:datetime visit_end_datetime:datetime visit_source_value "
                "standard_concept_name"
            ),
            required=("person_id", "visit_start_datetime"),
            filled=("person_id",),
            renamed={"id": "visit_occurrence_id"},
            marks=("standard_concept_name",),
            foreign=("visit_start_date",),
        ),
        SourceTable(
            "zip_code_socioeconomic",
            columns(
                "person_id:integer observation_datetime:datetime zip_code assisted_income:number "
                "high_school_education:number median_income:number no_health_insurance:number "
                "poverty:number vacant_housing:number deprivation_index:number "
                "american_community_survey_year:integer"
            ),
            required=("person_id",),
            filled=("person_id",),
            renamed={
                "zip3_as_string": "zip_code",
                "observation_datetime_utc": "observation_datetime",
            },
            marks=("zip_code", "median_income", "deprivation_index"),
        ),
    ),
    steps=(*(f"sources/all_of_us/{step}" for step in _STEPS), WHOLE_EVENT),
    small=("sources/all_of_us/residence",),
    shared=EVENTS,
)

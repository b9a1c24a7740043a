"""MIMIC-III and MIMIC-IV. They share their mappings, behind steps that each has of its own."""

from collections.abc import Mapping
from typing import Any

from ehrlake.lake.schema import columns
from ehrlake.sources.layouts.common import OTHER_PAYER, PAYERS, PERSON, stated_concepts
from ehrlake.sources.layouts.layout import Layout, SourceTable

_STAY = "subject_id:integer hadm_id:integer"
_RESULT = "itemid:integer charttime:datetime value valuenum:number valueuom"
_KEYS = ("sources/mimic/stay", "sources/mimic/item")
_MAPPED = (
    "concept", "condition_occurrence", "death", "drug_exposure", "measurement",
    "procedure_occurrence", "visit_occurrence",
)  # fmt: skip


def _table(name: str, declared: str, filled: str, required: str, **more: Any) -> SourceTable:
    keys = tuple(filled.split())
    return SourceTable(name, columns(declared), (*keys, *required.split()), keys, **more)


def _common_tables(row_id: str, lab_id: Mapping[str, str]) -> tuple[SourceTable, ...]:
    """The tables that differ only in `row_id`, by which one that comes alone is MIMIC-III's."""
    stay = f"{row_id} {_STAY}"
    return (
        _table(
            "admissions",
            f"{stay} admittime:datetime dischtime:datetime deathtime:datetime admission_type "
            "admission_location discharge_location insurance race hospital_expire_flag:integer",
            "subject_id hadm_id",
            "admittime",
            renamed={"ethnicity": "race"},
        ),
        _table(
            "prescriptions",
            f"{stay} starttime:datetime stoptime:datetime startdate:datetime enddate:datetime "
            "drug route",
            "subject_id",
            "drug",
            marks=("starttime", "startdate", "hadm_id"),
        ),
        _table(
            "labevents",
            f"labevent_id:integer {_STAY} {_RESULT} ref_range_lower:number "
            "ref_range_upper:number flag",
            "subject_id",
            "itemid charttime",
            renamed=lab_id,
        ),
        _table("chartevents", f"{stay} {_RESULT} error:integer", "subject_id", "itemid charttime"),
        _table("d_labitems", f"{row_id} itemid:integer label fluid", "itemid", "label"),
        _table("d_items", f"{row_id} itemid:integer label", "itemid", "label"),
        _table(
            "omr",
            "subject_id:integer chartdate:date result_name result_value:number result_value_text",
            "subject_id",
            "chartdate result_name result_value",
            worded=("result_value",),
        ),
    )


def _layout(name: str, title: str, *tables: SourceTable) -> Layout:
    own = (f"sources/{name}/{step}" for step in ("patient", "icd_event", "icd_title"))
    return Layout(
        name,
        title,
        tables,
        steps=(
            *_KEYS,
            *own,
            "sources/mimic/stated_person",
            "sources/mimic/stated_payer",
            OTHER_PAYER,
        ),
        small=_KEYS,
        shared=(PERSON, *PAYERS, *(f"sources/mimic/{table}" for table in _MAPPED)),
        lookups=stated_concepts,
    )


MIMIC_III = _layout(
    "mimic3",
    "MIMIC-III",
    *_common_tables("row_id:integer", {"row_id": "labevent_id"}),
    _table("patients", "subject_id:integer gender dob:datetime dod:date", "subject_id", "dob"),
    *(
        _table(name, f"{_STAY} seq_num:integer icd9_code", "subject_id", "hadm_id icd9_code")
        for name in ("diagnoses_icd", "procedures_icd")
    ),
    *(
        _table(name, "icd9_code long_title", "icd9_code", "long_title")
        for name in ("d_icd_diagnoses", "d_icd_procedures")
    ),
)

# A code means nothing without its version: hundreds are valid in both.
_CODE = "icd_code icd_version:integer"
MIMIC_IV = _layout(
    "mimic4",
    "MIMIC-IV",
    *_common_tables("", {}),
    # Declared so that it is not taken for OMOP's table of this name, whose ids are numbers.
    _table("provider", "provider_id", "", "provider_id", accessory=True),
    _table(
        "patients",
        "subject_id:integer gender anchor_age:integer anchor_year:integer dod:date",
        "subject_id",
        "anchor_age anchor_year",
    ),
    *(
        _table(
            name, f"{_STAY} seq_num:integer {more}", "subject_id icd_version", "hadm_id icd_code"
        )
        for name, more in (("diagnoses_icd", _CODE), ("procedures_icd", f"chartdate:date {_CODE}"))
    ),
    *(
        _table(name, f"{_CODE} long_title", "icd_code icd_version", "long_title")
        for name in ("d_icd_diagnoses", "d_icd_procedures")
    ),
)

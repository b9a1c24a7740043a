"""The Medical Event Data Standard: one table of coded events, in shards of any name."""

import pyarrow as pa

from ehrlake.lake.schema import columns
from ehrlake.sources.layouts.common import (
    EVENTS,
    OTHER_PAYER,
    PAYERS,
    PERSON,
    WHOLE_EVENT,
    stated_concepts,
)
from ehrlake.sources.layouts.layout import Layout, SourceTable

_BEFORE_0_3 = {"patient_id": "subject_id"}
# The standard leaves the types of further columns open, so these are read as text.
_EXTENSIONS = (
    "unit visit_id hadm_id visit_occurrence_id interpretation domain race insurance table end"
)
_KEYS = ("sources/meds/used_code", "sources/meds/code_meaning", "sources/meds/visit_key")
# SNOMED has codes of every domain.
_VOCABULARIES = {
    **dict.fromkeys(("ICD9CM", "ICD10CM", "ICD10"), "condition"),
    **dict.fromkeys(("RxNorm", "RxNorm Extension", "NDC", "ATC", "CVX", "MIMIC drug"), "drug"),
    **dict.fromkeys(("ICD9Proc", "ICD10PCS", "CPT4", "HCPCS"), "procedure"),
    **dict.fromkeys(("LOINC", "MIMIC item"), "measurement"),
    "SNOMED": None,
}


def _lookups() -> dict[str, pa.Table]:
    known = pa.table({"vocabulary": list(_VOCABULARIES), "domain": list(_VOCABULARIES.values())})
    return {**stated_concepts(), "known_vocabulary": known}


MEDS = Layout(
    "meds",
    "MEDS",
    (
        SourceTable(
            "data",
            columns(
                "subject_id:integer time:datetime code numeric_value:number text_value "
                + _EXTENSIONS
            ),
            required=("subject_id", "time", "code"),
            filled=("subject_id", "code"),
            anywhere=True,
            renamed=_BEFORE_0_3,
        ),
        SourceTable(
            "codes", columns("code description parent_codes"), required=("code",), accessory=True
        ),
        SourceTable(
            "subject_splits",
            columns("subject_id:integer split"),
            required=("subject_id", "split"),
            aliases=("patient_splits",),
            accessory=True,
            renamed=_BEFORE_0_3,
        ),
        SourceTable(
            "labels",
            columns("subject_id:integer prediction_time:datetime boolean_value"),
            required=("subject_id", "prediction_time"),
            anywhere=True,
            accessory=True,
            renamed=_BEFORE_0_3,
        ),
    ),
    steps=(
        *_KEYS,
        "sources/meds/coded_event",
        WHOLE_EVENT,
        "sources/meds/stated_person",
        "sources/meds/stated_payer",
        OTHER_PAYER,
    ),
    small=(*_KEYS, "sources/meds/stated_payer"),
    shared=(PERSON, *PAYERS, *EVENTS),
    lookups=_lookups,
)

"""OMOP CDM 5.2 to 5.4 and Athena's vocabularies: the lake's own tables, so nothing is mapped."""

from ehrlake.lake.schema import TABLES
from ehrlake.sources.layouts.layout import Layout, SourceTable

# Athena writes these with tabs and no quoting, so a quotation mark is part of a name.
VOCABULARY_TABLES = frozenset({
    "concept", "concept_ancestor", "concept_class", "concept_relationship", "concept_synonym",
    "domain", "drug_strength", "relationship", "vocabulary",
})  # fmt: skip

# Studies read these. The names of the others, such as note or cohort, are used for anything.
CORE_TABLES = frozenset({
    "person", "observation_period", "visit_occurrence", "condition_occurrence", "drug_exposure",
    "procedure_occurrence", "measurement", "observation", "death", "payer_plan_period", "concept",
    "concept_ancestor", "concept_relationship", "zip3_ses_map",
})  # fmt: skip

_VISIT_BEFORE_5_4 = {
    "admitting_source_concept_id": "admitted_from_concept_id",
    "admitting_source_value": "admitted_from_source_value",
    "discharge_to_concept_id": "discharged_to_concept_id",
    "discharge_to_source_value": "discharged_to_source_value",
}
_RENAMED = {
    "visit_occurrence": _VISIT_BEFORE_5_4,
    "visit_detail": {**_VISIT_BEFORE_5_4, "visit_detail_parent_id": "parent_visit_detail_id"},
    "procedure_occurrence": {"qualifier_source_value": "modifier_source_value"},
}
# Without these a row says nothing. Other tables need `person_id` if they have one.
_KEYS = {
    "concept": ("concept_id",),
    "concept_ancestor": ("ancestor_concept_id", "descendant_concept_id"),
    "concept_relationship": ("concept_id_1", "concept_id_2"),
    "cohort": ("subject_id",),
}
# Athena ships CPT-4 concepts in their own file.
_ALIASES = {"concept": ("concept_cpt4",)}


def _table(name: str) -> SourceTable:
    schema = TABLES[name]
    keys = _KEYS.get(name, ("person_id",) if "person_id" in schema.names else ())
    return SourceTable(
        name,
        schema,
        required=keys,
        filled=keys,
        aliases=_ALIASES.get(name, ()),
        renamed=_RENAMED.get(name, {}),
    )


OMOP = Layout("omop", "OMOP CDM", tuple(_table(name) for name in TABLES))

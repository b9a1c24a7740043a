"""Concept sets, units and demographic groups."""

from ehrlake.catalogue.concept_sets import ConceptSet, catalogue, members
from ehrlake.catalogue.groups import (
    AGE_BANDS,
    GROUP_ORDER,
    UNKNOWN,
    ZIP_QUESTION,
    age_bands,
    age_span,
    insurance_of,
    race_of,
    sex_of,
)
from ehrlake.catalogue.units import unit_name, unit_of

__all__ = [
    "AGE_BANDS",
    "GROUP_ORDER",
    "UNKNOWN",
    "ZIP_QUESTION",
    "ConceptSet",
    "age_bands",
    "age_span",
    "catalogue",
    "insurance_of",
    "members",
    "race_of",
    "sex_of",
    "unit_name",
    "unit_of",
]

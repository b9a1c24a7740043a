"""The study file and the built-in studies."""

from ehrlake.study.definition import (
    CohortSettings,
    FeatureSettings,
    Index,
    Threshold,
)
from ehrlake.study.loading import built_in_studies, load_study, study_text
from ehrlake.study.settings import EvaluateSettings, SequenceSettings, SimulateSettings
from ehrlake.study.study import Study
from ehrlake.study.validation import validated

__all__ = [
    "CohortSettings",
    "EvaluateSettings",
    "FeatureSettings",
    "Index",
    "SequenceSettings",
    "SimulateSettings",
    "Study",
    "Threshold",
    "built_in_studies",
    "load_study",
    "study_text",
    "validated",
]

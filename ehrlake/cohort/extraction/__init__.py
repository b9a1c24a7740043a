"""From a lake and a study to a cohort's folder. `pipeline` has the steps in their order."""

from ehrlake.cohort.extraction.concepts import find_concepts
from ehrlake.cohort.extraction.pipeline import extract

__all__ = ["extract", "find_concepts"]

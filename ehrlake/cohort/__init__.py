"""Persons, their history and their features: from a lake, a folder or a plain table."""

from ehrlake.cohort.cohort import Cohort, token_names
from ehrlake.cohort.columns import FeatureColumn, missing_features, withhold
from ehrlake.cohort.extraction import extract, find_concepts
from ehrlake.cohort.features import build_features
from ehrlake.cohort.folder import read_cohort, write_cohort
from ehrlake.cohort.leakage import revealing_columns
from ehrlake.cohort.plain_table import table_cohort
from ehrlake.cohort.splits import assign_folds

__all__ = [
    "Cohort",
    "FeatureColumn",
    "assign_folds",
    "build_features",
    "extract",
    "find_concepts",
    "missing_features",
    "read_cohort",
    "revealing_columns",
    "table_cohort",
    "token_names",
    "withhold",
    "write_cohort",
]

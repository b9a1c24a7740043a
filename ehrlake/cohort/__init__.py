"""Persons, their history and their features: from a lake, a folder or a plain table.

A reading's way from the lake to features.parquet, with `extraction.pipeline` taking each step:

    sql/views/recorded_event        it is a row of the lake
    sql/cohort/concepts/            its code and unit make a variant, which concept sets match
    sql/cohort/history/history      it lies before the index time, and goes into `extraction.spool`
    extraction.units                its variant gets a measurement, a unit and a conversion
    sql/cohort/history/events       its value is converted, and checked against the plausible range
    sql/features/measurements       it enters a mean and a count, which `features` puts in columns
"""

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

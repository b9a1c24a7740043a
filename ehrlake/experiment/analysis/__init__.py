"""Every statistic that a report shows, from the predictions of an evaluation's runs."""

from ehrlake.experiment.analysis.tables import SCHEMAS, Analyses, Analysis

__all__ = ["SCHEMAS", "Analyses", "Analysis"]

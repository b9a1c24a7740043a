"""Every statistic that a report shows, from the predictions of an evaluation's runs."""

from ehrlake.experiment.analysis.assembly import analyse
from ehrlake.experiment.analysis.groupings import check_groups
from ehrlake.experiment.analysis.tables import SCHEMAS, Analyses, Analysis

__all__ = ["SCHEMAS", "Analyses", "Analysis", "analyse", "check_groups"]

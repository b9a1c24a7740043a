"""Every statistic that a report shows, from the predictions of an evaluation's runs.

`tables.py` declares the tables. `cohort/`, `whole_records/` and `simulation/` fill them, for the
groups that `groups/` forms, and `assembly.py` puts them together.
"""

from ehrlake.experiment.analysis.assembly import analyse
from ehrlake.experiment.analysis.groups.groupings import check_groups
from ehrlake.experiment.analysis.groups.merging import merge_neighbours
from ehrlake.experiment.analysis.simulation.contrasts import simplest_first
from ehrlake.experiment.analysis.tables import SCHEMAS, Analyses, Analysis

__all__ = [
    "SCHEMAS",
    "Analyses",
    "Analysis",
    "analyse",
    "check_groups",
    "merge_neighbours",
    "simplest_first",
]

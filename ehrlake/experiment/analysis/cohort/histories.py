"""The cohort's histories before any removal: their lengths, and their knowledge graph."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ehrlake.arrays import Ints
from ehrlake.cohort import Cohort
from ehrlake.experiment.analysis.cohort.description import mean_and_sd, named
from ehrlake.experiment.analysis.groups.views import View
from ehrlake.experiment.analysis.rows import rows, stacked
from ehrlake.experiment.analysis.tables import SCHEMAS
from ehrlake.experiment.graph import with_names
from ehrlake.experiment.injection import counted_by_rates
from ehrlake.missingness.edges import strongest_first

_MOST_EDGES = 200


def sequence_lengths(cohort: Cohort, lengths: Ints, view: View) -> pa.Table:
    unit = "events" if counted_by_rates(cohort.study) == "rows" else "tokens"
    parts = []
    for grouping in view.columns:
        each = [lengths[grouping.codes == group] for group in range(len(grouping))]
        mean, sd = mean_and_sd(each)
        median, n = np.array([np.median(x) for x in each]), np.array([len(x) for x in each])
        figures = {"mean": mean, "median": median, "sd": sd, "n": n}
        parts.append(rows("sequence_lengths", **named(grouping), unit=unit, **figures))
    return stacked("sequence_lengths", parts)


def strongest_edges(cohort: Cohort, graph: pa.Table, min_cell: int) -> pa.Table:
    """A graph that the user brought has no persons behind it, so none of it is held back."""
    graph = graph.filter(pc.field("persons").is_null() | (pc.field("persons") >= min_cell))
    edges = with_names(strongest_first(graph).slice(0, _MOST_EDGES), cohort, "parent", "child")
    return edges.select(SCHEMAS["graph"].names)

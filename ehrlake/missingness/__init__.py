"""Who is selected for missing data, what is removed, and the knowledge graph that links it."""

from ehrlake.missingness.cells import (
    CELL_MECHANISMS,
    check_cell_mechanism,
    removable_columns,
    remove_cells,
)
from ehrlake.missingness.edges import checked_graph, related
from ehrlake.missingness.graph import learn_graph
from ehrlake.missingness.history import Count, History, index_history
from ehrlake.missingness.mechanisms import (
    MECHANISMS,
    Mechanism,
    Removal,
    check_mechanism,
    check_rate,
    gap_groups,
    inject_events,
    remove_events,
)

__all__ = [
    "CELL_MECHANISMS",
    "MECHANISMS",
    "Count",
    "History",
    "Mechanism",
    "Removal",
    "check_cell_mechanism",
    "check_mechanism",
    "check_rate",
    "checked_graph",
    "gap_groups",
    "index_history",
    "inject_events",
    "learn_graph",
    "related",
    "removable_columns",
    "remove_cells",
    "remove_events",
]

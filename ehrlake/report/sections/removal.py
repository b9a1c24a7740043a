"""How much each mechanism really removed, and the graph that its cascades followed."""

from collections.abc import Iterator, Sequence

from ehrlake.experiment.analysis import simplest_first
from ehrlake.report import cells, names, wording
from ehrlake.report.cells import cell
from ehrlake.report.disclosure.release import Release
from ehrlake.report.figures import Curve, Edge, Lines, Network, Point
from ehrlake.report.page import Block, Figure, Table, Text
from ehrlake.report.rows import Row, gathered
from ehrlake.report.sections.marks import plotted

_MOST_EDGES = 24
_EMPTIED = {
    "keep": "Persons whose whole history was removed stay in the test set, since dropping them "
    "would hide the worst harm.",
    "drop": "Persons whose whole history was removed are dropped, and whole records are scored "
    "again on the same survivors. This hides the worst harm.",
}


def removal(results: Release) -> Iterator[Block]:
    if rows := results.rows("removals"):
        order = simplest_first({row["mechanism"] for row in rows})
        rows.sort(key=lambda row: order.index(row["mechanism"]))
        yield _rates_figure(results, rows)
        if any(row["emptied"] != 0 for row in rows):
            yield Text(_EMPTIED[results.study.simulate.emptied])
        yield _rates_table(results, rows)
    if edges := results.rows("graph")[:_MOST_EDGES]:
        yield from _graph(edges)


def _gap_note(results: Release, rows: Sequence[Row]) -> str:
    if not any(row["mechanism"].startswith(names.GAP) for row in rows):
        return ""
    return (
        " A gap's requested and achieved rates are those of its data-lacking group. Everyone else "
        f"loses {cells.rate(results.study.simulate.rich_rate)}."
    )


def _rates_figure(results: Release, rows: Sequence[Row]) -> Figure:
    things = wording.removed_things(results)
    split = "test" if any(row["split"] == "test" for row in rows) else "train"
    panels = {
        "achieved": f"Removed, of the selected persons' {things}",
        "removed_share": f"Removed, of everyone's {things}",
        "emptied_share": "Persons left with nothing",
    }
    by_mechanism = gathered((row for row in rows if row["split"] == split), "mechanism")
    curves = tuple(
        Curve(
            tuple(Point(row["rate"], plotted(row[column])) for row in own),
            title,
            names.mechanism(mechanism).term,
        )
        for column, title in panels.items()
        for mechanism, own in by_mechanism.items()
    )
    caption = f"Among {names.SPLITS[split].lower()} persons, as means over replicates."
    return Figure(
        "achieved-rates",
        "Achieved against requested rates",
        Lines(curves, "Requested rate", "Share", "xy", diagonal=True),
        caption + _gap_note(results, rows),
    )


def _rates_table(results: Release, rows: Sequence[Row]) -> Table:
    return Table(
        "Requested and achieved rates",
        ["Mechanism", "Split", "Requested", "Achieved", "Of everyone's", "Selected", "Emptied"],
        [
            [
                names.mechanism_title(row["mechanism"]),
                names.SPLITS[row["split"]],
                cells.rate(row["rate"]),
                cell(row, "achieved", cells.share),
                cell(row, "removed_share", cells.share),
                cell(row, "selected"),
                cell(row, "emptied"),
            ]
            for row in rows
        ],
        "The last two columns are persons, as means over replicates." + _gap_note(results, rows),
        labels=2,
        folded=True,
        source="removals",
    )


def _graph(rows: Sequence[Row]) -> Iterator[Block]:
    edges = tuple(
        Edge(_token(row, "parent"), _token(row, "child"), round(row["importance"], 2))
        for row in rows
    )
    yield Figure(
        "graph",
        "The strongest edges of the knowledge graph",
        Network(edges),
        "A thicker line is a higher importance: the chance that the child goes when a cascade "
        "removes the parent. Edges link what is recorded together, and need not be causes. A code "
        "starts with d for a diagnosis, s for a symptom, l for a lab and p for a prescription.",
    )
    yield Table(
        "The strongest edges",
        ["Parent", "Child", "Importance", "Persons"],
        [
            [edge.parent, edge.child, f"{edge.strength:.2f}", cell(row, "persons")]
            for edge, row in zip(edges, rows, strict=True)
        ],
        labels=2,
        folded=True,
        source="graph",
    )


def _token(row: Row, side: str) -> str:
    name = row[f"{side}_name"]
    if not name or name == row[side]:
        return str(row[side])
    return str(name) if row[side].partition("_")[2] == name else f"{name} ({row[side]})"

"""How much each mechanism really removed, and the graph that its cascades followed."""

from collections.abc import Iterator, Sequence
from functools import partial

from ehrlake.report import cells, names, wording
from ehrlake.report.cells import Row, cell
from ehrlake.report.disclosure.release import Release
from ehrlake.report.figures import Curve, Edge, Lines, Network, Point
from ehrlake.report.page import Block, Figure, Table, Text
from ehrlake.report.sections.marks import gathered

_MOST_EDGES = 24
_share = partial(cells.percent, decimals=1)


def removal(results: Release) -> Iterator[Block]:
    if rows := results.rows("removals"):
        yield from _rates(results, rows)
    if edges := results.rows("graph")[:_MOST_EDGES]:
        chart = Network(
            tuple(
                Edge(_token(row, "parent"), _token(row, "child"), round(row["importance"], 2))
                for row in edges
            )
        )
        yield Figure(
            "graph",
            "The strongest edges of the knowledge graph",
            chart,
            "A thicker line is a higher importance: the chance that the child goes when a cascade "
            "removes the parent. Edges link what is recorded together, and need not be causes.",
        )
        yield Table(
            "The strongest edges",
            ["Parent", "Child", "Importance", "Persons"],
            [
                [edge.parent, edge.child, f"{edge.strength:.2f}", cell(row, "persons")]
                for edge, row in zip(chart.edges, edges, strict=True)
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


def _rates(results: Release, rows: Sequence[Row]) -> Iterator[Block]:
    things = wording.removed_things(results)
    splits = {row["split"] for row in rows}
    split = "test" if "test" in splits else rows[0]["split"]
    panels = {
        "achieved": f"Removed, of the selected persons' {things}",
        "removed_share": f"Removed, of everyone's {things}",
        "emptied_share": "Persons left with nothing",
    }
    by_mechanism = gathered((row for row in rows if row["split"] == split), "mechanism")
    curves = tuple(
        Curve(
            tuple(
                Point(row["rate"], row[column] and round(row[column], 3))
                for row in by_mechanism[mechanism]
            ),
            title,
            names.mechanism(mechanism),
        )
        for column, title in panels.items()
        for mechanism in names.in_order(by_mechanism)
    )
    yield Figure(
        "achieved-rates",
        "Achieved against requested rates",
        Lines(curves, "Requested rate", "Share", "xy", diagonal=True),
        f"Among {'test' if split == 'test' else 'training'} persons, as means over replicates."
        + " A gap's requested rate and first panel are of its data-lacking group alone."
        * any(name.startswith("gap:") for name in by_mechanism),
    )
    if any(row["emptied"] != 0 for row in rows):
        yield Text(
            "Persons whose whole history was removed stay in the test set, since dropping them "
            "would hide the worst harm."
            if results.study.simulate.emptied == "keep"
            else "Persons whose whole history was removed are dropped, and whole records are "
            "scored again on the same survivors. This hides the worst harm."
        )
    yield Table(
        "Requested and achieved rates",
        ["Mechanism", "Split", "Requested", "Achieved", "Of everyone's", "Selected", "Emptied"],
        [
            [
                names.capital(names.mechanism(row["mechanism"])),
                row["split"],
                wording.rate(row["rate"]),
                cell(row, "achieved", _share),
                cell(row, "removed_share", _share),
                cell(row, "selected"),
                cell(row, "emptied"),
            ]
            for row in rows
        ],
        "The last two columns are persons, as means over replicates."
        + (
            " Under a gap, the requested and achieved rates are those of the data-lacking group, "
            f"and everyone else loses {wording.rate(results.study.simulate.rich_rate)}."
        )
        * any(name.startswith("gap:") for name in by_mechanism),
        labels=2,
        folded=True,
        source="removals",
    )

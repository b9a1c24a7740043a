"""The profile of a lake, for the terminal and as a page."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa

from ehrlake import __version__
from ehrlake.catalogue import GROUP_ORDER, UNKNOWN
from ehrlake.cohort.profile import ODDITIES, Profile
from ehrlake.folders import writing_file
from ehrlake.report import cells, names, wording
from ehrlake.report.disclosure import HIDDEN
from ehrlake.report.figures import Dots, Heatmap, Mark, Tile
from ehrlake.report.page import Block, Figure, Finding, Page, Section, Summary, Table, Text, html
from ehrlake.report.profile import tables
from ehrlake.report.profile.release import ProfileRelease, release_profile
from ehrlake.report.profile.tables import ANY
from ehrlake.report.rows import Row

_MOST_IN_TERMINAL = 20


def protected_profile(profile: Profile, min_cell: int) -> dict[str, pa.Table]:
    """The profile's tables by title, as text that keeps to the small-cell rule."""
    shown = release_profile(profile, min_cell)
    records = tables.by_record(shown, _MOST_IN_TERMINAL)
    parts = [
        tables.sizes(shown),
        tables.measurements(shown, _MOST_IN_TERMINAL),
        *tables.completeness(records),
        tables.unmapped(shown),
        tables.oddities(shown),
    ]
    return {
        table.title: pa.table(list(zip(*table.rows, strict=True)), names=table.header)
        for table in parts
        if table.rows
    }


def write_profile(profile: Profile, path: Path, min_cell: int) -> None:
    """Write the profile as one HTML file that works offline and keeps to the small-cell rule."""
    shown = release_profile(profile, min_cell)
    records = tables.by_record(shown)
    sections: dict[tuple[str, str], list[Block]] = {
        ("tables", "Tables and dates"): [tables.sizes(shown), *_years(shown)],
        ("completeness", "Groups and completeness"): [
            *_persons(shown, records),
            *tables.completeness(records),
        ],
        ("measurements", "Measurements"): [tables.measurements(shown)],
        ("oddities", "Oddities"): [
            tables.oddities(shown) if shown.oddities else Text("No check found anything."),
            tables.unmapped(shown),
        ],
    }
    filled = {
        key: [block for block in blocks if not isinstance(block, Table) or block.rows]
        for key, blocks in sections.items()
    }
    findings = {
        "Size": list(_size(shown)),
        "Completeness": list(_widest_gap(records)),
        "Oddities": [_oddities(shown)],
    }
    cautions = [] if shown.rule.active else [shown.rule.explanation()]
    if profile.synthetic:
        cautions.insert(0, "These records are synthetic: no real person is behind them.")
    page = Page(
        f"Profile of {shown.name}",
        "What the lake holds, how complete it is, and what is odd in it.",
        [Section(*key, blocks) for key, blocks in filled.items() if blocks],
        [Summary(findings)],
        cautions,
        f"{shown.rule.explanation()} Made by ehrlake {__version__}.",
    )
    with writing_file(path) as draft:
        draft.write_text(html(page), encoding="utf-8")


def _years(shown: ProfileRelease) -> Iterator[Figure]:
    panels = {table: name for table, name in ANY.items() if table != "observation"}
    marks = [
        Mark(str(row["year"]), row["persons"], panel=panels[row["table"]], absent=HIDDEN)
        for row in shown.years
        if row["table"] in panels
    ]
    marks.sort(key=lambda mark: (int(mark.row), list(panels.values()).index(mark.panel)))
    if len({mark.row for mark in marks if mark.value}) > 1:
        chart = Dots(tuple(marks), "Persons", bars=True, same_scale=True)
        caption = "Years with few persons are left out." if shown.rule.active else ""
        yield Figure("years", "Persons with a record in each year", chart, caption)


def _persons(shown: ProfileRelease, records: dict[str, list[Row]]) -> Iterator[Figure]:
    groups = [row for row in next(iter(records.values()), []) if row["group_by"] != "all"]
    if not any(row["n"] for row in groups):
        return
    marks = tuple(
        Mark(row["group"], row["n"], heading=names.heading(row), absent=HIDDEN) for row in groups
    )
    caption = "Age and insurance are those at a person's last record."
    yield Figure("persons", "Persons by group", Dots(marks, "Persons", bars=True), caption)
    tiles = []
    for record, rows in records.items():
        for row in rows:
            text, shade = tables.having(row)
            text = "\N{MIDDLE DOT}" if shade is None else text
            tiles.append(Tile(record, names.group(row), shade, text, names.heading(row)))
    caption = "Darker is more complete."
    if any(tile.value is None for tile in tiles):
        caption += " A dot stands for a hidden share."
    title = "Share of persons with at least one record, by group"
    yield Figure("completeness", title, Heatmap(tuple(tiles)), caption)


def _size(shown: ProfileRelease) -> Iterator[Finding]:
    sizes = {row["table"]: row for row in shown.tables}
    if persons := sizes.get("person", {}).get("persons"):
        rows = [
            f"{cells.count(sizes[table]['rows'])} {name.removeprefix('Any ')} rows"
            for table, name in ANY.items()
            if sizes.get(table, {}).get("rows")
        ]
        answer = f"The lake holds {wording.about(shown.rule, persons)} persons."
        yield Finding(answer, f"They have {cells.listed(rows)}." if rows else "", "tables")


def _oddities(shown: ProfileRelease) -> Finding:
    found = list(dict.fromkeys(f"“{ODDITIES[row['oddity']]}”" for row in shown.oddities))
    answer = f"{len(found) or 'None'} of the {len(ODDITIES)} checks found something"
    answer += f": {cells.listed(found, 4)}." if found else "."
    return Finding(answer, "", "oddities")


def _widest_gap(records: dict[str, list[Row]]) -> Iterator[Finding]:
    if gap := max(_gaps(records), default=None, key=lambda gap: gap[1]["share"] - gap[2]["share"]):
        record, least, most = gap
        shares = [f"{tables.having(row)[0]} of {names.persons_of(row)}" for row in (least, most)]
        answer = f"Groups differ most in “{record}”. It is recorded for {cells.listed(shares)}."
        yield Finding(answer, "", "completeness")


def _gaps(records: dict[str, list[Row]]) -> Iterator[tuple[str, Row, Row]]:
    """For each record and group column, the known groups that have it least and most often."""
    for record, rows in records.items():
        for column in GROUP_ORDER:
            known = [
                row
                for row in rows
                if row["group_by"] == column and row["share"] is not None
                if not row["group"].startswith(UNKNOWN)
            ]
            known.sort(key=lambda row: -row["share"])
            if known and known[0]["share"] > known[-1]["share"]:
                yield record, known[0], known[-1]

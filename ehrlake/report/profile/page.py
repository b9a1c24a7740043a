"""The profile of a lake, for the terminal and as a page."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa

from ehrlake import __version__
from ehrlake.catalogue import GROUP_ORDER, UNKNOWN
from ehrlake.cohort.profile import ODDITIES, Profile
from ehrlake.folders import writing_file
from ehrlake.report import cells, names
from ehrlake.report.cells import UNDEFINED, Row, cell
from ehrlake.report.disclosure import HIDDEN
from ehrlake.report.figures import Dots, Heatmap, Mark, Tile
from ehrlake.report.page import Block, Figure, Finding, Page, Section, Table, Text, html
from ehrlake.report.profile.release import ProfileRelease, release_profile

_MOST_IN_TERMINAL = 20
_HAVING = {"<10%": (">90%", 1.0), ">90%": ("<10%", 0.0)}  # From a bound on the share that lacks.
_ANY = {
    "visit_occurrence": "Any visit",
    "condition_occurrence": "Any diagnosis",
    "drug_exposure": "Any drug",
    "procedure_occurrence": "Any procedure",
    "measurement": "Any measurement",
    "observation": "Any observation",
}


def protected_profile(profile: Profile, min_cell: int) -> dict[str, pa.Table]:
    """The profile's tables by title, as text that keeps to the small-cell rule."""
    shown = release_profile(profile, min_cell)
    things = _things(shown, _MOST_IN_TERMINAL)
    tables = [
        _tables(shown),
        _measurements(shown, _MOST_IN_TERMINAL),
        *_completeness(things),
        _unmapped(shown),
        _oddities(shown),
    ]
    return {
        table.title: pa.table(list(zip(*table.rows, strict=True)), names=table.header)
        for table in tables
        if table.rows
    }


def write_profile(profile: Profile, path: Path, min_cell: int) -> None:
    """Write the profile as one HTML file that works offline and keeps to the small-cell rule."""
    shown = release_profile(profile, min_cell)
    things = _things(shown)
    sections: dict[tuple[str, str], list[Block]] = {
        ("tables", "Tables and dates"): [_tables(shown), *_years(shown)],
        ("completeness", "Persons, and how complete their records are"): [
            *_persons(shown, things),
            *_completeness(things),
        ],
        ("measurements", "Measurements"): [_measurements(shown)],
        ("oddities", "Oddities"): [
            _oddities(shown) if shown.oddities else Text("No check found anything."),
            _unmapped(shown),
        ],
    }
    filled = {
        key: [block for block in blocks if not isinstance(block, Table) or block.rows]
        for key, blocks in sections.items()
    }
    page = Page(
        f"Profile of {shown.name}",
        "What the lake holds, how complete it is, and what is odd in it.",
        [Section(*key, blocks) for key, blocks in filled.items() if blocks],
        list(_findings(shown, things)),
        ["These records are synthetic: no real person is behind them."] * profile.synthetic
        + [shown.rule.explanation()] * (not shown.rule.active),
        f"{shown.rule.explanation()} Made by ehrlake {__version__}.",
    )
    with writing_file(path) as draft:
        draft.write_text(html(page), encoding="utf-8")


def _measurement_names(shown: ProfileRelease) -> dict[int, str]:
    """Names by rank. Measurements of the same name are told apart."""
    uses = Counter(row["name"] for row in shown.measurements)
    return {
        row["rank"]: row["name"] + f" ({row['code'] or row['rank']})" * (uses[row["name"]] > 1)
        for row in shown.measurements
    }


def _things(shown: ProfileRelease, most: int | None = None) -> dict[str, list[Row]]:
    """For each thing that a person may have, a row for everyone and one for each group."""
    measurements = _measurement_names(shown)
    places = {table: place for place, table in enumerate(_ANY)}
    things: dict[str, list[Row]] = {}
    for row in sorted(shown.completeness, key=lambda row: (row["rank"] or 0, places[row["table"]])):
        if row["rank"] is None:
            things.setdefault(_ANY[row["table"]], []).append(row)
        elif most is None or row["rank"] <= most:
            things.setdefault(measurements[row["rank"]], []).append(row)
    return things


def _having(row: Row) -> tuple[str, float | None]:
    """The share of a group's persons who have the thing, as text and as a shade."""
    if row["share"] is None:
        return _HAVING.get(row["share_bound"], (cells.absence(row, "share"), None))
    return cells.percent(1 - row["share"]), 1 - row["share"]


def _persons_cell(row: Row) -> str:
    return _HAVING[row["share_bound"]][0] if row["share_bound"] else cell(row, "persons")


def _span(row: Row, low: str = "low", high: str = "high") -> str:
    absent = [cells.absence(row, end) for end in (low, high) if row[end] is None]
    if absent:
        return absent[0]
    return " to ".join(dict.fromkeys(_value(row[end]) for end in (low, high)))


def _value(value: object) -> str:
    text = f"{value:,.10g}" if isinstance(value, float) else str(value)
    return "\N{MINUS SIGN}" + text[1:] if text.startswith("-") else text


def _reached(shown: ProfileRelease) -> str:
    reached = f" At least {shown.rule.min_cell} persons reach or pass each end of a range."
    return reached * shown.rule.active


def _tables(shown: ProfileRelease) -> Table:
    return Table(
        "Tables",
        ["Table", "Rows", "Persons", "Dates"],
        [[row["table"], cell(row, "rows"), _persons_cell(row), _span(row)] for row in shown.tables],
        f"Dates are those on which rows start.{_reached(shown)}",
    )


def _years(shown: ProfileRelease) -> Iterator[Figure]:
    panels = {table: name for table, name in _ANY.items() if table != "observation"}
    marks = [
        Mark(str(row["year"]), row["persons"], panel=panels[row["table"]], absent=HIDDEN)
        for row in shown.years
        if row["table"] in panels
    ]
    marks.sort(key=lambda mark: (int(mark.row), list(panels.values()).index(mark.panel)))
    if len({mark.row for mark in marks if mark.value}) > 1:
        chart = Dots(tuple(marks), "Persons", bars=True, same_scale=True)
        caption = "Years with few persons are left out." * shown.rule.active
        yield Figure("years", "Persons with a record in each year", chart, caption)


def _persons(shown: ProfileRelease, things: dict[str, list[Row]]) -> Iterator[Figure]:
    groups = [row for row in next(iter(things.values()), []) if row["group_by"] != "all"]
    if not any(row["n"] for row in groups):
        return
    marks = tuple(
        Mark(row["group"], row["n"], heading=names.heading(row), absent=HIDDEN) for row in groups
    )
    caption = "Age and insurance are those at a person's last record."
    yield Figure("persons", "Persons by group", Dots(marks, "Persons", bars=True), caption)
    tiles = []
    for thing, rows in things.items():
        for row in rows:
            text, shade = _having(row)
            text = "\N{MIDDLE DOT}" if shade is None else text
            tiles.append(Tile(thing, names.group(row), shade, text, names.heading(row)))
    caption = "Darker is more complete." + " A dot stands for a hidden share." * shown.rule.active
    title = "Share of persons with at least one record, by group"
    yield Figure("completeness", title, Heatmap(tuple(tiles)), caption)


def _completeness(things: dict[str, list[Row]]) -> Iterator[Table]:
    first = next(iter(things.values()), [])
    columns = dict.fromkeys(row["group_by"] for row in first)
    for column in list(columns)[1:] or columns:
        places = [place for place, row in enumerate(first) if row["group_by"] in ("all", column)]
        by = f", by {names.column(column)}" * (column != "all")
        yield Table(
            f"Persons with at least one record{by}",
            ["Record", *(names.group(first[place]) for place in places)],
            [
                ["Persons", *(cell(first[place], "n") for place in places)],
                *(
                    [thing, *(_having(rows[place])[0] for place in places)]
                    for thing, rows in things.items()
                ),
            ],
            folded=column != "all",
        )


def _measurements(shown: ProfileRelease, most: int | None = None) -> Table:
    measurements = _measurement_names(shown)
    return Table(
        "Commonest measurements",
        ["Measurement", "Unit", "Readings", "Median", "Quartiles", "Range"],
        [
            [
                measurements[row["rank"]],
                row["unit"] or "none",
                cell(row, "rows"),
                cell(row, "median", _value),
                _span(row, "lower_quartile", "upper_quartile"),
                _span(row),
            ]
            for row in shown.units
            if most is None or row["rank"] <= most
        ],
        f"Values are as recorded: none is converted or left out as implausible.{_reached(shown)}",
        labels=2,
    )


def _unmapped(shown: ProfileRelease) -> Table:
    return Table(
        "Commonest codes without a standard concept",
        ["Table", "Code", "Name", "Rows", "Persons"],
        [
            [
                row["table"],
                " ".join(filter(None, [row["vocabulary"], row["code"]])) or "none",
                row["name"] or UNDEFINED,
                cell(row, "rows"),
                _persons_cell(row),
            ]
            for row in sorted(shown.unmapped, key=lambda row: row["table"])
        ],
        "These rows are kept. A study finds them by source code or by name.",
        labels=3,
    )


def _oddities(shown: ProfileRelease) -> Table:
    return Table(
        "Oddities",
        ["Oddity", "Table", "Rows", "Persons"],
        [
            [ODDITIES[row["oddity"]], row["table"], cell(row, "rows"), _persons_cell(row)]
            for row in shown.oddities
        ],
        "Checks that found nothing are not listed.",
        labels=2,
    )


def _findings(shown: ProfileRelease, things: dict[str, list[Row]]) -> Iterator[Finding]:
    tables = {row["table"]: row for row in shown.tables}
    if persons := tables.get("person", {}).get("persons"):
        sizes = [
            f"{cells.count(tables[table]['rows'])} {name.removeprefix('Any ')} rows"
            for table, name in _ANY.items()
            if tables.get(table, {}).get("rows")
        ]
        answer = f"The lake holds {'about ' * shown.rule.active}{cells.count(persons)} persons."
        yield Finding("Size", answer, f"They have {cells.listed(sizes)}." * bool(sizes), "tables")
    if gap := max(_gaps(things), default=None, key=lambda gap: gap[1]["share"] - gap[2]["share"]):
        thing, least, most = gap
        yield Finding(
            "Completeness",
            f"The widest gap between groups is in “{thing}”, by {names.column(least['group_by'])}.",
            f"It is recorded for {_having(least)[0]} of the group “{least['group']}” and "
            f"{_having(most)[0]} of the group “{most['group']}”.",
            "completeness",
        )
    found = list(dict.fromkeys(f"“{ODDITIES[row['oddity']]}”" for row in shown.oddities))
    answer = f"{len(found) or 'None'} of the {len(ODDITIES)} checks found something."
    yield Finding("Oddities", answer, f"{cells.listed(found)}." * bool(found), "oddities")


def _gaps(things: dict[str, list[Row]]) -> Iterator[tuple[str, Row, Row]]:
    """For each thing and group column, the known groups that have it least and most often."""
    for thing, rows in things.items():
        for column in GROUP_ORDER:
            known = [
                row
                for row in rows
                if row["group_by"] == column and row["share"] is not None
                if not row["group"].startswith(UNKNOWN)
            ]
            known.sort(key=lambda row: -row["share"])
            if known and known[0]["share"] > known[-1]["share"]:
                yield thing, known[0], known[-1]

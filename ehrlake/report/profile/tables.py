"""A profile's tables, as text."""

from collections import Counter
from collections.abc import Iterator

from ehrlake.cohort.profile import ODDITIES
from ehrlake.report import cells, names
from ehrlake.report.cells import UNDEFINED, cell
from ehrlake.report.page import Table
from ehrlake.report.profile.release import ProfileRelease
from ehrlake.report.rows import Row

_HAVING = {"<10%": (">90%", 1.0), ">90%": ("<10%", 0.0)}  # From a bound on the share that lacks.
ANY = {
    "visit_occurrence": "Any visit",
    "condition_occurrence": "Any diagnosis",
    "drug_exposure": "Any drug",
    "procedure_occurrence": "Any procedure",
    "measurement": "Any measurement",
    "observation": "Any observation",
}


def _measurement_names(shown: ProfileRelease) -> dict[int, str]:
    """Names by rank. Measurements of the same name are told apart."""
    uses = Counter(row["name"] for row in shown.measurements)
    return {
        row["rank"]: row["name"]
        if uses[row["name"]] == 1
        else f"{row['name']} ({row['code'] or row['rank']})"
        for row in shown.measurements
    }


def by_record(shown: ProfileRelease, most: int | None = None) -> dict[str, list[Row]]:
    """For each kind of record that a person may have, a row for everyone and one for each group."""
    named = _measurement_names(shown)
    places = {table: place for place, table in enumerate(ANY)}
    records: dict[str, list[Row]] = {}
    for row in sorted(shown.completeness, key=lambda row: (row["rank"] or 0, places[row["table"]])):
        if row["rank"] is None:
            records.setdefault(ANY[row["table"]], []).append(row)
        elif most is None or row["rank"] <= most:
            records.setdefault(named[row["rank"]], []).append(row)
    return records


def having(row: Row) -> tuple[str, float | None]:
    """The share of a group's persons who have the record, as text and as a shade."""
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
    return reached if shown.rule.active else ""


def sizes(shown: ProfileRelease) -> Table:
    return Table(
        "Tables",
        ["Table", "Rows", "Persons", "Dates"],
        [[row["table"], cell(row, "rows"), _persons_cell(row), _span(row)] for row in shown.tables],
        f"Dates are those on which rows start.{_reached(shown)}",
    )


def completeness(records: dict[str, list[Row]]) -> Iterator[Table]:
    first = next(iter(records.values()), [])
    columns = dict.fromkeys(row["group_by"] for row in first)
    for column in list(columns)[1:] or columns:
        places = [place for place, row in enumerate(first) if row["group_by"] in ("all", column)]
        by = "" if column == "all" else f", by {names.column(column)}"
        yield Table(
            f"Persons with at least one record{by}",
            ["Record", *(names.group(first[place]) for place in places)],
            [
                ["Persons", *(cell(first[place], "n") for place in places)],
                *(
                    [record, *(having(rows[place])[0] for place in places)]
                    for record, rows in records.items()
                ),
            ],
            folded=column != "all",
        )


def measurements(shown: ProfileRelease, most: int | None = None) -> Table:
    named = _measurement_names(shown)
    return Table(
        "Commonest measurements",
        ["Measurement", "Unit", "Readings", "Median", "Quartiles", "Range"],
        [
            [
                named[row["rank"]],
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


def unmapped(shown: ProfileRelease) -> Table:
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


def oddities(shown: ProfileRelease) -> Table:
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

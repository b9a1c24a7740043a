"""Small OMOP extracts, and what the lake makes of them."""

import csv
import io
from datetime import date, datetime
from itertools import count

from ehrlake.lake import Lake
from ehrlake.sources import ReadOptions, ingest

HEADER = [
    "measurement_id", "person_id", "measurement_date", "measurement_datetime", "value_as_number",
    "unit_source_value", "measurement_source_value",
]  # fmt: skip
CELLS = [
    ["1", "7", "2020-01-31", "2020-01-31 13:05:00", "5.4", "mg/dL", "0389"],
    ["2", "7", "2020-02-03", "2020-02-03 00:30:00", "1234.5", "µmol/L", "Créatinine, sérum"],
    ["3", "8", "2019-12-25", "", "", "", 'a "quoted"; name'],
]
EXPECTED = [
    (1, 7, date(2020, 1, 31), datetime(2020, 1, 31, 13, 5), 5.4, "mg/dL", "0389"),
    (2, 7, date(2020, 2, 3), datetime(2020, 2, 3, 0, 30), 1234.5, "µmol/L", "Créatinine, sérum"),
    (3, 8, date(2019, 12, 25), None, None, None, 'a "quoted"; name'),
]
_numbers = count()


def as_text(rows=(HEADER, *CELLS), **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return text.getvalue()


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def load(folder, files, *, mode="create", skip_bad_rows=False, resources=None, **options):
    """Write `files` to a new folder and ingest it into `folder/lake`."""
    extract = write(folder / f"extract{next(_numbers)}", files)
    return ingest(
        extract,
        folder / "lake",
        mode=mode,
        skip_bad_rows=skip_bad_rows,
        options=ReadOptions(**options),
        resources=resources,
    )


def select(folder, query):
    table = Lake(folder / "lake").sql(query)
    return list(zip(*(column.to_pylist() for column in table.columns), strict=True))


def column(folder, name, table="measurement"):
    return [value for (value,) in select(folder, f"SELECT {name} FROM {table}")]


def measurements(folder):
    return select(folder, f"SELECT {', '.join(HEADER)} FROM measurement ORDER BY ALL")


def one_column(name, cells, **dialect):
    """A measurement file with `cells` in the column `name`."""
    return {"measurement.csv": as_text([["person_id", name], *([1, c] for c in cells)], **dialect)}


def accounts(report, *names):
    return [tuple(file[name] for name in names) for file in report.files.to_pylist()]

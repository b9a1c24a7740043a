"""What is in a lake, before a study is designed. Nothing here is rounded or hidden."""

from dataclasses import dataclass
from datetime import UTC, datetime

import pyarrow as pa
import pyarrow.compute as pc

from ehrlake import progress
from ehrlake.catalogue import unit_of
from ehrlake.cohort.extraction.demographics import describe
from ehrlake.lake import Lake, engine
from ehrlake.lake.engine import Connection, Resources
from ehrlake.study import CohortSettings
from ehrlake.synthetic.tables import SOURCE_NAME

ODDITIES = {
    "rejected": "Rejected at ingest",
    "repeated_person": "Second row for one person",
    "repeated_id": "Id that an earlier row has",
    "duplicate": "Copy of another row, but for its id",
    "unknown_person": "Person not in the person table",
    "unknown_visit": "Visit not in the visit table",
    "visit_of_another": "Visit belongs to another person",
    "no_birth": "No date of birth",
    "no_date": "No date",
    "ends_before_start": "Ends before it starts",
    "before_birth": "Dated before birth",
    "after_death": "Dated after the day of death",
    "over_120": "Dated at an age over 120",
    "in_future": "Dated in the future",
    "ids_out_of_order": "Visit ids out of time order",
    "no_standard_concept": "No standard concept",
    "unknown_concept": "Concept not in the concept table",
    "no_number": "No numeric value",
    "censored": "Value is a bound, such as <0.5",
    "no_unit": "Number without a unit",
    "other_unit": "Not in the measurement's usual unit",
}
_CLINICAL = [
    "visit_occurrence", "condition_occurrence", "drug_exposure", "procedure_occurrence",
    "measurement", "observation",
]  # fmt: skip
_MOST_MEASUREMENTS = 50
_MOST_UNMAPPED = 25


@dataclass(frozen=True)
class Profile:
    """The tables of a profile. The file of the same name in sql/profile/ gives each one's grain."""

    name: str
    synthetic: bool
    tables: pa.Table
    """table, rows, persons, first, last. The last three are null for a table without persons."""
    years: pa.Table
    """table, year, persons, lowest, highest."""
    measurements: pa.Table
    """rank, vocabulary, code, name, rows, persons: the commonest ones."""
    units: pa.Table
    """rank, unit, rows, persons, lower_quartile, median, upper_quartile."""
    extremes: pa.Table
    """rank, unit, value, lowest, highest."""
    completeness: pa.Table
    """table, rank, group_by, group, n, missing."""
    unmapped: pa.Table
    """table, vocabulary, code, name, rows, persons."""
    oddities: pa.Table
    """oddity (a key of `ODDITIES`), table, rows, persons: those that occur."""


def profile_lake(lake: Lake, resources: Resources | None = None) -> Profile:
    """Count a lake's rows, persons, measurements, gaps and oddities."""
    with lake.connect(resources) as connection, progress.step("Profiling the lake", 4) as advance:
        engine.create_view(connection, "profile/person_row")
        engine.create(connection, "profile/person_year")
        engine.create(connection, "cohort/persons/demographics")
        engine.create(connection, "profile/lifetime")
        advance(1)
        _summarise_readings(connection)
        units = engine.run(connection, "profile/units")
        advance(1)
        tables = _tables(connection, lake.tables)
        oddities = _oddities(connection, tables)
        advance(1)
        _group_persons(connection)
        commonest = connection.table("commonest").to_arrow_table().sort_by("rank")
        facts = engine.run(connection, "cohort/persons/source_facts", made_up=SOURCE_NAME)
        return Profile(
            name=lake.path.name,
            synthetic=facts["synthetic"][0].as_py(),
            tables=tables,
            years=engine.run(connection, "profile/years"),
            measurements=commonest.drop_columns(["measured_id", "measured_text"]),
            units=units,
            extremes=engine.run(connection, "profile/extremes"),
            completeness=engine.run(connection, "profile/completeness", tables=_CLINICAL),
            unmapped=engine.run(connection, "profile/unmapped", most=_MOST_UNMAPPED),
            oddities=oddities,
        )


def _tables(connection: Connection, rows: dict[str, int]) -> pa.Table:
    with_persons = engine.run(connection, "profile/tables")
    found = {row["table"]: row for row in with_persons.to_pylist()}
    listed = [found.get(table, {"table": table, "rows": count}) for table, count in rows.items()]
    listed.sort(key=lambda row: (row["table"] != "person", "persons" not in row, row["table"]))
    return pa.Table.from_pylist(listed, with_persons.schema)


def _summarise_readings(connection: Connection) -> None:
    spellings = engine.run(connection, "profile/unit_spellings")
    names = [unit_of(*row.values()) for row in spellings.to_pylist()]
    connection.register("unit_name", spellings.append_column("name", pa.array(names, pa.string())))
    connection.execute(engine.statement("profile/four_figures"))
    engine.create_view(connection, "profile/reading")
    engine.create(connection, "profile/person_reading")
    engine.create(connection, "profile/commonest", most=_MOST_MEASUREMENTS)


def _oddities(connection: Connection, tables: pa.Table) -> pa.Table:
    parts = [engine.run(connection, "profile/row_oddities", today=datetime.now(UTC).date())]
    for name in ("repeated_concepts", "visit_order", "reading_oddities", "rejected"):
        parts.append(engine.run(connection, f"profile/{name}"))
    # These hold a key for every row, so they take one table at a time.
    for table in tables.filter(pc.field("persons").is_valid())["table"].to_pylist():
        for name in ("duplicates", "repeated_ids"):
            parts.append(engine.run(connection, f"profile/{name}", table=table))
    found = pa.concat_tables(parts).sort_by("table")
    return found.take(pc.sort_indices(pc.index_in(found["oddity"], pa.array(ODDITIES))))


def _group_persons(connection: Connection) -> None:
    """Group persons as a cohort would, with their last record for an index time."""
    connection.execute(engine.statement("cohort/macros"))
    # No group needs the ZIP code.
    engine.create(connection, "cohort/persons/zip_record", question=None)
    engine.create(connection, "profile/person_index", tables=_CLINICAL)
    connection.register("grouped_person", describe(connection, CohortSettings()))

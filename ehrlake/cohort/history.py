"""The selected persons' histories: their codes and units, their blocks, and the events file."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ehrlake.cohort import layout, readings, schemas
from ehrlake.cohort.blocks import PARTS, Shelf, parts_of
from ehrlake.cohort.concepts import domains_of
from ehrlake.cohort.eligibility import Selection
from ehrlake.cohort.features import window_starts
from ehrlake.cohort.layout import Measurement
from ehrlake.lake import engine
from ehrlake.lake.engine import Connection
from ehrlake.study import Study

# High, low and abnormal, then normal, each as a SNOMED qualifier and as a LOINC answer.
_ABNORMAL_IDS = [4328749, 45876384, 4267416, 45881666, 4135493, 45878745]
_NORMAL_IDS = [4069590, 45884153]
_ABNORMAL_WORDS = ["abnormal", "high", "low", "critical", "h", "l", "hh", "ll"]
_NORMAL_WORDS = ["normal", "norm"]
_DOMAINS = ["condition", "drug", "measurement", "procedure"]
_BLOCK_EVENTS = 1_000_000
# Of the memory allowed, so that a block takes a small part of it.
_BYTES_PER_EVENT, _BYTES_PER_CELL = 1000, 50


def shelve(
    connection: Connection, selection: Selection, study: Study, keep_events: bool, file: IO[bytes]
) -> Shelf:
    """Put the histories of everyone at risk into a file."""
    persons = selection.at_risk
    at_risk = {
        "person_id": persons["person_id"],
        "index_time": persons["index_time"],
        "born": persons["born"].cast(pa.date32()),
        "window_start": window_starts(persons, study),
        "in_cohort": selection.stays,
        "part": parts_of(persons.num_rows),
    }
    connection.register("at_risk", pa.table(at_risk))
    connection.execute("CREATE OR REPLACE TEMP TABLE person_index AS FROM at_risk")
    engine.create_view(connection, "cohort/history_event")
    with engine.stream(
        connection,
        "cohort/history",
        keep_events=keep_events,
        domains=_DOMAINS if keep_events else _feature_domains(connection, study),
        censoring=readings.LESS + readings.MORE,
        abnormal_ids=_ABNORMAL_IDS,
        normal_ids=_NORMAL_IDS,
        abnormal_words=_ABNORMAL_WORDS,
        normal_words=_NORMAL_WORDS,
    ) as rows:
        return Shelf(file, rows)


def interpret(
    connection: Connection, shelf: Shelf, study: Study
) -> tuple[list[Measurement], pa.Table]:
    """The measurement features and the table of codes.

    Units and columns are settled on everyone at risk, since who stays depends on what happens
    after the index.
    """
    connection.register("history", shelf.everything())
    engine.create(connection, "cohort/inventory")
    engine.create(connection, "cohort/token")
    engine.create(connection, "cohort/cohort_code", underlying=list(study.simulate.underlying))

    codings = connection.sql("FROM inventory WHERE domain = 'measurement'").to_arrow_table()
    sets = readings.measurement_sets(connection, study)
    coded = readings.interpret(codings.to_pylist(), sets, study)
    found = layout.measurements(coded, study)
    positions = {variant: place for place, each in enumerate(found) for variant in each.variants}
    connection.register("conversion", readings.conversions(coded, study, positions))
    engine.create(connection, "cohort/meaning")
    return found, engine.run(connection, "cohort/codes").cast(schemas.CODES)


def blocks(
    connection: Connection, shelf: Shelf, selection: Selection, columns: int
) -> Iterator[slice]:
    """The rows of each block of the cohort, while `history` and `events` are that block's."""
    _, memory = engine.allowance(connection)
    parts = parts_of(selection.at_risk.num_rows)[selection.stays]
    cells_of_part = columns * len(parts) // PARTS + 1
    most_rows = min(_BLOCK_EVENTS, memory // _BYTES_PER_EVENT)
    for held, rows in shelf.blocks(most_rows, memory // _BYTES_PER_CELL // cells_of_part):
        first, end = parts.astype(int).searchsorted([held.start, held.stop])
        # An empty cohort still has its first block, so that its tables get their types.
        if first < end or (not len(parts) and held.start == 0):
            connection.register("history", rows)
            engine.create_view(connection, "cohort/events")
            yield slice(first, end)


@contextmanager
def events_file(connection: Connection, path: Path) -> Iterator[Callable[[pa.Table], None]]:
    """A function that appends the events of a block's persons, in their visits, with tokens."""
    spellings = engine.run(connection, "cohort/spellings").combine_chunks()
    repeating = ["token", "code", "measurement", "unit"]

    def append(persons: pa.Table) -> None:
        ids = pc.min_max(persons["person_id"]).as_py()
        engine.create(connection, "cohort/stray_visit", first=ids["min"], last=ids["max"])
        with engine.stream(
            connection, "cohort/kept_events", first=ids["min"], last=ids["max"]
        ) as batches:
            for batch in batches:
                spelled = spellings.take(batch["spelling"])
                columns = {
                    name: part[name] for part in (spelled, batch) for name in part.column_names
                }
                columns["token"] = pc.if_else(batch["bears_token"], spelled["token"], None)
                writer.write_table(pa.table(columns, schema=schemas.EVENTS))

    with pq.ParquetWriter(
        path, schemas.EVENTS, use_dictionary=repeating, write_statistics=["person_id"]
    ) as writer:
        yield append


def _feature_domains(connection: Connection, study: Study) -> list[str]:
    features = study.features
    sets = (*features.conditions, *features.drugs, *study.simulate.underlying)
    whole = {"measurement": features.measurements, "drug": features.drugs}
    return [*domains_of(connection, sets), *(domain for domain, used in whole.items() if used)]

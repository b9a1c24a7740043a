"""The selected persons' histories: read from the lake once, then given their codes and units."""

from collections.abc import Iterator
from itertools import compress
from typing import IO

import numpy as np
import pyarrow as pa

from ehrlake.cohort import schemas
from ehrlake.cohort.extraction import units
from ehrlake.cohort.extraction.concepts import domains_of
from ehrlake.cohort.extraction.eligibility import Selection
from ehrlake.cohort.extraction.measurements import Measurement, measurement_features
from ehrlake.cohort.extraction.spool import Spool
from ehrlake.cohort.features import window_starts
from ehrlake.lake import engine
from ehrlake.lake.engine import Connection
from ehrlake.study import Study

# High, low and abnormal, then normal, each as a SNOMED qualifier and as a LOINC answer.
_ABNORMAL_IDS = [4328749, 45876384, 4267416, 45881666, 4135493, 45878745]
_NORMAL_IDS = [4069590, 45884153]
_ABNORMAL_WORDS = ["abnormal", "high", "low", "critical", "h", "l", "hh", "ll"]
_NORMAL_WORDS = ["normal", "norm"]
_DOMAINS = ["condition", "drug", "measurement", "procedure"]
_FOR_FEATURES = ["row", "variant", "time", "value", "born", "in_window", "censored"]
_FOR_EVENTS = [*_FOR_FEATURES, "person_id", "visit_id", "abnormal"]
_BLOCK_EVENTS = 1_000_000
# Of the memory allowed, so that a block takes a small part of it.
_BYTES_PER_EVENT, _BYTES_PER_CELL = 1000, 50


def read(
    connection: Connection, selection: Selection, study: Study, keep_events: bool, file: IO[bytes]
) -> Spool:
    """Put the histories of everyone at risk into a file: whole, or what the features need."""
    persons, stays = selection.at_risk, selection.stays
    at_risk = {
        "person_id": persons["person_id"],
        "row": np.where(stays, np.cumsum(stays) - 1, -1).astype(np.int32),
        "index_time": persons["index_time"],
        "born": persons["born"].cast(pa.date32()),
        "window_start": window_starts(persons, study),
    }
    connection.register("at_risk", pa.table(at_risk))
    connection.execute("CREATE OR REPLACE TEMP TABLE person_index AS FROM at_risk")
    engine.create_view(connection, "cohort/history/history_event")
    with engine.stream(
        connection,
        "cohort/history/history",
        columns=_FOR_EVENTS if keep_events else _FOR_FEATURES,
        domains=_DOMAINS if keep_events else _feature_domains(connection, study),
        censoring=units.LESS + units.MORE,
        abnormal_ids=_ABNORMAL_IDS,
        normal_ids=_NORMAL_IDS,
        abnormal_words=_ABNORMAL_WORDS,
        normal_words=_NORMAL_WORDS,
    ) as events:
        return Spool(file, events, int(stays.sum()))


def interpret(
    connection: Connection, spool: Spool, study: Study
) -> tuple[list[Measurement], pa.Table]:
    """The measurement features and the table of codes.

    Units and columns are settled on everyone at risk, since who stays depends on what happens
    after the index.
    """
    connection.register("history", spool.everything())
    engine.create(connection, "cohort/history/inventory")
    engine.create(connection, "cohort/history/token")
    underlying = list(study.simulate.underlying)
    engine.create(connection, "cohort/history/cohort_code", underlying=underlying)

    codings = connection.sql("FROM inventory WHERE domain = 'measurement'").to_arrow_table()
    recorded = units.variants(codings, units.measurement_sets(connection, study))
    variants = units.assume_units(recorded, study)
    in_window = list(compress(variants, codings["in_window"].to_pylist()))
    found = measurement_features(in_window, study)
    positions = {variant: place for place, each in enumerate(found) for variant in each.variants}
    connection.register("conversion", units.conversions(variants, study, positions))
    engine.create(connection, "cohort/history/meaning")
    return found, engine.run(connection, "cohort/history/codes").cast(schemas.CODES)


def blocks(connection: Connection, spool: Spool, columns: int) -> Iterator[range]:
    """The rows of each block of the cohort, while `history` and `events` are that block's."""
    _, memory = engine.allowance(connection)
    most_events = min(_BLOCK_EVENTS, memory // _BYTES_PER_EVENT)
    most_persons = memory // _BYTES_PER_CELL // (columns + 1)
    for rows, events in spool.blocks(most_events, most_persons):
        connection.register("history", events)
        engine.create_view(connection, "cohort/history/events")
        yield rows


def _feature_domains(connection: Connection, study: Study) -> list[str]:
    features = study.features
    sets = (*features.conditions, *features.drugs, *study.simulate.underlying)
    whole = {"measurement": features.measurements, "drug": features.drugs}
    return [*domains_of(connection, sets), *(domain for domain, used in whole.items() if used)]

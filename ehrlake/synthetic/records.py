"""Writing made-up records, a chunk of persons at a time."""

from collections import Counter
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ehrlake import progress
from ehrlake.arrays import Ints
from ehrlake.errors import EhrlakeError
from ehrlake.folders import Format, writing
from ehrlake.seeds import generator
from ehrlake.synthetic import tables
from ehrlake.synthetic.findings import draw_findings, draw_recorded
from ehrlake.synthetic.persons import DAY, Persons, draw_persons
from ehrlake.synthetic.plan import Plan, load_plan
from ehrlake.synthetic.readings import draw_readings
from ehrlake.synthetic.truth import truth
from ehrlake.synthetic.visits import Visits, draw_visits

RECORDS = Format("synthetic records", "truth.json", 1)
CHUNK = 4000
"""Persons drawn at once. Another size would give other records for the same seed."""


def synthesise(out: Path, persons: int, seed: int = 0) -> None:
    """Write made-up OMOP tables as Parquet, and what was planted in them as `truth.json`."""
    if persons < 1:
        raise EhrlakeError(f"Cannot make records of {persons} persons. Ask for 1 or more.")
    plan = load_plan()
    rows: Counter[str] = Counter()
    with (
        writing(out, RECORDS) as draft,
        ExitStack() as files,
        progress.step("Making synthetic records", persons) as advance,
    ):
        writers: dict[str, pq.ParquetWriter] = {}

        def write(chunk: dict[str, pa.Table]) -> None:
            for name, table in chunk.items():
                if name not in writers:
                    writer = _writer(draft.path / f"{name}.parquet", table.schema)
                    writers[name] = files.enter_context(writer)
                writers[name].write_table(table)
                rows[name] += len(table)

        write(tables.reference_tables(plan))
        for done in range(0, persons, CHUNK):
            ids = np.arange(done, min(done + CHUNK, persons)) + 1
            chunk = _draw_tables(ids, plan, generator(seed, "synthetic records", done))
            write({name: _numbered(name, table, rows[name]) for name, table in chunk.items()})
            advance(len(ids))
        draft.details.update(persons=persons, seed=seed, rows=rows, **truth(plan))


def _draw_tables(ids: Ints, plan: Plan, random: np.random.Generator) -> dict[str, pa.Table]:
    persons = draw_persons(ids, random)
    visits = draw_visits(persons, plan, random)
    has_test, has_drug = draw_recorded(persons, plan, random)
    abnormal = draw_findings(visits, plan.tests, plan, random)
    drugs = draw_findings(visits, plan.drugs, plan, random) & has_drug[visits.person]
    symptoms = draw_findings(visits, plan.symptoms, plan, random)
    readings = draw_readings(persons, visits, abnormal, has_test, plan, random)
    return {
        **tables.person_tables(persons, visits, _record_ends(persons, visits, random)),
        "visit_occurrence": tables.visit_table(persons, visits),
        "condition_occurrence": tables.condition_table(persons, visits, symptoms, plan),
        "drug_exposure": tables.drug_table(persons, visits, drugs, plan),
        "measurement": tables.measurement_table(persons, visits, readings),
    }


def _record_ends(persons: Persons, visits: Visits, random: np.random.Generator) -> Ints:
    """At death, or else one to eighteen months after the last visit."""
    last = np.cumsum(np.bincount(visits.person)) - 1
    after = DAY * random.integers(30, 548, len(persons))
    ends: Ints = visits.end[last] + np.where(visits.died[last], 0, after)
    return ends


def _numbered(name: str, table: pa.Table, before: int) -> pa.Table:
    """The table with the row ids that OMOP asks for."""
    if name == "death" or f"{name}_id" in table.column_names:
        return table
    return table.add_column(0, f"{name}_id", [before + 1 + np.arange(len(table))])


def _writer(path: Path, schema: pa.Schema) -> pq.ParquetWriter:
    # Ids and times seldom repeat far apart: a dictionary costs time and saves no space.
    wide = [f.name for f in schema if f.name.endswith("datetime") or f.name == f"{path.stem}_id"]
    wide += [name for name in ("person_id", "visit_occurrence_id") if name in schema.names]
    return pq.ParquetWriter(
        path,
        schema,
        use_dictionary=[name for name in schema.names if name not in wide],
        column_encoding=dict.fromkeys(wide, "DELTA_BINARY_PACKED"),
        write_statistics=False,
    )

"""The steps of an extraction: match concepts, select persons, read histories, compute features."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryFile

import pyarrow as pa
import pyarrow.compute as pc

from ehrlake import progress
from ehrlake.catalogue import GROUP_ORDER, ZIP_QUESTION
from ehrlake.cohort import features, folder, schemas
from ehrlake.cohort.cohort import EVENTS_FILE, FEATURES_FILE, Cohort
from ehrlake.cohort.extraction import concepts, eligibility, history, own_query, units
from ehrlake.cohort.extraction.eligibility import Selection
from ehrlake.cohort.extraction.events_file import events_writer
from ehrlake.cohort.extraction.measurements import feature_columns
from ehrlake.cohort.extraction.notes import notes
from ehrlake.cohort.extraction.outcome import find_outcome
from ehrlake.cohort.extraction.tally import Tally
from ehrlake.cohort.splits import random_split
from ehrlake.folders import writing
from ehrlake.lake import Lake, Resources, engine
from ehrlake.lake.engine import Connection
from ehrlake.study import Study
from ehrlake.synthetic.tables import SOURCE_NAME


def extract(
    lake: Lake, study: Study, out: Path, *, events: bool = True, resources: Resources | None = None
) -> Cohort:
    """Write the study's cohort to `out`, whole or not at all. Without `events`, features only."""
    study.require_cohort()
    with writing(out, folder.FORMAT) as draft:
        own_rows = None
        if study.cohort.sql:
            with progress.step("Running the cohort's query"):
                own_rows = own_query.checked(lake.sql(study.cohort.sql, resources), study.cohort)
        with lake.connect(resources) as connection:
            # Every result that has an order asks for it, and keeping the others' costs memory.
            connection.execute("SET preserve_insertion_order = false")
            with progress.step("Matching concept sets"):
                names = [name for name, _ in study.roles()] + study.measurement_sets()
                concepts.resolve(connection, names, study.concept_sets())
                units.check_stated_units(connection, study)
            with progress.step("Selecting persons"):
                selection = _select(connection, study, own_rows, events)
            cohort = _of_persons(connection, study, selection)
            cohort = _with_histories(connection, cohort, selection, draft.path, events)
            cohort = replace(cohort, notes=tuple(notes(connection, cohort)))
        folder.fill(draft, cohort)
    return cohort.stored_in(out)


def _select(
    connection: Connection, study: Study, own_rows: pa.Table | None, events: bool
) -> Selection:
    index = study.cohort.index
    engine.create(connection, "cohort/persons/demographics")
    engine.create_view(connection, "cohort/persons/visit_span")
    if events or (index and index.rule.endswith("visit")):
        engine.create(connection, "cohort/persons/visit")
    else:
        engine.create_view(connection, "cohort/persons/visit")  # Seldom read, so not kept.
    engine.create(connection, "cohort/persons/zip_record", question=ZIP_QUESTION)
    for view in ("died", "visit_reach", "observed", "recorded"):
        engine.create_view(connection, f"cohort/persons/{view}")
    find_outcome(connection, study)
    engine.create_view(connection, "cohort/eligibility/outcome_visit")
    if index:
        return eligibility.select(connection, study.cohort, index)
    return own_query.select(connection, own_rows, study.cohort)


def _of_persons(connection: Connection, study: Study, selection: Selection) -> Cohort:
    """The cohort as far as the selection tells: its persons, and who was left out."""
    groups = tuple(dict.fromkeys((*GROUP_ORDER, *selection.own_groups)))
    [facts] = engine.run(connection, "cohort/persons/source_facts", made_up=SOURCE_NAME).to_pylist()
    return Cohort(
        name=study.name,
        study=study,
        persons=_persons(selection.at_risk.filter(selection.stays), study, groups),
        columns=(),
        groups=groups,
        synthetic=facts["synthetic"],
        attrition=schemas.attrition([("Persons in the lake", facts["persons"]), *selection.steps]),
        exclusions=_exclusions(selection),
    )


def _with_histories(
    connection: Connection, cohort: Cohort, selection: Selection, out: Path, events: bool
) -> Cohort:
    """Write the events and features into `out`, a block of persons at a time."""
    study, statistics = cohort.study, cohort.study.features.statistics
    with ExitStack() as files:
        with progress.step("Reading the histories"):
            file = files.enter_context(TemporaryFile())
            spool = history.read(connection, selection, study, events, file)
            found, codes = history.interpret(connection, spool, study)
        columns = feature_columns(study, found, statistics)
        with_counts = feature_columns(study, found, list(dict.fromkeys((*statistics, "count"))))
        tally, schema = Tally(study, found, columns), features.schema(columns)
        append_features = files.enter_context(_background_writer(out / FEATURES_FILE, schema))
        if events:
            append_events = files.enter_context(events_writer(connection, out / EVENTS_FILE))
        with progress.step("Computing the features", len(cohort.persons)) as advance:
            for rows in history.blocks(connection, spool, len(with_counts)):
                persons = cohort.persons.slice(rows.start, len(rows))
                if events:
                    append_events(persons)
                table = features.compute(connection, persons, codes, with_counts, rows.start)
                tally.add(connection, table)
                append_features(table.select(schema.names))
                advance(len(rows))
    targets = engine.run(connection, "cohort/history/target_tokens")["token"]
    return replace(
        cohort,
        columns=tally.columns(),
        codes=codes,
        target_tokens=tuple(targets.to_pylist()),
        readings=tally.readings(),
        matches=tally.matches(connection),
    )


@contextmanager
def _background_writer(path: Path, schema: pa.Schema) -> Iterator[Callable[[pa.Table], None]]:
    """A function that appends a table to a file while the caller computes the next."""
    with folder.table_writer(path, schema) as writer, ThreadPoolExecutor(1) as thread:
        written = thread.submit(lambda: None)

        def append(table: pa.Table) -> None:
            nonlocal written
            written.result()
            written = thread.submit(writer.write_table, table)

        yield append
        written.result()


def _persons(rows: pa.Table, study: Study, groups: tuple[str, ...]) -> pa.Table:
    settings = study.cohort
    if "split" not in rows.column_names:
        if settings.test_from:
            is_later = pc.greater_equal(rows["index_time"], settings.test_from)
            split = pc.if_else(is_later, "test", "train")
        else:
            split = random_split(
                rows["person_id"], rows["label"], settings.test_share, settings.seed
            )
        rows = rows.append_column("split", split)
    first = ("person_id", "index_time", "label", "split", "age", "sex", "race", "insurance")
    return rows.select(list(dict.fromkeys((*first, *groups, *study.features.person))))


def _exclusions(selection: Selection) -> pa.Table:
    """Sorted by their groups, as they carry no id."""
    lost = selection.at_risk.filter(~selection.stays).select(list(GROUP_ORDER))
    lost = lost.sort_by([(name, "ascending") for name in GROUP_ORDER])
    return lost.add_column(0, "step", pa.repeat(selection.follow_up_step, lost.num_rows))

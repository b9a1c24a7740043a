"""From a lake and a study to a cohort's folder."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryFile

import pyarrow as pa
import pyarrow.compute as pc

from ehrlake import progress
from ehrlake.catalogue import GROUP_ORDER, ZIP_QUESTION
from ehrlake.cohort import accounts, concepts, features, folder, history, queried, readings, schemas
from ehrlake.cohort.eligibility import Selection, select
from ehrlake.cohort.layout import feature_columns
from ehrlake.cohort.model import EVENTS_FILE, FEATURES_FILE, Cohort
from ehrlake.cohort.outcome import find_outcome
from ehrlake.cohort.splits import random_split
from ehrlake.folders import writing
from ehrlake.lake import Lake, Resources, engine
from ehrlake.lake.engine import Connection
from ehrlake.study import Study
from ehrlake.synthetic.tables import SOURCE_NAME


def extract(
    lake: Lake,
    study: Study,
    out: Path,
    *,
    events: bool = True,
    hold_features: bool = True,
    resources: Resources | None = None,
) -> Cohort:
    """Write the study's cohort to `out`, whole or not at all. Without `events`, features only.

    Without `hold_features` the features are only written, and those returned have no rows: memory
    then does not grow with the table of features.
    """
    study.require_cohort()
    with writing(Path(out), folder.FORMAT) as draft:
        own_rows = None
        if study.cohort.sql:
            with progress.step("Running the cohort's query"):
                own_rows = queried.checked(lake.sql(study.cohort.sql, resources), study.cohort)
        with lake.connect(resources) as connection:
            selection = _select(connection, study, own_rows, events)
            cohort = _assemble(connection, study, selection, draft.path, events, hold_features)
        folder.fill(draft, cohort)
    return replace(cohort, path=Path(out).resolve())


def _select(
    connection: Connection, study: Study, own_rows: pa.Table | None, events: bool
) -> Selection:
    # Every result that has an order asks for it, and keeping the others' costs memory.
    connection.execute("SET preserve_insertion_order = false")
    with progress.step("Matching concept sets"):
        names = [name for name, _ in study.roles()] + study.measurement_sets()
        concepts.resolve(connection, names, study.concept_sets())
        readings.check_stated_units(connection, study)
    with progress.step("Selecting persons"):
        engine.create(connection, "cohort/demographics")
        index = study.cohort.index
        uses_visits = events or (index and index.rule.endswith("visit"))
        (engine.create if uses_visits else engine.create_view)(connection, "cohort/visit")
        engine.create(connection, "cohort/zip_record", question=ZIP_QUESTION)
        for view in ("died", "visit_reach", "observed", "recorded"):
            engine.create_view(connection, f"cohort/{view}")
        find_outcome(connection, study)
        engine.create_view(connection, "cohort/outcome_visit")
        if index:
            return select(connection, study.cohort, index)
        return queried.select_rows(connection, own_rows, study.cohort)


def _assemble(
    connection: Connection, study: Study, selection: Selection, out: Path, events: bool, hold: bool
) -> Cohort:
    """Write the events and features into `out`, a block of persons at a time."""
    groups = tuple(dict.fromkeys((*GROUP_ORDER, *selection.own_groups)))
    persons = _persons(selection.at_risk.filter(selection.stays), study, groups)
    with ExitStack() as files:
        with progress.step("Reading the histories"):
            file = files.enter_context(TemporaryFile())
            shelf = history.shelve(connection, selection, study, events, file)
            found, codes = history.interpret(connection, shelf, study)
        statistics = study.features.statistics
        columns = feature_columns(study, found, statistics)
        counted = feature_columns(study, found, list(dict.fromkeys((*statistics, "count"))))
        tally, schema = accounts.Tally(study, found, columns), features.schema(columns)
        writer = files.enter_context(folder.table_writer(out / FEATURES_FILE, schema))
        if events:
            append_events = files.enter_context(history.events_file(connection, out / EVENTS_FILE))
        # Each block's features are written while the next block's are computed.
        scribe = files.enter_context(ThreadPoolExecutor(1))
        held, written = [], scribe.submit(lambda: None)
        with progress.step("Computing the features", persons.num_rows) as advance:
            for rows in history.blocks(connection, shelf, selection, len(counted)):
                if events:
                    append_events(persons[rows])
                table = features.compute(connection, persons[rows], codes, counted, study)
                tally.add(connection, table)
                table = table.select(schema.names)
                written.result()
                written = scribe.submit(writer.write_table, table)
                if hold:
                    held.append(table)
                advance(len(table))
            written.result()
    described, matches = tally.columns(), tally.matches(connection)
    facts = engine.run(connection, "cohort/source_facts", made_up=SOURCE_NAME).to_pylist()[0]
    steps = [("Persons in the lake", facts["persons"]), *selection.steps]
    return Cohort(
        name=study.name,
        study=study,
        persons=persons,
        features=pa.concat_tables(held) if held else schema.empty_table(),
        columns=described,
        groups=groups,
        synthetic=facts["synthetic"],
        notes=tuple(accounts.write_notes(connection, study, persons, described, matches)),
        target_tokens=tuple(engine.run(connection, "cohort/target_tokens")["token"].to_pylist()),
        codes=codes,
        attrition=pa.table(list(zip(*steps, strict=True)), schema=schemas.ATTRITION),
        exclusions=_exclusions(selection),
        readings=tally.readings(),
        matches=matches,
    )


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

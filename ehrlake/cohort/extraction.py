"""From a lake and a study to a cohort's folder."""

from dataclasses import replace
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from ehrlake import progress
from ehrlake.catalogue import GROUP_ORDER
from ehrlake.cohort import accounts, concepts, features, folder, history, queried, readings, schemas
from ehrlake.cohort.columns import FeatureColumn
from ehrlake.cohort.eligibility import Selection, select
from ehrlake.cohort.layout import feature_columns
from ehrlake.cohort.model import EVENTS_FILE, Cohort
from ehrlake.cohort.outcome import find_outcome
from ehrlake.cohort.splits import random_split
from ehrlake.folders import writing
from ehrlake.lake import Lake, Resources, engine
from ehrlake.lake.engine import Connection
from ehrlake.study import Study

_ZIP_QUESTION = 1585250
_SYNTHETIC_SOURCE = "ehrlake synthetic records"


def extract(
    lake: Lake,
    study: Study,
    out: Path,
    *,
    events: bool = True,
    resources: Resources | None = None,
) -> Cohort:
    """Write the study's cohort to `out`, whole or not at all. Without `events`, features only."""
    study.require_cohort()
    with writing(Path(out), folder.FORMAT) as draft:
        own_rows = None
        if study.cohort.sql:
            with progress.step("Running the cohort's query"):
                own_rows = queried.checked(lake.sql(study.cohort.sql, resources), study.cohort)
        with lake.connect(resources) as connection:
            selection = _select(connection, study, own_rows)
            cohort = _assemble(connection, study, selection, draft.path if events else None)
        with progress.step("Writing the cohort"):
            folder.fill(draft, cohort)
    return replace(cohort, path=Path(out).resolve())


def _select(connection: Connection, study: Study, own_rows: pa.Table | None) -> Selection:
    # Every result that has an order asks for it, and keeping the others' costs memory.
    connection.execute("SET preserve_insertion_order = false")
    with progress.step("Matching concept sets"):
        names = [name for name, _ in study.roles()] + study.measurement_sets()
        concepts.resolve(connection, names, study.concept_sets())
        readings.check_stated_units(connection, study)
    with progress.step("Selecting persons"):
        engine.create(connection, "cohort/demographics")
        engine.create(connection, "cohort/visit")
        engine.create(connection, "cohort/zip_record", question=_ZIP_QUESTION)
        for view in ("died", "visit_reach", "record_end"):
            engine.create_view(connection, f"cohort/{view}")
        find_outcome(connection, study)
        engine.create_view(connection, "cohort/outcome_visit")
        if study.cohort.index:
            return select(connection, study.cohort, study.cohort.index)
        return queried.select_rows(connection, own_rows, study.cohort)


def _assemble(
    connection: Connection, study: Study, selection: Selection, events_folder: Path | None
) -> Cohort:
    groups = tuple(dict.fromkeys((*GROUP_ORDER, *selection.own_groups)))
    persons = _persons(selection.at_risk.filter(selection.stays), study, groups)
    with progress.step("Reading the histories"):
        found, codes = history.gather(connection, selection, study, events_folder is not None)
    if events_folder:
        with progress.step("Ordering the events"):
            history.write_events(connection, events_folder / EVENTS_FILE)
    with progress.step("Computing the features"):
        statistics = study.features.statistics
        counted = feature_columns(study, found, list(dict.fromkeys((*statistics, "count"))))
        table = features.compute(connection, persons, codes, counted, study)
        columns = tuple(_marked(each, table) for each in feature_columns(study, found, statistics))
        tallies = accounts.tally_readings(connection, found, table)
        matches = accounts.tally_matches(connection, study)
    facts = engine.run(connection, "cohort/source_facts", made_up=_SYNTHETIC_SOURCE).to_pylist()[0]
    steps = [("Persons in the lake", facts["persons"]), *selection.steps]
    return Cohort(
        name=study.name,
        study=study,
        persons=persons,
        features=table.select(["person_id", *(column.name for column in columns)]),
        columns=columns,
        groups=groups,
        synthetic=facts["synthetic"],
        notes=tuple(accounts.write_notes(connection, study, columns, matches)),
        target_tokens=tuple(engine.run(connection, "cohort/target_tokens")["token"].to_pylist()),
        codes=codes,
        attrition=pa.table(list(zip(*steps, strict=True)), schema=schemas.ATTRITION),
        exclusions=_exclusions(selection),
        readings=tallies,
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


def _marked(column: FeatureColumn, table: pa.Table) -> FeatureColumn:
    values = table[column.name]
    if column.statistic == "count":
        return replace(column, empty=not values.to_numpy().any())
    return replace(column, empty=values.null_count == len(values))


def _exclusions(selection: Selection) -> pa.Table:
    """Sorted by their groups, as they carry no id."""
    lost = selection.at_risk.filter(~selection.stays).select(list(GROUP_ORDER))
    lost = lost.sort_by([(name, "ascending") for name in GROUP_ORDER])
    return lost.add_column(0, "step", pa.repeat(selection.follow_up_step, lost.num_rows))

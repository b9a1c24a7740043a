"""Who is in the cohort, at what index time and with what label, by the study's rule."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ehrlake.arrays import Mask
from ehrlake.cohort.extraction.concepts import domains_of
from ehrlake.cohort.extraction.demographics import describe
from ehrlake.lake import engine
from ehrlake.lake.engine import Connection
from ehrlake.study import CohortSettings, Index
from ehrlake.study.definition import DEATH, span_text

_WITH_AN_INDEX = {
    "first_visit": "With a visit",
    "last_visit": "With a visit",
    "first_event": "With a record of {concept}",
    "date": "Born by the index date",
    "next_visit": "With two or more visits",
    "whole_record": "With a record to read",
}


@dataclass(frozen=True)
class Selection:
    """The persons who are eligible on what is known at the index, and which of them stay."""

    at_risk: pa.Table
    stays: Mask
    steps: list[tuple[str, int]]
    follow_up_step: str = ""
    own_groups: tuple[str, ...] = ()


def select(connection: Connection, settings: CohortSettings, index: Index) -> Selection:
    """Apply the study's index rule and each of its criteria in turn."""
    _make_index(connection, index)
    define_history(connection, index.rule)
    persons = describe(connection, settings)
    horizon = settings.horizon if isinstance(settings.horizon, timedelta) else None
    unobserved = "FROM observed WHERE last_observed IS NULL LIMIT 1"
    facts = engine.run(
        connection,
        "cohort/eligibility/status",
        rule=index.rule,
        horizon=horizon,
        reads_records=bool(horizon and connection.execute(unobserved).fetchall()),
        visit_end=settings.horizon == "visit_end",
        is_death=settings.outcome == DEATH,
    )
    status = {name: facts[name].to_numpy() for name in facts.column_names}
    persons = persons.append_column("label", facts["is_case"].cast(pa.int8()))

    steps = [(_WITH_AN_INDEX[index.rule].format(concept=index.concept), persons.num_rows)]
    eligible = np.ones(persons.num_rows, dtype=bool)
    for step, passes in _criteria(connection, settings, index, persons, status):
        eligible &= passes
        steps.append((step, int(eligible.sum())))
    at_risk, stays = persons.filter(eligible), (status["is_case"] | status["is_followed"])[eligible]
    if horizon is None and stays.all():
        return Selection(at_risk, stays, steps)
    followed = f"for {span_text(horizon)}" if horizon else "to the visit's end"
    step = f"With the outcome, or followed {followed}"
    return Selection(at_risk, stays, [*steps, (step, int(stays.sum()))], step)


def define_history(connection: Connection, rule: str | None) -> None:
    """Make the view `history_event`, once `person_index` exists."""
    engine.create(connection, "cohort/history/closed_visit", next_visit=rule == "next_visit")
    engine.create_view(connection, "cohort/history/history_event")


def _make_index(connection: Connection, index: Index) -> None:
    values: dict[str, Any] = {}
    if index.rule not in ("next_visit", "whole_record"):
        values["offset"] = index.offset
    if index.date is not None:
        values["date"] = index.date
    if index.concept is not None:
        values |= {"concept_set": index.concept, "domains": domains_of(connection, [index.concept])}
    connection.register(
        "ruled_index", engine.run(connection, f"cohort/index/{index.rule}", **values)
    )
    engine.create(connection, "cohort/eligibility/person_index")


def _criteria(
    connection: Connection,
    settings: CohortSettings,
    index: Index,
    persons: pa.Table,
    status: dict[str, Mask],
) -> Iterator[tuple[str, Mask]]:
    """Each step's name, and who passes it."""
    if index.rule == "next_visit":
        yield "Without the outcome in the first visit", ~status["at_first_visit"]
    age = persons["age"].to_numpy()
    if settings.min_age is not None:
        yield f"Aged {settings.min_age} or more at the index", age >= settings.min_age
    if settings.max_age is not None:
        yield f"Aged {settings.max_age} or less at the index", age <= settings.max_age
    if index.rule != "whole_record":
        yield "Alive at the index", ~status["had_died"]
        if settings.outcome != DEATH:
            yield "Without the outcome before the index", ~status["had_outcome"]
    if settings.horizon == "visit_end":
        yield "In a visit that is open at the index", status["visit_is_open"]
    if names := [*settings.require, *settings.exclude]:
        domains = domains_of(connection, names)
        seen = engine.run(
            connection, "cohort/eligibility/seen", concept_sets=names, domains=domains
        )
        for name in names:
            having = seen["person_id"].filter(pc.equal(seen["concept_set"], name))
            has = pc.is_in(persons["person_id"], having.combine_chunks()).to_numpy()
            if name in settings.require:
                yield f"With {name} in the history", has
            else:
                yield f"Without {name} in the history", ~has

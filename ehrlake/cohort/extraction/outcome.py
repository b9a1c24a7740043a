"""The events that are the outcome."""

import pyarrow.compute as pc

from ehrlake.cohort.extraction import units
from ehrlake.cohort.extraction.concepts import domains_of
from ehrlake.errors import EhrlakeError
from ehrlake.lake import engine
from ehrlake.lake.engine import Connection
from ehrlake.study import Study, Threshold
from ehrlake.study.definition import DEATH


def find_outcome(connection: Connection, study: Study) -> None:
    """Make the tables `outcome_variant` and `outcome_event`, empty for a cohort from SQL."""
    outcome, name = study.cohort.outcome, study.cohort.outcome_set
    bounds = outcome if isinstance(outcome, Threshold) else None
    codings = engine.run(connection, "cohort/concepts/set_codings", concept_set=name)
    if bounds:
        codings = codings.filter(pc.field("domain") == "measurement")
    if name and not len(codings):
        raise EhrlakeError(
            f"The outcome {name!r} matches no event in the lake. Look for its codes with "
            f"`ehrlake concepts LAKE TEXT`, and list them under [concepts.{name}]."
        )
    set_of = dict.fromkeys(codings["variant"].to_pylist(), str(name))
    matched = units.assume_units(units.variants(codings, set_of), study)
    used = sorted({variant.unit or "no unit" for variant in matched})
    if bounds and len(used) > 1 and not study.concept_sets()[bounds.measurement].unit:
        raise EhrlakeError(
            f"The outcome {name!r} has readings in {', '.join(used)}. Say which unit its bound "
            f"is in with `unit`, and how to reach it with `convert`, under [concepts.{name}]."
        )
    connection.register("outcome_variant", units.conversions(matched, study, {}))
    engine.create(
        connection,
        "cohort/eligibility/outcome_event",
        domains=domains_of(connection, [name] if name else []),
        is_death=outcome == DEATH,
        above=bounds.above if bounds else None,
        below=bounds.below if bounds else None,
        less=units.LESS,
        more=units.MORE,
    )
    if outcome == DEATH and not connection.execute("FROM died LIMIT 1").fetchall():
        raise EhrlakeError(
            "The outcome is death, and the lake records none. Ingest a death table, or choose "
            "another outcome."
        )

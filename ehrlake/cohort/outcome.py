"""The events that are the outcome."""

from ehrlake.cohort import readings
from ehrlake.cohort.concepts import domains_of
from ehrlake.errors import EhrlakeError
from ehrlake.lake import engine
from ehrlake.lake.engine import Connection
from ehrlake.study import Study, Threshold
from ehrlake.study.definition import DEATH


def find_outcome(connection: Connection, study: Study) -> None:
    """Make the tables `outcome_variant` and `outcome_event`, empty for a cohort from SQL."""
    outcome, name = study.cohort.outcome, study.cohort.outcome_set
    bounds = outcome if isinstance(outcome, Threshold) else None
    codings = engine.run(connection, "cohort/set_codings", concept_set=name).to_pylist()
    if bounds:
        codings = [row for row in codings if row["domain"] == "measurement"]
    if name and not codings:
        raise EhrlakeError(
            f"The outcome {name!r} matches no event in the lake. Look for its codes with "
            f"`ehrlake concepts LAKE TEXT`, and list them under [concepts.{name}]."
        )
    matched = readings.interpret(codings, {row["variant"]: str(name) for row in codings}, study)
    units = sorted({reading.unit or "no unit" for reading in matched})
    if bounds and len(units) > 1 and not study.concept_sets()[bounds.measurement].unit:
        raise EhrlakeError(
            f"The outcome {name!r} has readings in {', '.join(units)}. Say which unit its bound "
            f"is in with `unit`, and how to reach it with `convert`, under [concepts.{name}]."
        )
    connection.register("outcome_variant", readings.conversions(matched, study))
    engine.create(
        connection,
        "cohort/outcome_event",
        domains=domains_of(connection, [name] if name else []),
        is_death=outcome == DEATH,
        above=bounds.above if bounds else None,
        below=bounds.below if bounds else None,
        less=readings.LESS,
        more=readings.MORE,
    )
    if outcome == DEATH and not connection.execute("FROM died LIMIT 1").fetchall():
        raise EhrlakeError(
            "The outcome is death, and the lake records none. Ingest a death table, or choose "
            "another outcome."
        )

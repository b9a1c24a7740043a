"""A degraded copy of a cohort."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ehrlake.arrays import Ints
from ehrlake.cohort import Cohort, build_features
from ehrlake.experiment.runs import removal_counts
from ehrlake.missingness import Count, inject_events


def degraded_cohort(
    cohort: Cohort, mechanism: str, rate: float, seed: int, graph: pa.Table | None
) -> Cohort:
    """The same persons and labels with events removed and features rebuilt.

    The rate counts what the cohort's study represents a person by: rows, or tokens.
    """
    study, whole = cohort.study, cohort.events()
    count: Count = "rows" if study.evaluate.representation == "features" else "tokens"
    events, persons = inject_events(
        whole, cohort.persons, mechanism, rate, seed, graph, study.simulate, count
    )
    before, after = (_sizes(each, persons, count) for each in (whole, events))
    counts = removal_counts(before, after, persons["selected"].to_numpy())
    injection = {"mechanism": mechanism, "rate": rate, "seed": seed, "counted": count, **counts}
    return replace(
        cohort,
        persons=persons,
        held_events=events,
        held_features=build_features(cohort, events),
        notes=(*cohort.notes, f"Events were removed beforehand by {mechanism} at rate {rate:g}."),
        injections=(*cohort.injections, injection),
    )


def _sizes(events: pa.Table, persons: pa.Table, count: Count) -> Ints:
    owners = events["person_id"]
    if count == "tokens":
        owners = owners.filter(events["token"].is_valid())
    rows = pc.index_in(owners, persons["person_id"].combine_chunks()).to_numpy()
    return np.bincount(rows, minlength=persons.num_rows)

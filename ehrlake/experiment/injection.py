"""A degraded copy of a cohort."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ehrlake.arrays import Ints
from ehrlake.cohort import Cohort, build_features
from ehrlake.experiment.runs import removal_counts
from ehrlake.missingness import Count, inject_events
from ehrlake.study import Study


def counted_by_rates(study: Study) -> Count:
    """What a rate is a share of, which is what the study represents a person by."""
    return "rows" if study.evaluate.representation == "features" else "tokens"


def history_sizes(cohort: Cohort) -> Ints:
    """How many of those each person has."""
    events = cohort.events()
    owners = events["person_id"]
    if counted_by_rates(cohort.study) == "tokens":
        owners = owners.filter(events["token"].is_valid())
    rows = pc.index_in(owners, cohort.persons["person_id"].combine_chunks()).to_numpy()
    return np.bincount(rows, minlength=cohort.persons.num_rows)


def degraded_cohort(
    cohort: Cohort, mechanism: str, rate: float, seed: int, graph: pa.Table | None
) -> Cohort:
    """The same persons and labels with events removed and features rebuilt."""
    whole = replace(cohort, held_events=cohort.events())
    count = counted_by_rates(cohort.study)
    events, persons = inject_events(
        whole.events(), cohort.persons, mechanism, rate, seed, graph, cohort.study.simulate, count
    )
    thinned = replace(cohort, persons=persons, held_events=events)
    selected = persons["selected"].to_numpy()
    counts = removal_counts(history_sizes(whole), history_sizes(thinned), selected)
    injection = {"mechanism": mechanism, "rate": rate, "seed": seed, "counted": count, **counts}
    return replace(
        thinned,
        held_features=build_features(cohort, events),
        notes=(*cohort.notes, f"Events were removed beforehand by {mechanism} at rate {rate:g}."),
        injections=(*cohort.injections, injection),
    )

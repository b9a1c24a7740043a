"""Histories as sequences of tokens."""

import polars as pl
import pyarrow as pa

from ehrlake.study import SequenceSettings


def sequences(events: pa.Table) -> pl.LazyFrame:
    """The events that are tokens, in their order: person_id, visit_id, time, token."""
    frame = pl.DataFrame(events.select(["person_id", "visit_id", "time", "token"]))
    return frame.lazy().filter(pl.col("token").is_not_null())


def frequent_tokens(training_events: pa.Table, settings: SequenceSettings) -> list[str]:
    """The tokens that are seen in enough visits, sorted."""
    needed = pl.lit(settings.min_visits)
    for kind, visits in settings.min_visits_by_kind.items():
        needed = pl.when(pl.col("token").str.starts_with(f"{kind}_")).then(visits).otherwise(needed)
    frequent = (
        sequences(training_events)
        .select("person_id", "visit_id", "token")
        .unique()
        .group_by("token")
        .len()
        .filter(pl.col("len") >= needed)
        .sort("token")
    )
    return frequent.collect()["token"].to_list()

"""Making a cohort, and what is made of one short of evaluating it."""

from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import pyarrow as pa

from ehrlake import cohort as cohorts
from ehrlake import progress
from ehrlake.api.files import StrPath, as_path, file_format, save_rows
from ehrlake.api.lakes import as_lake
from ehrlake.cohort import Cohort, read_cohort, write_cohort
from ehrlake.cohort.folder import FORMAT
from ehrlake.errors import EhrlakeError, unknown
from ehrlake.folders import read_manifest
from ehrlake.lake import Lake, Resources
from ehrlake.study import Study, load_study


def as_cohort(cohort: Cohort | StrPath) -> Cohort:
    """A cohort with its features in memory, so that its copies and workers need no folder."""
    if isinstance(cohort, Cohort):
        return replace(cohort, held_features=cohort.features)
    return read_cohort(cohort.path if isinstance(cohort, Lake) else as_path(cohort))


def as_study(study: StrPath | Mapping[str, Any], *, for_table: bool = False) -> Study:
    """A study from a built-in name, a file or a dict."""
    if isinstance(study, PathLike) or (isinstance(study, str) and study.startswith("~")):
        study = as_path(study)
    return load_study(study, for_table=for_table)


def as_graph(given: Any) -> pa.Table:
    from ehrlake.missingness import checked_graph
    from ehrlake.sources import read_table

    return checked_graph(read_table(given, text=("parent", "child")))


@progress.shown(None)
def extract(
    lake: Lake | StrPath,
    study: StrPath | Mapping[str, Any],
    out: StrPath,
    *,
    events: bool = True,
    threads: int | None = None,
    memory_limit: str | None = None,
) -> Cohort:
    """Build the cohort of a built-in study, a study file, or the same keys as a dict."""
    resources = Resources(threads, memory_limit)
    return cohorts.extract(
        as_lake(lake), as_study(study), as_path(out), events=events, resources=resources
    )


@progress.shown(None)
def inject(
    cohort: Cohort | StrPath,
    out: StrPath,
    *,
    mechanism: str,
    rate: float,
    seed: int = 0,
    graph: Any = None,
) -> Cohort:
    """Write a copy of a cohort with events removed and features rebuilt."""
    from ehrlake.experiment.injection import degraded_cohort

    whole = as_cohort(cohort)
    if whole.path == as_path(out).resolve():
        raise EhrlakeError(f"{out} is the cohort to degrade, which stays whole. Name a new folder.")
    own_graph = None if graph is None else as_graph(graph)
    return write_cohort(degraded_cohort(whole, mechanism, rate, seed, own_graph), as_path(out))


@progress.shown(None)
def graph(cohort: Cohort | StrPath, out: StrPath | None = None) -> pa.Table:
    """The knowledge graph of a cohort's training histories; with `out`, also as a file."""
    from ehrlake.experiment.graph import training_graph, with_names

    opened = as_cohort(cohort)
    if out is not None and opened.path is not None:
        parts = {opened.path / name for name in read_manifest(opened.path, FORMAT)["files"]}
        if as_path(out).resolve() in {*parts, opened.path / FORMAT.manifest}:
            raise EhrlakeError(f"{out} is a part of the cohort. Name another file.")
    format = "parquet" if out is None else file_format(as_path(out), "parquet")
    edges = with_names(training_graph(opened), opened, "parent", "child")
    if out is not None:
        save_rows(edges.to_reader(), as_path(out), format)
    return edges


@progress.shown(None)
def related(cohort: Cohort | StrPath, code: str, *, graph: Any = None) -> pa.Table:
    """The edges that leave or reach a token, a code or a name, strongest first."""
    from ehrlake.experiment.graph import related_to, training_graph, with_names

    opened = as_cohort(cohort)
    edges = training_graph(opened) if graph is None else as_graph(graph)
    return with_names(related_to(edges, opened, str(code)), opened, "parent", "child")


@progress.shown(None)
def underlying_candidates(cohort: Cohort | StrPath) -> pa.Table:
    """The diagnoses most like a cohort's outcome, from which to choose those that `mnar` hides."""
    from ehrlake.experiment import graph

    opened = as_cohort(cohort)
    return graph.with_names(graph.underlying_candidates(opened), opened, "token")


@progress.shown(None)
def export(cohort: Cohort | StrPath, out: StrPath, *, format: str = "meds") -> Path:
    """Write a cohort's histories, labels and splits as a MEDS data set."""
    from ehrlake.cohort.meds import export_meds

    if format != "meds":
        raise unknown("format", format, ["meds"])
    export_meds(as_cohort(cohort), as_path(out))
    return as_path(out)

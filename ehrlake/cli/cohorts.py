"""The commands that make a cohort, and what is made of one."""

from pathlib import Path
from typing import Annotated

import ehrlake
from ehrlake.cli import options as shared
from ehrlake.cli.options import FLAG, argument, option
from ehrlake.cli.rendering import say, show
from ehrlake.errors import EhrlakeError

_STRONGEST_EDGES = 20


def studies(
    name: Annotated[str | None, argument("NAME", "One to print.")] = None,
) -> None:
    """List the built-in studies, or print one to start from."""
    import pyarrow as pa

    from ehrlake.study import built_in_studies, study_text

    if name:
        print(study_text(name), end="")
    else:
        known = built_in_studies()
        show(pa.table({"study": list(known), "description": list(known.values())}))


def extract(
    lake: shared.LakePath,
    study: Annotated[str, option("NAME|FILE", "A built-in study or a study file.")],
    out: shared.OutFolder,
    events: Annotated[bool, option(FLAG, "Keep the histories, which mechanisms need.")] = True,
    threads: shared.Threads = None,
    memory_limit: shared.MemoryLimit = None,
) -> None:
    """Build a study's cohort and features from a lake."""
    cohort = ehrlake.extract(
        lake, study, out, events=events, threads=threads, memory_limit=memory_limit
    )
    if len(cohort.matches):
        show(cohort.matches, "What each concept set matched", counts=True)
    show(cohort.attrition, "Attrition", counts=True)
    say("\n".join(["", *cohort.notes, f"Wrote {cohort.size()} to {out}"]))


def graph(
    cohort: shared.CohortPath,
    out: Annotated[Path | None, option("FILE", "Parquet, CSV or JSON.", "-o", "--out")] = None,
    related: Annotated[
        str | None, option("CODE", "Show the edges of a token, code or name.")
    ] = None,
    candidates: Annotated[
        bool, option(FLAG, "List candidate underlying conditions of the outcome.", "--candidates")
    ] = False,
    graph: shared.Graph = None,
) -> None:
    """Learn a cohort's knowledge graph, or ask what is related to a code."""
    if graph and (out or not related):
        raise EhrlakeError(
            "--graph names a saved graph to ask. Give it with --related, without -o."
        )
    edges = graph
    if out or not (related or candidates):
        edges = learnt = ehrlake.graph(cohort, out)
        if not related:
            show(learnt.slice(0, _STRONGEST_EDGES), "The strongest edges", digits=3)
        say(f"\n{len(learnt):,} edges" + (f", written to {out}" if out else ". -o FILE saves them"))
        if not len(learnt):
            say("An edge needs two kinds of token in a visit, such as a diagnosis and a drug.")
    if related:
        show(ehrlake.related(cohort, related, graph=edges), f"Related to {related}", digits=3)
    if candidates:
        found = ehrlake.underlying_candidates(cohort)
        show(found, "The diagnoses most like the outcome", digits=3)
        if not len(found):
            say("No diagnosis has a cosine similarity above 0.7.")


def inject(
    cohort: shared.CohortPath,
    mechanism: Annotated[str, option("NAME", "mcar, mar, mnar, random, graph or gap:ATTRIBUTE.")],
    rate: Annotated[float, option("P", "The share of the selected persons' events to remove.")],
    out: shared.OutFolder,
    seed: shared.Seed = 0,
    graph: shared.Graph = None,
) -> None:
    """Write a copy of a cohort with events removed and features rebuilt."""
    degraded = ehrlake.inject(cohort, out, mechanism=mechanism, rate=rate, seed=seed, graph=graph)
    done = degraded.injections[-1]
    say(
        f"Selected {done['selected']:,} persons and removed {done['removed']:,} of their "
        f"{done['selected_events']:,} {done['counted']}, of {done['events']:,} in all. "
        f"That left {done['emptied']:,} persons with none.\nWrote {degraded.size()} to {out}"
    )


def export(
    cohort: shared.CohortPath,
    out: shared.OutFolder,
    format: Annotated[str, option("meds", "The format to write.")] = "meds",
) -> None:
    """Write a cohort as a MEDS data set, with labels and splits."""
    say(f"Wrote {ehrlake.export(cohort, out, format=format)}")

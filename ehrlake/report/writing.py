"""The files of a report."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from ehrlake import progress
from ehrlake.experiment.analysis.tables import Analyses
from ehrlake.lake.export import write_csv
from ehrlake.report.compose import compose
from ehrlake.report.disclosure import Rule
from ehrlake.report.disclosure.release import Release, release
from ehrlake.report.figures.drawing import render
from ehrlake.report.page import Page, html


def write_report(analyses: Sequence[Analyses], folder: Path) -> list[str]:
    """Write report.html, tables/ and figures/ for sharing, and private/report.html.

    Returns the answers that open the shareable report, without their evidence.
    """
    svg = cache(render)
    for name in ("figures", "tables"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    (folder / "private").mkdir(mode=0o700, exist_ok=True)
    with progress.step("Writing the report", 2) as advance:
        cohorts = [release(a.shared, Rule(a.shared.study.evaluate.min_cell)) for a in analyses]
        shared = compose(cohorts)
        (folder / "report.html").write_text(html(shared, svg), encoding="utf-8")
        for figure in shared.figures():
            (folder / "figures" / f"{figure.name}.svg").write_bytes(svg(figure.chart))
        _write_tables(cohorts, folder / "tables")
        advance(1)
        private = compose([release(each.private, Rule(0)) for each in analyses], shared=cohorts)
        (folder / "private" / "report.html").write_text(html(private, svg), encoding="utf-8")
        advance(1)
    return [*shared.cautions, *_answers(shared)]


def _answers(page: Page) -> Iterator[str]:
    """A finding that has no section brings its evidence along, as it does on the page."""
    for summary in page.summaries:
        for finding in chain(*summary.findings.values()):
            text = finding.answer if finding.anchor else f"{finding.answer} {finding.evidence}"
            yield (f"{summary.title}: {text}" if summary.title else text).strip()


def _write_tables(cohorts: Sequence[Release], folder: Path) -> None:
    for name in cohorts[0].tables:
        if parts := [_flat(results, name) for results in cohorts if len(results.tables[name])]:
            write_csv(pa.concat_tables(parts), folder / f"{name}.csv")


def _flat(results: Release, name: str) -> pa.Table:
    """The table with its cohort's name, and with lists as text."""
    table = results.tables[name]
    columns = {
        column: pc.binary_join(values, " | ") if pa.types.is_list(values.type) else values
        for column, values in zip(table.column_names, table.columns, strict=True)
    }
    return pa.table({"cohort": pa.repeat(results.name, len(table)), **columns})

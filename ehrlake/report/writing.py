"""The files of a report."""

from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from ehrlake import progress
from ehrlake.experiment.analysis.tables import Analyses
from ehrlake.lake.export import write_csv
from ehrlake.report.answers import answers
from ehrlake.report.compose import cautions, compose
from ehrlake.report.disclosure import Rule
from ehrlake.report.disclosure.release import Release, release
from ehrlake.report.figures import Chart
from ehrlake.report.page import html

_FORMATS = ("svg", "pdf")


def _shared(analyses: Sequence[Analyses]) -> list[Release]:
    return [release(each.shared, Rule(each.shared.study.evaluate.min_cell)) for each in analyses]


def findings(analyses: Sequence[Analyses]) -> list[str]:
    """The sentences that open the shareable report."""
    cohorts = _shared(analyses)
    return cautions(cohorts) + [
        f"{results.name}: " * (len(cohorts) > 1) + f"{each.answer} {each.evidence}".strip()
        for results in cohorts
        for each in answers(results)
    ]


def write_report(analyses: Sequence[Analyses], folder: Path) -> None:
    """Write report.html, tables/ and figures/ for sharing, and private/report.html."""
    from ehrlake.report.figures.drawing import render

    cohorts = _shared(analyses)
    shared = compose(cohorts, private=False)
    private = compose([release(each.private, Rule(0)) for each in analyses], private=True)
    formats = {figure.chart: _FORMATS[:1] for figure in private.figures()}
    formats |= {figure.chart: _FORMATS for figure in shared.figures()}
    drawn: dict[Chart, dict[str, bytes]] = {}
    with progress.step("Writing the report", len(formats)) as advance:
        for chart, wanted in formats.items():
            drawn[chart] = render(chart, wanted)
            advance(1)
    for name in ("figures", "tables"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    (folder / "private").mkdir(mode=0o700, exist_ok=True)
    for figure in shared.figures():
        for suffix, content in drawn[figure.chart].items():
            (folder / "figures" / f"{figure.name}.{suffix}").write_bytes(content)
    for name in cohorts[0].tables:
        if parts := [_flat(results, name) for results in cohorts if len(results.tables[name])]:
            write_csv(pa.concat_tables(parts), folder / "tables" / f"{name}.csv")
    for page, path in ((shared, "report.html"), (private, "private/report.html")):
        (folder / path).write_text(html(page, lambda chart: drawn[chart]["svg"]), encoding="utf-8")


def _flat(results: Release, name: str) -> pa.Table:
    """The table with its cohort's name, and with lists as text."""
    table = results.tables[name]
    columns = {
        column: pc.binary_join(values, " | ") if pa.types.is_list(values.type) else values
        for column, values in zip(table.column_names, table.columns, strict=True)
    }
    return pa.table({"cohort": pa.repeat(results.name, len(table)), **columns})

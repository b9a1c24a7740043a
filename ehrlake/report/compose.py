"""The page of a report, from the protected results of its cohorts."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from ehrlake.folders import versions
from ehrlake.report import cells, fits
from ehrlake.report.answers import answers
from ehrlake.report.disclosure.release import Release
from ehrlake.report.figures import Chart, Curve, Dots, Heatmap, Lines
from ehrlake.report.page import Block, Figure, Finding, Page, Section, Table, Text
from ehrlake.report.sections import SECTIONS, simulation
from ehrlake.report.sections.marks import mark
from ehrlake.report.sections.performance import metric_title

_LONGEST_STEM = 40


def cautions(cohorts: Sequence[Release]) -> list[str]:
    made_up = [results.name for results in cohorts if results.synthetic]
    whose = (
        f"The records of {cells.listed(made_up)}"
        if len(made_up) < len(cohorts)
        else "These records"
    )
    return [f"{whose} are synthetic. The results say nothing about real patients."] * bool(made_up)


def compose(cohorts: Sequence[Release], private: bool) -> Page:
    """With several cohorts, each is a part of the page and prefixes its anchors and file names."""
    findings: list[Finding] = []
    sections = [
        Section("cohorts", "The cohorts side by side", _shown(_overview(cohorts), "", private))
    ]
    for number, results in enumerate(cohorts, 1):
        part = results.name if len(cohorts) > 1 else ""
        slug = "-".join(re.findall("[a-z0-9]+", part.lower()))[:_LONGEST_STEM]
        prefix = f"{number}-{slug}-" if len(cohorts) > 1 else ""
        own = [
            Section(prefix + anchor, title, _shown(blocks(results), prefix, private), part)
            for anchor, (title, blocks) in SECTIONS.items()
        ]
        anchors = {section.anchor for section in own if section.blocks}
        findings += [
            replace(f, anchor=(prefix + f.anchor) * (prefix + f.anchor in anchors), part=part)
            for f in answers(results)
        ]
        sections += own
    sections.append(Section("versions", "Software", [_versions()]))
    warnings = cautions(cohorts)
    if private:
        warnings.append(
            "Private: no small count is protected here. Keep this file with the records."
        )
    rules = dict.fromkeys(results.rule.explanation() for results in cohorts)
    return Page(
        title=cells.listed([results.name for results in cohorts], most=4),
        subtitle=cohorts[0].study.description * (len(cohorts) == 1)
        or "How missing data affects prediction, and for whom",
        sections=[section for section in sections if section.blocks],
        findings=findings,
        cautions=warnings,
        footer=f"{' '.join(rules)} A dash marks a value that is undefined.",
    )


def _shown(blocks: Iterable[Block], prefix: str, private: bool) -> list[Block]:
    """Without empty tables, and with a word in place of each empty figure."""
    shown: list[Block] = []
    for block in blocks:
        if isinstance(block, Figure) and not any(_panels(block.chart).values()):
            shown.append(
                Text(f"{block.title}: not drawn, as too few persons stand behind it.", "note")
            )
        elif isinstance(block, Figure):
            shown.append(replace(_without_blank_panels(block), name=prefix + block.name))
        elif isinstance(block, Text):
            shown.append(block)
        elif block.rows:
            shown.append(replace(block, source="") if private else block)
    return shown


def _panels(chart: Chart) -> dict[str, bool]:
    """Whether each panel has anything to draw."""
    values: list[tuple[str, float | None]] = [("", 0)]
    if isinstance(chart, Dots):
        values = [(each.panel, each.value) for each in chart.marks]
    elif isinstance(chart, Lines):
        values = [(curve.panel, point.y) for curve in chart.curves for point in curve.points]
    elif isinstance(chart, Heatmap):
        values = [("", tile.value) for tile in chart.tiles]
    return {panel: False for panel, _ in values} | {p: True for p, v in values if v is not None}


def _without_blank_panels(figure: Figure) -> Figure:
    chart, filled = figure.chart, _panels(figure.chart)
    if isinstance(chart, Dots):
        chart = replace(chart, marks=tuple(m for m in chart.marks if filled[m.panel]))
    elif isinstance(chart, Lines):
        chart = replace(chart, curves=tuple(c for c in chart.curves if filled.get(c.panel)))
    blank = [panel for panel, drawn in filled.items() if not drawn]
    said = f" Not drawn, for too few persons: {cells.listed(blank, len(blank))}." * bool(blank)
    return replace(figure, chart=chart, caption=figure.caption + said)


def _overview(cohorts: Sequence[Release]) -> Iterator[Block]:
    if len(cohorts) < 2:
        return
    marks = tuple(
        mark(row, results.name, panel=metric_title(row["metric"]))
        for results in cohorts
        for row in fits.main_rows(results, "metrics", **fits.EVERYONE, metric=["auroc", "log_loss"])
    )
    caption = "For each cohort's headline run, with 95% intervals."
    yield Figure("cohorts", "Performance on whole records", Dots(marks), caption)
    curves = tuple(
        Curve(points, simulation.panel(*key), results.name)
        for results in cohorts
        if (fit := fits.main_fit(results))
        for key, points in simulation.curves(results, fit, "auroc").items()
    )
    if len({curve.series for curve in curves}) > 1:
        chart = Lines(curves, "Rate of removal", "AUROC", "x")
        yield Figure(
            "cohorts-removal", "AUROC of each cohort under removal", chart, simulation.BANDS
        )


def _versions() -> Table:
    return Table("Versions", ["Software", "Version"], list(versions().items()), labels=2)

"""The page of a report, from the protected results of its cohorts."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import zip_longest

from ehrlake.folders import versions
from ehrlake.report import cells
from ehrlake.report.answers import answers
from ehrlake.report.disclosure import HIDDEN
from ehrlake.report.disclosure.release import Release
from ehrlake.report.figures import Dots, Heatmap, Lines
from ehrlake.report.page import Block, Figure, Finding, Page, Section, Summary, Table, Text
from ehrlake.report.sections import SECTIONS
from ehrlake.report.sections.overview import overview

_LONGEST_STEM = 40
_PURPOSE = "How missing data affects prediction, and for whom"
_PRIVATE = "Private: no small count is protected here. Keep this file with the records."


def compose(cohorts: Sequence[Release], *, shared: Sequence[Release] = ()) -> Page:
    """The shared page, or the private one if the `shared` results are given beside the cohorts.

    With several cohorts, each is a part of the page and prefixes its anchors and file names.
    """
    several, private = len(cohorts) > 1, bool(shared)
    summaries, sections = [], []
    if several:
        sections.append(Section("cohorts", "The cohorts side by side", _shown(overview(cohorts))))
    for number, (results, counterpart) in enumerate(zip_longest(cohorts, shared), 1):
        part = results.name if several else ""
        prefix = f"{number}-{_slug(part)}-" if several else ""
        own = [
            Section(prefix + anchor, title, shown, part)
            for anchor, (title, blocks) in SECTIONS.items()
            if (shown := _shown(blocks(results), prefix))
        ]
        findings = {
            question: [_linked(finding, prefix, own) for finding in found]
            for question, found in answers(results, counterpart).items()
        }
        summaries.append(Summary(findings, part, results.study.description if several else ""))
        sections += own
    software = Table("Versions", ["Software", "Version"], list(versions().items()), labels=2)
    sections.append(Section("versions", "Software", [software]))
    rules = dict.fromkeys(results.rule.explanation() for results in cohorts)
    return Page(
        title=cells.listed([results.name for results in cohorts], most=4),
        subtitle=_PURPOSE if several else cohorts[0].study.description or _PURPOSE,
        sections=sections,
        summaries=summaries,
        cautions=_synthetic(cohorts) + ([_PRIVATE] if private else []),
        footer=f"{' '.join(rules)} A dash marks a value that is undefined.",
        private=private,
    )


def _synthetic(cohorts: Sequence[Release]) -> list[str]:
    made_up = [results.name for results in cohorts if results.synthetic]
    if not made_up:
        return []
    every = len(made_up) == len(cohorts)
    whose = "These records" if every else f"The records of {cells.listed(made_up)}"
    return [f"{whose} are synthetic. The results say nothing about real patients."]


def _slug(name: str) -> str:
    return "-".join(re.findall("[a-z0-9]+", name.lower()))[:_LONGEST_STEM]


def _linked(finding: Finding, prefix: str, sections: Sequence[Section]) -> Finding:
    anchor = prefix + finding.anchor
    return replace(finding, anchor=anchor if any(s.anchor == anchor for s in sections) else "")


def _shown(blocks: Iterable[Block], prefix: str = "") -> list[Block]:
    """Without empty tables, and with a word in place of what a figure cannot draw."""
    return [
        _drawable(replace(block, name=prefix + block.name)) if isinstance(block, Figure) else block
        for block in blocks
        if not isinstance(block, Table) or block.rows
    ]


def _drawable(figure: Figure) -> Figure | Text:
    """The figure without its blank panels, or a note if it is all blank."""
    chart, caption = figure.chart, figure.caption
    if isinstance(chart, Dots):
        panels = [mark.panel for mark in chart.marks]
        filled = {mark.panel for mark in chart.marks if mark.value is not None}
        chart = replace(chart, marks=tuple(m for m in chart.marks if m.panel in filled))
        if any(mark.absent == HIDDEN and mark.series for mark in chart.marks):
            caption += " A row lacks the dots that are hidden."
    elif isinstance(chart, Lines):
        panels = [curve.panel for curve in chart.curves if curve.points]
        filled = {c.panel for c in chart.curves if any(point.y is not None for point in c.points)}
        chart = replace(chart, curves=tuple(c for c in chart.curves if c.panel in filled))
    elif isinstance(chart, Heatmap):
        panels, filled = [], {"" for tile in chart.tiles if tile.value is not None}
    else:
        return figure
    if not filled:
        return Text(f"{figure.title}: not drawn, as too few persons stand behind it.", "note")
    if blank := [panel for panel in dict.fromkeys(panels) if panel not in filled]:
        caption += f" Not drawn, for too few persons: {cells.listed(blank)}."
    return replace(figure, chart=chart, caption=caption)

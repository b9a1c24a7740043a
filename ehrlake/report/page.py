"""What a page is made of, and how it becomes one HTML file that needs nothing else."""

import base64
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from jinja2 import Environment, PackageLoader, StrictUndefined

from ehrlake.report.figures import Chart
from ehrlake.report.figures.drawing import render


@dataclass(frozen=True)
class Text:
    """A paragraph. A note is set small, a caution stands out, and a quote is meant for copying."""

    text: str
    style: Literal["plain", "note", "caution", "quote", "heading"] = "plain"


@dataclass(frozen=True)
class Table:
    """Cells as text. The first `labels` columns are names; the others are set as numbers."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    caption: str = ""
    labels: int = 1
    folded: bool = False
    source: str = ""
    """The stem of the CSV file with the same numbers."""


@dataclass(frozen=True)
class Figure:
    """`name` is the stem of its files, and never holds a user's text."""

    name: str
    title: str
    chart: Chart
    caption: str = ""


Block: TypeAlias = Text | Table | Figure


@dataclass(frozen=True)
class Section:
    anchor: str
    title: str
    blocks: Sequence[Block]
    part: str = ""
    """What the section belongs to, where a page has several parts."""


@dataclass(frozen=True)
class Finding:
    """An answer for the top of the page. With its evidence, it also opens the section `anchor`."""

    answer: str
    evidence: str = ""
    anchor: str = ""
    minor: bool = False
    """It only opens its section."""
    named: frozenset[str] = frozenset()
    """Whom it finds to fare worse, by which the two reports are compared."""


@dataclass(frozen=True)
class Summary:
    """Findings under their questions. They have a title where a page has several parts."""

    findings: Mapping[str, Sequence[Finding]]
    title: str = ""
    description: str = ""


@dataclass(frozen=True)
class Page:
    title: str
    subtitle: str
    sections: Sequence[Section]
    summaries: Sequence[Summary]
    cautions: Sequence[str] = ()
    """What the reader must know before anything else, such as that the records are synthetic."""
    footer: str = ""
    private: bool = False
    """A private page says so on each printed sheet, and names no CSV file: those are protected."""

    def findings(self) -> Iterator[Finding]:
        return (f for summary in self.summaries for own in summary.findings.values() for f in own)

    def figures(self) -> Iterator[Figure]:
        return (b for section in self.sections for b in section.blocks if isinstance(b, Figure))


def html(page: Page, svg: Callable[[Chart], bytes] = render) -> str:
    """The page, with its figures inside it. All text is escaped."""
    environment = Environment(
        loader=PackageLoader("ehrlake.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.tests["figure"] = lambda block: isinstance(block, Figure)
    environment.tests["table"] = lambda block: isinstance(block, Table)
    environment.filters["image"] = lambda chart: base64.b64encode(svg(chart)).decode("ascii")
    return environment.get_template("page.html").render(page=page)

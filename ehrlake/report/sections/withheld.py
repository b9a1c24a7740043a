"""The tests that a model leans on."""

from collections.abc import Iterator, Sequence

from ehrlake.experiment.analysis.tables import ALL
from ehrlake.report import cells, conditions, fits, wording
from ehrlake.report.disclosure.release import Release
from ehrlake.report.figures import Dots
from ehrlake.report.page import Block, Figure, Table, Text
from ehrlake.report.rows import Row
from ehrlake.report.sections.marks import dots_figure, group_mark, mark

_MOST_DRAWN = 20
_MOST_BY_GROUP = 5
_LOSSES = {"auroc": "Fall in AUROC", "log_loss": "Rise in log loss"}


def withheld(results: Release) -> Iterator[Block]:
    rows = fits.headline_rows(results, "withheld", metric=list(_LOSSES), group_by=ALL)
    if not rows:
        return
    yield Text(
        "Each test was withheld in turn when predicting, as if it had never been done, and the "
        "model was left as it was. This shows what the model leans on. It is no measure of a "
        "test's clinical worth, and tests that stand in for one another each look dispensable."
    )
    found = {(row["withheld"], row["metric"]): row for row in rows}
    tests, panels = (conditions.ranked_losses(results, panels=each) for each in (False, True))
    yield _figure(results, "test", tests, found)
    if panels:
        yield _figure(results, "panel", panels, found)
    yield from _by_group(results, [row["withheld"] for row in tests[:_MOST_BY_GROUP]])
    yield Table(
        "The loss from withholding each test and panel",
        ["Withheld", *_LOSSES.values()],
        [
            [
                _with_members(row),
                *(wording.estimate(results, found[row["withheld"], m], "loss") for m in _LOSSES),
            ]
            for row in (*tests, *panels)
        ],
        folded=True,
        source="withheld",
    )


def _with_members(row: Row) -> str:
    members = f" ({cells.listed(row['features'], 6)})" if row["panel"] else ""
    return f"{row['withheld']}{members}"


def _figure(
    results: Release, noun: str, ranked: Sequence[Row], found: dict[tuple[str, str], Row]
) -> Figure:
    marks = tuple(
        mark(found[row["withheld"], metric], row["withheld"], "loss", panel=title)
        for row in ranked[:_MOST_DRAWN]
        for metric, title in _LOSSES.items()
    )
    caption = f"For {fits.description(results)}, with paired 95% intervals."
    if len(ranked) > _MOST_DRAWN:
        caption += f" These are the first {_MOST_DRAWN} of {len(ranked)}."
    chart = Dots(marks, "Right is worse", reference=0)
    return Figure(f"{noun}s-that-matter", f"The loss from withholding each {noun}", chart, caption)


def _by_group(results: Release, tests: list[str]) -> Iterator[Block]:
    rows = fits.headline_rows(results, "withheld", metric="auroc", withheld=tests)
    if any(row["group_by"] != ALL for row in rows):
        rows.sort(key=lambda row: tests.index(row["withheld"]))
        marks = tuple(group_mark(row, "loss", panel=row["withheld"]) for row in rows)
        chart = Dots(marks, "Fall in AUROC (right is worse)", reference=0, same_scale=True)
        title = "The loss from withholding the leading tests, by group"
        yield dots_figure("tests-by-group", title, chart, "With paired 95% intervals.")

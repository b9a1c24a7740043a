"""What the records lack as they are, and whose records lack it."""

from collections.abc import Iterator
from functools import partial
from string import ascii_uppercase

from ehrlake.experiment.analysis.tables import ALL
from ehrlake.report import cells, names, wording
from ehrlake.report.cells import cell
from ehrlake.report.disclosure.release import Release
from ehrlake.report.figures import Bin, Dots, Heatmap, Histogram, Tile
from ehrlake.report.page import Block, Figure, Table, Text
from ehrlake.report.rows import Row, gathered
from ehrlake.report.sections.marks import MOST_ROWS, dots_figure, group_mark, plotted

_MOST_GROUPS = 36
_MOST_PATTERNS = 12
_MOST_PATTERN_FEATURES = 24
_BOUNDS = {"<10%": 0.0, ">90%": 1.0}


def _incomplete_features(results: Release) -> list[str]:
    """The features that anyone lacks, the most often missing first."""
    rows = results.rows("missingness", group_by=ALL, split=ALL)
    rows.sort(key=lambda row: -(_shade(row) or 0))
    return [row["feature"] for row in rows if row["missing"] != 0]


def _shade(row: Row) -> float | None:
    return _BOUNDS.get(row["share_bound"], plotted(row["share"]))


def missingness(results: Release) -> Iterator[Block]:
    if not (features := _incomplete_features(results)):
        return
    if not wording.uses_features(results):
        yield Text(
            "The model reads coded events, not these features. They show how complete the "
            "records are."
        )
    yield _by_group(results, features)
    by_feature = gathered(results.rows("missingness", group_by=ALL), "feature")
    splits = results.values("missingness", "split")
    yield Table(
        "Share of persons who lack each feature",
        ["Feature", *(names.SPLITS[split] for split in splits)],
        [
            [feature, *(row["share_bound"] or cell(row, "share", cells.share) for row in rows)]
            for feature, rows in by_feature.items()
        ],
        folded=len(by_feature) > 15,
        source="missingness",
    )
    yield from _patterns(results, features)
    yield from _histogram(results)
    yield from _model(results)
    yield _complete_cases(results)


def _histogram(results: Release) -> Iterator[Block]:
    rows = [row for row in results.rows("missing_counts") if row["persons"] is not None]
    if len(rows) > 1:
        bins = tuple(Bin(row["low"], row["high"], row["persons"] / row["n"]) for row in rows)
        chart = Histogram(bins, "Number of missing features")
        caption = "A wide bar spreads its persons evenly over the numbers that it covers."
        yield Figure("missing-counts", "How many features a person lacks", chart, caption)


def _by_group(results: Release, features: list[str]) -> Figure:
    by_feature = gathered(results.rows("missingness", split=ALL, feature=features), "feature")
    groups = len(by_feature[features[0]])

    def spread(feature: str) -> float:
        shares = [row["share"] for row in by_feature[feature] if row["share"] is not None] or [0.0]
        return float(max(shares) - min(shares))

    drawn = set(sorted(features, key=spread, reverse=True)[:MOST_ROWS])
    tiles = tuple(
        Tile(feature, names.group(row), _shade(row), _tile_text(row), names.heading(row))
        for feature in features
        if feature in drawn
        for row in by_feature[feature][:_MOST_GROUPS]
    )
    caption = "Darker is more often missing. "
    if len(features) > len(drawn):
        which = "differ most between groups" if groups > 1 else "are missing most often"
        caption += f"Of {len(features)} features that anyone lacks, these {len(drawn)} {which}."
    else:
        caption += "Features that nobody lacks are not drawn."
    if groups > _MOST_GROUPS:
        caption += " Further groups are in the CSV file."
    if any(tile.value is None for tile in tiles):
        caption += " A dot stands for a hidden share."
    title = "Share of persons who lack each feature, by group"
    return Figure("missingness-by-group", title, Heatmap(tiles), caption)


def _tile_text(row: Row) -> str:
    if row["share"] is None:
        return str(row["share_bound"] or "\N{MIDDLE DOT}")
    return cells.percent(row["share"])


def _patterns(results: Release, features: list[str]) -> Iterator[Block]:
    rows = [r for r in results.rows("patterns") if r["features"] is not None and r["persons"]]
    rows = rows[:_MOST_PATTERNS]
    if len(rows) < 2:
        return
    lacking = [set(row["features"]) for row in rows]
    # Features that tell the patterns apart come first, as the others would look all alike.
    anywhere = [feature for feature in features if any(feature in each for each in lacking)]
    anywhere.sort(key=lambda feature: all(feature in each for each in lacking))
    drawn = anywhere[:_MOST_PATTERN_FEATURES]
    tiles = tuple(
        Tile(
            feature,
            cell(row, "share", cells.share),
            float(feature in lacking[number]),
            heading=ascii_uppercase[number],
        )
        for feature in drawn
        for number, row in enumerate(rows)
    )
    caption = "Each column is one combination of missing features, which are dark."
    if len(anywhere) > len(drawn):
        caption += f" {len(anywhere) - len(drawn)} further features are in the CSV file."
    chart = Heatmap(tiles, column_label="Pattern, and the share of persons who have it")
    yield Figure("missingness-patterns", "The commonest patterns of missingness", chart, caption)


def _model(results: Release) -> Iterator[Block]:
    rows = [row for row in results.rows("missingness_model") if row["group_by"] != ALL]
    if not rows:
        return
    marks = tuple(group_mark(row, "coefficient") for row in rows)
    yield dots_figure(
        "missingness-model",
        "Who has more missing data",
        Dots(marks, "Further missing features, against the average group", reference=0),
        "Least squares of the number of missing features on all group columns at once, "
        "with 95% intervals.",
    )
    signed = partial(cells.number, decimals=2, signed=True)
    yield Table(
        "Regression of the number of missing features on the groups",
        ["By", "Group", "Coefficient", "Low", "High", "p"],
        [
            [names.heading(row), "Intercept" if row["group_by"] == ALL else row["group"]]
            + [cell(row, column, signed) for column in ("coefficient", "ci_low", "ci_high")]
            + [cell(row, "pvalue", cells.p_value)]
            for row in results.rows("missingness_model")
        ],
        "The coefficients of each column sum to zero.",
        labels=2,
        folded=True,
        source="missingness_model",
    )


def _complete_cases(results: Release) -> Table:
    rows = results.rows("complete_cases")
    return Table(
        "Whom a complete-case analysis would keep",
        ["By", "Group", "Persons", "Complete", "Share kept", "Prevalence among those kept"],
        [
            [
                *names.group_cells(row),
                cell(row, "n"),
                cell(row, "complete"),
                cell(row, "share", cells.share),
                cell(row, "complete_prevalence", cells.share),
            ]
            for row in rows
        ],
        "It would drop everyone who lacks any feature.",
        labels=2,
        folded=not any(row["complete"] for row in rows[1:] or rows),
        source="complete_cases",
    )

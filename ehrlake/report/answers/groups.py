"""For whom the model does worse, and who loses most with their data."""

from collections.abc import Iterator, Sequence

from ehrlake.experiment.analysis.tables import ALL, LACKING, N_MISSING
from ehrlake.report import cells, conditions, fits, names, wording
from ehrlake.report.cells import listed, percent
from ehrlake.report.conditions import rate_of
from ehrlake.report.disclosure.release import Release
from ehrlake.report.page import Finding
from ehrlake.report.rows import Row, gathered

_LEVEL = 0.05


def served_worst(results: Release) -> Iterator[Finding]:
    rows = fits.headline_rows(results, "disparities", metric=["auroc", "recall"])
    if not (rows := [row for row in rows if row["group_by"] != N_MISSING]):
        return
    by_auroc, by_recall = (_compared(rows, metric) for metric in ("auroc", "recall"))
    if not by_auroc:
        yield Finding("The groups hold too few cases to be compared here.", "", "fairness")
        return
    worse, missed = ([r for r in own if r["verdict"] == "worse"] for own in (by_auroc, by_recall))
    nearest = min(by_auroc, key=_lead)
    sentences = []
    if worse:
        sentences.append(f"The model does worse for {_behind(results, worse)}.")
    if missed:
        sentences.append(f"The model misses more cases among {_behind(results, missed)}.")
    if not sentences:
        sentences.append(_none_worse(results, by_auroc, nearest))
    if len(by_auroc) < sum(row["metric"] == "auroc" for row in rows):
        sentences.append("Some groups hold too few cases to be judged.")
    if len(by_recall) < len(by_auroc):
        which = "for some groups" if by_recall else "between groups"
        sentences.append(f"Missed cases cannot be compared {which}.")
    evidence = [
        f"For {names.persons_of(row)}, {names.metric(row['metric'])} differs from the others' by "
        f"{wording.change(results, row, named=True)}."
        for row in [worse[0] if worse else nearest, *missed[:1]]
    ]
    yield Finding(" ".join(sentences), " ".join(evidence), "fairness", named=_named(worse + missed))


def _compared(rows: Sequence[Row], metric: str) -> list[Row]:
    """The groups that have a verdict, or else those that have a difference. The lowest is first."""
    shown = [row for row in rows if row["metric"] == metric and row["difference"] is not None]
    return sorted([r for r in shown if r["verdict"]] or shown, key=lambda row: row["difference"])


def _lead(row: Row) -> float:
    """A difference in widths of its interval, or a tiny group would always seem furthest behind."""
    width = row["ci_high"] - row["ci_low"] if row["verdict"] else 0
    return float(row["difference"] / (width or 1))


def _named(rows: Sequence[Row]) -> frozenset[str]:
    return frozenset(f"{row['metric']} of {names.persons_of(row)}" for row in rows)


def _none_worse(results: Release, by_auroc: Sequence[Row], nearest: Row) -> str:
    if len({row["value"] for row in by_auroc}) == 1:
        return f"AUROC is {wording.value(results, nearest)} in every group."
    who = _behind(results, [nearest])
    if not nearest["verdict"]:
        return f"Without intervals, any difference between groups may be chance. Lowest: {who}."
    return (
        "No group is clearly served worse, which does not prove equality. "
        f"The strongest hint is for {who}."
    )


def _behind(results: Release, rows: Sequence[Row]) -> str:
    """The groups, the first with its value against the others'."""
    first, *others = map(names.persons_of, rows)
    row = rows[0]
    if row["metric"] == "recall":
        values = f"it finds {percent(row['value'])}, against {percent(row['others'])}"
    else:
        values = f"AUROC {wording.value(results, row)}, against "
        values += wording.value(results, row, "others")
    return listed([f"{first} ({values} for others)", *others], 3)


def gap(results: Release) -> Iterator[Finding]:
    rich_rate = results.study.simulate.rich_rate
    where = {"group": LACKING, "scenario": conditions.main_scenario(results), "metric": "auroc"}
    rows = fits.headline_rows(results, "effects", mechanism=conditions.gaps(results), **where)
    rows = [row for row in rows if row["difference"] is not None and rate_of(row) > rich_rate]
    highest = [max(own, key=rate_of) for own in gathered(rows, "mechanism").values()]
    if not highest:
        return

    def lacking(row: Row) -> str:
        return wording.gap_sides(results, row["mechanism"])[0]

    def falls(rows: Sequence[Row]) -> str:
        return listed([f"by {-row['difference']:.2f} for {lacking(row)}" for row in rows])

    harmed = [row for row in highest if row["verdict"] == "worse"]
    unsure = [row for row in highest if wording.unsettled_fall(row)]
    claims = []
    if harmed:
        claims.append(f"falls {falls(harmed)}")
    if unsure:
        claims.append(f"seems to fall {falls(unsure)}, but {wording.too_few_replicates(results)}")
    claim = ". It also ".join(claims) or "does not clearly fall for that group"
    evidence = " ".join(
        f"AUROC for {lacking(row)} changes by {wording.change(results, row)} from a loss of "
        f"{cells.rate(rich_rate)} to one of {cells.rate(rate_of(row))}."
        for row in highest
    )
    yield Finding(f"When one group loses more than others, AUROC {claim}.", evidence, "losers")


def vulnerable(results: Release) -> Iterator[Finding]:
    scenario = conditions.main_scenario(results)
    rows = fits.headline_rows(results, "vulnerability", metric="auroc", scenario=scenario)
    rows = [row for row in rows if row["ci_low"] is not None and row["group_by"] != N_MISSING]
    if not rows:
        return
    # One condition, chosen beforehand: the intervals hold for its groups, not across conditions.
    top = max(rows, key=rate_of)
    rows = [r for r in rows if (r["mechanism"], rate_of(r)) == (top["mechanism"], rate_of(top))]
    rows.sort(key=lambda row: row["difference"])
    worse = [row for row in rows if row["verdict"] == "worse"]
    row = (worse or rows)[0]
    if worse:
        claim = f"the harm is greater for {listed([names.persons_of(row) for row in worse], 3)}"
    elif wording.unsettled_fall(row):
        claim = f"{names.persons_of(row)} may suffer more, but "
        claim += wording.too_few_replicates(results)
    else:
        claim = "none clearly suffers more than the others"
    own, others = (wording.value(results, row, each, signed=True) for each in ("change", "others"))
    evidence = (
        f"Under {names.mechanism(row['mechanism']).term} at {cells.rate(rate_of(row))}, AUROC "
        f"changes by {own} for {names.persons_of(row)} and by {others} for the others, a "
        f"difference of {wording.change(results, row, named=True)}."
    )
    answer = f"When all groups lose the same share, {claim}."
    yield Finding(answer, evidence, "losers", named=_named(worse))


def as_shared(private: Release, shared: Release) -> Iterator[Finding]:
    """The shared report's verdicts on groups, where they are not those of the private one."""
    for answer in (served_worst, vulnerable):
        for own, other in zip(answer(private), answer(shared), strict=False):
            if own.named != other.named:
                yield Finding(
                    f"The shared report says: “{other.answer}”",
                    "It merges or hides small groups. That can conceal a difference, or make a "
                    "borderline one clear by leaving fewer groups to compare.",
                )


def thin_records(results: Release) -> Iterator[Finding]:
    complete = results.row("complete_cases", group_by=ALL)
    shares = results.rows("missingness", group_by=ALL, split=ALL)
    if complete is None or not shares or not wording.uses_features(results):
        return
    if all(row["missing"] == 0 for row in shares):
        if not wording.is_audit(results):
            yield Finding("No value is missing for anyone in the records as they are.")
        return
    answer, evidence = "Some values are missing.", []
    if complete["complete"] == 0:
        answer = "Nobody has every value recorded."
    elif complete["share"] is not None:
        answer = f"{percent(1 - complete['share'])} of persons lack at least one value."
    if thinnest := _thinnest(results):
        answer += f" Records are thinner for {names.persons_of(thinnest)}."
        more = wording.estimate(results, thinnest, "coefficient", named=True)
        evidence.append(
            f"Other things equal, that group lacks {more} more features than the average group."
        )
    if mostly := sum(row["share_bound"] == ">90%" or (row["share"] or 0) > 0.5 for row in shares):
        evidence.append(f"Features that most persons lack: {mostly} of {len(shares)}.")
    yield Finding(answer, " ".join(evidence), "missingness", minor=thinnest is None)


def _thinnest(results: Release) -> Row | None:
    """The group with the largest coefficient, among those clearly above the average."""
    rows = results.rows("missingness_model")
    terms = [row for row in rows if row["group_by"] != ALL and row["pvalue"] is not None]
    # One of many is picked, so the level of its test is shared among them all.
    clear = [row for row in terms if row["pvalue"] * len(terms) < _LEVEL and row["coefficient"] > 0]
    return max(clear, key=lambda row: row["coefficient"], default=None)

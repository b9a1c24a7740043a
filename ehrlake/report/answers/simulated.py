"""Answers about data that was removed on purpose."""

from collections.abc import Iterator, Sequence
from itertools import takewhile

from ehrlake.report import cells, fits, names, wording
from ehrlake.report.cells import Row, listed, percent
from ehrlake.report.disclosure.release import Release
from ehrlake.report.page import Finding
from ehrlake.report.sections.marks import gathered
from ehrlake.report.sections.simulation import effects, main_scenario, mechanisms, rate_of


def _onset(rows: Sequence[Row]) -> float | None:
    """The lowest rate from which every higher one is clearly worse too."""
    worse = list(takewhile(lambda row: row["verdict"] == "worse", reversed(rows)))
    return rate_of(worse[-1]) if worse else None


def _measured(results: Release, scenario: str) -> dict[str, list[Row]]:
    """Each mechanism's rows that have a result."""
    fit = fits.main_fit(results)
    found = {
        mechanism: [row for row in rows if row["difference"] is not None]
        for (own, mechanism), rows in (effects(results, fit) if fit else {}).items()
        if own == scenario
    }
    return {mechanism: rows for mechanism, rows in found.items() if rows}


def _fall(results: Release, found: dict[str, list[Row]], things: str) -> str:
    """From which rate AUROC is lower under each mechanism, and how far it has moved at the end."""
    last = [rows[-1] for rows in found.values()]
    highest = wording.rate(top := max(map(rate_of, last)))
    by_onset: dict[float, list[str]] = {}
    for name, rows in found.items():
        if (onset := _onset(rows)) is not None:
            by_onset.setdefault(onset, []).append(name)
    unsure = [row["mechanism"] for row in last if wording.unsettled(row) and row["difference"] < 0]

    def under(own: list[str]) -> str:
        if len(own) == len(found) > 1:
            return "under every kind of loss tried"
        named = wording.plain_mechanism if len(found) < 4 else names.mechanism
        return f"under {listed([named(name) for name in own])}"

    if by_onset:
        first, *later = sorted(by_onset)
        lowest = first == min(rate_of(rows[0]) for rows in found.values())
        tried = f" (the {'lowest' if first < top else 'only'} rate tried)" * lowest
        answer = (
            f"AUROC clearly falls once affected persons lose {wording.rate(first)} of their "
            f"{things}{tried} {under(by_onset[first])}"
        )
        answer += "".join(f"; from {wording.rate(at)} {under(by_onset[at])}" for at in later) + "."
        if unsure:
            answer += f" It fell {under(unsure)} too, but {wording.too_few_replicates(results)}."
    elif unsure:
        answer = f"AUROC fell {under(unsure)}, but {wording.too_few_replicates(results)}."
    elif any(row["verdict"] == "worse" for rows in found.values() for row in rows):
        answer = "AUROC falls at some rates of removal, but not clearly at the highest."
    else:
        return f"Removing up to {highest} of {things} caused no clear fall in AUROC."
    ends = sorted((row["difference"] for row in last if rate_of(row) == top), reverse=True)
    span = dict.fromkeys(cells.number(end, signed=True) for end in (ends[0], ends[-1]))
    return f"{answer} At {highest} the change is {' to '.join(span)}."


def removal(results: Release) -> Iterator[Finding]:
    scenario = main_scenario(results)
    if not (found := _measured(results, scenario)):
        return
    things = wording.removed_things(results)
    answer = _fall(results, found, things + " in training" * (scenario == "train"))
    changes = [
        f"{wording.change(results, rows[-1])} under "
        f"{names.mechanism(name)} at {wording.rate(rate_of(rows[-1]))}"
        for name, rows in found.items()
    ]
    evidence = f"With {things} removed from {names.scenario(scenario)}, AUROC changes by "
    evidence += f"{listed(changes)}."
    if scenario != "train" and (trained := _measured(results, "train")):
        worst = min((rows[-1] for rows in trained.values()), key=lambda row: row["difference"])
        evidence += (
            " With only training records degraded, the worst of these is "
            f"{wording.change(results, worst)}."
        )
    yield Finding("When data is lost", answer, evidence, "simulation")


def mechanism(results: Release) -> Iterator[Finding]:
    rows = fits.main_rows(results, "contrasts", metric="auroc", scenario=main_scenario(results))
    rows = [row for row in rows if None not in (row["difference"], row["removed_share"])]
    pairs = gathered(rows, "mechanism", "against").values()
    furthest = [max(own, key=lambda row: row["removed_share"]) for own in pairs]
    if not furthest:
        return
    milder: dict[str, list[str]] = {}
    for row in furthest:
        if row["verdict"] in ("worse", "better"):
            pair = [names.mechanism(row["mechanism"]), names.mechanism(row["against"])]
            harsh, mild = pair if row["verdict"] == "worse" else pair[::-1]
            milder.setdefault(harsh, []).append(mild)
    claims = [
        f"the harm is greater under {harsh} than under {listed(own)}"
        for harsh, own in milder.items()
    ]
    clear = [row for row in furthest if row["verdict"] in ("worse", "better")]
    unsure = [row for row in furthest if wording.unsettled(row)]
    answer = "For the same amount of data lost, "
    if claims:
        answer += "; ".join(claims) + "."
    elif unsure:
        answer += f"the kinds of loss may differ, but {wording.too_few_replicates(results)}."
    else:
        answer += "the kinds of loss cannot be told apart."
    widest = max(clear or unsure or furthest, key=lambda row: abs(row["difference"]))
    evidence = (
        f"With {percent(widest['removed_share'])} of everyone's {wording.removed_things(results)} "
        f"gone, AUROC under {names.mechanism(widest['mechanism'])} minus that under "
        f"{names.mechanism(widest['against'])} is "
        f"{wording.change(results, widest, named=True)}."
    )
    if len(furthest) > 1:
        evidence += f" Such intervals hold for all {len(furthest)} pairs of mechanisms at once."
    yield Finding("Which kind of loss", answer, evidence, "simulation")


def gap(results: Release) -> Iterator[Finding]:
    where = {"metric": "auroc", "group": "data-lacking", "scenario": main_scenario(results)}
    rows = fits.main_rows(results, "effects", **where, mechanism=mechanisms(results, gaps=True))
    rich_rate = results.study.simulate.rich_rate
    rows = [row for row in rows if row["difference"] is not None and rate_of(row) > rich_rate]
    highest = [max(own, key=rate_of) for own in gathered(rows, "mechanism").values()]
    if not highest:
        return

    def lacking(rows: Sequence[Row]) -> str:
        return listed([wording.gap_sides(results, row["mechanism"])[0] for row in rows])

    if harmed := [row for row in highest if row["verdict"] == "worse"]:
        answer = f"When their records are thinner than others', AUROC falls for {lacking(harmed)}."
    elif unsure := [row for row in highest if wording.unsettled(row) and row["difference"] < 0]:
        answer = (
            f"With thinner records than others', AUROC fell for {lacking(unsure)}, but "
            f"{wording.too_few_replicates(results)}."
        )
    else:
        answer = "Thinning one group's records caused no clear fall in that group's AUROC."
    evidence = " ".join(
        f"AUROC for {wording.gap_sides(results, row['mechanism'])[0]} changes by "
        f"{wording.change(results, row)} from a loss of "
        f"{wording.rate(rich_rate)} to one of {wording.rate(rate_of(row))}."
        for row in highest
    )
    yield Finding("Unequal records", answer, evidence, "losers")


def vulnerable(results: Release) -> Iterator[Finding]:
    rows = fits.main_rows(results, "vulnerability", metric="auroc", scenario=main_scenario(results))
    rows = [row for row in rows if row["ci_low"] is not None and row["group_by"] != "n_missing"]
    if not rows:
        return
    # One condition, chosen beforehand: the intervals hold for its groups, not across conditions.
    top = max(rows, key=rate_of)
    rows = [r for r in rows if (r["mechanism"], rate_of(r)) == (top["mechanism"], rate_of(top))]
    rows.sort(key=lambda row: row["difference"])
    worse = [row for row in rows if row["verdict"] == "worse"]
    answer = "When all groups lose the same share of their data, "
    row = (worse or rows)[0]
    if worse:
        answer += f"the harm is greater for {listed([names.persons_of(row) for row in worse], 3)}."
    elif wording.unsettled(row) and row["difference"] < 0:
        answer += (
            f"{names.persons_of(row)} may suffer more, but {wording.too_few_replicates(results)}."
        )
    else:
        answer += "none clearly suffers more than the others."
    own, others = (wording.value(results, row, each, signed=True) for each in ("change", "others"))
    evidence = (
        f"Under {names.mechanism(row['mechanism'])} at {wording.rate(rate_of(row))}, AUROC changes "
        f"by {own} for {names.persons_of(row)} and by {others} for the others, a difference of "
        f"{wording.change(results, row, named=True)}."
    )
    yield Finding("Who loses most", answer, evidence, "losers")

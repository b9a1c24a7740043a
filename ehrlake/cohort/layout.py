"""The feature columns of a study, fixed at extraction from the histories alone."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

from ehrlake.cohort.columns import FeatureColumn
from ehrlake.cohort.readings import Reading, identity, plain_name, slug
from ehrlake.study import Study


@dataclass(frozen=True)
class Measurement:
    """One measurement feature, all in one unit, and the variants that feed it."""

    name: str
    unit: str | None = None
    panel: str | None = None
    concept_set: str | None = None
    variants: tuple[int, ...] = ()


def measurements(readings: Sequence[Reading], study: Study) -> list[Measurement]:
    """The study's measurements in its order, or under "all" those in the window by name."""
    by_set: dict[str, list[Reading]] = defaultdict(list)
    others: dict[Hashable, list[Reading]] = defaultdict(list)
    for reading in readings:
        if not reading.coding["in_window"]:
            continue
        if reading.concept_set:
            by_set[reading.concept_set].append(reading)
        elif identity(reading.coding) is not None:
            others[identity(reading.coding)].append(reading)

    takes_all, sets = study.features.measurements == "all", study.concept_sets()
    found = []
    for name in sorted(by_set) if takes_all else study.features.named_measurements:
        unit, panel = sets[name].unit, sets[name].panel
        parts = {unit: by_set[name]} if unit or not by_set[name] else _by_unit(by_set[name])
        found += _named(name, parts, panel, name)
    if takes_all:
        for name, members in _distinct_names(list(others.values()), set(sets)):
            found += _named(name, _by_unit(members), None, None)
    found = _numbered(found, study)
    return sorted(found, key=lambda each: each.name) if takes_all else found


def feature_columns(
    study: Study, found: Sequence[Measurement], statistics: Sequence[str]
) -> list[FeatureColumn]:
    """Every column, in order: the person, measurements, conditions and drugs."""
    features, sets = study.features, study.concept_sets()
    return [
        *(FeatureColumn(name, name, "person") for name in features.person),
        *(
            FeatureColumn(
                f"{each.name}_{statistic}",
                each.name,
                "measurement",
                statistic,
                each.unit,
                each.panel,
            )
            for each in found
            for statistic in statistics
        ),
        *(FeatureColumn(n, n, "condition", panel=sets[n].panel) for n in features.conditions),
        *(FeatureColumn(n, n, "drug", panel=sets[n].panel) for n in features.drugs),
    ]


def _by_unit(readings: list[Reading]) -> dict[str | None, list[Reading]]:
    parts = defaultdict(list)
    for reading in sorted(readings, key=lambda reading: reading.unit or ""):
        parts[reading.unit].append(reading)
    return parts


def _named(
    name: str, parts: dict[str | None, list[Reading]], panel: str | None, concept_set: str | None
) -> list[Measurement]:
    return [
        Measurement(
            name if len(parts) == 1 else f"{name}_{slug(unit or 'no unit')}",
            unit,
            panel,
            concept_set,
            tuple(reading.coding["variant"] for reading in members),
        )
        for unit, members in parts.items()
    ]


def _distinct_names(
    groups: list[list[Reading]], taken: set[str]
) -> list[tuple[str, list[Reading]]]:
    """A name that two measurements would share, or that a set has, gets the code as well."""
    names = [min(plain_name(reading.coding) for reading in group) for group in groups]
    uses = Counter([*names, *taken])
    named = []
    for name, group in zip(names, groups, strict=True):
        code = min(str(each.coding["concept_id"] or each.coding["code"]) for each in group)
        named.append((f"{name}_{slug(code)}" if uses[name] > 1 else name, group))
    return sorted(named, key=lambda pair: (pair[0], str(identity(pair[1][0].coding))))


def _numbered(found: list[Measurement], study: Study) -> list[Measurement]:
    """The last resort for names that still clash, with each other or with another column."""
    features = study.features
    taken = {*features.person, *features.conditions, *features.drugs}
    numbered = []
    for each in found:
        name, copy = each.name, 1
        while taken & {name, *(f"{name}_{kind}" for kind in (*features.statistics, "count"))}:
            copy += 1
            name = f"{each.name}_{copy}"
        taken.add(name)
        numbered.append(replace(each, name=name))
    return numbered

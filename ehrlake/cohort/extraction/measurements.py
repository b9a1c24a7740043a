"""A study's measurement features and columns, fixed at extraction from the histories alone."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

from ehrlake.cohort.columns import FeatureColumn
from ehrlake.cohort.extraction.units import Variant, slug
from ehrlake.study import Study


@dataclass(frozen=True)
class Measurement:
    """One measurement feature, all in one unit, and the variants that feed it."""

    name: str
    unit: str | None = None
    panel: str | None = None
    variants: tuple[int, ...] = ()


def measurement_features(variants: Sequence[Variant], study: Study) -> list[Measurement]:
    """The study's measurements in its order, or under "all" those of these variants by name."""
    by_set: dict[str, list[Variant]] = defaultdict(list)
    others: dict[Hashable, list[Variant]] = defaultdict(list)
    for variant in variants:
        if variant.concept_set:
            by_set[variant.concept_set].append(variant)
        elif variant.identity is not None:
            others[variant.identity].append(variant)

    takes_all, sets = study.features.measurements == "all", study.concept_sets()
    found = []
    for name in sorted(by_set) if takes_all else study.features.named_measurements:
        unit, panel = sets[name].unit, sets[name].panel
        # A set without a unit of its own has a feature for each unit that occurs.
        parts = _by_unit(by_set[name]) if by_set[name] and not unit else {unit: by_set[name]}
        found += _named(name, parts, panel)
    if takes_all:
        for name, members in _distinct_names(list(others.values()), set(sets)):
            found += _named(name, _by_unit(members), None)
    found = _numbered(found, study)
    return sorted(found, key=lambda each: each.name) if takes_all else found


def feature_columns(
    study: Study, found: Sequence[Measurement], statistics: Sequence[str]
) -> list[FeatureColumn]:
    """Every column, in order: the person, measurements, conditions and drugs."""
    features, sets = study.features, study.concept_sets()
    columns = [FeatureColumn(name, name, "person") for name in features.person]
    for each in found:
        for statistic in statistics:
            name = f"{each.name}_{statistic}"
            columns.append(
                FeatureColumn(name, each.name, "measurement", statistic, each.unit, each.panel)
            )
    for name in features.conditions:
        columns.append(FeatureColumn(name, name, "condition", panel=sets[name].panel))
    for name in features.drugs:
        columns.append(FeatureColumn(name, name, "drug", panel=sets[name].panel))
    return columns


def _by_unit(variants: list[Variant]) -> dict[str | None, list[Variant]]:
    parts = defaultdict(list)
    for variant in sorted(variants, key=lambda variant: variant.unit or ""):
        parts[variant.unit].append(variant)
    return parts


def _named(
    name: str, parts: dict[str | None, list[Variant]], panel: str | None
) -> list[Measurement]:
    return [
        Measurement(
            name if len(parts) == 1 else f"{name}_{slug(unit or 'no unit')}",
            unit,
            panel,
            tuple(variant.number for variant in members),
        )
        for unit, members in parts.items()
    ]


def _distinct_names(
    groups: list[list[Variant]], taken: set[str]
) -> list[tuple[str, list[Variant]]]:
    """A name that two measurements would share, or that a set has, gets the code as well."""
    names = [min(variant.name for variant in group) for group in groups]
    uses = Counter([*names, *taken])
    named = []
    for name, group in zip(names, groups, strict=True):
        code = min(str(each.concept_id or each.code) for each in group)
        named.append((f"{name}_{slug(code)}" if uses[name] > 1 else name, group))
    return sorted(named, key=lambda pair: (pair[0], str(pair[1][0].identity)))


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

"""The `[cohort]` and `[features]` sections of a study file."""

import re
from datetime import UTC, date, datetime, time, timedelta
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PlainSerializer, field_validator, model_validator

from ehrlake.study.settings import OpenProbability, Section

_SPANS = {
    "y": timedelta(days=365),
    "w": timedelta(weeks=1),
    "d": timedelta(days=1),
    "h": timedelta(hours=1),
    "min": timedelta(minutes=1),
}
_LONGEST = 200 * _SPANS["y"]

DEATH = "death"
RULES_WITHOUT_HORIZON = ("next_visit", "whole_record")
DEFINING_KEYS = ("index", "outcome", "horizon", "min_age", "max_age", "require", "exclude")


def span_text(span: timedelta) -> str:
    """A duration as a study file writes it."""
    unit = next(unit for unit in ("d", "h", "min") if not span % _SPANS[unit])
    return f"{span // _SPANS[unit]}{unit}"


def _span(value: Any) -> timedelta:
    units = "y|w|d|h|min|years?|weeks?|days?|hours?|minutes?"
    parts = re.fullmatch(rf"([+-]?[0-9]{{1,9}}) *({units})", str(value).strip().lower())
    if not parts:
        raise ValueError(
            f'{value!r} is not a duration. Write a whole number and a unit, such as "48h" or '
            '"365d" (min, h, d, w, y)'
        )
    unit = next(span for name, span in _SPANS.items() if parts[2].startswith(name))
    if abs(int(parts[1])) > _LONGEST / unit:
        raise ValueError(f"{value!r} is longer than 200 years")
    return int(parts[1]) * unit


def _positive_span(value: Any) -> timedelta:
    if (span := _span(value)) <= timedelta():
        raise ValueError(f"{value!r} must be longer than nothing")
    return span


def _moment(value: Any) -> datetime:
    try:
        moment = datetime.fromisoformat(value) if isinstance(value, str) else value
        if isinstance(moment, datetime):
            return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
        if isinstance(moment, date):
            return datetime.combine(moment, time())
    except (ValueError, OverflowError):
        pass
    raise ValueError(f"{value!r} is not a date. Write it as 2020-01-31")


Offset = Annotated[timedelta, BeforeValidator(_span), PlainSerializer(span_text)]
Horizon = Annotated[
    timedelta | Literal["visit_end"],
    BeforeValidator(lambda value: value if value == "visit_end" else _positive_span(value)),
    PlainSerializer(lambda value: value if value == "visit_end" else span_text(value)),
]
Span = Annotated[timedelta, BeforeValidator(_positive_span), PlainSerializer(span_text)]
Moment = Annotated[datetime, BeforeValidator(_moment)]
Age = Annotated[int, Field(strict=True, ge=0, le=150)]
Statistic = Literal["mean", "count", "min", "max", "last"]


class Index(Section):
    """When each person's prediction is made."""

    rule: Literal["first_visit", "last_visit", "first_event", "date", "next_visit", "whole_record"]
    concept: str | None = None
    date: Moment | None = None
    offset: Offset = timedelta()

    @model_validator(mode="after")
    def _keys_fit_the_rule(self) -> Self:
        for key, rule in (("concept", "first_event"), ("date", "date")):
            if self.rule == rule and getattr(self, key) is None:
                raise ValueError(f"the rule {rule} needs the key {key}")
            if self.rule != rule and getattr(self, key) is not None:
                raise ValueError(f"the key {key} belongs to the rule {rule}, not to {self.rule}")
        if self.offset and self.rule in RULES_WITHOUT_HORIZON:
            raise ValueError(f"the rule {self.rule} takes no offset")
        return self


class Threshold(Section):
    """An outcome that is a reading beyond a bound, in the measurement's canonical unit."""

    measurement: str
    above: float | None = None
    below: float | None = None

    @model_validator(mode="after")
    def _has_a_bound(self) -> Self:
        if self.above is None and self.below is None:
            raise ValueError("give a bound: above, below or both")
        if self.above is not None and self.below is not None and self.below > self.above:
            raise ValueError("every reading is beyond these bounds: below must not exceed above")
        return self


class CohortSettings(Section):
    """Who is studied, when, for which outcome, and how they are split."""

    index: Index | None = None
    outcome: str | Threshold | None = None
    horizon: Horizon | None = None
    min_age: Age | None = None
    max_age: Age | None = None
    require: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    sql: str | None = Field(None, min_length=1)
    payers: dict[str, Literal["government", "private", "unknown"]] = Field({})
    test_share: OpenProbability = 0.2
    test_from: Moment | None = None
    seed: int = Field(0, ge=0)

    @field_validator("index", mode="before")
    @classmethod
    def _rule_alone(cls, value: Any) -> Any:
        return {"rule": value} if isinstance(value, str) else value

    @model_validator(mode="after")
    def _keys_agree(self) -> Self:
        given = [key for key in DEFINING_KEYS if getattr(self, key) not in (None, ())]
        if self.sql and given:
            raise ValueError(f"sql defines the whole cohort, so leave out {', '.join(given)}")
        if self.horizon and self.index and self.index.rule in RULES_WITHOUT_HORIZON:
            raise ValueError(f"the rule {self.index.rule} takes no horizon")
        if self.max_age is not None and (self.min_age or 0) > self.max_age:
            raise ValueError("min_age is above max_age")
        if both := sorted(set(self.require) & set(self.exclude)):
            raise ValueError(f"{both[0]!r} is in both require and exclude")
        if self.outcome in self.require:
            raise ValueError("the outcome is never history, so it cannot be in require")
        return self

    @property
    def outcome_set(self) -> str | None:
        """The concept set behind the outcome; None for death and for a cohort from SQL."""
        if isinstance(self.outcome, Threshold):
            return self.outcome.measurement
        return None if self.outcome == DEATH else self.outcome


class FeatureSettings(Section):
    """The columns that describe a person."""

    person: tuple[Literal["age", "sex", "median_income", "deprivation_index"], ...] = ("age", "sex")
    measurements: tuple[str, ...] | Literal["all"] = ()
    conditions: tuple[str, ...] = ()
    drugs: tuple[str, ...] = ()
    lookback: Span | None = None
    statistics: tuple[Statistic, ...] = Field(("mean", "count"), min_length=1)

    @field_validator("measurements", mode="before")
    @classmethod
    def _all_or_a_list(cls, value: Any) -> Any:
        if isinstance(value, str) and value != "all":
            raise ValueError(f'write "all" or a list, such as ["{value}"]')
        return "all" if value == ["all"] else value

    @model_validator(mode="after")
    def _names_are_distinct(self) -> Self:
        flags = (*self.conditions, *self.drugs)
        derived = [f"{name}_{each}" for name in self.named_measurements for each in self.statistics]
        features = ("person_id", *self.person, *self.named_measurements, *flags, *derived)
        for names in (self.statistics, features):
            if twice := next((name for name in names if names.count(name) > 1), None):
                raise ValueError(f"{twice!r} comes twice")
        return self

    @property
    def named_measurements(self) -> tuple[str, ...]:
        """The measurements that are asked for by name."""
        return () if self.measurements == "all" else self.measurements

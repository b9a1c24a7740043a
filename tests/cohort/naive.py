"""Cohorts and features by the manual's rules, in plain loops that share no code with the SQL."""

from dataclasses import dataclass, field
from datetime import datetime, time, timedelta
from statistics import fmean

DAY = timedelta(days=1)
TO_MG_PER_DL = {"mg/dL": 1, "umol/L": 0.011312}


@dataclass(frozen=True)
class Event:
    what: str
    time: datetime
    visit: int | None = None
    value: float | None = None
    unit: str | None = None


@dataclass
class Person:
    id: int
    born: datetime
    visits: list = field(default_factory=list)  # (start, end, id)
    events: list = field(default_factory=list)
    died: datetime | None = None
    observed_until: datetime | None = None


def last_moment(moment):
    return moment + DAY - timedelta(microseconds=1) if moment.time() == time() else moment


def is_before(moment, index):
    return moment + DAY <= index if moment.time() == time() else moment < index


def visits_in_order(person):
    return sorted(
        (start, last_moment(end) if last_moment(end) >= start else last_moment(start), visit)
        for start, end, visit in person.visits
    )


def visit_of(event, visits):
    """The position of an event's recorded visit, or None."""
    for position, (_, _, visit) in enumerate(visits):
        if visit == event.visit:
            return position
    covering = [
        (end, position)
        for position, (start, end, _) in enumerate(visits)
        if start <= last_moment(event.time) and event.time <= end
    ]
    return max(covering)[1] if covering else None


def member(person, rule, offset, horizon):
    """The index time, label and history of a person who is in the cohort, else None."""
    visits = visits_in_order(person)
    outcomes = [event for event in person.events if event.what == "outcome"]
    others = [event for event in person.events if event.what != "outcome"]
    ends = [last_moment(event.time) for event in person.events] + [end for _, end, _ in visits]
    if rule == "whole_record":
        return datetime.combine(max(ends).date(), time()) + DAY, int(bool(outcomes)), others

    closed, stay_ends = set(), []
    if rule == "next_visit":
        affected = {visit_of(event, visits) for event in outcomes} - {None}
        if len(visits) < 2 or 0 in affected:
            return None
        position = min(affected, default=len(visits) - 1)
        index, closed = visits[position][0], {visit for _, _, visit in visits[position:]}
    elif rule == "first_event":
        times = [event.time for event in others if event.what == "arthritis"]
        if not times:
            return None
        index = min(times) + offset
        stay_ends = [end for start, end, _ in visits if start <= index]
    elif visits:
        start, end, _ = visits[0 if rule == "first_visit" else -1]
        index, stay_ends = start + offset, [end]
    else:
        return None

    def is_history(event):
        return is_before(event.time, index) and event.visit not in closed

    if any(map(is_history, outcomes)) or (person.died and is_before(person.died, index)):
        return None
    if rule == "next_visit":
        label = bool(affected)
    elif horizon == "visit_end":
        if not stay_ends or max(stay_ends) <= index:
            return None
        label = any(event.time.date() <= max(stay_ends).date() for event in outcomes)
    elif horizon is None:
        label = bool(outcomes)
    else:
        label = any(event.time <= index + horizon for event in outcomes)
        ends += [last_moment(person.died)] if person.died else []
        end = last_moment(person.observed_until) if person.observed_until else max(ends)
        if not label and end < index + horizon:
            return None
    return index, int(label), list(filter(is_history, others))


def features(person, index, history, lookback):
    recent = [event for event in history if lookback is None or event.time >= index - lookback]
    readings = [event for event in recent if event.what == "creatinine"]
    converted = [
        (event.time, event.value * TO_MG_PER_DL[event.unit])
        for event in readings
        if event.value is not None and event.unit in TO_MG_PER_DL
    ]
    usable = [(moment, value) for moment, value in converted if 0.1 <= value <= 60]
    values = [value for _, value in usable]
    has_drugs = any(event.what in ("statin", "insulin") for event in history)
    birthdays = [person.born.replace(year=year) for year in range(person.born.year + 1, 2100)]
    return {
        "person_id": person.id,
        "age": sum(birthday <= index for birthday in birthdays),
        "creatinine_mean": fmean(values) if values else None,
        "creatinine_count": len(readings),
        "creatinine_min": min(values, default=None),
        "creatinine_max": max(values, default=None),
        "creatinine_last": max(usable)[1] if usable else None,
        "arthritis": int(any(event.what == "arthritis" for event in recent)),
        "statin": int(any(event.what == "statin" for event in recent)) if has_drugs else None,
    }

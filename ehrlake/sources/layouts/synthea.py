"""Synthea's own CSV export."""

from typing import Any

from ehrlake.lake.schema import columns
from ehrlake.sources.layouts.common import EVENTS, PERSON, WHOLE_EVENT, stated_concepts
from ehrlake.sources.layouts.layout import Layout, SourceTable


def _events(name: str, time: str, more: str, **options: Any) -> SourceTable:
    schema = columns(f"{time}:datetime patient encounter code description {more}")
    return SourceTable(name, schema, ("patient", time, "code"), ("patient",), **options)


# Older versions call the start of an encounter or a procedure its date.
SYNTHEA = Layout(
    "synthea",
    "Synthea CSV",
    (
        SourceTable(
            "patients",
            columns("id birthdate:date deathdate:date race ethnicity gender"),
            required=("id", "birthdate"),
            filled=("id",),
        ),
        SourceTable(
            "encounters",
            columns("id start:datetime stop:datetime patient encounterclass"),
            required=("id", "patient", "start"),
            filled=("id", "patient"),
            renamed={"date": "start"},
        ),
        _events("conditions", "start", "stop:datetime system"),
        _events("procedures", "start", "stop:datetime system", renamed={"date": "start"}),
        _events("medications", "start", "stop:datetime"),
        _events(
            "observations", "date", "category value:number value_text units type", worded=("value",)
        ),
        SourceTable("payers", columns("id name"), required=("id", "name"), accessory=True),
        SourceTable(
            "payer_transitions",
            columns("patient memberid start_date:date end_date:date payer"),
            required=("patient", "memberid", "payer"),
            filled=("patient",),
            renamed={"start_year": "start_date", "end_year": "end_date"},
        ),
        # Before member ids came, these columns held the years that their names promise.
        SourceTable(
            "payer_years",
            columns("patient start_year:integer end_year:integer payer"),
            required=("patient", "start_year", "payer"),
            filled=("patient",),
            aliases=("payer_transitions",),
        ),
    ),
    steps=("sources/synthea/stated_person", "sources/synthea/coded_event", WHOLE_EVENT),
    shared=(PERSON, *EVENTS),
    lookups=stated_concepts,
)

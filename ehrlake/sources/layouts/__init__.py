"""The source layouts that `ingest` recognises."""

from ehrlake.sources.layouts.omop import OMOP

LAYOUTS = (OMOP,)

"""Small extracts in other layouts, and what the lake makes of them."""

from functools import cache
from textwrap import dedent

from ehrlake.cohort import extract
from ehrlake.lake import Lake
from ehrlake.sources import ingest
from ehrlake.study import load_study
from tests.sources.extracts import write


def write_files(folder, files):
    return write(folder, {name: dedent(text).lstrip() for name, text in files.items()})


def lake_of(folder, files, **options):
    ingest(write_files(folder / "extract", files), folder / "lake", **options)
    return Lake(folder / "lake")


def rows(lake, query):
    return [tuple(row.values()) for row in lake.sql(f"{query} ORDER BY ALL").to_pylist()]


@cache
def cohort_of(lake, study="diabetes-detection"):
    return extract(lake, load_study(study), lake.path.with_name(f"{lake.path.name}-{study}"))


def columns_of(table, *names):
    return list(zip(*(table[name].to_pylist() for name in names), strict=True))

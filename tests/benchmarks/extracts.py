"""Made-up extracts of any size and shape, in each source layout."""

import tomllib
from pathlib import Path

HERE = Path(__file__).parent
LAYOUTS = tomllib.loads((HERE / "layouts.toml").read_text())
ALL_MEASUREMENTS = """
[cohort]
index = { rule = "whole_record" }
outcome = "heart_failure"

[features]
measurements = "all"
"""


def write_extract(folder, persons, layout="omop", *, shards=1, **shape):
    """Write an extract, unless it is there. A person has 10 visits and 100 readings of 200 tests.

    `shape` overrides the variables of records.sql; `shards` cuts up OMOP's measurements.
    """
    import duckdb

    done = folder.with_name(f"{folder.name}.written")
    if done.exists():
        return folder
    usual = {"readings": 100 * persons, "tests": 200, "drugs": 300, "unused_concepts": 0}
    with duckdb.connect() as database:
        database.execute("SET enable_progress_bar = false")
        for name, value in {"persons": persons, **usual, **shape}.items():
            database.execute(f"SET VARIABLE {name} = {value}::BIGINT")
        database.execute((HERE / "records.sql").read_text())
        for name, query in LAYOUTS[layout].items():
            path = folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            database.execute(f"COPY ({query}) TO '{path}'")
    if shards > 1:
        _cut(folder / "measurement.csv", shards)
    done.touch()
    return folder


def _cut(path, shards):
    header, *lines = path.read_text().splitlines(keepends=True)
    path.unlink()
    path.with_suffix("").mkdir()
    for shard in range(shards):
        (path.with_suffix("") / f"{shard:06}.csv").write_text(
            "".join([header, *lines[shard::shards]])
        )

"""Digests of all that a task's outcome depends on: code, libraries, records and settings."""

import hashlib
import json
import secrets
from dataclasses import asdict
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import pyarrow as pa

from ehrlake.cohort import Cohort
from ehrlake.experiment.plan import Plan, group_parts
from ehrlake.folders import versions

# The last holds the versions of auto-sklearn's libraries.
_CODE = ("*.py", "*.sql", "requirements.txt")
# Settings that only the analysis reads, or that each task spells out for itself.
_NOT_FITTED_ON = {
    "evaluate": {"threshold", "groups", "reference", "bootstrap", "min_cell", "withhold"},
    "simulate": {"replicates", "mechanisms", "rates", "scenarios", "repairs"},
}


def software() -> dict[str, str]:
    """The versions of the libraries, and a digest of our code: commits share a version number."""
    return versions() | {"the ehrlake code": _code_digest()}


def fingerprint(cohort: Cohort, plan: Plan, graph: pa.Table | None) -> str:
    """What two evaluations must share for one to take over the other's tasks."""
    if plan.own.models or plan.own.imputers:
        return secrets.token_hex()  # Nothing tells whether the user's code has changed.
    # A table's group columns keep their cells, and guide `mar`.
    groups = {*cohort.groups, *group_parts(plan.study.evaluate.groups)} if cohort.is_table else ()
    return _digest(
        software(),
        plan.cohort,
        plan.study.model_dump(mode="json", exclude=_NOT_FITTED_ON),
        plan.withheld,
        sorted(groups),
        [asdict(column) for column in cohort.columns],
        cohort.persons,
        cohort.features,
        cohort.codes,
        cohort.held_events,
        graph,
    )


@cache
def _code_digest() -> str:
    """The same for a wheel and a checkout, which keep the SQL in different places."""
    folders = [Path(str(files(package))) for package in ("ehrlake", "ehrlake.sql")]
    paths = [path for folder in folders for pattern in _CODE for path in folder.rglob(pattern)]
    return _digest(sorted({hashlib.sha256(path.read_bytes()).hexdigest() for path in paths}))[:12]


def _digest(*parts: Any) -> str:
    """A digest of tables and of values that JSON can hold."""
    digest = hashlib.sha256()
    for part in parts:
        if isinstance(part, pa.Table):
            digest.update(str(part.schema).encode())
            for batch in part.to_batches():
                digest.update(batch.serialize())
                for column in batch.columns:  # A serialised batch leaves its dictionaries out.
                    if pa.types.is_dictionary(column.type):
                        digest.update(pa.record_batch([column.dictionary], ["_"]).serialize())
        else:
            digest.update(json.dumps(part, sort_keys=True).encode())
    return digest.hexdigest()

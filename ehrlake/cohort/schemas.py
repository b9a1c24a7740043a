"""The tables of a cohort besides its persons and features."""

from collections.abc import Sequence

import pyarrow as pa

_TEXT, _COUNT = pa.string(), pa.int64()

_READING_NOTES = ("assumed_unit", "censored", "unconvertible", "implausible")

EVENTS = pa.schema(
    {
        "person_id": pa.int64(),
        "visit_id": pa.int64(),
        "time": pa.timestamp("us"),
        "token": _TEXT,
        "code": pa.int32(),
        "underlying": pa.bool_(),
        "measurement": pa.int32(),  # The feature's position among the cohort's measurements.
        "value": pa.float64(),  # Null unless usable.
        "unit": _TEXT,
    }
)
CODES = pa.schema(
    {
        "code": pa.int32(),  # The row's own position.
        "domain": _TEXT,
        "vocabulary": _TEXT,
        "source_code": _TEXT,
        "name": _TEXT,
        "concept_id": pa.int64(),
        "token": _TEXT,  # A measurement's readings bear it only when they are abnormal.
        "token_name": _TEXT,
        "sets": pa.list_(_TEXT),
    }
)
ATTRITION = pa.schema({"step": _TEXT, "persons": _COUNT})
EXCLUSIONS = pa.schema(dict.fromkeys(("step", "sex", "race", "age_band", "insurance"), _TEXT))
READINGS = pa.schema(
    {"feature": _TEXT}
    | {name + part: _COUNT for name in ("readings", *_READING_NOTES) for part in ("", "_persons")}
)
MATCHES = pa.schema(
    {"concept_set": _TEXT, "role": _TEXT, "codes": _COUNT, "events": _COUNT, "persons": _COUNT}
)

# Names that the persons table and the predictions use, so no group column can have them.
RESERVED = frozenset(
    {
        "person_id", "index_time", "label", "split", "age", "selected", "prediction", "probability",
        "n_missing", "step", "all", "cohort", "representation", "model", "imputer", "oversampled",
        "mechanism", "rate", "scenario", "replicate", "test_rate", "repair", "withheld",
    }
)  # fmt: skip


def attrition(steps: Sequence[tuple[str, int]]) -> pa.Table:
    """The table of these steps, each with the persons that it left."""
    return pa.table(list(zip(*steps, strict=True)), schema=ATTRITION)

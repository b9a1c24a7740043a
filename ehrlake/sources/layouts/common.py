"""What several layouts share: the mappings of coded events, and concepts for plain words."""

import pyarrow as pa

PERSON = "sources/coded/person"
"""Maps a layout's step `stated_person`."""
OTHER_PAYER = "sources/coded/other_payer"
PAYERS = ("sources/coded/payer_plan_period", "sources/coded/concept")
"""Map a layout's step `stated_payer`, with the step OTHER_PAYER."""
WHOLE_EVENT = "sources/coded/whole_event"
EVENTS = tuple(
    f"sources/coded/{table}"
    for table in (
        "condition_occurrence", "drug_exposure", "measurement", "observation",
        "procedure_occurrence",
    )
)  # fmt: skip
"""Map a layout's step `coded_event`, by way of the step WHOLE_EVENT."""

# Each pattern is tried on the start of the lower-case text. None overlaps another of its kind.
_GROUPS = (
    ("sex", r"(m|male)$", 8507),
    ("sex", r"(f|female)$", 8532),
    ("race", r"white", 8527),
    ("race", r"black|african american", 8516),
    ("race", r"asian", 8515),
    ("race", r"american indian|native$", 8657),
    ("race", r"(native )?hawaiian", 8557),
    ("race", r"middle eastern", 38003615),
    ("ethnicity", r"hispanic", 38003563),
    ("ethnicity", r"(non|not)[ -]?hispanic", 38003564),
)
# The results of MIMIC-IV's `omr`, which keep these names in MEDS.
_BODY_SIZES = (
    ("Height (Inches)", "8302-2", 3036277, "[in_i]", 9327),
    ("Weight (Lbs)", "29463-7", 3025315, "[lb_us]", 8739),
)


def stated_concepts() -> dict[str, pa.Table]:
    """The lookups `stated_group` and `body_size`."""
    return {
        "stated_group": _table(_GROUPS, "attribute pattern concept_id"),
        "body_size": _table(_BODY_SIZES, "result_name loinc concept_id unit unit_concept_id"),
    }


def _table(rows: tuple[tuple[str | int, ...], ...], names: str) -> pa.Table:
    return pa.table(list(map(list, zip(*rows, strict=True))), names=names.split())

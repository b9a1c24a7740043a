"""Each person's age and groups at their index time."""

import pyarrow as pa

from ehrlake.catalogue import UNKNOWN, age_bands, insurance_of, race_of, sex_of
from ehrlake.lake import engine
from ehrlake.lake.engine import Connection
from ehrlake.study import CohortSettings

_OLDEST = 120


def describe(connection: Connection, settings: CohortSettings) -> pa.Table:
    """One row for each person of `person_index`, in order of person_id."""
    descriptions = engine.run(connection, "cohort/persons/descriptions")
    connection.register("description_group", _description_groups(descriptions))
    payers = engine.run(connection, "cohort/persons/payers")
    connection.register("payer_group", _payer_groups(payers, settings))
    persons = engine.run(connection, "cohort/persons/described", unknown=UNKNOWN, oldest=_OLDEST)
    bands = pa.array(age_bands(persons["age"].to_numpy()), pa.string())
    return persons.append_column("age_band", bands)


def _description_groups(descriptions: pa.Table) -> pa.Table:
    rows = descriptions.to_pylist()
    sexes = [
        sex_of(row["gender_concept_id"], row["gender_name"], row["gender_source_value"])
        for row in rows
    ]
    races = [
        race_of(
            row["race_concept_id"],
            row["race_name"],
            row["race_source_value"],
            row["ethnicity_concept_id"],
            row["ethnicity_source_value"],
        )
        for row in rows
    ]
    return pa.table(
        {
            "description": descriptions["description"],
            "sex": pa.array(sexes, pa.string()),
            "race": pa.array(races, pa.string()),
        }
    )


def _payer_groups(payers: pa.Table, settings: CohortSettings) -> pa.Table:
    stated = {name.strip().casefold(): group for name, group in settings.payers.items()}
    groups = []
    for row in payers.to_pylist():
        texts = (row["payer_source_value"], row["payer_name"], str(row["payer_concept_id"]))
        own = (stated.get(text.strip().casefold()) for text in texts if text)
        groups.append(next(filter(None, own), None) or insurance_of(*texts))
    return payers.append_column("insurance", pa.array(groups, pa.string()))

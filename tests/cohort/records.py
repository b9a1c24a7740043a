"""Small OMOP records, written a line at a time, and the cohorts that they give."""

import tempfile
from collections import defaultdict
from datetime import datetime
from pathlib import Path

import pyarrow as pa

from ehrlake.cohort import extract, read_cohort
from ehrlake.lake import Lake
from ehrlake.sources import ingest
from ehrlake.study import load_study

CREATININE, SODIUM, WEIGHT, HBA1C = 3016723, 3019550, 3025315, 3004410
MALE, FEMALE = 8507, 8532


def at(text):
    return datetime.fromisoformat(text) if isinstance(text, str) else text


class Records:
    """Times are ISO text or datetimes. One at midnight is stored as a date alone."""

    def __init__(self):
        self.rows = defaultdict(list)
        self._concepts = {}

    def add(self, table, **row):
        self.rows[table].append(row)
        return self

    def concept(self, vocabulary, code, name=None, domain=None):
        if (vocabulary, code) not in self._concepts:
            self._concepts[vocabulary, code] = 2_000_000_001 + len(self._concepts)
            self.add(
                "concept",
                concept_id=self._concepts[vocabulary, code],
                vocabulary_id=vocabulary,
                concept_code=code,
                concept_name=name or code,
                domain_id=domain,
            )
        return self._concepts[vocabulary, code]

    def person(self, *persons, born="1960-06-15", sex=FEMALE, **columns):
        birth = at(born)
        for person in persons:
            self.add(
                "person",
                person_id=person,
                gender_concept_id=sex,
                year_of_birth=birth and birth.year,
                month_of_birth=birth and birth.month,
                day_of_birth=birth and birth.day,
                **columns,
            )
        return self

    def visit(self, person, visit, start, end=None, **columns):
        times = _when("visit_start", start) | _when("visit_end", end) | columns
        return self.add("visit_occurrence", person_id=person, visit_occurrence_id=visit, **times)

    def diagnosis(self, person, time, code, visit=None, vocabulary="ICD9CM"):
        return self.add(
            "condition_occurrence",
            person_id=person,
            visit_occurrence_id=visit,
            condition_concept_id=0,
            condition_source_concept_id=vocabulary and self.concept(vocabulary, code),
            condition_source_value=code,
            **_when("condition_start", time),
        )

    def observation(self, person, time, code, source_concept=0, **columns):
        return self.add(
            "observation",
            person_id=person,
            observation_source_value=code,
            observation_source_concept_id=source_concept,
            **_when("observation", time),
            **columns,
        )

    def drug(self, person, time, name, visit=None, concept=0):
        return self.add(
            "drug_exposure",
            person_id=person,
            visit_occurrence_id=visit,
            drug_concept_id=concept,
            drug_source_value=name,
            **_when("drug_exposure_start", time),
        )

    def reading(self, person, time, value, concept=CREATININE, unit=None, visit=None, **columns):
        return self.add(
            "measurement",
            person_id=person,
            visit_occurrence_id=visit,
            measurement_concept_id=concept,
            value_as_number=None if value is None else float(value),
            unit_source_value=unit,
            **_when("measurement", time),
            **columns,
        )

    def death(self, person, time):
        return self.add("death", person_id=person, **_when("death", time))

    def observed(self, person, until, since="2000-01-01"):
        return self.add(
            "observation_period",
            person_id=person,
            observation_period_start_date=at(since).date(),
            observation_period_end_date=at(until).date(),
        )

    def payer(self, person, start, name):
        return self.add(
            "payer_plan_period",
            person_id=person,
            payer_plan_period_start_date=at(start).date(),
            payer_source_value=name,
        )

    def lake(self, folder):
        """A new lake somewhere under `folder`."""
        tables = {}
        for name, rows in self.rows.items():
            columns = dict.fromkeys(column for row in rows for column in row)
            if rows:
                tables[name] = pa.table({key: [row.get(key) for row in rows] for key in columns})
        path = Path(tempfile.mkdtemp(dir=folder)) / "lake"
        ingest(tables, path)
        return Lake(path)

    def cohort(self, folder, study, **options):
        return extracted(self.lake(folder), study, **options)


def extracted(lake, study, **options):
    """The cohort of a built-in study or a mapping, in a new folder beside the lake."""
    out = Path(tempfile.mkdtemp(dir=lake.path.parent)) / "cohort"
    return read_cohort(extract(lake, load_study(study), out, **options).path)


def study_at(index_time, **sections):
    """A study of everyone at one index time, for looking at histories and features."""
    sql = f"SELECT DISTINCT person_id, TIMESTAMP '{index_time}' index_time, 0 AS label FROM person"
    return {"cohort": {"sql": sql}, **sections}


def by_person(table, column):
    return dict(zip(table["person_id"].to_pylist(), table[column].to_pylist(), strict=True))


def _when(prefix, time):
    moment = at(time)
    timed = moment and moment.time() != datetime.min.time()
    return {
        f"{prefix}_date": moment and moment.date(),
        f"{prefix}_datetime": moment if timed else None,
    }

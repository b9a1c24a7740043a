"""The codes that a lake uses, and the concept sets that they belong to."""

from collections.abc import Iterable, Iterator, Mapping

import pyarrow as pa

from ehrlake.catalogue import ConceptSet, catalogue, members
from ehrlake.errors import EhrlakeError
from ehrlake.lake import Lake, Resources, engine
from ehrlake.lake.engine import Connection

_ENTRY = pa.schema(
    {
        "concept_set": pa.string(),
        "kind": pa.string(),
        "concept_id": pa.int64(),
        "vocabulary": pa.string(),
        "code": pa.string(),
    }
)


def find_concepts(lake: Lake, text: str, resources: Resources | None = None) -> pa.Table:
    """The codes in use whose name, code or catalogue set has these words, with their persons."""
    if not text.strip(". \t\n"):
        raise EhrlakeError("Give part of a name or a code to look for, such as creatinine or 428.")
    with lake.connect(resources) as connection:
        resolve(connection, catalogue(), catalogue())
        words = text.lower().split()
        return engine.run(
            connection, "cohort/concepts/found_concepts", words=words, text=text.strip()
        )


def resolve(connection: Connection, names: Iterable[str], sets: Mapping[str, ConceptSet]) -> None:
    """Make the tables `coding` and `membership`, and the view `coded_event`, for these sets."""
    connection.execute(engine.statement("cohort/macros"))
    entries = [
        {"concept_set": name, **entry}
        for name in dict.fromkeys(names)
        for member in members(name, sets)
        for entry in _entries(member)
    ]
    connection.register("set_entry", pa.Table.from_pylist(entries, _ENTRY))
    for table in ("variant", "coding", "membership"):
        engine.create(connection, f"cohort/concepts/{table}")
    engine.create_view(connection, "cohort/concepts/coded_event")


def domains_of(connection: Connection, names: Iterable[str]) -> list[str]:
    """Where these sets have events. A query that is told so reads no other table."""
    query = "SELECT DISTINCT domain FROM membership WHERE list_contains(?::VARCHAR[], concept_set)"
    return [domain for (domain,) in connection.execute(query, [list(names)]).fetchall()]


def _entries(member: ConceptSet) -> Iterator[Mapping[str, str | int]]:
    for concept_id in member.ids:
        yield {"kind": "id", "concept_id": concept_id}
    for vocabulary, code in member.by_vocabulary():
        yield {"kind": "code", "vocabulary": vocabulary, "code": code}
    texts = {
        "icd9": member.icd9,
        "icd10": member.icd10,
        "source_value": member.source_values,
        "name": member.names,
    }
    for kind, codes in texts.items():
        yield from ({"kind": kind, "code": code} for code in codes)

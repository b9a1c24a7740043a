"""The codes that a lake uses, and the concept sets that they belong to."""

from collections.abc import Iterable, Iterator, Mapping

import pyarrow as pa

from ehrlake.catalogue import ConceptSet, catalogue, members
from ehrlake.catalogue.concept_sets import icd_prefixes
from ehrlake.errors import EhrlakeError
from ehrlake.lake import Lake, Resources, engine
from ehrlake.lake.engine import Connection

_ENTRY = pa.schema(
    {
        "concept_set": pa.string(),
        "entry": pa.string(),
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
    entries: list[Mapping[str, str | int]] = []
    for name in dict.fromkeys(names):
        try:
            for member in members(name, sets):
                entries += ({"concept_set": name, **entry} for entry in _entries(member))
        except ValueError as error:
            raise EhrlakeError(f"In [concepts.{name}], {error}.") from None
    connection.register("set_entry", pa.Table.from_pylist(entries, _ENTRY))
    for table in ("variant", "coding", "entry_match", "membership"):
        engine.create(connection, f"cohort/concepts/{table}")
    engine.create_view(connection, "cohort/concepts/coded_event")


def domains_of(connection: Connection, names: Iterable[str]) -> list[str]:
    """Where these sets have events. A query that is told so reads no other table."""
    query = "SELECT DISTINCT domain FROM membership WHERE list_contains(?::VARCHAR[], concept_set)"
    return [domain for (domain,) in connection.execute(query, [list(names)]).fetchall()]


def unmatched_entries(
    connection: Connection, sets: Mapping[str, ConceptSet]
) -> dict[str, list[str]]:
    """The ids, codes and names of each set that match nothing, beside others that do."""
    rows = engine.run(connection, "cohort/concepts/unmatched_entries")["entry"]
    unmatched = set(rows.to_pylist())
    listed = {name: [str(row["entry"]) for row in _entries(each)] for name, each in sets.items()}
    return {
        name: [entry for entry in entries if entry in unmatched]
        for name, entries in listed.items()
        if unmatched.intersection(entries)
    }


def _entries(member: ConceptSet) -> Iterator[Mapping[str, str | int]]:
    """Rows of `set_entry`, whose `entry` is what the set lists, as a message shows it."""
    for concept_id in member.ids:
        yield {"entry": f"ids '{concept_id}'", "kind": "id", "concept_id": concept_id}
    for vocabulary, code in member.by_vocabulary():
        entry = f"{vocabulary} {code!r}"
        yield {"entry": entry, "kind": "code", "vocabulary": vocabulary, "code": code}
    for key in ("icd9", "icd10", "source_values", "names"):
        for text in getattr(member, key):
            for code in icd_prefixes(key, text) if key.startswith("icd") else [text]:
                yield {"entry": f"{key} {text!r}", "kind": key, "code": code}

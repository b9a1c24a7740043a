"""What a source layout declares: its tables, how they are recognised, and how they map to OMOP."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from importlib.resources import files
from urllib.parse import unquote

import pyarrow as pa

from ehrlake.sources.files.header import plain_name, squeezed
from ehrlake.sources.files.raw_table import RawTable

_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


@dataclass(frozen=True, eq=False)
class SourceTable:
    """One table of a source.

    A file belongs to it if its name, or else its folder's, is `name` or one of `aliases` (in any
    case, with or without a shard number or a prefix) and its header has every `required` column.
    `anywhere` drops the test of the name for files that no other table claims by theirs.

    `schema` comes from `columns("subject_id:integer charttime:datetime flag")`. Names are matched
    whatever their case and spacing. A declared column that a file lacks is null. A row in
    which a `filled` column is empty is a bad row. `renamed` maps other spellings to declared names.

    Where another layout has a like table, a header must also have one of `marks` and none of
    `foreign`. An `accessory` table is too plain to tell the layout, and is read only beside others.
    A `worded` number column may hold words; each cell's text is also kept, in `<name>_text`.
    """

    name: str
    schema: pa.Schema
    required: tuple[str, ...] = ()
    filled: tuple[str, ...] = ()
    aliases: tuple[str, ...] = ()
    anywhere: bool = False
    renamed: Mapping[str, str] = field(default_factory=dict)
    marks: tuple[str, ...] = ()
    foreign: tuple[str, ...] = ()
    accessory: bool = False
    worded: tuple[str, ...] = ()

    @cached_property
    def kinds(self) -> dict[str, pa.DataType]:
        """The declared type of each column."""
        return dict(zip(self.schema.names, self.schema.types, strict=True))

    @cached_property
    def spellings(self) -> dict[str, str]:
        """The declared name for each squeezed name that a header may have."""
        names = {**self.renamed, **{name: name for name in self.schema.names}}
        return {squeezed(spelling): name for spelling, name in names.items()}

    def column_names(self, raw: RawTable) -> list[str]:
        """What the lake calls each column of a source's header."""
        return _column_names(self, tuple(raw.header))

    def folder_column(self, folder: str) -> str | None:
        """The declared column, if any, whose value a folder's name gives."""
        key, equals, _ = folder.partition("=")
        return self.spellings.get(squeezed(key)) if equals else None

    def folder_columns(self, raw: RawTable) -> dict[str, str | None]:
        """Declared columns that a file leaves to its folders' names, as in `person_id=7/`."""
        found = {}
        for folder in raw.source.partitions:
            name, value = self.folder_column(folder), folder.partition("=")[2]
            if name and name not in self.column_names(raw):
                found[name] = None if value == _HIVE_NULL else unquote(value)
        return found

    def declared_columns(self, raw: RawTable) -> set[str]:
        """The declared columns that a source has."""
        return {*self.column_names(raw), *self.folder_columns(raw)}.intersection(self.kinds)


@lru_cache(maxsize=256)  # Thousands of shards have one header.
def _column_names(table: SourceTable, header: tuple[str, ...]) -> list[str]:
    return [
        table.spellings.get(squeezed(name)) or plain_name(name) or f"column_{position}"
        for position, name in enumerate(header, 1)
    ]


@dataclass(frozen=True, eq=False)
class Layout:
    """A family of files, such as MIMIC-IV's.

    Its tables are kept in the lake, typed, with their undeclared columns as text. Its SQL sees
    them as `source.<name>` (empty if no file was given), the macro `local_id(vocabulary, code)`
    and each Arrow table of `lookups()`. An append maps all of them again, old rows and new.

    Every `sql/sources/<name>/<omop_table>.sql` is a mapping, and so is each file that `shared`
    names, such as `"sources/mimic/death"`. A mapping returns any of its table's columns, by name,
    and may add others. `steps` name files that become views first, in order, each called after
    its file. Mapped rows are completed as any OMOP rows are: a `*_date` comes from its
    `*_datetime`, and a lab result such as `<0.5`, as text in `value_as_number` or in
    `value_source_value`, gives the number and `operator_concept_id`. The steps in `small` are
    computed once and kept, for results that take a scan of the events and have few rows.
    """

    name: str
    title: str
    tables: tuple[SourceTable, ...]
    steps: tuple[str, ...] = ()
    small: tuple[str, ...] = ()
    shared: tuple[str, ...] = ()
    lookups: Callable[[], Mapping[str, pa.Table]] = dict

    @property
    def is_mapped(self) -> bool:
        """False for OMOP, whose tables are the lake's own."""
        return self.name != "omop"

    def lake_table(self, table: SourceTable) -> str:
        """The name under which the lake keeps the rows of one of its tables."""
        return f"{self.name}.{table.name}" if self.is_mapped else table.name

    def mappings(self) -> list[str]:
        """The names of the SQL files that each give rows of the OMOP table they are called."""
        folder = files("ehrlake.sql").joinpath("sources", self.name)
        stems = sorted(f.name[:-4] for f in folder.iterdir() if f.name.endswith(".sql"))
        own = (f"sources/{self.name}/{stem}" for stem in stems)
        return [name for name in (*own, *self.shared) if name not in self.steps]

"""The results folder."""

from collections.abc import Sequence
from html import escape
from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.parquet as pq

from ehrlake.api.files import StrPath, as_path
from ehrlake.errors import EhrlakeError, unknown
from ehrlake.folders import Draft, Format, read_manifest, stamp

if TYPE_CHECKING:
    from ehrlake.experiment.analysis import Analyses

RESULTS = Format("results", "private/results.json", 1, command="evaluate")
TASKS = "private/tasks"
_ALWAYS_WRITTEN = ("metrics", "fairness", "trends")


class Results:
    """What `evaluate` wrote. The tables are private: nothing in them is rounded or hidden."""

    def __init__(self, path: StrPath) -> None:
        self.path = as_path(path).resolve()
        manifest = read_manifest(as_path(path), RESULTS)
        self.findings: list[str] = manifest["findings"]
        """The report's opening sentences."""
        self.tables: list[str] = manifest["tables"]
        """The names that `table` takes."""
        self.report = self.path / "report.html"
        self._stamp = stamp(self.path / RESULTS.manifest)

    def table(self, name: str) -> pa.Table:
        """One of the private tables."""
        self._check_not_replaced()
        if name not in self.tables:
            raise unknown("table of these results", name, self.tables)
        path = self.path / "private" / f"{name}.parquet"
        try:
            return pq.ParquetFile(path).read()
        except (OSError, pa.ArrowException):
            raise EhrlakeError(f"{path} is missing or damaged. Evaluate again.") from None

    @property
    def metrics(self) -> pa.Table:
        return self.table("metrics")

    @property
    def fairness(self) -> pa.Table:
        return self.table("fairness")

    @property
    def trends(self) -> pa.Table:
        return self.table("trends")

    @property
    def predictions(self) -> pa.Table:
        return self.table("predictions")

    def __repr__(self) -> str:
        return f"Results({str(self.path)!r})"

    def _repr_html_(self) -> str:
        self._check_not_replaced()
        page = escape(self.report.read_text(encoding="utf-8"))
        return (
            '<iframe title="ehrlake report" sandbox style="width: 100%; height: 44rem; border: 0" '
            f'srcdoc="{page}"></iframe>'
        )

    def _check_not_replaced(self) -> None:
        if stamp(self.path / RESULTS.manifest) != self._stamp:
            raise EhrlakeError(
                f"{self.path} has been replaced or removed since these results were opened. Open "
                "the folder again with ehrlake.Results, or give each evaluation its own."
            )


def write_results(analyses: Sequence["Analyses"], draft: Draft) -> None:
    """Put the private tables and the reports of some cohorts into a draft folder."""
    from ehrlake.report import write_report

    private = draft.path / "private"
    private.mkdir(mode=0o700, exist_ok=True)
    by_cohort = [_private_tables(each) for each in analyses]
    written = []
    for name in by_cohort[0]:
        parts = [tables[name] for tables in by_cohort]
        table = pa.concat_tables(_same_ids(parts), promote_options="permissive")
        if table.num_rows or name in _ALWAYS_WRITTEN:
            pq.write_table(table, private / f"{name}.parquet")
            written.append(name)
    findings = write_report(analyses, draft.path)
    draft.details.update(
        studies={
            each.private.name: each.private.study.model_dump(mode="json") for each in analyses
        },
        findings=findings,
        tables=written,
    )


def _private_tables(analyses: "Analyses") -> dict[str, pa.Table]:
    tables = {**analyses.private.tables(), "predictions": analyses.predictions}
    return {name: _with_cohort(table, analyses.private.name) for name, table in tables.items()}


def _with_cohort(table: pa.Table, name: str) -> pa.Table:
    if "cohort" in table.column_names:
        return table
    return table.add_column(0, "cohort", pa.repeat(name, table.num_rows))


def _same_ids(tables: list[pa.Table]) -> list[pa.Table]:
    """Ids as text, if one cohort has text for them and another numbers."""
    if len({each["person_id"].type for each in tables if "person_id" in each.schema.names}) < 2:
        return tables
    return [
        each.set_column(
            each.schema.names.index("person_id"), "person_id", each["person_id"].cast(pa.string())
        )
        for each in tables
    ]

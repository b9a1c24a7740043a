"""Finished tasks on disk, so that an interrupted run resumes and replicates can be added."""

import hashlib
import json
import shutil
from dataclasses import dataclass, fields, replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ehrlake.experiment.runs import Key, Outcome, Run, Tally
from ehrlake.experiment.tasks import Task
from ehrlake.folders import writing_file


@dataclass(frozen=True)
class Store:
    """Tasks are saved in `unfinished`, and also looked for among an `earlier` run's results.

    A task's file is named after everything that it depends on, so a stale one is never found.
    """

    unfinished: Path
    earlier: Path
    published: Path
    fingerprint: str = ""

    def load(self, task: Task) -> Outcome | None:
        """The task's outcome, if it was saved and can still be read."""
        for path in self._saved(task):
            try:
                return _outcome(pq.ParquetFile(path, page_checksum_verification=True).read())
            except (pa.ArrowException, OSError):
                continue  # A damaged file only costs the time to run its task again.
        return None

    def save(self, task: Task, outcome: Outcome) -> None:
        with writing_file(self.unfinished / self._name(task)) as draft:
            pq.write_table(_table(outcome), draft, use_dictionary=False, write_page_checksum=True)

    def publish(self, task: Task) -> None:
        """Put the task's file among the new results."""
        self.published.mkdir(parents=True, exist_ok=True)
        shutil.copy(self._saved(task)[0], self.published)

    def _saved(self, task: Task) -> list[Path]:
        paths = (folder / self._name(task) for folder in (self.unfinished, self.earlier))
        return [path for path in paths if path.is_file()]

    def _name(self, task: Task) -> str:
        return hashlib.sha256(f"{self.fingerprint}{task}".encode()).hexdigest()[:32] + ".parquet"


def _table(outcome: Outcome) -> pa.Table:
    described = [replace(run, probability=None) for run in outcome.runs]
    runs = [json.dumps([getattr(run, field.name) for field in fields(Run)]) for run in described]
    probabilities = pa.array([run.probability for run in outcome.runs], pa.large_list(pa.float64()))
    return pa.table(
        {"run": runs, "probability": probabilities},
        metadata={"tallies": json.dumps(outcome.tallies)},
    )


def _outcome(table: pa.Table) -> Outcome:
    runs = []
    for text, stored in zip(table["run"].to_pylist(), table["probability"], strict=True):
        key, *rest = json.loads(text)
        probability = np.asarray(stored.values) if stored.is_valid else None
        runs.append(replace(Run(Key(*key), *rest), probability=probability))
    return Outcome(runs, [Tally(*row) for row in json.loads(table.schema.metadata[b"tallies"])])

"""auto-sklearn as one of our models: Arrow files in, probabilities out."""

from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from ehrlake.arrays import Floats, Ints
from ehrlake.errors import EhrlakeError
from ehrlake.models.auto_sklearn.environment import require_set_up
from ehrlake.models.auto_sklearn.process import running
from ehrlake.models.columns import varying
from ehrlake.models.model import Predictor, TrainingData, prevalence_predictor
from ehrlake.study.settings import EvaluateSettings

_SECONDS_OF_GRACE = 900


def fit_auto_sklearn(data: TrainingData, seed: int, settings: EvaluateSettings) -> Predictor:
    """Search for an ensemble within the time budget, judging it on our validation rows."""
    environment = require_set_up()
    fitted, validation = data.held_out()
    kept = varying(data.x[fitted])
    if not kept.size:
        return prevalence_predictor(data.y[fitted])
    rows = np.concatenate((np.flatnonzero(fitted), np.flatnonzero(validation)))
    request = {
        "fitted_rows": int(fitted.sum()),
        "has_copies": len(np.unique(data.person[fitted])) < int(fitted.sum()),
        "keep_nulls": data.imputer == "none",
        "seed": seed,
        "seconds": settings.auto_sklearn_seconds,
        "jobs": settings.auto_sklearn_jobs,
        "memory_mb": settings.auto_sklearn_memory_mb,
    }
    with running(environment) as worker:
        _write(worker.folder / "x.arrow", data.x[np.ix_(rows, kept)])
        _write(worker.folder / "y.arrow", data.y[rows, None])
        answer = worker.run("fit", request, 2 * settings.auto_sklearn_seconds + _SECONDS_OF_GRACE)
        if not answer["members"]:
            raise _nothing_found(answer["outcomes"], settings)
        ensemble = (worker.folder / "ensemble").read_bytes()
    chosen = answer["imputer"] if data.imputer == "auto" else None
    return Predictor(partial(_predict, ensemble, kept), chosen)


def _predict(ensemble: bytes, kept: Ints, x: Floats) -> Floats:
    if not len(x):
        return np.empty(0)
    with running(require_set_up()) as worker:
        (worker.folder / "ensemble").write_bytes(ensemble)
        _write(worker.folder / "x.arrow", x[:, kept])
        worker.run("predict", {}, _SECONDS_OF_GRACE + len(x) / 100)
        answer = pa.ipc.open_file((worker.folder / "probability.arrow").read_bytes())
        return np.array(answer.read_all()["probability"], dtype=np.float64)


def _write(path: Path, matrix: Floats | Ints) -> None:
    table = pa.table({str(place): column for place, column in enumerate(matrix.T)})
    with pa.ipc.new_file(str(path), table.schema) as writer:
        writer.write_table(table)


def _nothing_found(outcomes: dict[str, int], settings: EvaluateSettings) -> EhrlakeError:
    tried = ", ".join(f"{count} {outcome}" for outcome, count in sorted(outcomes.items()))
    setting = "auto_sklearn_memory_mb" if "memout" in outcomes else "auto_sklearn_seconds"
    return EhrlakeError(
        f"auto-sklearn found no model better than a constant in {settings.auto_sklearn_seconds} "
        f"seconds (pipelines: {tried or 'none finished'}). Raise {setting} under [evaluate]."
    )

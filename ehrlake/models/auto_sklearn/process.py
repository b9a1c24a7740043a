"""Running the worker so that neither its processes nor its files outlive us."""

import json
import os
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ehrlake.errors import EhrlakeError

_GUARD = Path(__file__).with_name("guard.py")
_WORKER = Path(__file__).with_name("worker.py")
_LINES_QUOTED = 6


@dataclass(frozen=True)
class Worker:
    """A private folder for the files that go in and out, and a way to run a job on them."""

    environment: Path
    folder: Path
    cleanup: ExitStack

    def run(self, job: str, request: dict[str, Any], seconds: float) -> dict[str, Any]:
        """The worker's answer, or an error that says why there is none."""
        (self.folder / "request.json").write_text(json.dumps(request), encoding="utf-8")
        log = self.folder / "worker.log"
        python = self.environment / "venv" / "bin" / "python"
        with log.open("wb") as errors:
            process = subprocess.Popen(
                [python, "-I", "-B", _GUARD, self.folder, _WORKER, job],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                cwd=self.folder,
                env=self._variables(),
                start_new_session=True,
            )
        self.cleanup.callback(_end, process)
        try:
            status = process.wait(seconds)
        except subprocess.TimeoutExpired:
            raise EhrlakeError(
                f"auto-sklearn gave no answer in {seconds:.0f} seconds, and was stopped."
            ) from None
        if status < 0:
            raise EhrlakeError(
                f"auto-sklearn was killed by {signal.Signals(-status).name}. If memory ran out, "
                "lower auto_sklearn_jobs or --jobs."
            )
        if status:
            said = last_words(log.read_text(encoding="utf-8", errors="replace"))
            raise EhrlakeError(f"auto-sklearn failed:\n{said}")
        answer: dict[str, Any] = json.loads((self.folder / "answer.json").read_bytes())
        return answer

    def _variables(self) -> dict[str, str]:
        # A cluster's Dask settings are meant for our Dask, not for auto-sklearn's.
        inherited = {name: value for name, value in os.environ.items() if name[:5] != "DASK_"}
        threads = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
        return {
            **inherited,
            **dict.fromkeys(threads, "1"),
            "TMPDIR": str(self.folder),
            "XDG_CACHE_HOME": str(self.environment / "cache"),
        }


@contextmanager
def running(environment: Path) -> Iterator[Worker]:
    """A worker for one job. When the block ends, however it ends, nothing of it is left."""
    with ExitStack() as cleanup:
        folder = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="ehrlake-"))
        yield Worker(environment, Path(folder), cleanup)


def last_words(output: str) -> str:
    """The end of a program's output, which is where it says what went wrong."""
    return "\n".join(output.strip().splitlines()[-_LINES_QUOTED:])


def _end(process: "subprocess.Popen[bytes]") -> None:
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    # This closes the guard's input, and reads its output until it has gone too.
    process.communicate()

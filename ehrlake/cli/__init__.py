"""The command line: options in, one library call, rendering out."""

import atexit
import gc
import io
import os
import signal
import sys
from typing import Annotated

import typer

from ehrlake import __version__
from ehrlake.cli import cohorts, evaluation, lakes
from ehrlake.errors import EhrlakeError

_WITHOUT_PANDAS = {"synth", "ingest", "profile", "concepts", "extract", "export"}

app = typer.Typer(
    help="How much do missing records hurt a prediction model, whom do they hurt, and what "
    "repairs it? Start with `ehrlake demo`; then ingest, extract and evaluate your own.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # They would print variables, and those hold records.
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    evaluation.demo, lakes.synth, lakes.ingest, lakes.sql, lakes.profile, lakes.concepts,
    cohorts.studies, cohorts.extract, evaluation.evaluate, cohorts.graph, cohorts.inject,
    cohorts.export, evaluation.setup,
):  # fmt: skip
    app.command()(command)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"ehrlake {__version__}")
        raise typer.Exit


@app.callback()
def _start(
    context: typer.Context,
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, metavar="", help="Show the version."),
    ] = False,
) -> None:
    from ehrlake import progress

    context.with_resource(progress.shown())


class _NoPandas:
    """Arrow and DuckDB import pandas, if they can, just to ask if a value has one of its types."""

    def find_spec(self, fullname: str, path: object, target: object = None) -> None:
        if fullname == "pandas":
            raise ModuleNotFoundError(name=fullname)


def _start_quickly(command: list[str]) -> None:
    """Spare a short command about a third of a second."""
    # The collector would go through the libraries' objects again and again, and twice at exit.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    if _WITHOUT_PANDAS.intersection(command):
        sys.meta_path.insert(0, _NoPandas())


def main() -> None:
    """Run a command. A user's mistake ends with its message, and without a traceback."""
    # A batch system's request to stop and a closed terminal get the same clean-up as Ctrl-C.
    for stop in signal.Signals:
        if stop.name in ("SIGTERM", "SIGHUP") and signal.getsignal(stop) == signal.SIG_DFL:
            signal.signal(stop, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # A terminal may lack a letter of the report's.
    _start_quickly(sys.argv[1:2])
    try:
        try:
            app(prog_name="ehrlake")
        finally:
            sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except EhrlakeError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        where = f": {error.filename}" if error.filename else ""
        sys.exit(f"Error: {error.strerror or error}{where}")
    except MemoryError:
        sys.exit("Error: the machine ran out of memory. Try fewer --jobs or a --memory-limit.")
    except (SystemError, ImportError) as error:
        # Ctrl-C while a compiled library loads comes out as one of these.
        if not isinstance(error.__cause__ or error.__context__, KeyboardInterrupt):
            raise
        sys.exit(128 + signal.SIGINT)

"""The command line: options in, one library call, rendering out."""

import os
import signal
import sys
from typing import Annotated

import typer

from ehrlake import __version__
from ehrlake.cli import cohorts, evaluation, lakes
from ehrlake.errors import EhrlakeError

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
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    from ehrlake import progress

    context.with_resource(progress.shown())


def main() -> None:
    """Run a command. A user's mistake ends with its message, and without a traceback."""
    # A batch system's request to stop gets the same clean-up as Ctrl-C.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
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

"""Progress on standard error. Stages report steps; whoever runs them decides if they show."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

_SECONDS_BETWEEN_LOG_LINES = 30
_display: ContextVar[Progress | None] = ContextVar("display", default=None)


@contextmanager
def shown(enabled: bool | None = True) -> Iterator[None]:
    """Show the steps that start inside this block. None shows them at a prompt or in a notebook."""
    if enabled is None:
        enabled = hasattr(sys, "ps1")
    if not enabled or _display.get() is not None:
        yield
        return
    # A notebook gets the lines of a log, as a bar there needs ipywidgets.
    console = Console(stderr=True, markup=False, highlight=False, emoji=False, force_jupyter=False)
    display = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeRemainingColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        speed_estimate_period=3600,
        disable=not sys.stderr.isatty(),
    )
    token = _display.set(display)
    try:
        with display:
            yield
    finally:
        _display.reset(token)


@contextmanager
def step(description: str, total: float | None = None) -> Iterator[Callable[[float], None]]:
    """One step of work. Call what it yields, from any thread, with each amount that is done."""
    display = _display.get()
    if display is None:
        yield lambda _: None
        return
    task = display.add_task(description, total=total)
    started = logged = time.monotonic()
    done = 0.0

    def advance(amount: float) -> None:
        nonlocal done, logged
        display.advance(task, amount)
        done += amount
        now = time.monotonic()
        # A batch job's log has no bar, so it gets a line now and then.
        if display.disable and total and done and now - logged > _SECONDS_BETWEEN_LOG_LINES:
            logged = now
            left = timedelta(seconds=round((now - started) * max(total - done, 0) / done))
            note(f"{description}: {done / total:.0%}, about {left} left")

    if display.disable and total != 0:
        note(description)
    try:
        yield advance
    finally:
        display.remove_task(task)


def note(message: str) -> None:
    """A line for whoever is watching."""
    if (display := _display.get()) is not None:
        display.console.print(message, soft_wrap=True)

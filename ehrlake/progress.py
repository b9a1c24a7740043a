"""Progress on standard error. Stages report steps; whoever runs them decides if they show."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import timedelta
from functools import partial

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

_SECONDS_BETWEEN_LOG_LINES = 30
_console: ContextVar[Console | None] = ContextVar("console", default=None)
_bars: ContextVar[Progress | None] = ContextVar("bars", default=None)


@contextmanager
def shown(enabled: bool | None = True) -> Iterator[None]:
    """Show the steps that start inside this block. None shows them at a prompt or in a notebook."""
    if enabled is None:
        enabled = hasattr(sys, "ps1")
    if not enabled or _console.get() is not None:
        yield
        return
    # A notebook gets the lines of a log, as a bar there needs ipywidgets.
    console = Console(stderr=True, markup=False, highlight=False, emoji=False, force_jupyter=False)
    token = _console.set(console)
    try:
        yield
    finally:
        _console.reset(token)


@contextmanager
def step(description: str, total: float | None = None) -> Iterator[Callable[[float], None]]:
    """One step of work. Call what it yields, from any thread, with each amount that is done."""
    console = _console.get()
    if console is None or total == 0:
        yield lambda _: None
    elif _bars.get() is not None or sys.stderr.isatty():
        with _bars_on(console) as bars:
            task = bars.add_task(description, total=total)
            try:
                yield partial(bars.advance, task)
            finally:
                bars.remove_task(task)
    else:
        yield _logged(console, description, total)


def note(message: str) -> None:
    """A line for whoever is watching."""
    if (console := _console.get()) is not None:
        console.print(message, soft_wrap=True)


@contextmanager
def _bars_on(console: Console) -> Iterator[Progress]:
    """The terminal's bars. They end with the outermost step, before any result is printed."""
    if (running := _bars.get()) is not None:
        yield running
        return
    bars = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeRemainingColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        speed_estimate_period=3600,
    )
    token = _bars.set(bars)
    try:
        with bars:
            yield bars
    finally:
        _bars.reset(token)


def _logged(console: Console, description: str, total: float | None) -> Callable[[float], None]:
    """A batch job's log has no bar, so it gets a line at the start, and more now and then."""
    console.print(description, soft_wrap=True)
    started = logged = time.monotonic()
    done = 0.0

    def advance(amount: float) -> None:
        nonlocal done, logged
        done += amount
        now = time.monotonic()
        if total and done and now - logged > _SECONDS_BETWEEN_LOG_LINES:
            logged = now
            left = timedelta(seconds=round((now - started) * max(total - done, 0) / done))
            console.print(f"{description}: {done / total:.0%}, about {left} left", soft_wrap=True)

    return advance

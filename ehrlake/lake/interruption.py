"""Ctrl-C for DuckDB queries.

Python runs a signal's handler on the main thread, which DuckDB leaves asleep for as long as another
thread holds the last task. So a thread of our own hears of the signal, and stops the queries.
"""

import signal
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache

import duckdb

_watched: dict[duckdb.DuckDBPyConnection, threading.Event] = {}


@contextmanager
def interruptible(connection: duckdb.DuckDBPyConnection) -> Iterator[None]:
    """Let a signal whose handler raises KeyboardInterrupt do so during a query too."""
    listens = not _watched and _is_main_thread() and _start_listening()
    _watched[connection] = stopped = threading.Event()
    try:
        yield
    except Exception as error:
        # Where DuckDB runs the handler itself, it turns the KeyboardInterrupt into an error.
        if stopped.is_set() or str(error) == "Query interrupted":
            raise KeyboardInterrupt from None
        raise
    finally:
        del _watched[connection]
        if listens and _is_main_thread():
            signal.set_wakeup_fd(-1)


def _is_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()


def _start_listening() -> bool:
    """Have signals announced to the listener, unless an event loop has asked for them."""
    earlier = signal.set_wakeup_fd(_listener().fileno())
    if earlier != -1:
        signal.set_wakeup_fd(earlier)
    return earlier == -1


@cache
def _listener() -> socket.socket:
    hearing, announcing = socket.socketpair()
    announcing.setblocking(False)

    def listen() -> None:
        with hearing:
            while number := hearing.recv(1):
                if signal.getsignal(number[0]) is signal.default_int_handler:
                    for connection, stopped in list(_watched.items()):
                        stopped.set()
                        with suppress(duckdb.Error):  # It was closed just now.
                            connection.interrupt()

    threading.Thread(target=listen, name="ehrlake-signals", daemon=True).start()
    return announcing

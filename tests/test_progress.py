import io
import sys

from ehrlake import progress

HIDE_CURSOR, SHOW_CURSOR = "\x1b[?25l", "\x1b[?25h"


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_the_bars_are_gone_before_a_result_is_printed(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    with progress.shown():
        with progress.step("Outer", 2), progress.step("Inner"):
            pass
        drawn = terminal.getvalue()
    assert "Inner" in drawn
    assert drawn.count(HIDE_CURSOR) == drawn.count(SHOW_CURSOR) == 1
    assert terminal.getvalue() == drawn


def test_a_log_gets_a_line_for_each_step_that_has_work(capsys):
    with progress.shown(), progress.step("[red]Some", 2), progress.step("None", 0):
        progress.note("A note")
    with progress.step("Unwatched"):
        pass
    assert capsys.readouterr() == ("", "[red]Some\nA note\n")

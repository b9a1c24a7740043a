"""Disclosure control, figures and HTML. No statistic is computed here."""

from ehrlake.report.writing import write_report

__all__ = ["write_report"]

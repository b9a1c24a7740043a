"""Disclosure control, figures and HTML. No statistic is computed here."""

from ehrlake.report.writing import findings, write_report

__all__ = ["findings", "write_report"]

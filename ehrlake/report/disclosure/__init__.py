"""Disclosure control. Whatever may leave the enclave is made from tables that passed through here.

A policy gives each column of a table a treatment, and `protect` refuses a column without one.
`release.release` does that for a whole analysis.
"""

from ehrlake.report.disclosure.rule import Rule
from ehrlake.report.disclosure.treatments import (
    HIDDEN,
    LABEL,
    PRIVATE,
    Amount,
    Count,
    Name,
    Policy,
    Share,
    Statistic,
    UnknownDataError,
    protect,
)

__all__ = [
    "HIDDEN",
    "LABEL",
    "PRIVATE",
    "Amount",
    "Count",
    "Name",
    "Policy",
    "Rule",
    "Share",
    "Statistic",
    "UnknownDataError",
    "protect",
]

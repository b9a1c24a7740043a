"""The sentences that open a report. None claims more than its interval or test supports."""

from ehrlake.report.answers import observed, simulated, stressed
from ehrlake.report.disclosure.release import Release
from ehrlake.report.page import Finding

_QUESTIONS = (
    observed.revealing,
    observed.not_fitted,
    observed.accuracy,
    observed.imputer,
    observed.trend,
    observed.served_worst,
    simulated.removal,
    simulated.mechanism,
    simulated.gap,
    simulated.vulnerable,
    stressed.shift,
    stressed.tests,
    stressed.repair,
    stressed.imputation_error,
    observed.missing,
    observed.oversampling,
)


def answers(results: Release) -> list[Finding]:
    """The answer to each question that applies."""
    return [finding for question in _QUESTIONS for finding in question(results)]

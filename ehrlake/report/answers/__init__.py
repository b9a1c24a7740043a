"""The sentences that open a report. None claims more than its interval or test supports.

An answer is in plain words; its evidence has the terms and the intervals.
"""

from ehrlake.report.answers import groups, harm, model, remedies
from ehrlake.report.disclosure.release import Release
from ehrlake.report.page import Finding

_FOR_WHOM = "For whom?"
_QUESTIONS = {
    "Check first": (model.revealing, model.short_follow_up, model.failed_runs, model.few_resamples),
    "How good is the model?": (model.accuracy,),
    "How much worse with missing data?": (
        harm.removal,
        harm.mechanism,
        harm.shift,
        harm.withheld,
        harm.trend,
    ),
    _FOR_WHOM: (groups.served_worst, groups.gap, groups.vulnerable, groups.thin_records),
    "What repairs it?": (
        remedies.repair,
        remedies.imputer,
        remedies.imputation_error,
        remedies.oversampling,
    ),
}


def answers(results: Release, shared: Release | None = None) -> dict[str, list[Finding]]:
    """The findings under each question. Private results come with their `shared` counterpart."""
    found = {
        question: [finding for answer in own for finding in answer(results)]
        for question, own in _QUESTIONS.items()
    }
    if shared is not None:
        found[_FOR_WHOM] += groups.as_shared(results, shared)
    return found

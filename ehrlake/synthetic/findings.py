"""The planted noisy-OR graph at work, and what of its effects goes unrecorded.

A person who lacks a test, or all drug records, lacks them at every visit, whatever their
diagnoses. Everyone else has each effect recorded. An edge therefore shows in the records at its
strength times the share of persons who have its child recorded.
"""

from collections.abc import Sequence

import numpy as np

from ehrlake.arrays import Mask
from ehrlake.synthetic.persons import Persons
from ehrlake.synthetic.plan import Finding, Plan
from ehrlake.synthetic.visits import Visits

_DRUG_FEATURES = 7
_SHARED_DRAW = 0.55


def draw_findings(
    visits: Visits, findings: Sequence[Finding], plan: Plan, random: np.random.Generator
) -> Mask:
    """Visits by findings: each is present unless its leak and all of its causes fail."""
    strength = [[parent.causes.get(f.key, 0) for f in findings] for parent in plan.diagnoses]
    leak = np.array([finding.leak for finding in findings])
    hazard = -np.log1p(-leak) - visits.diagnoses @ np.log1p(-np.array(strength))
    present: Mask = random.standard_exponential(hazard.shape) < hazard
    return present


def draw_recorded(persons: Persons, plan: Plan, random: np.random.Generator) -> tuple[Mask, Mask]:
    """Persons by tests, and persons by drugs: what is ever recorded for whom.

    A panel has one uniform draw, so that its tests go missing together, the rarest first. Many of
    a person's panels share their draw, so that some records are thin throughout.
    """
    findings = (*plan.tests, *plan.drugs)
    _, panel = np.unique([finding.panel for finding in findings], return_inverse=True)
    shape = (len(persons), panel.max() + 1)
    shared = random.random(shape) < _SHARED_DRAW
    draws = np.where(shared, random.random((len(persons), 1)), random.random(shape))
    features = [test.missing for test in plan.tests if test.key != "hba1c"]
    usual = sum(features) + _DRUG_FEATURES * plan.drugs[0].missing
    scale = 1 + persons.extra_missing() / usual
    recorded = draws[:, panel] >= np.outer(scale, [finding.missing for finding in findings])
    return recorded[:, : len(plan.tests)], recorded[:, len(plan.tests) :]

"""What was planted in the records, as `truth.json` tells it."""

from typing import Any

from ehrlake.synthetic import visits
from ehrlake.synthetic.persons import RACES, SEXES
from ehrlake.synthetic.plan import Diagnosis, Finding, Plan


def truth(plan: Plan) -> dict[str, Any]:
    """The graph, the rates of missingness and the outcome models."""
    # Of two codes with one token, the first is the general one.
    parts: list[Diagnosis | Finding] = [*reversed(plan.diagnoses), *plan.findings().values()]
    return {
        "edges": _edges(plan),
        "tokens": {part.token: part.concept.name for part in parts},
        "leaks": {f.token: round(f.leak * (1 - f.missing), 6) for f in plan.findings().values()},
        "missingness": {
            "tests": {test.key: test.missing for test in plan.tests},
            "panels": {test.key: test.panel for test in plan.tests},
            "drug_records": plan.drugs[0].missing,
            "extra_features_by_sex": {sex.name: sex.extra_missing for sex in SEXES},
            "extra_features_by_race": {race.name: race.extra_missing for race in RACES},
        },
        "outcomes": _outcomes(plan),
    }


def _edges(plan: Plan) -> list[dict[str, str | float]]:
    """`strength` is the chance of the effect; `importance`, the chance that it is on record."""
    findings = plan.findings()
    return [
        {
            "parent": parent.token,
            "child": findings[child].token,
            "importance": round(strength * (1 - findings[child].missing), 4),
            "strength": strength,
        }
        for parent in plan.diagnoses
        for child, strength in parent.causes.items()
    ]


def _outcomes(plan: Plan) -> dict[str, Any]:
    diagnoses = {
        diagnosis.key: {
            "code": diagnosis.concept.code,
            "token": diagnosis.token,
            "lasting": diagnosis.lasting,
            "requires": diagnosis.requires,
            "chance_per_visit": diagnosis.onset,
            "log_odds": diagnosis.risk,
        }
        for diagnosis in plan.diagnoses
    }
    return {
        "diagnoses": diagnoses,
        "lasting_diagnoses": {
            "first_visit_log_odds": visits.FIRST_VISIT_LOG_ODDS,
            "recorded_again": visits.RECORDED_AGAIN,
        },
        "death_in_first_stay": {"chance": visits.DEATH_BASE, "log_odds": visits.DEATH_RISK},
    }

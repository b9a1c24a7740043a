"""Sex, race, insurance and age as groups, from whatever a source calls them."""

import re
from collections.abc import Sequence

import numpy as np

from ehrlake.arrays import Floats

UNKNOWN = "unknown"
ZIP_QUESTION = 1585250
"""The source concept of the observation in which All of Us keeps a person's ZIP code."""
AGE_BANDS = {0: "0-17", 18: "18-39", 40: "40-54", 55: "55-64", 65: "65-79", 80: "80+"}
GROUP_ORDER = {
    "sex": ("male", "female"),
    "race": ("White", "Black", "Asian", "Hispanic"),
    "age_band": tuple(AGE_BANDS.values()),
    "insurance": ("government", "private"),
}

_NATIVE = "American Indian or Alaska Native"
_PACIFIC = "Native Hawaiian or Other Pacific Islander"
_MIDDLE_EASTERN = "Middle Eastern or North African"
_MULTIPLE = "More than one race"

_SEX_IDS = {8507: "male", 45880669: "male", 8532: "female", 45878463: "female"}
_SEX_WORDS = {"male": r"^m$|\b(male|man)$", "female": r"^f$|\b(female|woman)$"}
_RACE_IDS = {
    8527: "White", 8516: "Black", 8515: "Asian", 8657: _NATIVE, 8557: _PACIFIC,
    # OMOP's narrower races, such as Chinese and Haitian, are numbered group by group.
    **dict.fromkeys(range(38003572, 38003574), _NATIVE),
    **dict.fromkeys(range(38003574, 38003598), "Asian"),
    **dict.fromkeys(range(38003598, 38003610), "Black"),
    **dict.fromkeys(range(38003610, 38003614), _PACIFIC),
    38003614: "White", 38003615: _MIDDLE_EASTERN, 38003616: _MIDDLE_EASTERN,
    **dict.fromkeys((8552, 903096, 903079, 1177221), UNKNOWN),
}  # fmt: skip
_HISPANIC_ID, _NOT_HISPANIC_ID = 38003563, 38003564
_NOT_HISPANIC = (
    r"\b(not|non|no|neither|unknown if|unknown whether) ?(of |spanish )*(hispanic|latin)"
    r"|^hispanic (origin|ethnicity) unknown$"
)
_HISPANIC = r"\b(hispanic|latin[oax]|mexican)\b"
_RACE_WORDS = {
    UNKNOWN: r"^(\d*|unk|na|n a|null|none)$|none ?indicated|unknown|declin|refus|unable|skip"
    r"|prefer not|not (specified|recorded|reported|stated|asked)|no (matching|information)",
    _MULTIPLE: r"\bmulti|multpopulations|more than one|two or more|\bmixed\b",
    "Other": r"^other( race)?$|\b(non|not) ?white",
    "White": r"\b(white|caucasian)\b",
    _MIDDLE_EASTERN: r"middle east",
    "Black": r"\bblack\b|african ?american",
    "Asian": r"\basian\b",
    _NATIVE: r"american indian|alaska|^native$|native american",
    _PACIFIC: r"hawaiian|pacific island",
}
# Government comes first: "Humana Medicare Advantage" is Medicare.
_PAYER_WORDS = {
    "government": r"medicare|medicaid|medi cal|(?<!non )government|tricare|champ(us|va)|veteran"
    r"|\b(va|s?chip|public|military|dual eligible|indian health)\b",
    "private": r"private|self ?pay|commercial|employer|uninsured|no insurance|blue (cross|shield)"
    r"|aetna|anthem|cigna|humana|kaiser|united ?health|non government|\b(bcbs|hmo|ppo)\b",
}


def sex_of(concept_id: int | None, *texts: str | None) -> str:
    """`male`, `female` or `unknown`, by the concept, else by the first text that tells."""
    return _SEX_IDS.get(concept_id or 0) or _first_named(_SEX_WORDS, texts) or UNKNOWN


def race_of(
    race_id: int | None,
    race_name: str | None,
    race_text: str | None,
    ethnicity_id: int | None = None,
    ethnicity_text: str | None = None,
) -> str:
    """One of the four large groups, the source's own name for another, or `unknown`."""
    hispanic_by_text = any(
        re.search(_HISPANIC, text) and not re.search(_NOT_HISPANIC, text)
        for text in (_words(ethnicity_text), _words(race_text))
    )
    if ethnicity_id == _HISPANIC_ID or (hispanic_by_text and ethnicity_id != _NOT_HISPANIC_ID):
        return "Hispanic"
    if race_id in _RACE_IDS:
        return _RACE_IDS[race_id]
    for text in (race_name, race_text):
        if text and (group := _race_named(text)) != UNKNOWN:
            return group
    return UNKNOWN


def insurance_of(*texts: str | None) -> str:
    """`government`, `private` (self-pay too) or `unknown`, by the first text that tells."""
    return _first_named(_PAYER_WORDS, texts) or UNKNOWN


def age_bands(ages: Floats) -> list[str]:
    """The band of each age; NaN is unknown."""
    names = np.array([UNKNOWN, *AGE_BANDS.values()], dtype=object)
    positions = np.searchsorted(list(AGE_BANDS), np.nan_to_num(ages, nan=-1), side="right")
    return list(names[positions])


def age_span(bands: Sequence[str]) -> str:
    """The name of age bands, given in order, as one. `unknown` may be among them."""
    known = [band for band in bands if band != UNKNOWN]
    low, high = known[0].removesuffix("+").partition("-")[0], known[-1].partition("-")[2]
    ages = f"{low}-{high}" if high else f"{low}+"
    return f"{ages} and {UNKNOWN}" if UNKNOWN in bands else ages


def _race_named(text: str) -> str:
    words = _words(text)
    if re.fullmatch(_HISPANIC, words):
        return "Hispanic"
    groups = [group for group, pattern in _RACE_WORDS.items() if re.search(pattern, words)]
    if "Other" not in groups and len({"White", "Black", "Asian"}.intersection(groups)) > 1:
        return _MULTIPLE
    return groups[0] if groups else text.strip()


def _words(text: str | None) -> str:
    return " ".join(re.findall(r"[^\W_]+", (text or "").casefold()))


def _first_named(patterns: dict[str, str], texts: tuple[str | None, ...]) -> str | None:
    for text in filter(None, texts):
        for group, pattern in patterns.items():
            if re.search(pattern, _words(text)):
                return group
    return None

import re
from pathlib import Path

import pytest

from ehrlake.experiment.analysis import SCHEMAS

MANUAL = Path(__file__).parents[3] / "docs" / "results.md"


@pytest.mark.parametrize("name", SCHEMAS)
def test_the_manual_names_every_column(name):
    page = MANUAL.read_text(encoding="utf-8")
    shared, own = page.split("## Columns that tables share")[1].split("## The cohort")
    row = next(line for line in own.splitlines() if line.startswith(f"| `{name}` |"))
    named = set(re.findall(r"`(\w+)`", shared + row))
    named |= {f"{column}_persons" for column in named if "_persons" in named}
    assert set(SCHEMAS[name].names) <= named

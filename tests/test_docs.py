"""The manual's examples run as they stand, and its links lead somewhere."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8"))
    for name, anchor in links:
        target = page.parent / name if name else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []


@pytest.mark.slow
def test_the_first_study_runs(tmp_path):
    (tmp_path / "study.toml").write_text(blocks("first-study.md", "toml")[0])
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    script = "".join(blocks("first-study.md", "bash"))
    subprocess.run(
        ["bash", "-ec", script], cwd=tmp_path, env=os.environ | {"PATH": path}, check=True
    )
    for folder in ("results", "stress", "audit"):
        assert "AUROC" in (tmp_path / folder / "report.html").read_text(encoding="utf-8")


@pytest.mark.slow
def test_the_guide_takes_lightgbm_from_a_lake_to_a_report(tmp_path):
    script = "".join(blocks("own-model.md", "python"))
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    for folder in ("results", "withheld"):
        assert "LGBMClassifier" in (tmp_path / folder / "report.html").read_text(encoding="utf-8")
    assert (tmp_path / "thinned-meds" / "metadata" / "dataset.json").is_file()

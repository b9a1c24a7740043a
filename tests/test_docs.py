"""The manual's examples run as they stand, and its links lead somewhere."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import nbclient
import nbformat
import pyarrow as pa
import pytest
from traitlets.config import Config

import ehrlake

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
GUIDES = ("first-study.md", "own-model.md")
NEEDS_MORE_THAN_RECORDS = re.compile("pip |srun |--model auto-sklearn|mimic-iv|person_df")


def blocks(page, language):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def runnable(page, language):
    return "".join(
        each for each in blocks(page, language) if not NEEDS_MORE_THAN_RECORDS.search(each)
    )


def run_in_shell(script, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    subprocess.run(["bash", "-ec", script], cwd=folder, env=os.environ | {"PATH": path}, check=True)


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


def test_the_map_of_the_code_names_real_paths():
    text = (ROOT / "docs" / "contributing.md").read_text(encoding="utf-8")
    paths = set(re.findall(r"`([\w/]+(?:/|\.py|\.sql))`", text))
    assert len(paths) > 15
    assert {
        path for path in paths if (ROOT / "ehrlake" / path).exists() or (ROOT / path).exists()
    } == paths


@pytest.fixture(scope="module")
def first_study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("first-study")
    (folder / "study.toml").write_text(blocks("first-study.md", "toml")[0])
    run_in_shell(runnable("first-study.md", "bash"), folder)
    return folder


@pytest.mark.slow
def test_the_first_study_runs(first_study):
    for name in ("results", "stress", "audit"):
        assert "AUROC" in (first_study / name / "report.html").read_text(encoding="utf-8")


@pytest.mark.slow
def test_the_first_study_goes_on_in_a_notebook(first_study, monkeypatch):
    monkeypatch.chdir(first_study)
    mistake = nbformat.v4.new_code_cell("lake.sql('FROM persons')")
    mistake.metadata["tags"] = ["raises-exception"]
    cells = [*map(nbformat.v4.new_code_cell, blocks("first-study.md", "python")), mistake]
    without_ports = Config({"KernelManager": {"transport": "ipc"}})
    notebook = nbclient.execute(nbformat.v4.new_notebook(cells=cells), config=without_ports)
    counts, report, metrics, error = (cell.outputs for cell in notebook.cells)
    assert "measurement" in counts[-1].data["text/html"]
    assert "Writing the report" in "".join(each.text for each in report[:-1])
    assert "AUROC" in report[-1].data["text/html"]
    assert "median" in metrics[-1].data["text/html"]
    assert error[0].traceback == [f"EhrlakeError: {error[0].evalue}"]


@pytest.mark.slow
def test_the_guide_takes_lightgbm_from_a_lake_to_a_report(tmp_path):
    script = "".join(blocks("own-model.md", "python"))
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    for folder in ("results", "withheld"):
        assert "LGBMClassifier" in (tmp_path / folder / "report.html").read_text(encoding="utf-8")
    assert (tmp_path / "thinned-meds" / "metadata" / "dataset.json").is_file()


@pytest.mark.slow
@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if page.name not in GUIDES and runnable(page, "(?:sh|bash|python)")],
    ids=lambda page: page.name,
)
def test_the_examples_of_a_page_run(page, small_lake, feature_cohort, tmp_path):
    records = small_lake.path.parent / "records"
    inputs = {"extract": records, "my-extract": records}
    inputs |= {"LAKE": small_lake.path, "COHORT": feature_cohort.path}
    for name, folder in inputs.items():
        shutil.copytree(folder, tmp_path / name)
    # The study file's example is of strokes, which synthetic records lack.
    stroke = {"person_id": 1, "condition_start_date": "2015-06-01", "condition_source_value": "I63"}
    strokes = {"condition_occurrence": pa.Table.from_pylist([stroke])}
    ehrlake.ingest(strokes, tmp_path / "LAKE", append=True)
    (tmp_path / "stroke.toml").write_text(blocks("study-file.md", "toml")[0])
    run_in_shell(runnable(page, "(?:sh|bash)"), tmp_path)
    subprocess.run([sys.executable, "-c", runnable(page, "python")], cwd=tmp_path, check=True)


@pytest.mark.slow
def test_the_study_for_meds_labels_gives_an_exported_cohort_back(feature_cohort, tmp_path):
    ehrlake.ingest(ehrlake.export(feature_cohort, tmp_path / "meds"), tmp_path / "lake")
    (tmp_path / "study.toml").write_text("".join(blocks("sources.md", "toml")))
    again = ehrlake.extract(tmp_path / "lake", tmp_path / "study.toml", tmp_path / "cohort")
    columns = ["person_id", "label", "split"]
    assert again.persons.select(columns) == feature_cohort.persons.select(columns)

"""What a reviewer would check in the shareable files of a cohort with a group of 13.

Thirteen rows also lack a label, 13 persons lack one feature, and only 13 have another.
"""

import base64
import html
import re
from dataclasses import replace
from itertools import combinations

import pandas as pd
import pytest

from ehrlake.report import write_report
from tests.report.made_up import RARE

COUNTS = (
    "n", "positives", "persons", "removed", "missing", "complete", "complete_positives", "stayed",
    "excluded", "selected", "emptied", "support",
)  # fmt: skip


@pytest.fixture(scope="module", params=["merged", "not merged"])
def folder(request, written, imputation_study, tmp_path_factory):
    """Hiding must protect by itself, wherever merging cannot."""
    if request.param == "merged":
        return written
    folder = tmp_path_factory.mktemp("unmerged")
    write_report([replace(imputation_study, shared=imputation_study.private)], folder)
    return folder


def read(folder, name):
    return pd.read_csv(folder / "tables" / f"{name}.csv")


def small(counts):
    return pd.Series(counts).between(1, 20).any()


def test_the_private_report_has_the_small_counts(written):
    page = (written / "private" / "report.html").read_text()
    assert f">{RARE}</td><td>13</td>" in page
    assert "<td>3,000</td><td>13</td>" in page
    assert "Ada Example" in page
    assert "d_rare" in page
    assert 'class="hidden"' not in page


def test_every_count_is_rounded_and_large(folder):
    checked = 0
    for path in (folder / "tables").iterdir():
        counts = pd.read_csv(path).filter(COUNTS).stack().dropna()
        assert not small(counts), path.name
        assert (counts % 10 == 0).all(), path.name
        checked += len(counts)
    assert checked > 1000


def test_no_subtraction_gives_a_small_count(folder, imputation_study):
    for _, steps in read(folder, "attrition").groupby("cohort"):
        assert not small([a - b for a, b in combinations(steps.persons.dropna(), 2)])
    for name, part in (("baseline", "positives"), ("missingness", "missing")):
        table = read(folder, name)
        assert not small(table.n - table[part])
    # A total less the groups that are shown leaves the true sum of those that are not.
    truth = imputation_study.private.baseline.to_pandas().query("split == 'all'")
    shown = read(folder, "baseline").query("cohort == 'made-up' and group_by == 'race'")
    for count in ("n", "positives"):
        races = truth.query("group_by == 'race'").set_index("group")[count]
        assert not small([races.drop(shown.dropna(subset=count).group, errors="ignore").sum()])


def test_no_rate_gives_a_small_count(folder):
    missingness = read(folder, "missingness")
    assert missingness[missingness.feature.str.startswith("nearly")].share.isin([0, 1]).sum() == (
        missingness[missingness.feature.str.startswith("nearly")].share.count()
    )
    shown = missingness.dropna(subset="share")
    assert (shown.share - shown.missing / shown.n).abs().max() < 1e-4
    for name in ("metrics", "fairness", "disparities"):
        table = read(folder, name)
        assert table[table.group == RARE].value.isna().all()
        subgroups = table[table.group_by != "all"].value.dropna()
        assert len(subgroups) > 50
        assert (subgroups == subgroups.round(2)).all()


def test_no_page_or_figure_shows_the_count_or_what_is_rare(folder, written):
    page = (folder / "report.html").read_text()
    images = [base64.b64decode(data) for data in re.findall(r"base64,([^\"]+)", page)]
    assert sorted(images) == sorted(path.read_bytes() for path in folder.glob("figures/*.svg"))
    for content in (page, *(image.decode() for image in images)):
        words = html.unescape(" ".join(re.findall(r"(?<!<style)>([^<]+)<", content)))
        assert not re.search(r"(?<![\d.,])(?<!Figure )(?<!Table )(13|3,013)(?![\d%])", words)
    files = [page.encode(), *images, *(path.read_bytes() for path in folder.glob("tables/*"))]
    for secret in ("Ada Example", "d_rare", *[RARE] * (folder == written)):
        assert not any(secret.encode() in content for content in files), secret


def test_the_findings_are_those_of_the_shareable_report(imputation_study, written, tmp_path):
    page = html.unescape((written / "report.html").read_text())
    answers = write_report([imputation_study], tmp_path)
    assert [answer for answer in answers if answer in page] == answers != []
    assert "about 1,500 test persons" in page
    assert not re.search(f"{RARE}|about 1,500 test persons", " ".join(answers))

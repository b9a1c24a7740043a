import csv
import re
import xml.etree.ElementTree as ET
from dataclasses import replace
from html.parser import HTMLParser

import pandas as pd

from ehrlake.experiment.analysis import analyse
from ehrlake.report import write_report, writing
from ehrlake.report.compose import compose
from ehrlake.report.disclosure import Rule
from ehrlake.report.disclosure.release import release
from ehrlake.report.page import Figure, Table
from tests.report import made_up

AWKWARD = ("<script>alert(1)</script>", "=SUM(A1:A9)", r"$\frac{a}{$ & {{ 7*7 }}", "_血糖\x07")


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.ids, self.links, self.text = set(), [], [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.ids += [value for name, value in attributes if name == "id"]
        self.links += [value for name, value in attributes if name in ("href", "src")]

    def handle_data(self, data):
        self.text += data


def test_a_page_needs_nothing_outside_it(written):
    for path in (written / "report.html", written / "private" / "report.html"):
        page = Page(path)
        assert len(page.ids) == len(set(page.ids))
        assert all(link.startswith("data:") or link[1:] in page.ids for link in page.links)


def test_sections_appear_only_where_they_apply(written):
    ids = set(Page(written / "report.html").ids)
    always = {"flow", "baseline", "missingness", "performance", "fairness", "trends", "methods"}
    stress = {"simulation", "losers", "removal", "shift", "withheld", "repairs"}
    assert {f"1-made-up-{name}" for name in (*always, "comparisons", "calibration")} <= ids
    assert {f"2-stress-{name}" for name in always | stress} <= ids
    assert not {"2-stress-comparisons", *(f"1-made-up-{name}" for name in stress)} & ids


def test_every_figure_and_named_table_has_its_files(written):
    page = Page(written / "report.html")
    figures = {name.removeprefix("figure-") for name in page.ids if name.startswith("figure-")}
    assert {path.name for path in written.glob("figures/*")} == {f"{name}.svg" for name in figures}
    named = set(re.findall(r"tables/\w+\.csv", page.text))
    assert len(named) > 10
    assert all((written / name).is_file() for name in named)
    assert set(pd.read_csv(written / "tables" / "baseline.csv").cohort) == {"made-up", "stress"}


def test_runs_that_gave_nothing_are_listed_with_seeds_and_versions(written):
    text = Page(written / "report.html").text
    for words in ("logistic cannot take missing values", "failed", "seed", "scikit-learn"):
        assert words in text


def test_the_first_screen_answers_the_questions_in_plain_words(written):
    page = (written / "report.html").read_text(encoding="utf-8")
    first = re.search('<section id="findings">(.*?)</section>', page, re.DOTALL)[1]
    for question in ("How much worse with missing data?", "For whom?", "What repairs it?"):
        assert question in first
    assert not re.search("_|log loss|imput|replicate|Monte Carlo", re.sub("<.*?>", "", first))


def test_users_text_stays_text(tmp_path):
    cohort = made_up.cohort(1200, name="../<b>$x$", races=AWKWARD, features=list(AWKWARD))
    analyses = analyse(made_up.evaluated(cohort, [({"model": AWKWARD[0]}, 0)]))
    write_report([analyses, analyses], tmp_path / "out")
    page = Page(tmp_path / "out" / "report.html")
    assert not page.tags & {"script", "iframe"}
    assert all(text in page.text for text in (*AWKWARD, "../<b>$x$"))
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
    assert all(re.fullmatch(r"[a-z0-9.-]+", path.name) for path in tmp_path.glob("out/figures/*"))
    figure = ET.parse(tmp_path / "out" / "figures" / "1-b-x-missingness-by-group.svg")
    assert {*AWKWARD[:3], "_血糖"} <= set(figure.getroot().itertext())
    with (tmp_path / "out" / "tables" / "missingness.csv").open(encoding="utf-8") as file:
        cells = {cell for row in csv.reader(file) for cell in row}
    assert "'=SUM(A1:A9)" in cells
    assert not any(cell.startswith("=") for cell in cells)


def test_a_figure_that_both_reports_have_is_drawn_once(tmp_path, monkeypatch):
    drawn, render = [], writing.render
    monkeypatch.setattr(writing, "render", lambda *given: drawn.append(given) or render(*given))
    write_report([analyse(made_up.evaluated(made_up.cohort(600, min_cell=0), [({}, 0)]))], tmp_path)
    assert len(drawn) == len(list(tmp_path.glob("figures/*.svg"))) > 5


def test_a_cohort_too_small_to_show_still_gets_both_reports(tmp_path):
    write_report([analyse(made_up.evaluated(made_up.cohort(18), [({}, 0)]))], tmp_path)
    assert pd.read_csv(tmp_path / "tables" / "baseline.csv").n.isna().all()
    assert "We studied 18 persons" in Page(tmp_path / "private" / "report.html").text
    assert "We studied" not in Page(tmp_path / "report.html").text


def test_a_note_gives_an_option_as_it_must_be_typed(imputation_study):
    note = "None for age_band. Name one, as in --reference age_band=65-79"
    results = release(replace(imputation_study.shared, notes=(note,)), Rule(21))
    shown = compose([results]).sections[0].blocks[0].text
    assert shown == "None for age band. Name one, as in --reference age_band=65-79"


def test_repairs_list_the_mechanisms_in_the_usual_order(stress_study):
    page = compose([release(stress_study.shared, Rule(21))])
    blocks = next(section.blocks for section in page.sections if section.anchor == "repairs")
    figure, table = (next(b for b in blocks if isinstance(b, kind)) for kind in (Figure, Table))
    assert figure.chart.curves[0].panel == "AUROC: MCAR"
    assert table.rows[0][1] == "MCAR"

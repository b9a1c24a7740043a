import base64
import re
from datetime import date

import pyarrow as pa
import pytest

from ehrlake.cohort.profile import profile_lake
from ehrlake.lake import Lake
from ehrlake.report.profile import protected_profile, write_profile
from ehrlake.sources import ingest

MARKUP = "<script>alert(1)</script> $x^2$"


def profile_of(folder, **tables):
    ingest({name: pa.Table.from_pylist(rows) for name, rows in tables.items()}, folder / "lake")
    return profile_lake(Lake(folder / "lake"))


def reading(person, test, value, year=2020, unit="mg/dL"):
    return {
        "person_id": person,
        "measurement_source_value": test,
        "value_as_number": float(value),
        "unit_source_value": unit,
        "measurement_date": date(year, 6, 15),
    }


@pytest.fixture(scope="module")
def profile(tmp_path_factory):
    """400 persons, of whom 13 are of a rare race; person 0 is extreme in every way."""
    races = ["Atlantean"] * 13 + ["Black"] * 87 + ["White"] * 300
    person = [
        {
            "person_id": number,
            "gender_source_value": "MF"[number % 2],
            "race_source_value": race,
            "year_of_birth": 1931 if number == 0 else 1950 + number % 2 * 25,
        }
        for number, race in enumerate(races)
    ]
    measurement = [
        *(reading(number, "glucose", 100 + number, 2018 + number % 3) for number in range(400)),
        *(reading(number, MARKUP, 5) for number in range(0, 400, 2)),
        *(reading(number, MARKUP, 5) for number in range(1, 100, 2)),
        *(reading(number, "nearly_all", 1) for number in range(393)),
        *(reading(number, "rare_test", 1) for number in range(7)),
        *(reading(number, "glucose", 1, unit="furlongs") for number in range(3)),
        *[reading(0, "glucose", 9876, 1961)] * 777,
    ]
    return profile_of(tmp_path_factory.mktemp("profile"), person=person, measurement=measurement)


def by_first(table):
    return {first: rest for first, *rest in zip(*table.to_pydict().values(), strict=True)}


def page_text(profile, path, min_cell):
    write_profile(profile, path, min_cell)
    page = path.read_text()
    images = re.findall(r"base64,([^\"]+)", page)
    return re.sub(r"base64,[^\"]+", "", page), [base64.b64decode(i).decode() for i in images]


def test_ranges_are_those_that_21_persons_reach(profile):
    tables = protected_profile(profile, 21)
    # Person 0 has most of the readings, so the median and the upper quartile are theirs.
    glucose = by_first(tables["Commonest measurements"])["glucose"]
    assert glucose == ["mg/dL", "1,180", "hidden", "hidden", "120 to 480"]
    assert by_first(tables["Tables"])["measurement"] == ["1,830", "400", "2018 to 2020"]


def test_without_the_rule_everything_is_exact(profile):
    tables = protected_profile(profile, 0)
    assert by_first(tables["Tables"])["measurement"] == ["1,830", "400", "1961-06-15 to 2020-06-15"]
    assert tables["Commonest measurements"]["Range"][0].as_py() == "100 to 9,876"
    by_race = tables["Persons with at least one record, by race"]
    assert by_race["Atlantean"][0].as_py() == "13"
    assert by_first(by_race)["rare_test"] == ["2%", "0%", "0%", "54%"]


def test_small_groups_are_merged_and_small_remainders_are_not_given_away(profile):
    tables = protected_profile(profile, 21)
    by_race = tables["Persons with at least one record, by race"]
    assert by_race.column_names == ["Record", "Everyone", "White", "Black and smaller groups"]
    assert by_first(by_race)["Persons"] == ["400", "300", "100"]
    assert by_first(by_race)["nearly_all"] == [">90%", ">90%", "hidden"]
    assert tables["Persons with at least one record, by age"].column_names[2:] == ["40-54", "65+"]
    by_sex = by_first(tables["Persons with at least one record, by sex"])
    assert by_sex[MARKUP] == ["62%", "100%", "25%"]
    assert by_first(tables["Oddities"])["Copy of another row, but for its id"][1:] == [
        "hidden",
        "<10%",
    ]


def test_a_minor_group_of_small_cells_is_merged_so_that_it_hides_no_other(tmp_path):
    sexes = ["F"] * 600 + ["M"] * 400 + [""] * 30
    profile = profile_of(
        tmp_path,
        person=[{"person_id": n, "gender_source_value": sex} for n, sex in enumerate(sexes)],
        measurement=[reading(number, "glucose", 1) for number in range(0, len(sexes), 2)],
    )
    by_sex = protected_profile(profile, 21)["Persons with at least one record, by sex"]
    assert by_sex.column_names[2:] == ["male and unknown", "female"]
    assert by_first(by_sex)["glucose"] == ["50%", "49%", "50%"]


def test_nothing_that_few_persons_have_is_shown_anywhere(profile, tmp_path):
    def shown(min_cell):
        page, images = page_text(profile, tmp_path / "profile.html", min_cell)
        tables = [table.to_pydict() for table in protected_profile(profile, min_cell).values()]
        words = re.findall(r"<!--(.*?)-->|<text[^>]*>(.*?)</text>", "".join(images))
        return f"{page} {tables} {words}"

    secrets = ["Atlantean", "rare_test", "furlongs", "9,876", "1961", "776", ">13<", ">393<"]
    exact, protected = shown(0), shown(21)
    assert [secret for secret in secrets if secret not in exact] == []
    assert [secret for secret in [*secrets, "9,880", "780"] if secret in protected] == []


def test_the_page_is_one_file_in_which_text_stays_text(profile, tmp_path):
    page, images = page_text(profile, tmp_path / "profile.html", 21)
    assert len(images) == 3
    assert "&lt;script&gt;alert(1)" in page
    assert "<script" not in page + "".join(images)
    assert not re.search(r"(src|href)=\"(?!data:|#)", page)
    assert "25% of female persons and 100% of male persons" in page


@pytest.mark.slow
@pytest.mark.parametrize("min_cell", [0, 21])
@pytest.mark.parametrize(
    "tables",
    [
        {"person": [{"person_id": 1, "year_of_birth": 1950}]},
        {"measurement": [reading(1, "glucose", 100)]},
    ],
)
def test_a_lake_with_next_to_nothing(tables, min_cell, tmp_path):
    profile = profile_of(tmp_path, **tables)
    page, _ = page_text(profile, tmp_path / "profile.html", min_cell)
    assert "Tables and dates" in page
    assert protected_profile(profile, min_cell)["Tables"]["Rows"].to_pylist() == [
        "hidden" if min_cell else "1"
    ]

"""Plain tables."""

import io

import openpyxl
import pandas as pd
import polars as pl
import pytest

from ehrlake import progress
from ehrlake.errors import EhrlakeError
from ehrlake.sources import ReadOptions, read_table
from tests.sources.extracts import write

TABLE = {
    "id": [1, 2, 9007199254740],
    "Body mass": [22.5, None, 1250.75],
    "code": ["0389", "250.0", "250.00"],
    "city": ["Zürich", "NA", None],
}
CLEAN = "id,Body mass,code,city\n1,22.5,0389,Zürich\n2,,250.0,NA\n9007199254740,1250.75,250.00,\n"


def read(folder, content, name="table.csv", text=(), **options):
    path = write(folder, {name: content}) / name
    return read_table(path, ReadOptions(**options), text=text).to_pydict()


def workbook(**sheets):
    book, content = openpyxl.Workbook(write_only=True), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(content)
    return content.getvalue()


ROWS = [list(TABLE), *zip(*TABLE.values(), strict=True)]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace(",", ";").replace("22.5", "22,5").replace("1250.75", "1.250,75"),
        "Cohort of 2020,,,\nExported:,today,,\n\n" + CLEAN + "Total,1273.25,,\n",
        CLEAN.replace(",", ", "),
        CLEAN.replace("ü", "u\u0308"),
        pd.DataFrame(TABLE).to_csv(),
    ],
    ids=["clean", "utf-16", "semicolons", "title and total", "spaces", "accents", "pandas index"],
)
def test_text_files_give_the_same_table(tmp_path, content):
    assert read(tmp_path, content) == TABLE


def test_workbooks_parquet_and_frames_give_the_same_table(tmp_path):
    assert read(tmp_path, workbook(Notes=[["About"], ["this"]], Data=ROWS), "t.xlsx") == TABLE
    assert read(tmp_path, pd.DataFrame(TABLE, index=[5, 3, 9]).to_parquet(), "t.parquet") == TABLE
    assert read_table(pl.DataFrame(TABLE)).to_pydict() == TABLE
    assert read_table(pd.DataFrame(TABLE).astype({"city": "category"})).to_pydict() == TABLE


def test_a_workbook_with_two_tables_asks_which(tmp_path):
    content = workbook(First=[["a", "b"], [1, 2]], Second=ROWS)
    with pytest.raises(EhrlakeError, match=r"'First', 'Second'.*--sheet"):
        read(tmp_path, content, "t.xlsx")
    assert read(tmp_path, content, "t.xlsx", sheet="Second") == TABLE


def test_one_word_anywhere_makes_a_column_text_and_is_pointed_out(tmp_path, capsys):
    with progress.shown():
        table = read(tmp_path, "a,b\n" + "1,2\n" * 5000 + "1.5,high\n")
    assert (table["a"][-2:], table["b"][-2:]) == ([1.0, 1.5], ["2", "high"])
    assert "line 5002, column b: 'high' is not a number" in capsys.readouterr().err


def test_named_columns_and_overlong_ids_stay_text(tmp_path):
    table = read(tmp_path, "a,b\n1.0,12345678901234567890\n2.50,1\n", text=["a"])
    assert table == {"a": ["1.0", "2.50"], "b": ["12345678901234567890", "1"]}


@pytest.mark.parametrize(
    ("content", "smoker"),
    [
        ("x,smoker\nNA,yes\n2,NA\n", ["yes", None]),
        ('x,smoker\nNA,""\n2,NA\n3,yes\n', [None, None, "yes"]),
        ("x,smoker,sex\n1,yes,NA\n2,NA,F\n", ["yes", None]),
    ],
    ids=["as numbers do", "beside empty text, as R writes it", "in several columns"],
)
def test_a_file_s_mark_for_a_gap_is_null_in_text_too(tmp_path, content, smoker):
    assert read(tmp_path, content)["smoker"] == smoker


def test_columns_with_a_stray_word_share_one_note(tmp_path, capsys):
    (path := tmp_path / "t.csv").write_text("y,a,b\n" + "1,2,3\n" * 20 + "maybe,many,few\n")
    with progress.shown():
        read_table(path, quiet=["y"])
    [note] = capsys.readouterr().err.splitlines()
    assert note.endswith("a: 'many' is not a number. So the column is read as categories, like b.")


def test_na_in_one_column_alone_is_a_category_and_is_pointed_out(tmp_path, capsys):
    with progress.shown():
        assert read(tmp_path, "x,region\n1,EU\n2,NA\n")["region"] == ["EU", "NA"]
    assert "column region: 'NA' is read as a category" in capsys.readouterr().err


def test_a_category_called_none_is_kept(tmp_path):
    table = read(tmp_path, "x,drug,pain\n1,None,None\n2,None,Mild\n")
    assert table["pain"] == ["None", "Mild"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b\n1,2\n3\n", "line 3.*1 value"),
        ("a,b,a\n1,2,3\n", "more than one column called 'a'"),
        ("age,mass\nyears,kg\n1,2\n3,4\n", "line 2.*units"),
        ("a;b\n1.234;2\n", "--decimal"),
        ("a,b\n(2.5),2\n1,1\n", "line 2, column a.*minus sign"),
        ("a,b\n", "no rows"),
        ("", "is empty"),
    ],
)
def test_what_could_be_misread_is_refused(tmp_path, content, message):
    with pytest.raises(EhrlakeError, match=message):
        read(tmp_path, content)


def test_nhanes_is_read_as_pandas_reads_it(public_data):
    path = public_data / "nhanes_2017_2018" / "NHANES_data_2017-2018.tsv"
    expected = pd.read_csv(
        path, sep="\t", low_memory=False, keep_default_na=False,
        na_values=[""],
    )  # fmt: skip
    table = read_table(path).to_pandas()
    assert table.shape == (8366, 198)
    numeric = expected.select_dtypes("number")
    pd.testing.assert_frame_equal(table.select_dtypes("number"), numeric, rtol=1e-14, atol=0)
    assert table.isna().equals(expected.isna())


def test_a_last_row_that_starts_with_total_is_a_footer_only_if_no_other_does(tmp_path, capsys):
    operations = "resection,age,died\ntotal,61,0\npartial,70,1\ntotal,55,1\ntotal,48,0\n"
    assert read(tmp_path, operations)["age"] == [61, 70, 55, 48]
    with progress.shown():
        assert read(tmp_path, "ward,age\nA,61\nB,70\nTotal,131\n")["age"] == [61, 70]
    assert "the footer under its 2 rows is left out" in capsys.readouterr().err


def test_a_category_is_one_whatever_its_spaces_and_accents(tmp_path):
    spellings = ["São Paulo", "São\N{NO-BREAK SPACE}Paulo", "Sa\u0303o Paulo ", "São Paulo\0"]
    table = read(tmp_path, "x,site\n" + "".join(f"1,{site}\n" for site in spellings))
    assert table["site"] == ["São Paulo"] * 4


def test_columns_may_be_named_by_numbers(tmp_path):
    table = read(tmp_path, "id,1,2,3,label\n7,a,b,c,0\n8,a,c,c,1\n")
    assert (list(table), table["id"]) == (["id", "1", "2", "3", "label"], [7, 8])


def test_a_dash_is_a_gap_among_numbers_and_a_category_among_words(tmp_path):
    table = read(tmp_path, "id,count,dipstick,grade\n1,-,-,-\n2,3,+,1\n3,--,++,trace\n")
    assert table["count"] == [None, 3, None]
    assert (table["dipstick"], table["grade"]) == (["-", "+", "++"], ["-", "1", "trace"])


def test_a_word_for_many_gaps_is_pointed_out(tmp_path, capsys):
    with progress.shown():
        read(tmp_path, "id,x\n" + "".join(f"{n},{n if n % 2 else 'n.d.'}\n" for n in range(60)))
    assert "column x: 'n.d.' is not a number" in capsys.readouterr().err


def test_typed_text_in_a_workbook_is_not_taken_for_thousands(tmp_path):
    content = workbook(Data=[["id", "gravity"], [1, "1,020"], [2, "1,015"]])
    with pytest.raises(EhrlakeError, match="--decimal"):
        read(tmp_path, content, "t.xlsx")
    assert read(tmp_path, content, "t.xlsx", decimal="comma")["gravity"] == [1.02, 1.015]
    content = workbook(Data=[["id", "cost"], [1, "1,020"], [2, "1,015.5"]])
    assert read(tmp_path, content, "t.xlsx")["cost"] == [1020, 1015.5]

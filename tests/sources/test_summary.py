"""What an ingest tells the user."""

from tests.sources.extracts import load

HEADER = "person_id,measurement_date\n"


def test_the_summary_is_short_and_leaves_no_file_out(tmp_path):
    shards = {f"measurement/{n}.csv": f"{HEADER}{n},20200101\n{n},20200102\n" for n in range(5)}
    files = {
        **shards,
        "measurement/9.csv": f"{HEADER}9,20200101\nnine,20200102\n",
        "person.csv": "person_id\n1\n",
        "death.csv": "person_id,death_date\n",
        "<b>.pdf": "notes",
    }
    report = load(tmp_path, files, skip_bad_rows=True)
    table, lines = report.summary()
    assert table.column_names == ["file", "table", "read", "kept", "rejected"]
    assert [tuple(row.values()) for row in table.to_pylist()] == [
        ("person.csv", "person", 1, 1, 0),
        ("5 files in measurement/", "measurement", 10, 10, 0),
        ("measurement/9.csv", "measurement", 2, 1, 1),
    ]
    assert lines == [
        "Not recognised: <b>.pdf.",
        "Without rows: death.csv.",
        "Read as OMOP CDM. Rows in the lake: measurement 11, person 1, rejects 1.",
    ]
    assert "&lt;b&gt;.pdf" in report._repr_html_()


def test_events_without_a_date_column_are_pointed_out(tmp_path):
    report = load(tmp_path, {"measurement.csv": "person_id,value_as_number,day\n1,5,2020-01-01\n"})
    assert "no column measurement_date" in report.summary()[0]["note"][0].as_py()

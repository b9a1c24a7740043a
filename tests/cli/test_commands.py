import csv
import io
import json
import os
import re
import signal
import subprocess
import sys
import time

import psutil
import pyarrow.csv
import pyarrow.parquet as pq
import pytest

import ehrlake
from ehrlake.cli import main
from ehrlake.cli.rendering import show
from ehrlake.impute import IMPUTERS
from ehrlake.missingness.cells import CELL_MECHANISMS
from ehrlake.missingness.mechanisms import MECHANISMS
from ehrlake.models import EMBEDDINGS, MODELS
from tests.experiment.running import made_table


@pytest.fixture
def command(monkeypatch, capfd, tmp_path):
    """Runs a command in this process, and gives its status or message and its standard output."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    monkeypatch.setattr(sys, "meta_path", list(sys.meta_path))

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["ehrlake", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code, capfd.readouterr().out

    return run


def test_version(command):
    assert command("--version") == (0, f"ehrlake {ehrlake.__version__}\n")


def test_the_commands_that_do_without_pandas_run_in_a_process_of_their_own(tmp_path):
    def run(*words):
        arguments = [sys.executable, "-m", "ehrlake", *words]
        return subprocess.check_output(arguments, cwd=tmp_path, text=True)

    run("synth", "records", "--persons", "200")
    persons = pq.read_table(tmp_path / "records/person.parquet").to_pandas()
    persons.to_excel(tmp_path / "records/person.xlsx", index=False)
    (tmp_path / "records/person.parquet").unlink()
    visits = pq.read_table(path := tmp_path / "records/visit_occurrence.parquet").to_pandas()
    visits.astype({"person_id": float, "visit_start_datetime": "datetime64[ns]"}).to_parquet(path)
    assert "person.xlsx" in run("ingest", "records", "--lake", "lake")
    assert "Commonest measurements" in run("profile", "lake", "-o", "page.html")
    assert "428" in run("concepts", "lake", "heart failure")
    assert "Attrition" in run("extract", "lake", "--study", "next-heart-failure", "-o", "cohort")
    run("export", "cohort", "-o", "meds")
    assert "subject_splits" in run("ingest", "meds", "--lake", "again")


def test_help_imports_no_large_library():
    script = "import ehrlake.cli, sys; print({'numpy', 'pyarrow', 'duckdb'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_help_names_every_built_in_method(command):
    words = set(re.findall(r"[\w:-]+", command("evaluate", "--help")[1]))
    assert {*IMPUTERS, *MODELS, *EMBEDDINGS, *MECHANISMS, *CELL_MECHANISMS} <= words


def test_sql_gives_the_same_rows_in_each_format(command, small_lake, tmp_path):
    query = "SELECT count(*) AS persons, '[red]a,b' AS text FROM person"
    expected = [{"persons": 1200, "text": "[red]a,b"}]
    assert json.loads(command("sql", small_lake.path, query, "--format", "json")[1]) == expected
    text = command("sql", small_lake.path, query, "--format", "csv")[1]
    assert list(csv.reader(io.StringIO(text))) == [["persons", "text"], ["1200", "[red]a,b"]]
    assert command("sql", small_lake.path, query)[1].split()[-2:] == ["1200", "[red]a,b"]
    assert command("sql", small_lake.path, query, "-o", "out.parquet") == (0, "")
    assert pq.read_table(tmp_path / "out.parquet").to_pylist() == expected


def test_sql_cannot_write_over_the_lake(command, small_lake):
    file = next(small_lake.path.rglob("*.parquet"))
    assert "inside the lake" in command("sql", small_lake.path, "SELECT 1", "-o", file)[0]
    small_lake.verify()


def test_a_printed_study_extracts_as_the_built_in_one(command, small_lake, tmp_path):
    (tmp_path / "mine.toml").write_text(command("studies", "uncontrolled-diabetes")[1])
    for study, out in (("mine.toml", "a"), ("uncontrolled-diabetes", "b")):
        status, shown = command("extract", small_lake.path, "--study", study, "-o", out)
        assert status == 0
        assert "What each concept set matched" in shown
    assert ehrlake.read_cohort("a").features == ehrlake.read_cohort("b").features


def test_options_reach_the_evaluation(command, tmp_path):
    pyarrow.csv.write_csv(made_table(), tmp_path / "made.csv")
    status, shown = command(
        "evaluate", "made.csv", "--label", "y", "--id", "id", "--group", "site", "--drop", "echo",
        "--imputer", "mean", "--model", "sklearn.naive_bayes:GaussianNB", "--oversample", "no",
        "--reference", "site=south", "--threshold", "0.3", "--bootstrap", "0", "--seed", "0",
        "--min-cell", "0", "-o", "results",
    )  # fmt: skip
    assert status == 0
    assert "AUROC" in shown
    results = ehrlake.Results("results")
    assert set(results.fairness["reference"].to_pylist()) == {"south"}
    settings = json.loads((results.path / "private" / "results.json").read_text())["studies"]
    assert {"min_cell": 0, "threshold": 0.3}.items() <= settings["made"]["evaluate"].items()


def test_a_repeatable_option_takes_a_list_but_no_decimal_comma(command, tmp_path):
    pyarrow.csv.write_csv(made_table(), tmp_path / "made.csv")
    evaluate = "evaluate made.csv --label y --bootstrap 0 --replicates 1 --mechanism mcar -o out"
    assert "found '0,1'" in command(*evaluate.split(), "--rate", "0,1")[0]
    assert command(*evaluate.split(), "--rate", "0,0.5", "--imputer", "mean, median")[0] == 0
    runs = ehrlake.Results("out").metrics.to_pandas()
    assert (set(runs.imputer), set(runs.rate)) == ({"mean", "median"}, {0, 0.5})


def test_a_folder_of_another_kind_is_answered_with_the_missing_step(command, small_lake):
    records = small_lake.path.parent / "records"
    assert "`ehrlake ingest`" in command("sql", records, "SELECT 1")[0]
    assert "`ehrlake extract`" in command("evaluate", small_lake.path, "-o", "results")[0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["sql", "nowhere", "SELECT 1"], "nowhere"),
        (["ingest", "nowhere", "--lake", "lake"], "nowhere"),
        (["studies", "icu-mortalty"], "Did you mean 'icu-mortality'"),
        (["evaluate", "nowhere", "-o", "results"], "no cohort at nowhere"),
        (["evaluate", "nowhere", "-o", "results", "--reference", "male"], "COL=VALUE"),
    ],
)
def test_a_mistake_ends_with_its_message(command, tmp_path, arguments, message):
    status, shown = command(*arguments)
    assert message in status
    assert (shown, list(tmp_path.iterdir())) == ("", [])


def test_a_tilde_is_the_home_folder(command, small_lake, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(home := tmp_path / "home"))
    assert command("sql", small_lake.path, "SELECT 1", "--out=~/one.csv")[0] == 0
    (home / "mine.toml").write_text(command("studies", "icu-mortality")[1])
    assert command("extract", small_lake.path, "--study=~/mine.toml", "--out=~/cohort")[0] == 0
    assert sorted(path.name for path in home.iterdir()) == ["cohort", "mine.toml", "one.csv"]
    assert list(tmp_path.iterdir()) == [home]


def test_a_narrow_terminal_gets_whole_columns_and_the_names_of_the_rest(
    small_lake, monkeypatch, capsys
):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "80")
    show(small_lake.sql("FROM person LIMIT 1"))
    shown = capsys.readouterr()
    assert "month_of_birth" in shown.out
    assert "ethnicity_concept_id" not in shown.out
    assert "ethnicity_concept_id" in shown.err


def test_a_terminal_that_lacks_a_letter_gets_the_rest(small_lake):
    query = [sys.executable, "-m", "ehrlake", "sql", small_lake.path, "SELECT 'é≥' AS text"]
    shown = subprocess.check_output(query, env=os.environ | {"PYTHONIOENCODING": "latin-1"})
    assert shown.decode("latin-1").split()[-1] == "é?"


def test_ctrl_c_while_a_library_loads_is_no_crash(command, monkeypatch):
    def loading(*_, **__):
        raise SystemError("returned a result with an exception set") from KeyboardInterrupt()

    monkeypatch.setattr("ehrlake.api.lakes.synth", loading)
    assert command("synth", "records", "--persons", "1") == (130, "")


def test_output_may_be_cut_short(small_lake):
    query = ["sql", small_lake.path, "FROM event", "--format", "csv"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-m", "ehrlake", *query], **pipes) as process:
        assert process.stdout.readline().startswith(b"person_id,")
        process.stdout.close()
        assert process.stderr.read() == b""


@pytest.mark.slow
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGHUP, signal.SIGKILL])
def test_a_stopped_run_leaves_no_worker_and_no_results_and_resumes(sequence_cohort, tmp_path, how):
    arguments = [sys.executable, "-m", "ehrlake", "evaluate", sequence_cohort.path, "-o", "results"]
    arguments += ["--mechanism", "mcar", "--replicates", "6", "--jobs", "2", "--bootstrap", "0"]
    with psutil.Popen(arguments, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        while not list(tmp_path.glob(".results.writing/kept/[!.]*")):
            assert process.poll() is None
            time.sleep(0.02)
        workers = process.children(recursive=True)
        process.send_signal(how)
        said = process.stderr.read()
        assert "Traceback" not in said
        assert ("Finished tasks are kept" in said) == (how != signal.SIGKILL)
    _, alive = psutil.wait_procs(workers, timeout=20)
    assert [each for each in alive if each.status() != psutil.STATUS_ZOMBIE] == []
    assert not (tmp_path / "results").exists()
    resumed = subprocess.run(arguments, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "tasks are done already" in resumed.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["results"]

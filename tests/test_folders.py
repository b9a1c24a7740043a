import json
import stat

import pytest

from ehrlake.errors import EhrlakeError
from ehrlake.folders import Format, read_manifest, writing, writing_file

FORM = Format("thing", "thing.json", 1)


def write(folder, **files):
    with writing(folder, FORM) as draft:
        for name, text in files.items():
            (draft.path / name).write_text(text)


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir() if path.name != FORM.manifest}


def test_a_folder_is_private_and_leaves_nothing_beside_it(tmp_path):
    write(tmp_path / "out", a="1")
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
    assert stat.S_IMODE((tmp_path / "out").stat().st_mode) == 0o700
    assert read_manifest(tmp_path / "out", FORM)["format_version"] == 1


def test_a_second_run_replaces_our_files_and_keeps_the_users(tmp_path):
    write(tmp_path / "out", a="1", stale="1")
    (tmp_path / "out" / "notes").write_text("mine")
    for _ in range(2):
        write(tmp_path / "out", a="2")
    assert contents(tmp_path / "out") == {"a": "2", "notes": "mine"}


def test_a_failure_leaves_the_earlier_folder(tmp_path):
    write(tmp_path / "out", a="1")
    with pytest.raises(TypeError):
        write(tmp_path / "out", a="2", b=None)
    assert contents(tmp_path / "out") == {"a": "1"}
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


def test_a_kill_between_the_renames_loses_nothing(tmp_path):
    write(tmp_path / "out", a="1")
    (tmp_path / ".out.writing").mkdir()
    (tmp_path / "out").rename(tmp_path / ".out.writing" / "old")
    with pytest.raises(TypeError):
        write(tmp_path / "out", a=None)
    assert contents(tmp_path / "out") == {"a": "1"}


def test_a_strangers_folder_is_left_alone(tmp_path):
    (tmp_path / "thesis").write_text("mine")
    with pytest.raises(EhrlakeError, match="left alone"):
        write(tmp_path, a="1")
    assert contents(tmp_path) == {"thesis": "mine"}


def test_a_second_writer_is_refused(tmp_path):
    with writing(tmp_path / "out", FORM) as draft:
        (draft.path / "a").write_text("first")
        with pytest.raises(EhrlakeError, match="Another ehrlake"):
            write(tmp_path / "out", a="second")
    assert contents(tmp_path / "out") == {"a": "first"}


def test_a_newer_format_is_named(tmp_path):
    (tmp_path / "thing.json").write_text(
        json.dumps({"format": "ehrlake thing", "format_version": 2})
    )
    with pytest.raises(EhrlakeError, match=r"version 2.*Upgrade"):
        read_manifest(tmp_path, FORM)


def test_a_file_is_replaced_only_when_whole(tmp_path):
    (tmp_path / "a.csv").write_text("old")
    with pytest.raises(TypeError), writing_file(tmp_path / "a.csv") as draft:
        draft.write_text(None)
    assert contents(tmp_path) == {"a.csv": "old"}

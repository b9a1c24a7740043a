import errno
import json
import os
import stat

import numpy as np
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


def test_only_a_plain_file_is_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(EhrlakeError, match="not a plain file"), writing_file(tmp_path / "pipe"):
        pass
    assert (tmp_path / "pipe").is_fifo()


def test_a_file_is_written_through_a_link(tmp_path):
    (tmp_path / "link").symlink_to("real")
    with writing_file(tmp_path / "link") as draft:
        draft.write_text("new")
    assert contents(tmp_path) == {"link": "new", "real": "new"}


@pytest.mark.parametrize("drafting", [writing_file, lambda path: writing(path, FORM)])
def test_a_place_that_cannot_be_written_goes_by_the_name_that_was_given(tmp_path, drafting):
    (tmp_path / "file").touch()
    with (
        pytest.raises(EhrlakeError, match=r"Could not write .*file/out: Not a directory"),
        drafting(tmp_path / "file" / "out"),
    ):
        pass
    with (
        pytest.raises(EhrlakeError, match=r"Could not write .*out: No space left"),
        drafting(tmp_path / "out"),
    ):
        raise OSError(errno.ENOSPC, "Error writing bytes to file")


def test_a_manifest_takes_numpy_numbers(tmp_path):
    with writing(tmp_path / "out", FORM) as draft:
        draft.details.update(seed=np.int64(3), rate=np.float32(0.5))
    assert {"seed": 3, "rate": 0.5}.items() <= read_manifest(tmp_path / "out", FORM).items()

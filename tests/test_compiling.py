import os
import subprocess
import sys

LOOP = "from ehrlake.compiling import compiled\nprint(compiled(lambda x: x + 1)(2))\n"


def test_code_runs_where_no_cache_can_be_written(tmp_path):
    (tmp_path / "loop.py").write_text(LOOP)
    # A file in the place of a folder stops even root, as permissions would not.
    (tmp_path / "__pycache__").touch()
    nowhere = str(tmp_path / "loop.py")
    homeless = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), nowhere)
    command = [sys.executable, tmp_path / "loop.py"]
    assert subprocess.check_output(command, env=os.environ | homeless, text=True).strip() == "3"

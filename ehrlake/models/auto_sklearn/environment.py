"""Making and finding auto-sklearn's Python 3.9 environment."""

import os
import subprocess
import sys
from pathlib import Path

from ehrlake import progress
from ehrlake.errors import EhrlakeError
from ehrlake.folders import Format, read_manifest, writing
from ehrlake.models.auto_sklearn.process import last_words, running

_FORMAT = Format("auto-sklearn environment", "environment.json", 1)
_REQUIREMENTS = Path(__file__).with_name("requirements.txt")
_SECONDS_TO_PRIME = 1800
_HOW = "Run `ehrlake setup auto-sklearn` once; in an enclave, add --python and --wheels."


def location() -> Path:
    """Where the environment lives: under EHRLAKE_HOME, or else in the user's data folder."""
    if home := os.environ.get("EHRLAKE_HOME"):
        return Path(home).expanduser().absolute() / "auto-sklearn"
    data = os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share"
    return Path(data) / "ehrlake" / "auto-sklearn"


def require_set_up() -> Path:
    """The environment's folder, or an error that says how to make it."""
    if problem := _problem(location()):
        raise EhrlakeError(f"{problem} {_HOW}")
    return location()


def set_up(python: str | Path | None = None, wheels: str | Path | None = None) -> Path:
    """Make the environment, whole or not at all, and give its folder.

    `python` names a Python 3.9 interpreter. With `wheels`, a folder, the network is not used.
    Without either, an environment that is ready is kept.
    """
    folder = location()
    if sys.platform != "linux":
        raise EhrlakeError("auto-sklearn runs on Linux only. Use the model boosting instead.")
    if wheels is not None and not Path(wheels).is_dir():
        raise EhrlakeError(f"There is no folder {wheels}. Give --wheels a folder of .whl files.")
    if python is None and wheels is None and not _problem(folder):
        return folder
    with writing(folder, _FORMAT) as draft:
        with progress.step("Installing auto-sklearn"):
            _create(draft.path / "venv", python, offline=wheels is not None)
            _install(draft.path / "venv", wheels)
        # Its first use trains a selector. Doing that now also proves that the environment works.
        with progress.step("Preparing auto-sklearn"), running(draft.path) as worker:
            worker.run("prime", {}, _SECONDS_TO_PRIME)
        draft.details["requirements"] = _pins()
    return folder


def _pins() -> list[str]:
    lines = _REQUIREMENTS.read_text(encoding="utf-8").splitlines()
    return [line for line in lines if not line.startswith("#")]


def _problem(folder: Path) -> str | None:
    if not (folder / _FORMAT.manifest).is_file():
        return f"auto-sklearn is not set up in {folder}."
    if read_manifest(folder, _FORMAT).get("requirements") != _pins():
        return f"The auto-sklearn in {folder} was set up by another version of ehrlake."
    if not (folder / "venv" / "bin" / "python").exists():
        return f"The Python 3.9 behind the auto-sklearn in {folder} is gone."
    return None


def _create(venv: Path, python: str | Path | None, *, offline: bool) -> None:
    advice = "Name a Python 3.9 interpreter with --python."
    options = ["--no-project", "--relocatable", "--python", python or "3.9"]
    _uv(["venv", venv, *options, *["--offline"] * offline], "find Python 3.9", advice)
    if not (venv / "lib" / "python3.9").is_dir():
        raise EhrlakeError(f"{python} is not Python 3.9, which auto-sklearn needs. {advice}")


def _install(venv: Path, wheels: str | Path | None) -> None:
    command: list[str | Path] = ["pip", "install", "--python", venv, "--compile-bytecode"]
    advice = "Without a package index, give --wheels a folder of wheels."
    if wheels is not None:
        command += ["--offline", "--no-index", "--find-links", Path(wheels).absolute()]
        fill = f"python3.9 -m pip wheel --use-pep517 -r {_REQUIREMENTS} -w {wheels}"
        advice = f"Fill the folder with `{fill}`."
    _uv([*command, "--requirement", _REQUIREMENTS], "install auto-sklearn", advice)


def _uv(arguments: list[str | Path], purpose: str, advice: str) -> None:
    try:
        from uv import find_uv_bin
    except ImportError:
        raise EhrlakeError("Setting up auto-sklearn needs uv. Run `pip install uv`.") from None
    command = [find_uv_bin(), "--quiet", "--color", "never", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode:
        raise EhrlakeError(f"Could not {purpose}. {advice} uv said:\n{last_words(done.stderr)}")

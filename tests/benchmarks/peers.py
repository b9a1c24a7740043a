"""Other tools, each installed into an environment of its own."""

import subprocess
import sys

REQUIREMENTS = {
    "ehrdata": ["ehrdata==0.4.0"],
    "meds_etl": ["meds_etl==0.3.11", "polars<2"],
    "aces": ["es-aces==0.7.3"],
}
PYTHON = "3.12"


def peer(name, folder):
    """The folder of a peer's programs. The first use installs it."""
    from uv import find_uv_bin

    home = folder.parent / "peers" / name
    if not (home / "installed").exists():
        print(f"Installing {name}", file=sys.stderr)
        uv = find_uv_bin()
        subprocess.run([uv, "venv", "-q", "--clear", "--python", PYTHON, home], check=True)
        install = [uv, "pip", "install", "-q", "--compile-bytecode", "--python", home]
        subprocess.run([*install, *REQUIREMENTS[name]], check=True)
        (home / "installed").touch()
    return home / "bin"

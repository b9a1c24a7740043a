"""Run ehrlake beside its alternatives, check that the answers agree, and print the ratios."""

import argparse
import pkgutil
import tempfile
from pathlib import Path

SIDE_BY_SIDE = {
    "ingest": "stores",
    "features": "stores",
    "cohort": "stores",
    "ridge": "kernels",
    "bootstrap": "kernels",
    "imputation_study": "studies",
    "graph": "kernels",
    "cascades": "kernels",
    "simulation_grid": "studies",
}
ON_ITS_OWN = {"width": "growth", "shapes": "growth", "large": "growth"}


def main():
    parser = argparse.ArgumentParser("python -m tests.benchmarks", description=__doc__)
    known = SIDE_BY_SIDE | ON_ITS_OWN
    parser.add_argument(
        "cases", nargs="*", help=f"of {', '.join(known)}; by default the first nine"
    )
    parser.add_argument("--scale", type=float, default=1.0, help="of each input's usual size")
    parser.add_argument("--keep", type=Path, help="a folder that keeps inputs and peers for later")
    given = parser.parse_args()
    for name in set(given.cases) - known.keys():
        parser.error(f"there is no case {name!r}")
    with tempfile.TemporaryDirectory() as scratch:
        folder = (given.keep or Path(scratch)).resolve() / f"scale-{given.scale:g}"
        folder.mkdir(parents=True, exist_ok=True)
        shown = None
        for name in given.cases or SIDE_BY_SIDE:
            case = pkgutil.resolve_name(f"tests.benchmarks.{known[name]}:{name}")
            for cells in case(folder, given.scale):
                if shown != (shown := tuple(cells)):
                    print(f"\n| {' | '.join(cells)} |\n{'|---' * len(cells)}|")
                print(f"| {' | '.join(cells.values())} |", flush=True)
    if SIDE_BY_SIDE.keys() & (given.cases or SIDE_BY_SIDE):
        print("\n† Timed on a part of the job, and scaled.")


main()

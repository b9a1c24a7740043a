"""Both studies on synthetic records."""

from ehrlake.api.cohorts import extract
from ehrlake.api.evaluation import evaluate
from ehrlake.api.files import StrPath, as_path
from ehrlake.api.lakes import ingest, synth
from ehrlake.api.results import Results
from ehrlake.folders import Format, writing

_DEMO = Format("demo", "demo.json", 1)
_STUDIES = {
    "diabetes-detection": {},
    "next-heart-failure": {
        "evaluate": {"representation": "counts"},
        "simulate": {
            "mechanisms": ["mcar", "mar", "mnar"],
            "replicates": 6,
            "repairs": ["augment"],
            "copies": 4,
        },
    },
}


def demo(folder: StrPath = "ehrlake-demo", *, persons: int = 8000) -> Results:
    """Make records, a lake, a cohort of each paper and their results, all inside `folder`."""
    with writing(as_path(folder), _DEMO) as draft:
        lake = draft.path / "lake"
        ingest(synth(draft.path / "records", persons), lake)
        cohorts = [
            extract(lake, {"extends": name, "name": name, **changes}, draft.path / name)
            for name, changes in _STUDIES.items()
        ]
        evaluate(cohorts, draft.path / "results")
    return Results(as_path(folder) / "results")

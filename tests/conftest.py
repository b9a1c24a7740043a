from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def public_data():
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data sets are not beside the checkout")
    return folder


@pytest.fixture(scope="session")
def small_lake(tmp_path_factory):
    import ehrlake

    folder = tmp_path_factory.mktemp("small")
    ehrlake.ingest(ehrlake.synth(folder / "records", 1200, seed=3), folder / "lake")
    return ehrlake.Lake(folder / "lake")


@pytest.fixture(scope="session")
def feature_cohort(small_lake):
    import ehrlake

    study = {
        "extends": "diabetes-detection",
        "features": {"measurements": ["triglyceride", "hdl", "ldl", "weight", "sodium"]},
    }
    return ehrlake.extract(small_lake, study, small_lake.path.parent / "features")


@pytest.fixture(scope="session")
def sequence_cohort(small_lake):
    import ehrlake

    study = {"extends": "next-heart-failure", "sequences": {"dimensions": 12, "epochs": 2}}
    return ehrlake.extract(small_lake, study, small_lake.path.parent / "sequences")

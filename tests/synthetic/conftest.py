import json

import pytest

from ehrlake.lake import Lake
from ehrlake.sources import ingest
from ehrlake.synthetic import synthesise


@pytest.fixture(scope="session")
def records(tmp_path_factory):
    folder = tmp_path_factory.mktemp("synthetic") / "records"
    synthesise(folder, 5000, seed=3)
    return folder


@pytest.fixture(scope="session")
def truth(records):
    return json.loads((records / "truth.json").read_text())


@pytest.fixture(scope="session")
def lake(records):
    ingest(records, records.with_name("lake"))
    return Lake(records.with_name("lake"))

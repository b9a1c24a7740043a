import pytest

from ehrlake.report import write_report
from tests.report import made_up


@pytest.fixture(scope="session")
def imputation_study():
    return made_up.imputation_study()


@pytest.fixture(scope="session")
def stress_study():
    return made_up.stress_study()


@pytest.fixture(scope="session")
def crowded_study():
    return made_up.crowded_study()


@pytest.fixture(scope="session")
def written(imputation_study, stress_study, tmp_path_factory):
    """The folder of one report on both cohorts."""
    folder = tmp_path_factory.mktemp("report")
    write_report([imputation_study, stress_study], folder)
    return folder

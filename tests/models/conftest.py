import pytest
import sklearn.ensemble  # noqa: F401  (a thread pool can be limited only once it is loaded)
from threadpoolctl import threadpool_limits


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    """As in a task. On a busy machine, OpenMP's threads spend their time waiting for each other."""
    with threadpool_limits(1):
        yield

import os
import signal
import socket
import threading

import pytest

import ehrlake
from ehrlake.errors import EhrlakeError
from ehrlake.experiment import runner
from ehrlake.experiment.runner import Runner, cluster
from ehrlake.experiment.store import Store
from ehrlake.folders import versions
from tests.experiment.running import evaluated, probabilities

GRID = {"mechanisms": ["mnar"], "rates": [0.4], "replicates": 2, "models": ["network", "pdps"]}


@pytest.fixture(scope="module")
def local(sequence_cohort):
    return probabilities(evaluated(sequence_cohort, **GRID))


def test_two_jobs_give_the_results_of_one(sequence_cohort, local):
    assert probabilities(evaluated(sequence_cohort, runner=Runner(2), **GRID)) == local


def test_a_dead_worker_is_explained():
    with pytest.raises(EhrlakeError, match="fewer --jobs"):
        list(Runner(2).map(lambda shared, task: os._exit(1), None, [1, 2]))


def test_what_cannot_be_sent_to_workers_is_explained():
    with pytest.raises(EhrlakeError, match="--jobs 1"):
        list(Runner(2).map(max, threading.Lock(), [1, 2]))


@pytest.mark.slow
def test_a_worker_with_other_libraries_is_refused(monkeypatch):
    from distributed import Client

    monkeypatch.setattr(runner, "versions", lambda: versions() | {"numpy": "0.1"})
    settings = {"n_workers": 1, "host": "127.0.0.1", "dashboard_address": None}
    with Client(**settings) as client, pytest.raises(EhrlakeError, match=r"this machine has 0\.1"):
        list(Runner(client=client).map(max, 0, [1]))


@pytest.mark.slow
@pytest.mark.parametrize("kill", [False, True])
def test_a_cluster_gives_the_local_results(sequence_cohort, local, monkeypatch, kill):
    from distributed import LocalCluster

    settings = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with LocalCluster(host="127.0.0.1", processes=True, **settings) as started:
        with cluster(started.scheduler_address) as client:
            victims = list(client.run(os.getpid).values())[:kill]
            save = Store.save

            def save_and_kill(*arguments):
                save(*arguments)
                while victims:
                    os.kill(victims.pop(), signal.SIGKILL)

            monkeypatch.setattr(Store, "save", save_and_kill)
            result = evaluated(sequence_cohort, runner=Runner(client=client), **GRID)
        assert not victims
    assert probabilities(result) == local


class Counted:
    pickled = 0

    def __reduce__(self):
        Counted.pickled += 1
        return int, ()


@pytest.mark.slow
def test_evaluate_takes_an_address_or_a_client_and_data_is_sent_once(feature_cohort, tmp_path):
    from distributed import Client

    def metrics(name, **where):
        settings = {"imputers": ["none", "mean"], "oversample": "no", "bootstrap": 20}
        return ehrlake.evaluate(feature_cohort, tmp_path / name, **settings, **where).metrics

    settings = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with Client(host="127.0.0.1", **settings) as client:
        by_client = metrics("client", scheduler=client)
        by_address = metrics("address", scheduler=client.scheduler.address)
        assert dict(Runner(client=client).map(max, Counted(), [1, 2, 3])) == {1: 1, 2: 2, 3: 3}
    assert by_client == by_address == metrics("local", jobs=1)
    assert Counted.pickled == 1


@pytest.mark.slow
def test_an_unreachable_scheduler_is_a_clear_error():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        with pytest.raises(EhrlakeError, match="No Dask scheduler answers"), cluster(address):
            pass

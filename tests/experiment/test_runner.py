import importlib
import os
import signal
import socket
import threading
import time

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import ehrlake
from ehrlake.errors import EhrlakeError
from ehrlake.experiment.fingerprints import software
from ehrlake.experiment.runner import Runner, choice, cluster, dask_cluster
from ehrlake.experiment.store import Store
from tests.experiment.running import evaluated, probabilities

GRID = {"mechanisms": ["mnar"], "rates": [0.4], "replicates": 2, "models": ["network", "pdps"]}


@pytest.fixture(scope="module")
def local(sequence_cohort):
    return probabilities(evaluated(sequence_cohort, **GRID))


def test_two_jobs_give_the_results_of_one(sequence_cohort, local):
    assert probabilities(evaluated(sequence_cohort, runner=Runner(2), **GRID)) == local


class NotInstalled:
    def __reduce__(self):
        return importlib.import_module, ("not_installed",)


def test_a_dead_worker_is_explained():
    with pytest.raises(EhrlakeError, match="fewer --jobs"):
        list(Runner(2).map(lambda shared, task: os._exit(1), None, [1, 2]))


@pytest.mark.parametrize(
    ("jobs", "gigabytes", "expected"),
    [(None, 1000, [64]), (None, 10, [4]), (None, 3, []), (9, 3, [9])],
)
def test_by_default_no_more_workers_start_than_fit_in_memory(
    monkeypatch, jobs, gigabytes, expected
):
    started = []
    monkeypatch.setattr(choice, "cpu_count", lambda: 64)
    monkeypatch.setattr(choice, "_usable_memory", lambda: gigabytes * 10**9)
    monkeypatch.setattr(choice, "on_processes", lambda jobs, *_: started.append(jobs) or ())
    list(Runner(jobs).map(max, 0, range(100), task_bytes=1_500_000_000))
    assert started == expected


def test_a_slurm_jobs_memory_is_the_limit(monkeypatch):
    monkeypatch.setenv("SLURM_MEM_PER_NODE", "2000")
    assert choice._usable_memory() == pytest.approx(0.8 * 2e9, rel=0.1)


@pytest.mark.slow
def test_a_worker_that_grows_is_replaced_without_a_warning_or_a_loss(recwarn):
    def grow(held, task):
        if task >= 2:
            held.append(b"x" * 350_000_000)
        time.sleep(1.1)  # loky looks at a worker's size once a second.
        return os.getpid()

    workers = dict(Runner(2).map(grow, [], range(8)))
    assert sorted(workers) == list(range(8))
    assert len(set(workers.values())) > 2
    assert not recwarn.list


def test_what_cannot_be_sent_to_workers_is_explained():
    with pytest.raises(EhrlakeError, match="--jobs 1"):
        list(Runner(2).map(max, threading.Lock(), [1, 2]))


@pytest.mark.slow
def test_a_worker_with_other_libraries_or_without_one_is_refused(monkeypatch):
    from distributed import Client

    monkeypatch.setattr(dask_cluster, "software", lambda: software() | {"numpy": "0.1"})
    settings = {"n_workers": 1, "host": "127.0.0.1", "dashboard_address": None}
    with Client(**settings) as client:
        with pytest.raises(EhrlakeError, match=r"this machine has 0\.1"):
            list(Runner(client=client).map(max, 0, [1]))
        with pytest.raises(EhrlakeError, match=r"cannot load the task .*'not_installed'"):
            list(Runner(client=client).map(NotInstalled(), 0, [1]))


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


@pytest.mark.slow
def test_tasks_on_a_workers_threads_do_not_lift_each_others_limit():
    from distributed import Client, Event

    def blas_threads():
        return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}

    def overlap(shared, is_first):
        if is_first:
            with threadpool_limits(1):
                Event("first began").set()
                Event("second began").wait(60)
            return Event("first ended").set()
        Event("first began").wait(60)
        with threadpool_limits(1):
            Event("second began").set()
            Event("first ended").wait(60)
            return blas_threads()

    settings = {"n_workers": 1, "threads_per_worker": 2, "dashboard_address": None}
    with (
        threadpool_limits(2),
        Client(processes=False, host="127.0.0.1", protocol="tcp://", **settings) as client,
    ):
        assert dict(Runner(client=client).map(overlap, 0, [True, False]))[False] == {1}
        assert blas_threads() == {2}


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

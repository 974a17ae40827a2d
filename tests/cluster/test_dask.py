"""Generating through a real scheduler and worker processes, and through their failures."""

import os
import signal
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest
import xarray as xr

import uwsim
from benchmarks.dask_processes import running_cluster
from uwsim import UwsimError
from uwsim.engines import ENGINES
from uwsim.generation import cluster as driver

SMALL = {"env": "maple4-uncertain", "set": "test1", "n": 16, "shard_size": 4}
LONG = SMALL | {"n": 8000, "shard_size": 200, "store": "pressure"}
ENDLESS = LONG | {"n": 4 * 10**6, "shard_size": 10**6}


def load(path):
    return uwsim.open_dataset(path).load()


@pytest.fixture(scope="module")
def uninterrupted(tmp_path_factory):
    return load(uwsim.generate(**LONG, out=tmp_path_factory.mktemp("long"), workers=1)[0].parent)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """Two workers of one thread, on whose PATH there is no program."""
    with running_cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        cluster.add_workers(2, env={"PATH": "/nowhere", "KRAKEN_BIN": ""})
        yield cluster


def test_every_way_of_running_gives_identical_data(cluster, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # which the workers' folder is not
    uwsim.generate(**SMALL, out="one", workers=1)
    uwsim.generate(**SMALL, out="two", workers=2)
    uwsim.generate(**SMALL, out="client", client=cluster.client)
    uwsim.generate(**SMALL, out="address", seed=1)
    uwsim.generate(**SMALL, out="address", client=cluster.address, force=True)
    for part in ("1/3", "2/3", "3/3"):
        uwsim.generate(**SMALL, out="parts", part=part)
    for way in ("two", "client", "address", "parts"):
        xr.testing.assert_identical(load(way), load("one"))
        assert sorted(os.listdir(way)) == sorted(os.listdir("one"))  # noqa: PTH208


def test_few_tasks_are_in_flight_and_none_returns_data(cluster, tmp_path, monkeypatch):
    counts, results, collect = [], [], driver._Job._collect

    def spy(job, future):
        counts.append(len(job.running))
        results.append(future.result())
        return collect(job, future)

    monkeypatch.setattr(driver._Job, "_collect", spy)
    uwsim.generate("pekeris", 40, shard_size=1, out=tmp_path, client=cluster.client)
    assert max(counts) == driver.FEWEST_TASKS and results == [None] * 40


def test_a_task_has_one_numba_thread_and_one_blas_thread(cluster, tmp_path):
    def threads():
        import numba
        from threadpoolctl import threadpool_info

        blas = [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]
        return {numba.get_num_threads(), max(blas)}

    uwsim.generate(**SMALL | {"shard_size": 1}, out=tmp_path, client=cluster.client)
    for worker in cluster.client.nthreads():
        assert cluster.client.submit(threads, workers=worker, pure=False).result() == {1}


def test_a_worker_without_the_engine_is_refused(cluster, tmp_path, monkeypatch):
    monkeypatch.setitem(ENGINES, "kraken", ENGINES["builtin"])  # so that the client has one
    with pytest.raises(UwsimError, match=r"2 of 2 workers(?s:.*)tcp://.*kraken.*PATH \(/nowhere\)"):
        uwsim.generate(**SMALL, out=tmp_path, engine="kraken", client=cluster.client)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("joined_late", [False, True])
def test_a_worker_with_another_version_is_refused(cluster, tmp_path, monkeypatch, joined_late):
    monkeypatch.setattr(driver, "VERSION", "0.0.1")
    if joined_late:
        monkeypatch.setattr(driver._Job, "check_workers", lambda job: None)
    with pytest.raises(UwsimError, match=r"the client has 0\.0\.1"):
        uwsim.generate(**SMALL, out=tmp_path, client=cluster.client)
    assert not list(tmp_path.iterdir())


def test_a_worker_without_the_package_is_refused(cluster, tmp_path):
    workers = list(cluster.client.nthreads())[:1]
    cluster.client.run(lambda: sys.modules.update({"uwsim.version": None}), workers=workers)
    try:
        with pytest.raises(UwsimError, match=r"1 of 2 workers(?s:.*)cannot import uwsim"):
            uwsim.generate(**SMALL, out=tmp_path, client=cluster.client)
    finally:
        cluster.client.run(lambda: sys.modules.pop("uwsim.version"), workers=workers)


def test_a_worker_that_sees_another_folder_is_refused(cluster, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(UwsimError, match="does not see /proc/self/cwd"):
        uwsim.generate(**SMALL, out="/proc/self/cwd", client=cluster.client)


def test_everything_listens_on_loopback(cluster):
    sockets = [
        socket for process in cluster.processes for socket in psutil.Process(process.pid).net_connections()
    ]
    assert {socket.laddr.ip for socket in sockets} == {"127.0.0.1"}


def test_a_killed_client_is_finished_by_a_rerun(cluster, tmp_path, start, wait_for, uninterrupted):
    process = start(**LONG, out=tmp_path, scheduler=cluster.address)
    wait_for(tmp_path, "*.nc")
    process.kill()
    with pytest.raises(UwsimError, match="incomplete"):
        load(tmp_path)
    uwsim.generate(**LONG, out=tmp_path, client=cluster.address)  # while tasks of the first may still run
    xr.testing.assert_identical(load(tmp_path), uninterrupted)


def test_ctrl_c_stops_the_workers_in_mid_shard(cluster, tmp_path, start, wait_for):
    process = start(**ENDLESS, out=tmp_path, scheduler=cluster.address)
    wait_for(tmp_path, ".test1-*.part", 2)
    process.send_signal(signal.SIGINT)
    _, said = process.communicate(timeout=30)
    assert process.returncode == 130 and "Interrupted" in said and "Traceback" not in said
    assert not list(tmp_path.iterdir())


def test_killed_workers_cost_no_sample(tmp_path, wait_for, uninterrupted):
    """As in a queue: none at the start, some ended in mid-shard, none again, and then a new one."""
    out = tmp_path / "out"
    with ThreadPoolExecutor(1) as pool, running_cluster(tmp_path) as cluster:
        run = pool.submit(uwsim.generate, **LONG, out=out, client=cluster.client)
        for shards in (2, 12):
            adding = ThreadPoolExecutor(1).submit(cluster.add_workers)
            wait_for(out, "*.nc", shards)
            adding.result()
            cluster.kill_worker()
            assert not run.done()
        cluster.add_workers(threads=8)
        files = run.result(timeout=120)
    assert sorted(out.iterdir()) == files
    xr.testing.assert_identical(load(out), uninterrupted)


def test_one_workers_threads_write_and_read_small_files_safely(tmp_path):
    from distributed import Client

    data = uwsim.simulate("pekeris", 32, store="pressure")

    def round_trip(i):
        uwsim.save_dataset(data.isel(sample=[i]), tmp_path / f"{i}.nc")
        return uwsim.open_dataset(tmp_path / f"{i}.nc").pressure.values[0].tolist()

    one_worker = {"processes": False, "n_workers": 1, "threads_per_worker": 8, "protocol": "tcp"}
    with Client(**one_worker, host="127.0.0.1", dashboard_address="127.0.0.1:0") as client:
        for _ in range(20):
            assert (
                client.gather(client.map(round_trip, range(32), pure=False)) == data.pressure.values.tolist()
            )


def test_a_scheduler_that_is_not_there_gives_a_message(tmp_path, monkeypatch):
    monkeypatch.setattr(driver, "CONNECT_SECONDS", 0.2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for address in (f"tcp://127.0.0.1:{closed.getsockname()[1]}", "tcp://127.0.0.1:port", "nonsense://"):
            with pytest.raises(UwsimError, match=f"cannot reach a dask scheduler at {address}"):
                uwsim.generate(**SMALL, out=tmp_path, client=address)


def test_a_scheduler_that_dies_gives_a_message(cluster, tmp_path, start, wait_for):
    """This ends the module's cluster, so it comes last."""
    process = start(**ENDLESS, out=tmp_path, scheduler=cluster.address)
    wait_for(tmp_path, ".test1-*.part")
    cluster.scheduler.kill()
    _, said = process.communicate(timeout=60)
    assert process.returncode == 1 and "lost the dask scheduler" in said and "Traceback" not in said
    assert not list(Path(tmp_path).glob("*.nc"))

"""What `generate` does to its folder: shards, resuming, refusing, replacing and failing."""

import fcntl
import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

import uwsim
from uwsim import InputError

SMALL = {"env": "pekeris", "n": 16, "shard_size": 4}


def load(path):
    return uwsim.open_dataset(path).load()


def stamps(folder):
    return {path.name: (path.stat().st_ino, path.stat().st_mtime_ns) for path in folder.iterdir()}


@pytest.fixture(scope="module")
def small():
    return uwsim.simulate("pekeris", 16)


@pytest.fixture
def interrupt_at(monkeypatch):
    """Do something just before the block that starts at a sample is computed."""

    def interrupt_at(sample, action):
        compute, actions = uwsim.Simulator.__call__, [action]

        def call(self, start, stop):
            if start == sample and actions:
                actions.pop()()
            return compute(self, start, stop)

        monkeypatch.setattr(uwsim.Simulator, "__call__", call)

    return interrupt_at


def ctrl_c(*arguments):
    raise KeyboardInterrupt


@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.parametrize("shard_size", [1, 8, 30, 64])
def test_the_data_do_not_depend_on_shards_or_workers(tmp_path, shard_size, workers):
    uwsim.generate(
        "maple4-uncertain", 64, set="test1", seed=7, out=tmp_path, shard_size=shard_size, workers=workers
    )
    xr.testing.assert_equal(load(tmp_path), uwsim.simulate("maple4-uncertain", 64, seed=7))


def test_no_two_samples_share_their_noise(tmp_path):
    same_source = {"source": {"range": 5e3, "depth": 30.0}, "signal.snr": -30.0}
    uwsim.generate(
        "pekeris", 64, seed=7, out=tmp_path, shard_size=8, store="snapshots", overrides=same_source
    )
    noise = load(tmp_path).snapshots.values.reshape(64, -1)
    assert abs(np.corrcoef(noise) - np.eye(64)).max() < 0.45  # 90 values in each; a repeat gives 1


def test_sets_are_named_and_sized_as_documented(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = uwsim.generate("maple4", 62, shard_size=40)
    assert files == [Path("data/maple4", name) for name in ("test1-00000.nc", "test1-00001.nc", "test2.nc")]
    assert [load(f"data/maple4/{name}").sizes["sample"] for name in ("test1", "test2")] == [62, 10]


@pytest.mark.parametrize("engine", ["netcdf4", "h5netcdf"])
def test_plain_xarray_joins_the_shards(tmp_path, small, engine):
    with xr.open_mfdataset(uwsim.generate(**SMALL, out=tmp_path), engine=engine, data_vars="all") as plain:
        np.testing.assert_array_equal(plain.pcsdm, np.stack([small.pcsdm.real, small.pcsdm.imag], axis=-1))
        assert plain.phone_depth.dims == ("phone",)


def test_parts_share_out_the_shards(tmp_path, small):
    parts = [uwsim.generate(**SMALL, out=tmp_path, part=f"{k}/5") for k in (5, 4, 3, 2)]
    assert [[path.name for path in part] for part in parts] == [
        [],
        *([f"data-0000{i}.nc"] for i in (3, 2, 1)),
    ]
    with pytest.raises(InputError, match="incomplete"):
        load(tmp_path)
    uwsim.generate(**SMALL, out=tmp_path, part="1/5")
    xr.testing.assert_equal(load(tmp_path), small)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        *(({"part": part}, "K from 1 to N") for part in ("0/4", "5/4", "3", "a/b", "-1/2")),
        ({"part": "1/2", "force": True}, "--force replaces whole sets"),
        ({"workers": 0}, "at least 1"),
        ({"workers": 2, "client": "tcp://127.0.0.1:1"}, "not both"),
        ({"client": ""}, "a scheduler's address"),
        ({"shard_size": 0}, "at least 1"),
        ({"n": 10**9}, "more than the limit"),
    ],
)
def test_bad_options_are_refused_before_anything_is_written(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        uwsim.generate(**SMALL | options, out=tmp_path)
    assert not stamps(tmp_path)


def test_a_rerun_makes_what_is_missing_and_touches_nothing_else(tmp_path, small):
    uwsim.generate(**SMALL, out=tmp_path)[2].unlink()
    (tmp_path / ".other.nc.0123.part").touch()
    before = stamps(tmp_path)
    uwsim.generate(**SMALL, out=tmp_path)
    assert before.items() < stamps(tmp_path).items()
    xr.testing.assert_equal(load(tmp_path), small)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"seed": 1}, "seed"),
        ({"seed": 1, "part": "4/4"}, "seed"),
        ({"overrides": {"signal.snapshots": 3}}, "scenario"),
        ({"n": 20}, "--n"),
        ({"shard_size": None}, "--shard-size"),
        ({"store": "pressure"}, "--store"),
    ],
)
def test_other_data_under_the_same_names_is_refused(tmp_path, change, cause):
    uwsim.generate(**SMALL, out=tmp_path, part="1/4")
    before = stamps(tmp_path)
    with pytest.raises(InputError, match=f"data-00000.nc holds other data, made with another .*{cause}"):
        uwsim.generate(**SMALL | change, out=tmp_path)
    assert stamps(tmp_path) == before


def test_a_users_own_file_is_never_overwritten(tmp_path, small):
    uwsim.save_dataset(small, tmp_path / "data.nc")
    with pytest.raises(InputError, match="not a shard"):
        uwsim.generate("pekeris", 16, out=tmp_path)


def test_force_leaves_the_new_set_alone_in_its_place(tmp_path):
    uwsim.generate(**SMALL, out=tmp_path)
    uwsim.generate("pekeris", 5, seed=1, out=tmp_path, force=True)
    assert list(stamps(tmp_path)) == ["data.nc"]
    xr.testing.assert_equal(load(tmp_path), uwsim.simulate("pekeris", 5, seed=1))


def test_force_keeps_the_old_set_until_the_new_is_whole(tmp_path, interrupt_at):
    uwsim.generate(**SMALL, out=tmp_path)
    before = stamps(tmp_path)
    interrupt_at(12, ctrl_c)
    with pytest.raises(KeyboardInterrupt):
        uwsim.generate(**SMALL, seed=1, out=tmp_path, force=True)
    assert stamps(tmp_path) == before


def test_force_finishes_a_swap_that_is_interrupted(tmp_path, monkeypatch, small):
    files = uwsim.generate(**SMALL, seed=1, out=tmp_path)
    rename, fatal = Path.replace, [files[2]]
    monkeypatch.setattr(
        Path, "replace", lambda path, target: ctrl_c(fatal.pop()) if target in fatal else rename(path, target)
    )
    with pytest.raises(KeyboardInterrupt):
        uwsim.generate(**SMALL, out=tmp_path, force=True)
    xr.testing.assert_equal(load(tmp_path), small)


@pytest.mark.parametrize("workers", [1, 2])
def test_a_run_that_another_overtakes_does_no_harm(tmp_path, interrupt_at, monkeypatch, small, workers):
    monkeypatch.setattr(uwsim.Simulator, "block_size", 1)
    interrupt_at(6, lambda: uwsim.generate(**SMALL, out=tmp_path, part="2/4"))
    uwsim.generate(**SMALL, out=tmp_path, workers=workers)
    assert len(stamps(tmp_path)) == 4
    xr.testing.assert_equal(load(tmp_path), small)


def test_other_data_that_appears_during_a_run_is_kept(tmp_path, interrupt_at):
    other = uwsim.generate(**SMALL, seed=1, out=tmp_path / "other")[3]
    interrupt_at(12, lambda: shutil.copy(other, tmp_path))
    with pytest.raises(InputError, match="holds other data"):
        uwsim.generate(**SMALL, out=tmp_path)
    assert (tmp_path / other.name).read_bytes() == other.read_bytes()


def test_runs_that_write_the_same_shards_at_once_agree(tmp_path):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: uwsim.generate("pekeris", 80, shard_size=4, out=tmp_path), range(4)))
    assert len(stamps(tmp_path)) == 20
    xr.testing.assert_equal(load(tmp_path), uwsim.simulate("pekeris", 80))


KILLED_IN_A_WRITE = """
import os, sys, uwsim, uwsim.dataset.writer as writer
put = writer._put
def fatal(file, name, variable, rows, values):
    if name == "sample" and values[0] == 100:
        os.kill(os.getpid(), 9)
    put(file, name, variable, rows, values)
writer._put = fatal
uwsim.generate("pekeris", 200, shard_size=50, out=sys.argv[1])
"""


def test_a_killed_writer_leaves_an_incomplete_set_that_a_rerun_finishes(tmp_path):
    assert subprocess.run([sys.executable, "-c", KILLED_IN_A_WRITE, tmp_path]).returncode == -signal.SIGKILL
    assert list(tmp_path.glob(".*.part"))
    with pytest.raises(InputError, match="incomplete: 2 of 4"):
        load(tmp_path)
    uwsim.generate("pekeris", 200, shard_size=50, out=tmp_path)
    assert len(stamps(tmp_path)) == 4
    xr.testing.assert_equal(load(tmp_path), uwsim.simulate("pekeris", 200))


@pytest.mark.parametrize("sign", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_leaves_only_whole_shards(tmp_path, start, wait_for, sign):
    process = start(env="maple4-uncertain", n=10**6, store="pressure", shard_size=2000, out=tmp_path)
    wait_for(tmp_path, "*.nc")
    process.send_signal(sign)
    _, said = process.communicate(timeout=30)
    assert process.returncode == 130 and "Interrupted" in said and "Traceback" not in said
    for path in tmp_path.iterdir():
        assert xr.load_dataset(path).pressure.shape[0] == 2000


def test_a_disk_that_fills_gives_a_message_and_leaves_nothing(tmp_path, start):
    uwsim.simulate("maple4", 1)  # so that the limit does not meet the kernel cache
    process = start(env="maple4", n=2000, out=tmp_path, file_limit=5_000_000)
    _, said = process.communicate(timeout=60)
    assert process.returncode == 1 and "disk or your quota full" in said and "Traceback" not in said
    assert not stamps(tmp_path)


def test_a_run_too_large_for_the_disk_is_refused_at_once(tmp_path, monkeypatch):
    usage = shutil.disk_usage(tmp_path)._replace(free=10**6)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: usage)
    with pytest.raises(InputError, match=r"needs 0\.15 GB"):
        uwsim.generate("maple4", 6010, out=tmp_path)


NO_LOCKS = """
import fcntl, sys, uwsim, uwsim.files
aside, held = uwsim.files.aside, []
def locked(path):
    held.append(aside(path).open("w"))
    fcntl.flock(held[-1], fcntl.LOCK_EX)
    return type(path)(held[-1].name)
uwsim.files.aside = locked
uwsim.generate("pekeris", 16, shard_size=4, out=sys.argv[1])
print(uwsim.describe_dataset(sys.argv[1]))
"""


def test_a_run_completes_where_no_lock_can_be_had(tmp_path):
    [first] = uwsim.generate(**SMALL, out=tmp_path, part="1/4")
    plain = {name: value for name, value in os.environ.items() if name != "HDF5_USE_FILE_LOCKING"}
    with first.open() as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        said = subprocess.check_output([sys.executable, "-c", NO_LOCKS, tmp_path], env=plain, text=True)
    assert "16 samples in 4 files" in said


# One small kernel stands for them all, as compiling the solver nine times would take minutes.
CACHED_KERNEL = """
import numpy, uwsim
@uwsim.kernel("f8(f8[::1])")
def total(values):
    result = 0.0
    for value in values:
        result += value
    return result
print(total(numpy.arange(10.0)))
"""


def test_processes_that_fill_one_kernel_cache_at_once_agree(tmp_path, monkeypatch):
    monkeypatch.setenv("UWSIM_CACHE", str(tmp_path / "cache"))
    (tmp_path / "kernel.py").write_text(CACHED_KERNEL)
    command = [sys.executable, tmp_path / "kernel.py"]
    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(subprocess.check_output, [command] * 8)) == {b"45.0\n"}
    assert (
        subprocess.check_output(command, stderr=subprocess.STDOUT) == b"45.0\n"
    )  # with no word of compiling

"""`open_dataset` and `uwsim info` on sets that are whole, incomplete or damaged."""

import pickle
import shutil

import h5py
import netCDF4
import numpy as np
import pytest
import xarray as xr
from click.testing import CliRunner

import uwsim
from uwsim import InputError
from uwsim.commands import main
from uwsim.dataset import summary


@pytest.fixture
def shards(tmp_path):
    return uwsim.generate("pekeris", 14, shard_size=4, out=tmp_path)


def info(*arguments):
    result = CliRunner().invoke(main, ["info", *map(str, arguments)], catch_exceptions=False)
    return result.exit_code, " ".join(result.output.split())


@pytest.mark.parametrize(
    "key",
    [
        {"sample": 13},
        {"sample": -3, "phone": 2},
        {"sample": slice(3, 12, 2)},
        {"sample": slice(None, None, -1)},
        {"sample": [9, 0, 9, 5], "phone": [4, 1], "phone2": [0, 8, 3]},
        {"sample": []},
        {"sample": slice(5, 5)},
    ],
)
def test_any_selection_across_shards_gives_the_right_samples(shards, key):
    lazy = pickle.loads(pickle.dumps(uwsim.open_dataset(shards[0].parent / "data")))
    xr.testing.assert_equal(lazy.isel(key), uwsim.simulate("pekeris", 14).isel(key))


def test_info_describes_each_set_of_a_folder(tmp_path):
    uwsim.generate("maple4", 62, shard_size=40, seed=3, out=tmp_path)
    status, said = info(tmp_path)
    counts = np.bincount(uwsim.open_dataset(tmp_path / "test1").split)
    assert status == 0
    for fact in (
        "test1: 62 samples in 2 files",
        "test2: 10 samples in 1 file",
        "origin simulated",
        "scenario maple4, set test1, seed 3, engine builtin",
        "phones 48, at 50 to 167.5 m",
        "splits train {}, validation {}, test {}".format(*counts),
        "classes surface 31, submerged 31",
        "every sample: none zero or not finite",
        "pcsdm (1 x 48 x 48)",
    ):
        assert fact in said


def test_info_takes_a_users_own_file_and_one_without_samples(tmp_path):
    matrices = np.ones((3, 1, 2, 2, 2))
    matrices[1] = 0
    variables = {
        "pcsdm": (("sample", "frequency", "phone", "phone2", "ri"), matrices),
        "submerged": ("sample", [1, np.nan, 1]),
    }
    xr.Dataset(variables, attrs={"scenario": "mine", "comment": "a stand-in"}).to_netcdf(
        tmp_path / "dive-20240101.nc"
    )
    xr.Dataset({"loss": ("range", [60.0, 70.0])}).to_netcdf(tmp_path / "field.nc")
    status, said = info(tmp_path)
    assert status == 0
    assert "comment a stand-in" in said
    assert "submerged 2, unknown 1" in said and "1 zero or not finite" in said and "range 2" in said


def foreign(path):
    shutil.copy(uwsim.generate("pekeris", 14, shard_size=4, seed=1, out=path.parent / "other")[0], path)


def shortened(path):
    xr.load_dataset(path).isel(sample=[0, 1]).to_netcdf(path)


def overclaiming(path):
    with netCDF4.Dataset(path, "a") as file:
        file.set_size = 10**18


FAULTS = {
    "missing": (lambda path: path.unlink(), "incomplete: 1 of 4"),
    "empty": (lambda path: path.write_bytes(b""), "damaged"),
    "cut short": (lambda path: path.write_bytes(path.read_bytes()[:-100]), "damaged"),
    "another seed": (foreign, "from another run"),
    "a copy of another shard": (lambda path: shutil.copy(path.with_name("data-00003.nc"), path), "renamed"),
    "not ours": (lambda path: xr.Dataset().to_netcdf(path), "not a shard"),
    "fewer rows": (shortened, "damaged|not a shard"),
    "a header that claims too much": (overclaiming, "its header claims"),
}


@pytest.mark.parametrize("index", [0, 2])
@pytest.mark.parametrize(("spoil", "cause"), FAULTS.values(), ids=FAULTS)
def test_a_faulty_shard_is_named(tmp_path, shards, spoil, cause, index):
    spoil(shards[index])
    with pytest.raises(InputError, match=cause) as refusal:
        uwsim.open_dataset(tmp_path / "data")
    status, said = info(tmp_path)
    assert status == 1
    for message in (str(refusal.value), said):
        assert [path for path in shards if path.name in message] == [shards[index]]


@pytest.mark.parametrize("value", [0, np.nan, np.inf, 9.97e36])
@pytest.mark.parametrize("shard_size", [4, 14])
def test_a_spoiled_matrix_is_refused_when_it_is_read(tmp_path, shard_size, value):
    path = uwsim.generate("pekeris", 14, shard_size=shard_size, out=tmp_path)[-1]
    with h5py.File(path, "a") as file:
        file["pcsdm"][-1] = value
    lazy = uwsim.open_dataset(tmp_path)
    assert lazy.pcsdm[:13].values.all()
    for key in (13, slice(None), [2, 13]):
        with pytest.raises(InputError, match=f"{path.name} is damaged: pcsdm"):
            lazy.pcsdm[key].load()
    status, said = info(tmp_path)
    assert status == 1 and f"{path.name} is damaged: pcsdm" in said


def test_info_says_when_it_checked_only_some_samples(tmp_path, monkeypatch):
    [path] = uwsim.generate("maple4", 400, set="test1", out=tmp_path)
    with h5py.File(path, "a") as file:
        file["pcsdm"][-1] = 0
    monkeypatch.setattr(summary, "CHECKED_BYTES", 1e6)
    assert "samples (--check-all reads all)" in info(path)[1]
    assert "row 399" in info(path, "--check-all")[1]


def test_a_shard_opens_alone_only_while_its_set_is_whole(shards):
    assert uwsim.open_dataset(shards[1]).sample.values.tolist() == [4, 5, 6, 7]
    shards[3].unlink()
    with pytest.raises(InputError, match="incomplete"):
        uwsim.open_dataset(shards[1])
    assert uwsim.open_dataset(shards[1].rename(shards[1].with_name("some.nc"))).sizes["sample"] == 4


def test_a_set_that_is_replaced_while_open_is_not_mixed(tmp_path, shards):
    lazy = uwsim.open_dataset(tmp_path)
    uwsim.generate("pekeris", 14, shard_size=4, seed=1, out=tmp_path, force=True)
    with pytest.raises(InputError, match="replaced"):
        lazy.load()


def test_a_newer_format_is_refused_by_name(tmp_path, shards):
    with netCDF4.Dataset(shards[1], "a") as file:
        file.format_version = 99
    with pytest.raises(InputError, match="format version 99"):
        uwsim.open_dataset(tmp_path)

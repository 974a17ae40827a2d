import json
import shutil
from pathlib import Path

import netCDF4
import numpy as np
import pytest
import xarray as xr

import uwsim
from uwsim.dataset import memory

VERSION_1 = Path(__file__).parent / "version1"
EVERYTHING = "pcsdm,mcsdm,snapshots,pressure"
MATRIX = ("sample", "frequency", "phone", "phone2", "ri")


@pytest.fixture(scope="module")
def samples():
    return uwsim.simulate("pekeris", 6, store=EVERYTHING, overrides={"water.depth": {"uniform": [95, 105]}})


def test_plain_xarray_finds_the_documented_layout(tmp_path):
    drawn = {"layer.1.speed": {"normal": [1530, 5]}, "array.tilt": {"uniform": [-1, 1]}}
    [path] = uwsim.generate("maple4", 4, set="test2", store=EVERYTHING, overrides=drawn, out=tmp_path, seed=5)
    plain = xr.load_dataset(path)
    labels = ("source_range", "source_depth", "snr", "layer1_speed", "array_tilt")
    assert {name: (array.dims, array.encoding["dtype"]) for name, array in plain.data_vars.items()} == {
        "pcsdm": (MATRIX, "f4"),
        "mcsdm": (("sample", "frequency", "mode", "mode2", "ri"), "f4"),
        "snapshots": (("sample", "frequency", "snapshot", "phone", "ri"), "f4"),
        "pressure": (("sample", "frequency", "phone", "ri"), "f4"),
        "environment": (("sample",), "i8"),
        **dict.fromkeys(labels, (("sample",), "f8")),
        **dict.fromkeys(("submerged", "split"), (("sample",), "i1")),
    }
    assert set(plain.coords) == {"sample", "frequency", "phone_depth", "mode_filter"}
    assert plain.mode_filter.dims == ("frequency", "mode", "phone", "ri")
    assert all({"units", "long_name"} <= array.attrs.keys() for array in plain.variables.values())
    assert (plain.split.flag_meanings, list(plain.split.flag_values)) == ("train validation test", [0, 1, 2])
    assert (plain.submerged.encoding["_FillValue"], plain.format_version) == (-1, 1)


def test_a_files_attributes_make_it_again_without_the_casts(tmp_path):
    (tmp_path / "cast.csv").write_text("depth,speed\n0,1510\n40,1495\n100,1490\n")
    [path] = uwsim.generate(
        "pekeris", 3, seed=9, overrides={"water.profile": tmp_path / "cast.csv"}, out=tmp_path
    )
    (tmp_path / "cast.csv").unlink()
    stored = uwsim.open_dataset(path)
    recipe = {key: stored.attrs[key] for key in ("seed", "set", "engine")}
    xr.testing.assert_equal(uwsim.simulate(json.loads(stored.scenario), 3, **recipe), stored)


@pytest.mark.parametrize("engine", ["netcdf4", "h5netcdf"])
@pytest.mark.parametrize("rows", ["sample", "range"])
def test_both_parts_of_a_complex_array_come_back_exactly(tmp_path, engine, rows):
    parts = np.random.default_rng(0).standard_normal((2, 9, 2), np.float32)
    pressure = xr.DataArray(parts.view(np.complex64)[..., 0], dims=(rows, "phone"))
    uwsim.save_dataset(xr.Dataset({"pressure": pressure}), tmp_path / "p.nc")
    plain = xr.load_dataset(tmp_path / "p.nc", engine=engine).pressure
    assert plain.dtype == np.float32 and np.array_equal(plain, parts)
    assert np.array_equal(uwsim.open_dataset(tmp_path / "p.nc").pressure, pressure)


@pytest.mark.parametrize("extra", [{}, {"ship": list("abcdéf")}, {"heard": [True, False] * 3}])
def test_what_is_saved_opens_the_same(samples, tmp_path, monkeypatch, extra):
    monkeypatch.setattr(memory, "_BLOCK_BYTES", 5000)
    own = samples.assign({name: ("sample", values) for name, values in extra.items()})
    own = own.isel(sample=[4, 0, 3]).assign_attrs(note="mine")
    uwsim.save_dataset(own, tmp_path / "own.nc")
    opened = uwsim.open_dataset(tmp_path / "own.nc")
    xr.testing.assert_equal(opened, own)
    assert (opened.note, opened.water_depth.units) == ("mine", "m")


def test_a_part_of_a_sharded_set_is_saved_as_a_file_of_its_own(tmp_path):
    part = uwsim.open_dataset(VERSION_1).isel(sample=slice(2, 5))
    uwsim.save_dataset(part, tmp_path / "part.nc")
    xr.testing.assert_equal(uwsim.open_dataset(tmp_path / "part"), part)
    assert "3 samples" in uwsim.describe_dataset(tmp_path / "part.nc")


def test_a_set_can_be_saved_over_the_file_that_it_is_read_from(samples, tmp_path):
    uwsim.save_dataset(samples, tmp_path / "a.nc")
    uwsim.save_dataset(uwsim.open_dataset(tmp_path / "a.nc").isel(sample=[1, 5]), tmp_path / "a.nc")
    xr.testing.assert_equal(uwsim.open_dataset(tmp_path / "a.nc"), samples.isel(sample=[1, 5]))


def test_a_save_that_fails_keeps_the_old_file(samples, tmp_path):
    uwsim.save_dataset(samples, tmp_path / "a.nc")
    with pytest.raises(TypeError):
        uwsim.save_dataset(samples.assign_attrs(note={"not": "netCDF"}), tmp_path / "a.nc")
    assert [path.name for path in tmp_path.iterdir()] == ["a.nc"]
    xr.testing.assert_equal(uwsim.open_dataset(tmp_path / "a.nc"), samples)


@pytest.mark.parametrize("chosen", [[7, 0, 3], slice(1, None, 2), np.arange(9) > 4, 2])
def test_fewer_phones_have_the_matrix_of_their_own_snapshots(samples, chosen):
    fewer = uwsim.select_phones(samples, chosen)
    assert np.array_equal(fewer.phone_depth, np.atleast_1d(samples.phone_depth.values[chosen]))
    assert not {"mcsdm", "mode_filter"} & set(fewer.variables)
    heard = fewer.snapshots.values
    np.testing.assert_allclose(fewer.pcsdm, heard.swapaxes(2, 3) @ heard.conj() / 10, atol=1e-4)


def test_reordered_phones_keep_a_mode_filter_that_fits(samples):
    turned = uwsim.select_phones(samples, slice(None, None, -1))
    weights = turned.mode_filter.values
    filtered = weights @ turned.pcsdm.values @ weights.conj().swapaxes(1, 2)
    np.testing.assert_allclose(filtered, samples.mcsdm, atol=1e-5 * abs(filtered).max())


@pytest.mark.parametrize("chosen", [[9], [10.0, 20.0], [True, False]])
def test_phones_that_are_not_there_are_refused(samples, chosen):
    with pytest.raises(uwsim.InputError, match="from 0 to 8"):
        uwsim.select_phones(samples, chosen)


def test_a_set_of_format_version_1_opens_whole():
    old = uwsim.open_dataset(VERSION_1 / "data").load()
    assert old.pcsdm.shape == (5, 2, 3, 3) and set(EVERYTHING.split(",")) < set(old)
    assert (list(old.split), list(old.submerged)) == ([0, 0, 1, 1, 0], [0, 1, 0, 1, 0])
    assert old.source_range[4] == pytest.approx(9545.23535125)
    assert old.pcsdm[4, 1, 0, 2].item() == pytest.approx(0.45728153 + 11.4968195j)
    again = uwsim.simulate(uwsim.sample_scenario(old, 4), 1, store="pressure")
    np.testing.assert_allclose(again.pressure[0], old.pressure[4], rtol=1e-3)
    assert "5 samples in 2 files" in uwsim.describe_dataset(VERSION_1)


def test_a_file_of_a_newer_version_is_refused_by_name(tmp_path, command):
    path = shutil.copy(VERSION_1 / "data-00000.nc", tmp_path / "new.nc")
    with netCDF4.Dataset(path, "a") as file:
        file.format_version = 2
    with pytest.raises(uwsim.InputError, match=r"new\.nc has format version 2.*Upgrade"):
        uwsim.open_dataset(path)
    assert "format version 2" in command("info", path, fails=True)

"""Modes and fields through Python and the commands."""

import numpy as np
import pytest
import xarray as xr
from matplotlib.image import imread

import uwsim
from uwsim import InputError

SLOPE = {"water.bathymetry": [[0, 0], [3000, -25], [6000, 10]], "halfspace.attenuation": 0.2}


@pytest.mark.parametrize("ocean", ["maple4", "deep", "mud", "three_layers", "two_ducts", "winter"])
def test_field_is_the_exact_one(references, error, ocean):
    table = np.loadtxt(references / f"{ocean}_pressure.csv", delimiter=",", skiprows=1)
    points = {
        name: xr.DataArray(column)
        for name, column in zip(("range", "source_depth", "depth"), table.T, strict=False)
    }
    found = uwsim.pressure_field(references / f"{ocean}.env", *(np.unique(table[:, i]) for i in (0, 2, 1)))
    assert error(found.sel(points), table[:, 3] + 1j * table[:, 4]) < 1e-4


@pytest.mark.parametrize("distance", [5000, 5000.0, [5000], np.array([5000], np.float32), np.int32(5000)])
def test_scalars_and_arrays(distance):
    found = uwsim.pressure_field("pekeris", distance, 50, 30)
    assert (found.dims, found.shape, found.dtype) == (("depth", "range"), (1, 1), np.complex64)
    assert found.equals(uwsim.pressure_field("pekeris", [5000.0], [50.0], [30.0]))


def test_axes_keep_the_order_given(error):
    mixed = uwsim.pressure_field("pekeris", [5e3, 1e3, 3e3, 1e3], [70, 20], [60, 30], overrides=SLOPE)
    ordered = uwsim.pressure_field("pekeris", [1e3, 3e3, 5e3], [20, 70], [30, 60], overrides=SLOPE)
    assert error(mixed, ordered.sel({name: mixed[name] for name in mixed.dims})) < 1e-6


@pytest.mark.parametrize(
    ("geometry", "message"),
    [
        ((-1, 50, 30), "negative"),
        (([], 50, 30), "the ranges"),
        ((np.nan, 50, 30), "the ranges"),
        (("far", 50, 30), "the ranges"),
        (([[1, 2], [3]], 50, 30), "the ranges"),
        ((5e3, -5, 30), "above the surface"),
        ((5e3, 50, 101), "source must be in the fluid, from 0 to 100 m"),
        ((np.ones(10**6), np.ones(10**4), 30), "more than the limit"),
    ],
)
def test_bad_geometry_is_refused(geometry, message):
    with pytest.raises(InputError, match=message):
        uwsim.pressure_field("pekeris", *geometry)


def test_no_field_is_zero_and_is_said(caplog):
    pressure = uwsim.pressure_field("pekeris", [0, 5e3], [0, 50], [0, 30], overrides={"frequency": [5, 100]})
    assert np.argwhere(abs(pressure.values) > 1e-12).tolist() == [[1, 1, 1, 1]]
    assert uwsim.transmission_loss(pressure).max() == pytest.approx(400)
    assert "below its first cutoff" in caplog.text
    assert "free surface" in caplog.text


def test_reciprocity_between_water_and_sediment():
    down, up = (uwsim.pressure_field("maple4", 3e3, *pair).item() for pair in ((175, 40), (40, 175)))
    assert down == pytest.approx(1.6 * up, rel=1e-5)


def test_incoherent_field_is_the_mean_power():
    ranges = np.linspace(100e3, 200e3, 20001)
    coherent, smooth = (uwsim.pressure_field("pekeris", ranges, 50, 30, coherent=c) for c in (True, False))
    assert (abs(smooth) ** 2 * ranges).values == pytest.approx(
        (abs(coherent) ** 2 * ranges).mean().item(), rel=2e-3
    )


def test_a_slope_gives_what_the_simulated_array_hears(error):
    heard = uwsim.simulate("pekeris", 6, store=["pressure"], overrides=SLOPE)
    for sample in range(6):
        one = heard.isel(sample=sample, frequency=0)
        found = uwsim.pressure_field(
            "pekeris", one.source_range, one.source_depth, one.phone_depth, overrides=SLOPE
        )
        assert error(found.values.ravel(), one.pressure) < 1e-2


def test_several_profiles_need_their_ranges(env_file, error):
    path = env_file(text=2 * env_file().read_text(), name="two.env")
    with pytest.raises(InputError, match=r"2 profiles.*--flp"):
        uwsim.pressure_field(path)
    path.with_suffix(".flp").write_text("/\n'RA'\n99\n2\n0 3\n3\n1 5 /\n1\n30\n1\n50\n1\n0\n")
    assert error(uwsim.pressure_field(path), uwsim.pressure_field("pekeris", [1e3, 3e3, 5e3], 50, 30)) < 1e-6


def test_overrides_reach_a_toolbox_file(env_file):
    for overrides in ({"frequency": 50}, {"halfspace.speed": 1700}):
        modes = uwsim.solve_modes(env_file(), overrides=overrides)
        assert modes.equals(uwsim.solve_modes("pekeris", np.arange(10, 91, 10), overrides=overrides))


@pytest.mark.parametrize(("frequency", "count"), [(5, 0), (10, 1), (100, 7)])
def test_modes_file_keeps_its_mode_axis(env_file, command, tmp_path, frequency, count):
    path = env_file({"1\n30.0": "2\n35 30"})
    for out in ("m.nc", "m.mod"):
        command("modes", path, "-D", f"frequency={frequency}", "--out", tmp_path / out)
    with xr.open_dataset(tmp_path / "m.nc") as modes:
        assert dict(modes.wavenumber.sizes) == {"mode": count, "ri": 2}
        assert modes["shape"].dims == ("mode", "depth", "ri")
        assert modes.depth.values.tolist() == [10, 20, 30, 35, 40, 50, 60, 70, 80, 90]
        assert all(np.isfinite(values).all() and values.attrs["units"] for values in modes.variables.values())
    assert uwsim.read_mod(tmp_path / "m.mod").mode_count == count


def test_field_command_writes_numbers(command, tmp_path):
    grid = ("--ranges", "1000:5000:5", "--depths", "20,50", "--source-depths", "30")
    for out in ("p.nc", "p.shd"):
        command("field", "pekeris", *grid, "--out", tmp_path / out)
    command("convert", tmp_path / "p.shd", "--out", tmp_path / "q.nc")
    pressure = uwsim.pressure_field("pekeris", [1e3, 2e3, 3e3, 4e3, 5e3], [20, 50], 30).values
    for name in ("p.nc", "q.nc"):
        with xr.open_dataset(tmp_path / name) as field:
            assert np.array_equal(field.pressure.values @ [1, 1j], pressure)
            assert field.transmission_loss.values == pytest.approx(-20 * np.log10(abs(pressure)))


@pytest.mark.parametrize(
    "options",
    [
        ("-D", "name=$\\bad$", "--incoherent"),
        ("--depths", "50"),
        ("--ranges", "5000"),
        ("-D", "frequency=[5,50]"),
    ],
)
def test_field_command_draws(command, tmp_path, options):
    command("field", "pekeris", *options, "--out", tmp_path / "loss.png")
    assert imread(tmp_path / "loss.png")[..., :3].std() > 0.05


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("modes", "pekeris", "--out", "m.txt"), "must end in .nc or .mod"),
        (("modes", "absent.env", "--out", "m.nc"), "cannot read absent.env"),
        (("field", "pekeris", "--ranges", "1:2", "--out", "p.nc"), "FIRST:LAST:COUNT"),
        (("field", "pekeris", "--ranges", "1:2:1e12", "--out", "p.nc"), "COUNT"),
    ],
)
def test_commands_refuse_bad_arguments(command, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    assert message in command(*arguments, fails=True)
    assert not list(tmp_path.iterdir())


def test_compare_measures_the_engines_that_are_there(needs, command, monkeypatch):
    needs("pelagic")
    monkeypatch.setenv("KRAKEN_BIN", "")
    monkeypatch.setenv("PATH", "")
    lines = command("compare", "pekeris").splitlines()
    assert "Modes found: builtin 7, pelagic 7" in lines
    (row,) = (line.split() for line in lines if line.startswith("pelagic - builtin"))
    assert 0 < float(row[4].rstrip("%")) < 0.2
    assert any(line.startswith("kraken was left out: found neither") for line in lines)

"""The .mod and .shd files, and the Toolbox's FIELD on ours."""

import numpy as np
import pytest
import xarray as xr

import uwsim
from uwsim import InputError

FLP = "/\n'{}'\n{}\n{}\n40\n1 9 /\n2\n30 60 /\n9\n10 90 /\n9\n{} /\n"
TWO_FREQUENCIES = {"'CVW'": "'CVW  B'", "90.0 /\n": "90.0 /\n2\n50 100 /\n"}


def test_krakens_mod_file(references):
    modes = uwsim.read_mod(references / "maple4.mod")
    assert dict(modes.sizes) == {"mode": 40, "depth": 341}
    assert modes.wavenumber.values[0] == pytest.approx(1.076342 - 5.4e-6j, abs=1e-6)
    assert np.trapezoid(modes["shape"].real[0] ** 2, modes.depth) == pytest.approx(1, abs=0.01)


def test_two_profiles_and_two_frequencies_give_four_sets(env_file, command, tmp_path):
    shallow = env_file(TWO_FREQUENCIES).read_text()
    path = env_file(
        text=shallow + shallow.replace(" 100.0\n ", " 130.0\n ").replace("  100.0 1", "  130.0 1")
    )
    modes = uwsim.solve_modes(path)
    assert modes["shape"].dims == ("profile", "frequency", "mode", "depth")
    assert modes.mode_count.values.tolist() == [[4, 7], [5, 10]]
    assert not modes["shape"].values[0, 0, 4:].any()
    command("modes", path, "--out", tmp_path / "four.mod")
    xr.testing.assert_allclose(uwsim.read_mod(tmp_path / "four.mod"), modes, rtol=2e-7)


@pytest.mark.parametrize("cut", [1, 200, 2728, 3 * 2728, 47 * 2728, 48 * 2728])
def test_a_cut_mod_file_is_never_a_shorter_set(references, tmp_path, cut):
    (tmp_path / "cut.mod").write_bytes((references / "maple4.mod").read_bytes()[:-cut])
    with pytest.raises(InputError, match=r"cut\.mod, record \d+"):
        uwsim.read_mod(tmp_path / "cut.mod")


def test_shd_round_trip_and_cut(env_file, tmp_path):
    pressure = uwsim.pressure_field(env_file(TWO_FREQUENCIES), [1e3, 2e3, 3e3], source_depths=[20, 30])
    path = tmp_path / "p.shd"
    for part in (pressure, pressure.isel(frequency=0, depth=3), pressure.transpose()):
        uwsim.write_shd(part, path)
        assert uwsim.read_shd(path).squeeze().transpose(*part.dims).equals(part)
    path.write_bytes(path.read_bytes()[: -4 * 41])
    with pytest.raises(InputError, match=r"p\.shd, record 46: the file ends after record 45"):
        uwsim.read_shd(path)


@pytest.mark.parametrize("suffix", [".mod", ".shd"])
def test_damaged_bytes_give_a_result_or_our_error(env_file, command, tmp_path, suffix):
    path = tmp_path / f"fuzz{suffix}"
    arguments = ("modes",) if suffix == ".mod" else ("field", "--ranges", "1000,2000")
    command(*arguments, env_file(TWO_FREQUENCIES), "--out", path)
    words, rng, refused = np.fromfile(path, "<i4"), np.random.default_rng(0), 0
    places = np.flatnonzero(words)[:120]
    for _ in range(200):
        damaged = words.copy()
        damaged[rng.choice(places, 2)] = rng.choice([0, -1, 1, 33, 10**6, 2**31 - 1, -(2**31)], 2)
        damaged.tofile(path)
        try:
            (uwsim.read_mod if suffix == ".mod" else uwsim.read_shd)(path)
        except InputError:
            refused += 1
    assert 0 < refused < 200


@pytest.mark.parametrize(
    ("option", "most_modes", "offsets"),
    [("RA", 999, "0"), ("XA", 999, "0"), ("SA", 3, "0"), ("RA I", 999, "0"), ("RA", 999, "-20 20")],
)
def test_field_sums_our_modes_to_our_field(env_file, command, toolbox, error, option, most_modes, offsets):
    path = env_file(TWO_FREQUENCIES | {"1.8 0.0 0.0": "1.8 0.1 0.0"})
    path.with_suffix(".flp").write_text(FLP.format(option, most_modes, "1\n0", offsets))
    command("modes", path, "--out", path.with_suffix(".mod"))
    toolbox("field", path)
    theirs, ours = uwsim.read_shd(path.with_suffix(".shd")), uwsim.pressure_field(path)
    assert theirs.dims == ours.dims == ("frequency", "source_depth", "depth", "range")
    assert error(ours, abs(theirs) if "I" in option else theirs) < 5e-4


def test_adiabatic_field_agrees_with_the_toolbox(shared_data, copied, command, toolbox, error):
    path = copied(shared_data / "toolbox/gulf_rd.env")
    flp = copied(shared_data / "toolbox/gulf_ad.flp", "gulf_rd.flp")
    flp.write_text(flp.read_text().replace("1001", "101").replace("501", "51"))
    command("modes", path, "--depths", "0:5000:51", "--out", path.with_suffix(".mod"))
    toolbox("field", path)
    theirs, ours = uwsim.read_shd(path.with_suffix(".shd")), uwsim.pressure_field(path)
    assert error(ours, theirs) < 5e-3


def test_field_continues_our_modes_into_the_half_space(env_file, command, toolbox, error):
    path = env_file({"1.8 0.0 0.0": "1.8 0.5 0.0"})
    path.with_suffix(".flp").write_text("/\n'RA'\n99\n1\n0\n1\n2\n1\n30\n2\n101 110\n2\n0 0\n")
    command("modes", path, "--depths", "30,100", "--out", path.with_suffix(".mod"))
    toolbox("field", path)
    assert error(uwsim.pressure_field(path), uwsim.read_shd(path.with_suffix(".shd"))) < 2e-4

import numpy as np
import pytest
from scipy import special, stats

import uwsim
from uwsim.engines.builtin import solve
from uwsim.scenario.oceans import nominal_oceans

EVERYTHING = "pcsdm,mcsdm,snapshots,pressure"
UNCERTAIN = {
    "frequency": [60, 110],
    "water.depth": {"normal": [100, 2]},
    "water.profile": {"depth": [0, 30, 90], "mean": [1520, 1500, 1490], "eofs": [[3, 1, 0], [0, 2, 1]]},
    "water.speed_error": {"sd": 1, "correlation_depth": 40},
    "layer": [{"thickness": {"uniform": [2, 9]}, "speed": {"choice": [1550, 1600]}, "density": 1500}],
    "halfspace.attenuation": {"loguniform": [0.1, 1]},
    "array.anchor": "seabed",
    "array.offset": {"uniform": [-1, 1]},
    "array.tilt": {"normal": [0, 2]},
    "array.gain_error": {"normal": [0, 1]},
    "array.phase_error": {"normal": [0, 5]},
}
BUSY = UNCERTAIN | {
    "water.bathymetry": [[0, 0], [3000, {"uniform": [-30, -5]}], [6000, 10]],
    "signal.surface_noise": {"uniform": [0.2, 0.9]},
    "interferer": {"range": {"uniform": [2e3, 9e3]}, "depth": 5, "inr": 3},
    "samples_per_environment": 3,
}
RIGID = {"halfspace": {"boundary": "rigid"}, "frequency": 101, "source.range": 5000, "source.depth": 30}


def mean_matrix(overrides, count=200_000):
    """A CSDM of so many snapshots that it is all but its expectation."""
    sample = uwsim.simulate(
        "pekeris", 1, overrides=overrides | {"signal.snapshots": count}, store="pcsdm,pressure"
    )
    return sample.pcsdm.values[0, 0], sample.pressure.values[0, 0]


def test_maple4_has_the_papers_sizes_and_labels():
    first, second = (
        uwsim.simulate("maple4", n, set=name, store="pressure")
        for name, n in (("test1", 6010), ("test2", 965))
    )
    assert list(np.bincount(first.split)) == [4058, 1078, 874] and (second.split == 2).all()
    assert all(first.submerged[first.split == split].mean() == 0.5 for split in range(3))
    assert (first.submerged == (first.source_depth > 30)).all()
    for values, low, high in [
        (first.snr, 2, 5),
        (second.snr, -1, 0),
        (first.source_range, 10e3, 50e3),
        (first.source_depth[::2], 0, 30),
        (first.source_depth[1::2], 30, 170),
    ]:
        assert stats.kstest(values, "uniform", (low, high - low)).pvalue > 1e-3


def test_pressure_is_the_reference_field(references):
    table = np.loadtxt(references / "maple4_pressure.csv", delimiter=",", skiprows=1)[:48]
    source = {"source.range": table[0, 0], "source.depth": table[0, 1]}
    pressure = uwsim.simulate("maple4", 1, overrides=source, store="pressure").pressure.values.ravel()
    np.testing.assert_allclose(pressure, table[:, 3] + 1j * table[:, 4], atol=1e-4 * abs(pressure).max())


def test_matrices_follow_from_the_snapshots_and_the_noise_has_the_stated_snr():
    data = uwsim.simulate("maple4", 400, store=EVERYTHING, overrides={"frequency": [150, 250]})
    heard, field, weights = data.snapshots.values, data.pressure.values, data.mode_filter.values
    np.testing.assert_allclose(data.pcsdm, np.einsum("sfli,sflj->sfij", heard, heard.conj()) / 10, atol=2e-5)
    np.testing.assert_allclose(
        data.mcsdm, weights @ data.pcsdm.values @ weights.conj().swapaxes(1, 2), atol=2e-3
    )
    unit = field / np.linalg.norm(field, axis=-1, keepdims=True)
    along = np.abs(np.einsum("sfli,sfi->sfl", heard, unit.conj())) ** 2
    noise = ((np.abs(heard) ** 2).sum(axis=-1) - along).mean() / 47
    signal = (along.mean(axis=(1, 2)) - noise) / 48
    assert noise == pytest.approx(1, abs=0.005)
    assert np.mean(10 * np.log10(signal / noise) - data.snr.values) == pytest.approx(0, abs=0.03)
    shape = along.mean(axis=2) - noise, (np.abs(field) ** 2).sum(axis=2)
    assert np.median(shape[0][:, 0] / shape[0][:, 1] / (shape[1][:, 0] / shape[1][:, 1])) == pytest.approx(
        1, abs=0.02
    )


@pytest.mark.parametrize("overrides", [{}, UNCERTAIN, BUSY, BUSY | {"signal.snapshots": 300}])
def test_a_sample_depends_on_its_index_and_not_on_its_batch_or_on_what_is_stored(overrides):
    scenario = uwsim.load_scenario("pekeris", overrides)
    simulator = uwsim.Simulator(scenario, seed=7, store=EVERYTHING)
    whole = simulator(0, 64)
    for step in (1, 8):
        parts = [simulator(first, first + step) for first in range(0, 64, step)]
        for name, values in whole.items():
            np.testing.assert_array_equal(
                np.concatenate([part[name] for part in parts]), values, err_msg=name
            )
    np.testing.assert_array_equal(
        uwsim.Simulator(scenario, seed=7, store="pcsdm")(0, 64)["pcsdm"], whole["pcsdm"]
    )
    assert len(np.unique(whole["snapshots"][..., 0])) == whole["snapshots"][..., 0].size
    np.testing.assert_allclose(
        uwsim.csdm(whole["snapshots"]), whole["pcsdm"], atol=2e-4 * abs(whole["pcsdm"]).max()
    )


def test_seeds_sets_and_training_have_streams_of_their_own():
    variants = [{}, {"seed": 1}, {"set": "test2"}, {"training": True}]
    ranges = [
        uwsim.Simulator("maple4", store="pressure", **options)(0, 50)["source_range"] for options in variants
    ]
    assert len(np.unique(ranges)) == 200


@pytest.mark.parametrize("interferer", [None, {"range": 3000, "depth": 10, "inr": 0}])
def test_many_snapshots_give_a_matrix_with_the_mean_and_spread_of_drawing_them_one_by_one(
    interferer, monkeypatch
):
    overrides = {"source.range": 5000, "source.depth": 30, "signal.snr": 0, "signal.snapshots": 260}
    overrides["interferer"] = interferer
    quick = uwsim.simulate("pekeris", 3000, overrides=overrides).pcsdm.values
    monkeypatch.setattr("uwsim.simulation.noise.is_condensed", lambda count, phones: False)
    plain = uwsim.simulate("pekeris", 3000, overrides=overrides, seed=1).pcsdm.values
    assert (abs(quick.mean(axis=0) - plain.mean(axis=0)) < 4.5 * plain.std(axis=0) * np.sqrt(2 / 3000)).all()
    np.testing.assert_allclose(quick.std(axis=0), plain.std(axis=0), rtol=0.07)


@pytest.mark.parametrize(
    "overrides", [UNCERTAIN, BUSY, {"water.profile": [[0, {"uniform": [1490, 1520]}], [99, 1500]]}]
)
def test_stored_draws_give_the_stored_pressure_again(overrides):
    data = uwsim.simulate("pekeris", 5, overrides=overrides, store="pressure")
    for position in range(5):
        fixed = uwsim.sample_scenario(data, position)
        again = uwsim.simulate(fixed, 2, store="pressure", seed=3)
        assert "water_depth" not in again and (again.environment == 0).all()
        np.testing.assert_allclose(again.pressure[1], data.pressure[position], rtol=1e-5)


def test_draws_follow_their_distributions_and_say_nothing_of_the_class():
    data = uwsim.simulate("pekeris", 3000, overrides=UNCERTAIN, store="pressure")
    assert data.attrs["redrawn_share"] == 0
    for values, distribution in [
        (data.water_depth, stats.norm(100, 2)),
        (data.layer1_thickness, stats.uniform(2, 7)),
        (data.halfspace_attenuation, stats.loguniform(0.1, 1)),
        (data.array_tilt, stats.norm(0, 2)),
        (data.array_gain_error[:, 4], stats.norm(0, 1)),
        (data.water_profile[:, 0], stats.norm(1520, np.sqrt(10))),
        (data.water_profile.sel(profile_depth=30), stats.norm(1500, np.sqrt(6))),
    ]:
        assert stats.kstest(values, distribution.cdf).pvalue > 1e-3
        assert stats.ks_2samp(values[::2], values[1::2]).pvalue > 1e-3
    assert (data.layer1_speed == 1550).mean() == pytest.approx(0.5, abs=0.03)
    assert (data.source_depth <= data.water_depth).all()


def test_a_speed_error_has_its_stated_correlation():
    overrides = {"water.speed_error": {"sd": 1.5, "correlation_depth": 15}, "frequency": 30}
    profiles = uwsim.simulate("pekeris", 4000, overrides=overrides, store="pressure").water_profile
    gaps = profiles.profile_depth.values[:, None] - profiles.profile_depth.values
    np.testing.assert_allclose(np.cov(profiles.T), 2.25 * np.exp(-((gaps / 15) ** 2)), atol=0.17)


def test_impossible_oceans_are_redrawn_without_regard_to_the_class():
    overrides = {
        "water.depth": {"uniform": [86, 140]},
        "source.depth": {"uniform": [0, 140]},
        "frequency": 30,
    }
    data = uwsim.simulate("pekeris", 6000, overrides=overrides, store="pressure")
    assert data.attrs["redrawn_share"] == pytest.approx(4 / 54, abs=0.012)
    for depths in (data.water_depth[::2], data.water_depth[1::2]):
        assert stats.kstest(depths, "uniform", (90, 50)).pvalue > 1e-3


@pytest.mark.parametrize("shared", [2, 3, 10])
def test_samples_that_share_an_ocean_share_a_split(shared):
    overrides = {"water.depth": {"uniform": [95, 105]}, "samples_per_environment": shared}
    data = uwsim.simulate("pekeris", 100 * shared, overrides=overrides, store="pressure")
    for name in ("split", "water_depth", "environment"):
        assert (np.ptp(data[name].values.reshape(100, shared), axis=1) == 0).all()
    assert list(np.bincount(data.split) // shared) == [70, 15, 15] and len(np.unique(data.water_depth)) == 100


def test_a_mismatched_set_has_other_fields_and_the_same_mode_filter():
    scenario = uwsim.load_scenario("maple4", {"sets.deeper": {"water": {"depth": 180}}})
    matched, deeper = (uwsim.simulate(scenario, 1, set=name) for name in ("test1", "deeper"))
    np.testing.assert_array_equal(matched.mode_filter, deeper.mode_filter)
    assert uwsim.sample_scenario(deeper, 0).water.depth == 180


def test_the_plain_filter_inverts_the_shapes_and_the_default_one_is_safe_for_a_short_array():
    scenario = uwsim.load_scenario("maple4", {"mode_filter": {"modes": 12, "rcond": 0}})
    shapes = solve(nominal_oceans(scenario), scenario.phone_depths[None]).shape[0, :, :12]
    np.testing.assert_allclose(uwsim.mode_filter(scenario)[0] @ shapes, np.eye(12), atol=1e-9)
    for count in (1, 4, 48):
        weights = uwsim.mode_filter(
            uwsim.load_scenario("maple4", {"mode_filter": {}, "array.depths.count": count})
        )[0]
        gains = np.linalg.svd(weights, compute_uv=False)
        assert len(weights) == min(count, 20) and gains[0] < 10 * gains[gains > 1e-9 * gains[0]][-1]


def rigid_modes(depth, loss=0.0):
    vertical = (np.arange(13) + 0.5) * np.pi / depth
    return vertical, np.sqrt((2 * np.pi * 101 / 1500 / (1 + 1j * loss / 54.575054)) ** 2 - vertical**2)


def test_a_tilted_array_with_phone_errors_matches_the_closed_form():
    errors = {
        "array.gain_error": list(range(9)),
        "array.phase_error": 40,
        "array.tilt": 12,
        "array.offset": 1,
    }
    _, pressure = mean_matrix(RIGID | errors, 1)
    height, (vertical, k) = 80 - 10 * np.arange(9)[:, None], rigid_modes(100)
    depth, distance = 91 - height * np.cos(np.radians(12)), 5000 + height * np.sin(np.radians(12))
    terms = (
        np.sin(vertical * 30) * np.sin(vertical * depth) / 50 * np.pi * -1j * special.hankel2(0, k * distance)
    )
    exact = terms.sum(axis=1) * 10 ** (np.arange(9) / 20) * np.exp(1j * np.radians(40))
    np.testing.assert_allclose(pressure, exact, atol=3e-4 * abs(exact).max())


def test_a_slope_matches_the_adiabatic_closed_form():
    path = np.interp((np.arange(5000) + 0.5), [0, 2000, 8000], [102, 132, 102])
    phase = sum(rigid_modes(depth)[1] for depth in path)
    shapes = np.sin(rigid_modes(117)[0] * 30) * np.sin(rigid_modes(102)[0] * 10 * np.arange(1, 10)[:, None])
    capped = {
        "water.bathymetry": [[0, 0], [2000, 30], [8000, 0]],
        "water.depth": 102,
        "max_phase_speed": 2500,
    }
    capped["water.profile"] = [[0, 1500], [200, 1500]]
    terms = shapes * 2 / np.sqrt(117 * 102) * np.sqrt(2 * np.pi / phase) * np.exp(-1j * (phase + np.pi / 4))
    _, pressure = mean_matrix(RIGID | capped, 1)
    exact = terms[:, 2 * np.pi * 101 / rigid_modes(102)[1].real < 2500].sum(axis=1)
    np.testing.assert_allclose(pressure, exact, atol=3e-3 * abs(exact).max())


@pytest.mark.parametrize("tilt", [0, 10])
def test_surface_noise_matches_a_sum_over_a_sheet_of_sources(tilt):
    noisy = {"water.attenuation": 0.002, "signal.snr": -100, "signal.surface_noise": 0.8, "array.tilt": tilt}
    matrix, _ = mean_matrix(RIGID | noisy, 10**6)
    height, (vertical, k) = 80 - 10 * np.arange(9)[:, None], rigid_modes(100, 0.002)
    depth, lean = 90 - height * np.cos(np.radians(tilt)), height * np.sin(np.radians(tilt))
    rng = np.random.default_rng(0)
    ranges, bearings = (
        rng.exponential(3e4, 40_000)[:, None, None],
        rng.uniform(0, np.pi, 40_000)[:, None, None],
    )
    terms = (
        np.sin(vertical * 0.75)
        * np.sin(vertical * depth)
        * np.exp(-1j * k * (ranges + lean * np.cos(bearings)))
    )
    fields = (terms / np.sqrt(k)).sum(axis=2) * np.exp(
        ranges[:, 0] / 6e4
    )  # weighted for how ranges were drawn
    sheet = fields.T @ fields.conj()
    np.testing.assert_allclose(matrix, 0.8 * sheet / np.trace(sheet).real * 9 + 0.2 * np.eye(9), atol=0.03)


def test_an_interferer_adds_its_own_field_at_its_level():
    near, far = {"source.range": 3000, "source.depth": 8}, {"source.range": 5000, "source.depth": 30}
    _, other = mean_matrix(near, 1)
    matrix, field = mean_matrix(far | {"signal.snr": 0, "interferer": {"range": 3000, "depth": 8, "inr": 3}})
    own, loud = (np.outer(p, p.conj()) / np.mean(abs(p) ** 2) for p in (field, other))
    np.testing.assert_allclose(matrix, own + 10**0.3 * loud + np.eye(9), atol=0.04)

import numpy as np
import pytest

import uwsim
from uwsim.casts import read_profile


@pytest.mark.parametrize(
    ("name", "frequencies", "phones"),
    [("maple4-uncertain", 1, 48), ("swellex96", 13, 21), ("elba1993", 3, 48)],
)
def test_every_sample_of_an_uncertain_scenario_has_an_ocean_of_its_own(name, frequencies, phones):
    data = uwsim.simulate(name, 4, store="pressure")
    assert data.pressure.shape == (4, frequencies, phones)
    assert (abs(data.pressure) > 0).all()
    assert len(np.unique(data.water_depth)) == len(np.unique(data.water_profile[:, 0])) == 4


def test_maple4_uncertain_shares_the_experiment_of_maple4():
    known, uncertain = uwsim.load_scenario("maple4"), uwsim.load_scenario("maple4-uncertain")
    for part in ("frequencies", "phone_depths", "source", "signal", "mode_filter", "sets"):
        np.testing.assert_equal(getattr(uncertain, part), getattr(known, part))


def test_maple4_uncertain_states_what_its_casts_give(shared_data):
    derived = read_profile({"casts": "east-sea", "tolerance": 1.0}, shared_data)
    stated = uwsim.load_scenario("maple4-uncertain").water.profile
    for key, values in derived.items():
        np.testing.assert_allclose(getattr(stated, key), values, atol=0.0051, rtol=0)


def test_profiles_drawn_from_a_scenarios_casts_have_their_mean_and_spread(tmp_path):
    surface = np.random.default_rng(0).normal(1510, 3, 200)
    (tmp_path / "ctd").mkdir()
    for i, speed in enumerate(surface):
        (tmp_path / "ctd" / f"{i}.csv").write_text(f"0,{speed}\n170,1460\n")
    profile = {"casts": str(tmp_path / "ctd" / "*.csv"), "spread": 1}
    overrides = {"water.profile": profile, "frequency": 30.0, "mode_filter.modes": 2}
    drawn = uwsim.simulate("maple4", 2000, store="pressure", overrides=overrides).water_profile.values
    assert drawn[:, 0].mean() == pytest.approx(surface.mean(), abs=0.2)
    assert drawn[:, 0].std() == pytest.approx(surface.std(), rel=0.06)
    np.testing.assert_allclose(drawn[:, 1], 1460)


def test_bounded_draws_are_stable_and_still_cover_the_casts_of_later_years(shared_data):
    path = shared_data / "east-sea" / "spring_casts.csv"
    overrides = {"water.profile": {"casts": str(path), "select": "*_19*"}, "frequency": 30.0}
    data = uwsim.simulate("maple4", 1000, store="pressure", overrides=overrides)
    depth, drawn = data["profile_depth"].values, data["water_profile"].values
    assert (np.diff(drawn) / np.diff(depth)).max() < 0.1  # with no bounds, most draws rise faster somewhere
    assert drawn.min() > 1450
    low, high = np.quantile(drawn, [0.025, 0.975], axis=0)
    later = np.array([np.interp(depth, c.depth, c.speed) for c in uwsim.read_casts(path) if "_20" in c.name])
    assert np.mean((low <= later) & (later <= high)) > 0.95


def test_an_unstable_draw_overturns_and_cold_water_is_raised():
    profile = {"depth": [0, 50, 100, 170], "mean": [1490, 1500, 1440, 1460], "eofs": [[0, 0, 0, 0]]}
    overrides = {"water.profile": profile | {"steepest_rise": 0.1, "slowest": 1448}, "frequency": 30.0}
    drawn = uwsim.simulate("maple4", 1, store="pressure", overrides=overrides)["water_profile"].values[0]
    # Less 0.1 z, the speeds are 1490, 1495, 1430 and 1443.
    assert drawn == pytest.approx([1495, 1490 + 5, 1443 + 10, 1448])

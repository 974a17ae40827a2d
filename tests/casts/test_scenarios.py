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

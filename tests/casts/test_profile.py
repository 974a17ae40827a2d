import numpy as np
import pytest

from benchmarks.casts import by_year, coverage
from uwsim import InputError, read_casts
from uwsim.casts import Cast, read_profile
from uwsim.casts.eofs import on_common_depths
from uwsim.casts.profile import fit_profile

DEPTH = np.linspace(0, 100, 11)


def save(path, depth, speeds):
    rows = [f"c{i},{z},{c}" for i, speed in enumerate(speeds) for z, c in zip(depth, speed, strict=True)]
    path.write_text("\n".join(["cast,depth,speed", *rows]))


def wavy(count, seed=0):
    """Speeds whose covariance is known: that of three sines."""
    shapes = np.sin(np.outer([1, 2, 3], DEPTH / 40) + 1) * [[6], [3], [1]]
    return 1500 + np.random.default_rng(seed).normal(size=(count, 3)) @ shapes, shapes.T @ shapes


def test_a_cast_of_three_rows_gives_three_points(tmp_path):
    (tmp_path / "cast.csv").write_text("0,1500\n10,1499\n20,1498\n")
    assert read_profile("cast.csv", tmp_path) == {"depth": [0, 10, 20], "mean": [1500, 1499, 1498]}


def test_a_cast_keeps_its_first_speed_up_to_the_surface(tmp_path):
    save(tmp_path / "cast.csv", [2, 50], [[1500, 1490]])
    assert read_profile("cast.csv", tmp_path) == {"depth": [0, 2, 50], "mean": [1500, 1500, 1490]}


def test_a_dense_cast_is_thinned_to_within_a_hundredth(tmp_path):
    depth = np.linspace(0, 200, 5000)
    speed = 1500 - 15 * np.tanh((depth - 30) / 10)
    save(tmp_path / "cast.csv", depth, [speed])
    profile = read_profile("cast.csv", tmp_path)
    assert len(profile["depth"]) < 100
    np.testing.assert_allclose(
        np.interp(depth, profile["depth"], profile["mean"]), speed, atol=0.01001, rtol=0
    )


def test_eofs_of_many_casts_have_the_true_mean_and_covariance(tmp_path):
    speeds, covariance = wavy(4000)
    save(tmp_path / "casts.csv", DEPTH, speeds)
    profile = read_profile({"casts": "*.csv", "spread": 1, "tolerance": 0.01}, tmp_path)
    eofs = np.array(profile["eofs"])
    np.testing.assert_allclose(profile["mean"], 1500, atol=0.3)
    np.testing.assert_allclose(eofs.T @ eofs, covariance, atol=0.05 * covariance.max())


def test_few_casts_are_widened_to_cover_95_percent_of_new_ones():
    inside = []
    for seed in range(400):
        speeds, _ = wavy(15, seed)
        profile = fit_profile([Cast("", DEPTH, speed) for speed in speeds[:5]], spread=1, tolerance=1e-3)
        inside.append(abs(speeds[5:] - profile["mean"]) < 1.96 * np.linalg.norm(profile["eofs"], axis=0))
    assert np.mean(inside) == pytest.approx(0.95, abs=0.015)  # their plain spread covers 85%


def test_short_casts_neither_cut_the_profile_nor_bend_it():
    offsets = np.linspace(-8, 8, 12)
    speeds = 1500 - 0.3 * DEPTH + np.outer(offsets, np.exp(-DEPTH / 50))
    ends = [11] * 8 + [4, 4, 6, 9]  # the warm casts are the short ones
    casts = [Cast("", DEPTH[:end], speed[:end]) for speed, end in zip(speeds, ends, strict=True)]
    depth, filled = on_common_depths(casts)
    np.testing.assert_array_equal(depth, DEPTH)
    np.testing.assert_allclose(filled, speeds, rtol=1e-12)


def test_select_picks_casts_by_name_and_equal_casts_have_no_eofs(tmp_path):
    save(tmp_path / "casts.csv", [0, 50], [[1500, 1490], [1510, 1480], [1500, 1490]])
    profile = read_profile({"casts": ["casts.csv"], "select": "c[02]"}, tmp_path)
    assert profile == {"depth": [0, 50], "mean": [1500, 1490]}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"sprad": 2}, "nearest known one is 'spread'"),
        ({"spread": -1}, "water.profile.spread"),
        ({"tolerance": True}, "water.profile.tolerance"),
        ({"casts": 5}, "water.profile.casts"),
        ({"select": "x*"}, "matches no cast"),
        ({}, "'c0' starts at 60 m"),
    ],
)
def test_bad_keys_are_named(tmp_path, keys, message):
    save(tmp_path / "casts.csv", [60, 90], [[1500, 1490]])
    with pytest.raises(InputError, match=message):
        read_profile({"casts": "casts.csv"} | keys, tmp_path)


def test_real_casts_of_a_year_that_was_held_out_are_covered(shared_data):
    band, ellipsoid = coverage(by_year(read_casts(shared_data / "east-sea")))
    assert band > 0.95 and ellipsoid >= 0.99

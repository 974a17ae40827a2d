from dataclasses import replace

import numpy as np
import pytest
from random_oceans import HARD_KINDS, KINDS, from_nodes, random_ocean
from scipy.linalg import eig
from scipy.optimize import brentq

import uwsim
from uwsim.engines.builtin import solve
from uwsim.modal import mode_amplitudes

REFERENCE_COUNTS = {
    "maple4": 40,
    "summer": 68,
    "winter": 32,
    "mud": 18,
    "two_ducts": 80,
    "three_layers": 50,
    "few_modes": 2,
    "deep": 91,
    "rough_cast": 40,
}


def modes_of(ocean, depths, refinement=1.0):
    modes = solve(ocean, np.array([depths], float), refinement)
    return modes.wavenumber[0, : modes.count[0]], modes.shape[0, :, : modes.count[0]]


def relative_error(value, exact):
    return np.linalg.norm(value - exact) / np.linalg.norm(exact)


def pekeris(frequency, loss=0.0):
    return from_nodes(frequency, [[0, 1500, 1000, 0], [100, 1500, 1000, 0], [100, 1800, 1800, loss]])


@pytest.mark.parametrize("name", REFERENCE_COUNTS)
def test_field_matches_the_reference(references, name):
    lines = [line.replace("/", "").split() for line in (references / f"{name}.env").read_text().splitlines()]
    nodes = np.array([line for line in lines if len(line) == 6], float)[:, [0, 1, 3, 4]] * [1, 1, 1000, 1]
    table = np.loadtxt(references / f"{name}_pressure.csv", delimiter=",", skiprows=1)
    k, shape = modes_of(from_nodes(lines[1][0], nodes), np.r_[table[:, 1], table[:, 2]])
    pressure = (mode_amplitudes(k, shape[: len(table)], table[:, 0]) * shape[len(table) :]).sum(axis=1)
    assert len(k) == REFERENCE_COUNTS[name]
    assert relative_error(pressure, table[:, 3] + 1j * table[:, 4]) < 5e-5


@pytest.mark.parametrize(
    ("frequency", "count"), [(5, 0), (10, 1), (20.3, 1), (20.5, 2), (100, 7), (2000, 147)]
)
def test_pekeris_modes_match_the_closed_form(frequency, count):
    depths = np.array([0, 13, 50, 100, 130.0])
    k, shape = modes_of(pekeris(frequency), depths)
    assert len(k) == count
    water, floor = 2 * np.pi * frequency / 1500, 2 * np.pi * frequency / 1800
    most = np.sqrt(water**2 - floor**2)

    def mismatch(vertical):
        return 1.8 * vertical * np.cos(100 * vertical) + np.sqrt(abs(most**2 - vertical**2)) * np.sin(
            100 * vertical
        )

    for mode in range(count):
        vertical = brentq(
            mismatch, (mode + 0.5) * np.pi / 100, min((mode + 1) * np.pi / 100, most), xtol=1e-15
        )
        decay, at_floor = np.sqrt(most**2 - vertical**2), np.sin(100 * vertical)
        norm = 50 - np.sin(200 * vertical) / (4 * vertical) + at_floor**2 / (2 * decay * 1.8)
        exact = np.where(
            depths <= 100, np.sin(vertical * depths), at_floor * np.exp(-decay * abs(depths - 100))
        )
        assert abs(k[mode] - np.sqrt(water**2 - vertical**2)) < 1e-8
        np.testing.assert_allclose(shape[:, mode], exact / np.sqrt(norm), atol=2e-5)


@pytest.mark.parametrize(
    ("top", "bottom", "first"), [("vacuum", "vacuum", 1), ("vacuum", "rigid", 0.5), ("rigid", "rigid", 0)]
)
def test_closed_guides_match_the_closed_form(top, bottom, first):
    ocean = from_nodes(
        101, [[0, 1500, 1000, 0.1], [100, 1500, 1000, 0.1], [100, 1, 1, 0]], top=top, bottom=bottom
    )
    squares = (2 * np.pi * 101 / 1500 / (1 + 0.1j / 54.575054)) ** 2 - (
        (first + np.arange(30)) * np.pi / 100
    ) ** 2
    np.testing.assert_allclose(modes_of(ocean, [50])[0], np.sqrt(squares[squares.real > 0]), atol=1e-7)


def test_gradients_in_speed_density_and_loss_match_chebyshev_collocation():
    nodes = [[0, 1500, 1000, 0], [80, 1700, 1900, 0.6], [80, 1, 1, 0]]
    k, _ = modes_of(from_nodes(120, nodes, bottom="vacuum"), [40])
    x = np.cos(np.pi * np.arange(81) / 80)
    weights = np.r_[2, np.ones(79), 2] * (-1.0) ** np.arange(81)
    d = np.outer(weights, 1 / weights) / (x[:, None] - x + np.eye(81))
    d = (d - np.diag(d.sum(axis=1))) / 40
    share = (x + 1) / 2
    density, speed = 1 + 0.9 * share, 1500 + share * (1700 * (1 + 0.6j / 54.575054) - 1500)
    operator = density[:, None] * d @ (d / density[:, None]) + np.diag((2 * np.pi * 120 / speed) ** 2)
    squares = np.sort_complex(eig(operator[1:-1, 1:-1], right=False))[::-1]
    np.testing.assert_allclose(k**2, squares[squares.real > 0], atol=1e-6)


@pytest.mark.parametrize("kind", KINDS + HARD_KINDS)
def test_halving_the_steps_changes_neither_the_count_nor_the_field(kind):
    for seed in range(40):
        ocean = random_ocean(kind, seed)
        water = ocean.depth[0, ocean.density[0] == 1000].max()
        fields = []
        for refinement in (1, 2):
            k, shape = modes_of(ocean, np.linspace(0.1, 0.95, 12) * water, refinement)
            fields.append((len(k), shape[1:] @ mode_amplitudes(k, shape[0], 60 * water)))
        assert fields[0][0] == fields[1][0]
        assert not fields[0][0] or relative_error(fields[0][1], fields[1][1]) < 5e-4, seed


@pytest.mark.parametrize("kind", KINDS)
def test_modes_are_orthonormal_and_start_upward(kind):
    nodes, weights = np.polynomial.legendre.leggauss(300)
    for seed in range(3):
        ocean = random_ocean(kind, seed)
        edges = np.unique(ocean.depth)
        half = np.diff(edges)[:, None] / 2
        depths = (edges[:-1, None] + half * (1 + nodes)).ravel()
        k, shape = modes_of(ocean, np.r_[depths, edges[-1], 0.0])
        measure = (half * weights).ravel() / ocean.density_at(depths[None])[0]
        floor = (
            2 * np.pi * ocean.frequency / ocean.speed[0, -1] / (1 + 1j * ocean.attenuation[0, -1] / 54.575054)
        )
        decay = np.sqrt(k**2 - floor**2)
        tail = np.outer(shape[-2], shape[-2]) / (decay[:, None] + decay) / (ocean.density[0, -1] / 1000)
        np.testing.assert_allclose(shape[:-2].T * measure @ shape[:-2] + tail, np.eye(len(k)), atol=1e-3)
        assert (shape[-1] == 0).all() and (shape[0].real >= 0).all()
        assert (np.diff(k.real) <= 0).all() and (k.imag <= 0).all()


@pytest.mark.parametrize("seed", range(5))
def test_an_ocean_turned_upside_down_gives_the_same_field_with_source_and_receiver_swapped(seed):
    ocean = random_ocean("fluid lid", seed)
    base = ocean.depth.max()
    flipped = {name: getattr(ocean, name)[:, ::-1] for name in ("speed", "density", "attenuation")}
    depths = np.array([10, base - 1])
    density = ocean.density_at(depths[None])[0]
    k, shape = modes_of(ocean, depths)
    there = mode_amplitudes(k, shape[0], 2000, density[0]) @ shape[1]
    k, shape = modes_of(replace(ocean, depth=base - ocean.depth[:, ::-1], **flipped), base - depths)
    back = mode_amplitudes(k, shape[1], 2000, density[1]) @ shape[0]
    assert there * density[0] == pytest.approx(back * density[1], rel=1e-3)


@pytest.mark.parametrize(("kind", "seed"), [("three layers", 1538), ("capped", 445), ("capped", 1990)])
def test_hundreds_of_modes_in_a_thick_lossy_seabed_are_all_found(kind, seed):
    coarse, fine = (modes_of(random_ocean(kind, seed), [5], refinement)[0] for refinement in (1, 2))
    np.testing.assert_allclose(coarse, fine, atol=1e-5)


@pytest.mark.parametrize(("frequency", "roughness"), [(30, 3.0), (400, 0.02), (400, 0.5), (1500, 0.1)])
def test_joining_the_steps_of_a_fine_cast_changes_nothing(frequency, roughness):
    """With a refinement above 1, every point of the cast starts a step."""
    rng = np.random.default_rng(frequency)
    z = np.r_[0, np.sort(rng.uniform(0, 120, 5000)), 120]
    c = 1520 - 30 * np.tanh(z / 40) - 15 * (z > 33) + rng.normal(0, roughness, len(z))
    ocean = from_nodes(frequency, [*np.c_[z, c, 1000 + 0 * z, 1e-5 * z], [120, 1750, 1900, 0.3]])
    joined, apart = (modes_of(ocean, np.linspace(5, 119, 30), refinement) for refinement in (1, 1.01))
    np.testing.assert_allclose(joined[0], apart[0], rtol=0, atol=1e-8)
    assert relative_error(joined[1], apart[1]) < 3e-5


@pytest.mark.parametrize("cap", [1503, 1512, 1530])
def test_a_narrow_band_of_phase_speeds_over_a_very_lossy_layer(cap):
    """The search then reaches much farther into loss than into grazing angle."""
    layers = [[0, 1500, 1000, 0], [900, 1500, 1000, 0], [900, 1550, 1500, 2.5], [950, 1550, 1500, 2.5]]
    ocean = from_nodes(100, [*layers, [950, 1800, 1800, 0]])
    every, capped = (modes_of(replace(ocean, max_phase_speed=top), [50])[0] for top in (np.inf, cap))
    np.testing.assert_allclose(capped, every[2 * np.pi * 100 / every.real < cap], atol=1e-7)


def test_phase_speed_limits_select_modes():
    k, _ = modes_of(pekeris(300, 0.3), [50])
    limited, _ = modes_of(replace(pekeris(300, 0.3), min_phase_speed=1510, max_phase_speed=1650), [50])
    speed = 2 * np.pi * 300 / k.real
    np.testing.assert_allclose(limited, k[(speed > 1510) & (speed < 1650)], atol=1e-8)


def test_a_search_that_comes_up_short_is_an_error():
    ocean = pekeris(100)
    ocean.density[0, -1] = np.nan  # nothing can be counted or found
    with pytest.raises(uwsim.EngineError, match="did not find all the modes"):
        modes_of(ocean, [50])


def test_too_many_modes_are_refused_at_once():
    with pytest.raises(uwsim.InputError, match="is more than the limit"):
        modes_of(pekeris(5e6), [50])

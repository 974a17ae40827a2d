import numpy as np
import pytest
from scipy import stats

from uwsim.jit import kernel
from uwsim.jit.functions import complex_exp, complex_sqrt, log
from uwsim.jit.lanes import WIDTH, load, make_complex, store
from uwsim.simulation.random import Stream, philox


@kernel("void(c16[::1], c16[:, ::1])")
def evaluate(z, results):
    for first in range(0, len(z), WIDTH):
        lanes = load(z, first)
        store(results, (0, first), complex_exp(lanes))
        store(results, (1, first), complex_sqrt(lanes))
        store(results, (2, first), make_complex(log(lanes.real * lanes.real), 0.0))
        store(results, (3, first), (2 - lanes) * (1 + 3j) / lanes + lanes.imag)


@kernel("UniTuple(u4, 4)(u8, u4, u4, u4, u4)")
def random_words(key, a, b, c, d):
    return philox(key, a, b, c, d)


@pytest.mark.parametrize("count", [1, 8, 1003])
def test_lanes_agree_with_numpy_and_stop_at_the_end_of_a_row(count):
    rng = np.random.default_rng(count)
    z = rng.uniform(-300, 300, count) + 1j * rng.uniform(-1e5, 1e5, count) * rng.random(count) ** 8
    results = np.zeros((5, count), complex)
    evaluate(z, results)
    expected = [np.exp(z), np.sqrt(z), np.log(z.real**2), (2 - z) * (1 + 3j) / z + z.imag, 0 * z]
    np.testing.assert_allclose(results, expected, rtol=2e-10)


def test_philox_gives_its_published_answer():
    words = random_words(0x299F31D0A4093822, 0x243F6A88, 0x85A308D3, 0x13198A2E, 0x03707344)
    assert words == (0xD16CFE09, 0x94FDCCEB, 0x5001E420, 0x24126EA1)


def test_noise_is_circular_gaussian_and_uncorrelated():
    noise = Stream.named(1).complex_normal("noise", np.arange(20_000), 21)
    for part in (noise.real, noise.imag):
        assert stats.kstest(part.ravel() * np.sqrt(2), "norm").pvalue > 1e-3
    assert np.abs(noise.T @ noise.conj() / len(noise) - np.eye(21)).max() < 0.03
    assert np.abs(noise.T @ noise / len(noise)).max() < 0.035

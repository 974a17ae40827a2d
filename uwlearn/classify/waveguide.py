"""Learning a waveguide's normal modes from labelled samples alone, to make more samples like them.

In an ocean that does not change, a source at range r and depth z gives, up to a complex factor,

    p = Σ g_m(z) exp(-(a_m + i k_m) r) φ_m

Nothing here knows the ocean. The wavenumbers k_m are found as peaks in the periodogram, over range, of what
the modes found so far leave unexplained. After each round of new modes, all of k, a, g and φ are refitted.
The unknown factor hides any part of k and a that the modes share, and any factor of z common to the g_m.
"""

import logging
from typing import NamedTuple

import numpy as np
import torch
from scipy.signal import find_peaks

log = logging.getLogger(__name__)

DEPTH_TERMS = 48
MOST_ROUNDS = 14
MOST_NEW_MODES = 6
# Trapped modes' wavenumbers differ by less than this, in rad/m for each Hz.
WAVENUMBER_SPREAD = 0.3 * 2 * np.pi / 1500
# A longer periodogram means more modes than DEPTH_TERMS could follow.
MOST_BINS = 1 << 16
# Peaks closer than this to a known mode are that mode, in radians over the span of the ranges.
RESOLUTION = 2 * np.pi
# A fit is trusted if it leaves less than this share of the power of held-out samples unexplained.
MOST_MISFIT = 0.15


class Labelled(NamedTuple):
    """Unit vectors [sample, channel] at one frequency, with their sources' positions in m."""

    vectors: np.ndarray
    ranges: np.ndarray
    depths: np.ndarray


class Modes(NamedTuple):
    """Per unit of scaled range: `wavenumber` and `decay`. `excitation[term, mode]` gives g, and `shape` φ."""

    wavenumber: torch.Tensor
    decay: torch.Tensor
    excitation: torch.Tensor
    shape: torch.Tensor

    def field(self, ranges: torch.Tensor, terms: torch.Tensor) -> torch.Tensor:
        size = (terms @ self.excitation) * torch.exp(-self.decay * ranges[:, None])
        phase = self.wavenumber * ranges[:, None]
        return torch.complex(size * phase.cos(), -size * phase.sin()) @ self.shape


class Waveguide:
    """The modes that explain `samples`."""

    def __init__(self, samples: Labelled, frequency: float) -> None:
        self.centre, self.span = samples.ranges.mean(), np.ptp(samples.ranges)
        self.top, self.height = samples.depths.min(), np.ptp(samples.depths)
        # Over these samples' depths, the terms are made orthonormal.
        _, weights, directions = np.linalg.svd(self._cosines(samples.depths), full_matrices=False)
        usable = weights > 0.02 * weights[0]
        self.mixing = directions[usable].T / weights[usable] * np.sqrt(len(samples.depths))
        by_depth = np.argsort(samples.depths)
        self.modes = _found_modes(
            torch.as_tensor(samples.vectors[by_depth]),
            *self._scaled(samples.ranges[by_depth], samples.depths[by_depth]),
            _bin_count(samples, frequency),
        )

    def vectors(self, ranges: np.ndarray, depths: np.ndarray) -> np.ndarray:
        """The noise-free unit vectors [source, channel] of sources at these positions."""
        return torch.nn.functional.normalize(self.modes.field(*self._scaled(ranges, depths))).numpy()

    def misfit(self, samples: Labelled) -> np.ndarray:
        """The share of each sample's power that the modes do not explain."""
        return 1 - np.abs(np.vecdot(self.vectors(samples.ranges, samples.depths), samples.vectors)) ** 2

    def _cosines(self, depths: np.ndarray) -> np.ndarray:
        return np.cos(np.pi * np.outer((depths - self.top) / self.height, np.arange(DEPTH_TERMS)))

    def _scaled(self, ranges: np.ndarray, depths: np.ndarray) -> tuple[torch.Tensor, torch.Tensor]:
        scaled_ranges, terms = (ranges - self.centre) / self.span, self._cosines(depths) @ self.mixing
        return torch.as_tensor(scaled_ranges).float(), torch.as_tensor(terms).float()


def learned_waveguide(samples: Labelled, held_out: Labelled, frequency: float) -> Waveguide | None:
    """None unless one set of modes explains the held-out samples too, as it cannot if their oceans differ."""
    positions = np.concatenate([samples.ranges, samples.depths, held_out.ranges, held_out.depths])
    if not np.isfinite(positions).all() or len(samples.depths) < 10 * DEPTH_TERMS:
        return None
    if not (np.ptp(samples.depths) > 0 and 16 < _bin_count(samples, frequency) <= MOST_BINS):
        return None
    waveguide = Waveguide(samples, frequency)
    misfit = waveguide.misfit(held_out).mean()
    if not misfit < MOST_MISFIT:
        return None
    count = len(waveguide.modes.wavenumber)
    log.info(
        "Found %d modes at %g Hz, which explain %.1f%% of held-out power.",
        count,
        frequency,
        100 - 100 * misfit,
    )
    return waveguide


def _bin_count(samples: Labelled, frequency: float) -> int:
    """Enough bins of range to sample the fastest beat between two modes four times a cycle."""
    return int(WAVENUMBER_SPREAD * frequency * np.ptp(samples.ranges) * 2 / np.pi)


def _found_modes(vectors: torch.Tensor, ranges: torch.Tensor, terms: torch.Tensor, bins: int) -> Modes:
    """Start from the strongest direction in the data, and add modes until no peak stands out."""
    strongest = torch.linalg.eigh(vectors.T @ vectors.conj()).eigenvectors[:, -1]
    modes = Modes(torch.zeros(1), torch.zeros(1), 0.3 * terms.mean(0)[:, None], strongest[None])
    for _ in range(MOST_ROUNDS):
        modes = _refitted(modes, vectors, ranges, terms)
        field = modes.field(ranges, terms)
        overlap = torch.linalg.vecdot(field, vectors)
        residual = vectors * overlap.sgn().conj()[:, None] - field
        peaks = _new_wavenumbers(residual, ranges, terms, bins, modes.wavenumber)
        if not len(peaks):
            break
        new = [_new_mode(wavenumber, residual, ranges, terms) for wavenumber in peaks]
        modes = Modes(
            *(torch.cat(parts, axis) for axis, *parts in zip((0, 0, 1, 0), modes, *new, strict=True))
        )
    return _refitted(_without_sign_changes(modes, terms), vectors, ranges, terms, scale_free=True)


def _refitted(
    modes: Modes, vectors: torch.Tensor, ranges: torch.Tensor, terms: torch.Tensor, scale_free: bool = False
) -> Modes:
    """Least squares, with each sample's phase free. Its size is free too once the fit is close."""
    # Steps are scaled by each mode's strength, so that weak modes converge with the strong.
    strength = modes.excitation.norm(dim=0).clamp(min=0.03)
    scales = (3 / strength, 3 / strength, 1, 1 / strength[:, None])
    steps = [part.new_zeros(part.shape, requires_grad=True) for part in modes]
    optimizer = torch.optim.LBFGS(
        steps, max_iter=60 if scale_free else 20, history_size=10, line_search_fn="strong_wolfe"
    )

    def moved() -> Modes:
        return Modes(*(part + step * scale for part, step, scale in zip(modes, steps, scales, strict=True)))

    def loss() -> torch.Tensor:
        optimizer.zero_grad()
        field = moved().field(ranges, terms)
        overlap, power = (
            torch.linalg.vecdot(field, vectors).abs(),
            torch.view_as_real(field).square().sum((1, 2)),
        )
        value = (1 - overlap**2 / power if scale_free else 1 + power - 2 * overlap).mean()
        value.backward()
        return value

    optimizer.step(loss)
    wavenumber, decay, excitation, shape = (part.detach() for part in moved())
    size = shape.norm(dim=1)
    return Modes(wavenumber, decay, excitation * size, shape / size[:, None])


def _new_wavenumbers(
    residual: torch.Tensor, ranges: torch.Tensor, terms: torch.Tensor, bins: int, known: torch.Tensor
) -> torch.Tensor:
    """The highest peaks of the residual's periodogram over range, summed over channels and depth terms."""
    length = 1 << (2 * bins).bit_length()
    index = ((ranges - ranges.min()) * bins).round().long()
    power = torch.zeros(length)
    for term in terms.T:
        binned = residual.new_zeros(residual.shape[1], length).index_add_(1, index, residual.T * term)
        power += torch.view_as_real(torch.fft.ifft(binned)).square_().sum(0).sum(1)
    wavenumbers = torch.fft.fftshift(torch.fft.fftfreq(length)) * 2 * np.pi * bins
    excess = torch.fft.fftshift(power / power.median() - 1)
    excess[(wavenumbers[:, None] - known).abs().amin(1) < RESOLUTION] = 0
    # Noise alone scatters the periodogram by about `scatter`; and sidelobes are under a third of their peak.
    scatter = float(excess.abs().median()) / 0.6745
    height = max(7 * scatter, 0.3 * float(excess.max()))
    peaks = find_peaks(excess, height=height, distance=length / bins)[0]
    highest = excess[peaks].argsort(descending=True)[: min(len(known), MOST_NEW_MODES)]
    return wavenumbers[peaks][highest]


def _new_mode(
    wavenumber: torch.Tensor, residual: torch.Tensor, ranges: torch.Tensor, terms: torch.Tensor
) -> Modes:
    """The real excitation and the complex shape that best explain the residual at one wavenumber."""
    steady = torch.view_as_real(residual * torch.exp(1j * wavenumber * ranges)[:, None]).flatten(1)
    left, sizes, right = torch.linalg.svd(terms.T @ steady / len(terms), full_matrices=False)
    shape = torch.view_as_complex(right[0].reshape(1, -1, 2).contiguous())
    return Modes(wavenumber[None], torch.zeros(1), left[:, :1] * sizes[0], shape)


def _without_sign_changes(modes: Modes, terms: torch.Tensor) -> Modes:
    """Remove the zeros that all the g_m inherit from the first mode's nodes. `terms` is in order of depth."""
    excitation = terms @ modes.excitation
    size = excitation.norm(dim=1)
    clear = size > 0.5 * size.median()
    directions = excitation[clear] / size[clear, None]
    signs = torch.linalg.vecdot(directions[1:], directions[:-1]).sign().cumprod(0)
    directions[1:] *= signs[:, None]
    return modes._replace(
        excitation=torch.linalg.lstsq(terms[clear], directions, 0.02, driver="gelsd").solution
    )

"""The noise-free field of each sample's sources at its array, at one frequency."""

from dataclasses import dataclass

import numpy as np

from ..engines import Engine
from ..errors import InputError
from ..modal import mode_amplitudes, sum_modes
from ..oceans import Complexes, Floats, Integers, Modes
from .sites import Sites

# Simpson's rule averages the wavenumbers over pieces of a slope whose depth changes by at most this share.
_PIECE_DEPTH_CHANGE = 0.1
# Surface noise comes from a sheet of sources this many wavelengths down.
_SHEET_WAVELENGTHS = 0.05


@dataclass(frozen=True)
class Arrivals:
    pressure: Complexes  # [source, phone], before the phones' own response
    modes: Modes  # of each array's ocean: at its phones, then at the noise sheet


def arrivals(
    engine: Engine, sites: Sites, frequency: float, rows: Integers, ranges: Floats, depths: Floats
) -> Arrivals:
    """The fields of sources in the sites `rows`, which rise without gaps. One solve serves a site's sources."""
    present, local = np.arange(rows[0], rows[-1] + 1), rows - rows[0]
    phones, sloping = sites.phone_depth.shape[1], bool(sites.scenario.water.bathymetry)
    slots = phones + 1 + np.arange(len(rows)) - np.searchsorted(rows, rows)
    wanted = np.zeros((len(present), phones + 1 if sloping else slots.max() + 1))
    wanted[:, :phones] = sites.phone_depth[present]
    wanted[:, phones] = _SHEET_WAVELENGTHS * sites.speeds[present, 0] / frequency
    if not sloping:
        wanted[local, slots] = depths
    modes = engine(sites.oceans(frequency, present, sites.water_depth[present]), wanted)

    if sloping:
        wavenumber, source_shape, count = _along_slope(engine, sites, frequency, rows, ranges, depths)
    else:
        wavenumber, source_shape, count = modes.wavenumber[local], modes.shape[local, slots], modes.count
    if not count.all():
        raise InputError(
            f"{sites.scenario.name}: at {frequency:g} Hz, some drawn ocean or path is below its first cutoff and "
            "has no field. Raise the frequency, or narrow the water depth and the seabed."
        )
    density = np.broadcast_to(sites.scenario.water.density, len(sites.water_depth))[rows] / 1000
    amplitudes = mode_amplitudes(wavenumber, source_shape, ranges, density)
    return Arrivals(
        sum_modes(amplitudes, ranges, local, modes.wavenumber, modes.shape, sites.lean[present]), modes
    )


def _along_slope(
    engine: Engine, sites: Sites, frequency: float, rows: Integers, ranges: Floats, depths: Floats
) -> tuple[Complexes, Complexes, Integers]:
    """Each path's mean wavenumbers, its shapes at the source, and how many modes are trapped all the way."""
    stations, weights = _quadrature(sites, rows, ranges)
    water_depth = sites.water_depth_at(rows, stations)
    # Paths in one ocean share all but their last piece.
    distinct, which = np.unique(rows[:, None] + 1j * water_depth, return_inverse=True)
    path = engine(
        sites.oceans(frequency, distinct.real.astype(int), distinct.imag), np.zeros((len(distinct), 1))
    )
    which = which.reshape(stations.shape)
    count = path.count[which].min(axis=1)
    mean = np.zeros((len(rows), count.max()), complex)
    for station in range(stations.shape[1]):
        mean += weights[:, station, None] * path.wavenumber[which[:, station], : count.max()]
    source = engine(sites.oceans(frequency, rows, water_depth[:, -1]), depths[:, None])
    return mean, source.shape[:, 0, : count.max()] * (np.arange(count.max()) < count[:, None]), count


def _quadrature(sites: Sites, rows: Integers, ranges: Floats) -> tuple[Floats, Floats]:
    """Ranges [path, station] from the array to each source, and Simpson's weights for a mean over them."""
    corners, depth = sites.bathymetry()
    change = np.abs(np.diff(depth)) / np.minimum(depth[:, 1:], depth[:, :-1])
    pieces = np.ceil(change / _PIECE_DEPTH_CHANGE).clip(1)[rows]
    ends = [np.zeros((len(rows), 1))]
    for leg, length in enumerate(np.diff(corners)):
        shares = np.minimum(np.arange(1, pieces[:, leg].max() + 1) / pieces[:, leg, None], 1)
        ends.append(corners[leg] + length * shares)
    edges = np.minimum(np.hstack([*ends, ranges[:, None]]), ranges[:, None])
    stations = np.repeat(edges, 2, axis=1)[:, :-1]
    stations[:, 1::2] += np.diff(edges) / 2
    # Each piece weighs its own three stations, so that empty pieces, which pad a path, change no bit of it.
    triples = (np.arange(edges.shape[1] - 1)[:, None] * 2 + np.arange(3)).ravel()
    weights = np.diff(edges)[:, :, None] / ranges[:, None, None] * np.array([1, 4, 1]) / 6
    return stations[:, triples], weights.reshape(len(rows), -1)

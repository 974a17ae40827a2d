"""Drawing the oceans to match against, and working out from their modes how finely to search."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

import uwsim
from uwsim.jit.lanes import WIDTH

from ..data.sensors import Sensors, match_frequencies, match_phones
from .replicas import Oceans

MOST_BYTES = 160e6
# Replicas leave out the steepest modes where together they have this share of the power.
_LEFT_OUT = 0.005
_PILOT_OCEANS, _PILOT_DEPTHS, _PILOT_RANGES = 8, 32, 9
_MOST_TABLE_DEPTHS = 2000
_CHUNK_BYTES = 60e6


@dataclass(frozen=True)
class Ensemble:
    """Oceans, and the size of the main lobe: the distance at which a match would fall to 0 as a parabola."""

    oceans: Oceans
    limits: np.ndarray  # [2, axis]: of range, depth and tilt
    ranges: np.ndarray  # a few, from end to end
    range_lobe: np.ndarray  # at those ranges
    depth_lobe: float
    tilt_lobe: float
    # [ocean, depth band]. A source at range r in the first ocean looks most like one at r × stretch in another.
    stretch: np.ndarray

    def __len__(self) -> int:
        return len(self.stretch)

    def lobes(self, ranges: np.ndarray) -> np.ndarray:
        """[..., axis] at these ranges; 0 along an axis that is not searched."""
        widths = np.broadcast_arrays(
            np.interp(ranges, self.ranges, self.range_lobe), self.depth_lobe, self.tilt_lobe
        )
        return np.minimum(np.stack(widths, axis=-1), self.limits[1] - self.limits[0])

    def scales(self, which: np.ndarray, depths: np.ndarray) -> np.ndarray:
        """[..., axis]: the factors that carry a place in the first ocean to its likeness in the oceans `which`."""
        bands, water = self.stretch.shape[1], self.oceans.water_depth[:, 0]
        band = np.minimum(depths * (bands / self.limits[1, 1]), bands - 1).astype(int)
        return np.stack(
            np.broadcast_arrays(self.stretch[which, band], (water / water[0])[which], 1.0), axis=-1
        )

    def state(self) -> dict[str, Any]:
        return vars(self) | {"oceans": self.oceans._asdict()}

    @classmethod
    def restored(cls, state: dict[str, Any]) -> Self:
        arrays = {name: np.array(value) for name, value in state["oceans"].items() if name != "depth_step"}
        oceans = Oceans(**arrays, depth_step=state["oceans"]["depth_step"])
        fields: dict[str, Any] = state | {"oceans": oceans}
        return cls(**fields)


def draw_ensemble(
    scenario: uwsim.Scenario, sensors: Sensors, count: int, tilts: tuple[float, float], seed: int, engine: str
) -> Ensemble:
    """The nominal ocean and up to `count` - 1 drawn ones, as memory allows. `tilts` are in degrees."""
    match_frequencies(sensors.frequency, scenario.frequencies, "the scenario", False)
    phones = match_phones(sensors.phone_depth, scenario.phone_depths, "the scenario", False)
    nominal = scenario.nominal()
    count = 1 if nominal == scenario else count
    (near, far), (shallow, deep) = uwsim.extent(scenario.source.range), uwsim.extent(scenario.source.depth)
    rise = max((uwsim.extent(station.change)[1] for station in scenario.water.bathymetry), default=0)
    deep = min(deep, uwsim.extent(scenario.water.depth)[1] + rise)
    ranges = np.geomspace(near, far, _PILOT_RANGES)

    def solved(frequency: float, depths: np.ndarray, total: int, chunk: int) -> Iterator[uwsim.ArrayModes]:
        yield uwsim.array_modes(nominal, frequency, depths, range(1), engine=engine)
        for first in range(1, total, chunk):
            oceans = range(first, min(first + chunk, total))
            yield uwsim.array_modes(scenario, frequency, depths, oceans, seed=seed, engine=engine)

    bands = (np.arange(_PILOT_DEPTHS) + 0.5) * deep / _PILOT_DEPTHS
    pilots = [
        _Pilot(list(solved(frequency, bands, min(count, _PILOT_OCEANS), _PILOT_OCEANS)), ranges)
        for frequency in sensors.frequency
    ]
    depth_step = max(0.3 / max(pilot.vertical[0] for pilot in pilots), deep / _MOST_TABLE_DEPTHS)
    depths = depth_step * np.arange(math.ceil(deep / depth_step) + 1)
    bounds = np.cumsum([0] + [len(pilot.reach) for pilot in pilots])
    starts = pilots[0].zone_starts
    count = int(
        np.clip(MOST_BYTES / (8 * bounds[-1] * (len(starts) * (len(depths) + 4) + len(phones))), 1, count)
    )

    zones = (count, len(starts))
    water_depth, wavenumber, phase = np.zeros(zones), *np.zeros((2, *zones, bounds[-1]), complex)
    source_shape = np.zeros((*zones, len(depths), bounds[-1]), np.complex64)
    phone_shape = np.zeros((count, bounds[-1], WIDTH * math.ceil(len(phones) / WIDTH)), np.complex64)
    with uwsim.progress("Solving oceans", count * len(pilots)) as advance:
        for frequency, pilot, start, stop in zip(sensors.frequency, pilots, bounds, bounds[1:], strict=False):
            done, chunk = 0, math.ceil(_CHUNK_BYTES / (16 * pilot.modes * len(starts) * len(depths)))
            for modes in solved(frequency, depths, count, chunk):
                kept = min(stop - start, modes.wavenumber.shape[-1])
                rows, columns = slice(done, done := done + len(modes.phase)), slice(start, start + kept)
                water_depth[rows] = modes.water_depth
                wavenumber[rows, :, columns], phase[rows, :, columns] = (
                    modes.wavenumber[..., :kept],
                    modes.phase[..., :kept],
                )
                source_shape[rows, :, :, columns] = modes.source_shape[..., :kept]
                phone_shape[rows, columns, : len(phones)] = modes.phone_shape[:, phones, :kept].swapaxes(1, 2)
                advance(len(modes.phase))

    heights = np.mean(sensors.phone_depth) - np.array(sensors.phone_depth)
    lean = np.outer([pilot.horizontal for pilot in pilots], heights)
    reach = np.concatenate([pilot.reach for pilot in pilots])
    phone_shape = (
        phone_shape.view(np.float32).reshape(count, bounds[-1], -1, WIDTH, 2).transpose(0, 2, 1, 4, 3).copy()
    )
    oceans = Oceans(
        bounds, reach, starts, water_depth, wavenumber, phase, source_shape, depth_step, phone_shape, lean
    )
    return Ensemble(
        oceans,
        np.array([(near, far), (max(shallow, 1e-3 * deep), deep), np.radians(tilts)]).T.copy(),
        ranges,
        1 / np.sqrt(np.mean([pilot.spread**2 for pilot in pilots], axis=0) + 1 / far**2),
        float(1 / np.sqrt(np.mean([pilot.vertical[_PILOT_RANGES // 3] ** 2 for pilot in pilots]))),
        float(1 / np.sqrt(np.mean(lean**2) + 1)),
        _stretches(oceans, pilots),
    )


class _Pilot:
    """What a few oceans tell of one frequency: which modes are heard from where, and how varied they are."""

    def __init__(self, batches: list[uwsim.ArrayModes], ranges: np.ndarray) -> None:
        self.zone_starts = batches[0].zone_starts
        self.modes = max(modes.wavenumber.shape[-1] for modes in batches)
        if not batches[0].wavenumber.size:
            raise uwsim.InputError("a frequency is below the nominal ocean's first cutoff. Leave it out.")
        zones = np.searchsorted(self.zone_starts, ranges, side="right") - 1
        heard = np.zeros((len(ranges), self.modes), bool)
        for modes in reversed(batches):  # the nominal ocean comes last, and its figures are kept
            k = modes.wavenumber[:, zones]
            arriving = (
                np.exp((modes.phase[:, zones] + k * ranges[:, None]).imag)
                * np.linalg.norm(modes.phone_shape, axis=1)[:, None]
            )
            power = (np.abs(modes.source_shape[:, zones]) * arriving[:, :, None]) ** 2
            power /= power.sum(axis=-1, keepdims=True) + 1e-300  # [ocean, range, depth, mode]
            tail = np.cumsum(power[..., ::-1], axis=-1)[..., ::-1]
            heard[:, : k.shape[-1]] |= (np.quantile(tail, 0.9, axis=2) > _LEFT_OUT).any(axis=0)
        last = np.logical_or.accumulate(heard[::-1]).sum(axis=0)
        self.reach = np.append(ranges, np.inf)[last[last > 0]]

        k, power = k[0].real[:, None], power[0]
        mean = (power * k).sum(axis=-1, keepdims=True)
        self.power, self.horizontal = power[len(ranges) // 2], float(mean.max(axis=1).mean())
        self.spread = np.quantile(np.sqrt((power * (k - mean) ** 2).sum(axis=-1)), 0.8, axis=1)
        lowest = (np.pi / modes.water_depth.min()) ** 2
        self.vertical = np.sqrt((power * (k[..., :1] ** 2 - k**2)).sum(axis=-1).mean(axis=1) + lowest)


def _stretches(oceans: Oceans, pilots: list[_Pilot]) -> np.ndarray:
    """By least squares, the factors on range that best keep the phases between the modes that are heard."""
    agreement = size = np.full((len(oceans.phase), _PILOT_DEPTHS), 1e-30)
    for pilot, start in zip(pilots, oceans.bounds, strict=False):
        count = min(pilot.power.shape[1], len(pilot.reach))
        k = oceans.wavenumber[:, 0, None, start : start + count].real
        weight = pilot.power[:, :count] * oceans.source_shape[:, 0, None, :, start : start + count].any(
            axis=2
        )
        own, first = (
            values - np.average(values + 0 * weight, -1, weight + 1e-30, keepdims=True)
            for values in (k, k[0])
        )
        agreement, size = (
            agreement + (weight * own * first).sum(axis=-1),
            size + (weight * own * own).sum(axis=-1),
        )
    return np.clip(agreement / size, 0.5, 2)

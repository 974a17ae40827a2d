"""Summing modes into a field on a grid. Between profiles they are carried adiabatically."""

from collections.abc import Iterable
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..modal import mode_amplitudes
from ..oceans import Complexes, Floats
from ..toolbox.flp import FieldPlan

_TERMS_AT_ONCE = 1 << 18
# Single precision runs many times slower on products below 1e-38, so their factors are dropped first.
_FAINTEST_SHAPE, _FAINTEST_AMPLITUDE = 1e-15, 1e-22


class Station(NamedTuple):
    """The modes at one range from the source."""

    range: float
    wavenumber: Complexes
    shape: Complexes  # [depth, mode]


def sum_field(
    stations: Iterable[Station], sources: Complexes, plan: FieldPlan, pressure: NDArray[np.complex64]
) -> None:
    """Fill pressure[source, depth, range] at the plan's ranges, which rise.

    `sources` [source, mode] are the first station's shapes at the sources, over the density there. Wavenumbers
    and shapes are linear in range between stations and constant past the last. A mode that is cut off stays so.
    """
    count, start = min(sources.shape[1], plan.most_modes or sources.shape[1]), 0
    phase = np.zeros(count, complex)  # ∫ k dr up to the near station
    for near, far in pairwise(chain(stations, [None])):
        assert near is not None
        count = min(count, len((far or near).wavenumber))
        stop = len(plan.ranges) if far is None else int(np.searchsorted(plan.ranges, far.range, "right"))
        ends = [
            Station(end.range, end.wavenumber[:count], end.shape[:, :count]) for end in (near, far) if end
        ]
        step = max(1, _TERMS_AT_ONCE // max(count, 1))
        for first in range(start, stop, step):
            columns = slice(first, min(first + step, stop))
            _sum_stretch(ends, phase[:count], sources[:, :count], plan, columns, pressure[..., columns])
        if stop == len(plan.ranges):
            break
        phase = phase[:count] + (ends[1].range - near.range) * (ends[0].wavenumber + ends[1].wavenumber) / 2
        start = stop

    if plan.spreading == "R":
        pressure[..., plan.ranges == 0] = 0  # the sum has no value at the source
        if plan.range_offsets is not None:
            true = plan.ranges + plan.range_offsets[:, None]
            pressure *= np.sqrt(np.divide(plan.ranges, true, out=np.zeros(true.shape), where=true > 0))


def _sum_stretch(
    ends: list[Station],
    phase: Complexes,
    sources: Complexes,
    plan: FieldPlan,
    columns: slice,
    out: NDArray[Any],
) -> None:
    """The field at some ranges past one station, and short of the next if `ends` has one."""
    ranges = np.maximum(plan.ranges[columns], 1e-6)[:, None]
    near, mean = ends[0], ends[0].wavenumber
    shares: list[Any] = [1.0]
    if len(ends) == 2:
        share = (ranges - near.range) / (ends[1].range - near.range)
        mean, shares = mean + share / 2 * (ends[1].wavenumber - mean), [1 - share, share]
    if near.range > 0:
        mean = (phase + (ranges - near.range) * mean) / ranges
    carried = mode_amplitudes(mean, np.ones(1, complex), ranges[:, 0])
    if plan.spreading != "R":
        carried *= np.sqrt(ranges / mean if plan.spreading == "X" else ranges)
    shapes = [_leaning(end, plan.range_offsets) for end in ends]

    if plan.coherent:
        weighted = _single(
            np.hstack([carried * s for s in shares]) if ends[1:] else carried, _FAINTEST_AMPLITUDE
        )
        for source, field in zip(sources, out, strict=True):
            excited = np.hstack([shape * source for shape in shapes])
            np.matmul(_single(excited, _FAINTEST_SHAPE), weighted.T, out=field)
    else:
        power = np.hstack([np.abs(carried) ** 2 * share for share in shares])
        for source, field in zip(sources, out, strict=True):
            field[:] = np.sqrt(np.hstack([np.abs(shape * source) ** 2 for shape in shapes]) @ power.T)


def _leaning(station: Station, offsets: Floats | None) -> Complexes:
    return (
        station.shape
        if offsets is None
        else station.shape * np.exp(-1j * np.outer(offsets, station.wavenumber))
    )


def _single(values: Complexes, faintest: float) -> NDArray[np.complex64]:
    single = values.astype(np.complex64, order="C")
    parts = single.view(np.float32)
    np.copyto(parts, 0, where=np.abs(parts) < faintest)
    return single

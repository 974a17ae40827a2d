"""The pure function that files, clusters and training all call."""

import hashlib
import json
import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from ..dataset.layout import VARIABLES, Variable, parse_store
from ..engines import find_engine
from ..errors import InputError
from ..limits import check_limit
from ..oceans import Complexes, Floats, Integers, Modes
from ..processing.matrices import csdm, filter_snapshots
from ..processing.mode_filter import invert_shapes
from ..scenario.load import Env, load_scenario
from ..scenario.numbers import Distribution, extent, median
from ..scenario.oceans import nominal_oceans
from ..scenario.scenario import Scenario
from ..version import VERSION
from . import noise
from .arrivals import arrivals
from .labels import assign_splits, check_ranges, draw, draw_position
from .random import Stream
from .sites import BY_PHONE, SiteDrawer, Sites

STORABLE = ("pcsdm", "mcsdm", "snapshots", "pressure")
DEFAULT_STORE = ("pcsdm", "mcsdm")
_BLOCK_BYTES, _BLOCK_SAMPLES = 10e6, 1024
_BLOCK_WORK = 1e7  # a solve takes a time that goes as the square of its modes; this much is under a second
_SHAPE_BYTES = 16e6  # of mode shapes held at once

Block = dict[str, np.ndarray]


class Simulator:
    """Maps a range of a set's indices to arrays: `Simulator("maple4")(0, 100)["pcsdm"]`.

    Sample i depends on the scenario, the seed, the set's name and i alone. With `training`, it comes from a
    stream that no file is made from. A simulator is checked when it is made, can be pickled, and can be called
    from several threads.
    """

    def __init__(
        self,
        env: Env,
        *,
        seed: int = 0,
        set: str | None = None,
        store: str | Iterable[str] = DEFAULT_STORE,
        engine: str = "builtin",
        training: bool = False,
    ) -> None:
        base = load_scenario(env)
        self.set, self.engine = set or next(iter(base.sets)), engine
        self.scenario = base.for_set(self.set)
        self.store = parse_store(store, STORABLE)
        if "snapshots" in self.store:
            values = len(self.scenario.frequency) * self.scenario.signal.snapshots
            check_limit(
                "values in a sample",
                values * len(self.scenario.phone_depths),
                "frequencies × snapshots × phones",
            )
        if not 0 <= seed < 2**63:
            raise InputError(f"the seed must be from 0 to 2^63 - 1, not {seed}")
        self.stream = Stream.named(int(seed), self.set, training)
        self.sites = SiteDrawer(self.scenario, median(base.water.depth))
        redrawn_share = self.sites.redrawn_share()
        check_ranges(self.scenario)

        self._mode_counts = self._nominal_modes(self.scenario).count
        self.coordinates: Block = {
            "frequency": self.scenario.frequencies,
            "phone_depth": self.scenario.phone_depths,
        }
        if "mcsdm" in self.store:
            self.coordinates["mode_filter"] = self._mode_filter(base)
        if self.sites.profile_varies:
            self.coordinates["profile_depth"] = self.sites.grid
        self.variables = VARIABLES | self._drawn_variables()

        recipe = {
            "scenario": json.dumps(base.to_dict()),
            "seed": int(seed),
            "set": self.set,
            "engine": engine,
        }
        recipe["package_version"] = VERSION
        fingerprint = hashlib.sha256(repr((recipe, training)).encode()).hexdigest()[:32]
        self.attributes = recipe | {
            "fingerprint": fingerprint,
            "redrawn_share": redrawn_share,
            "origin": "simulated",
        }

    @property
    def block_size(self) -> int:
        """How many samples are best made at once."""
        phones, count = len(self.scenario.phone_depths), self.scenario.signal.snapshots
        lean = noise.is_condensed(count, phones) and "snapshots" not in self.store
        rows = phones + 2 + 6 * count * bool(self.scenario.interferer) / phones if lean else count
        if self.store == ("pressure",):
            rows = 4
        elif "pcsdm" in self.store or self._has_surface_noise:
            rows += phones * (8 if self._has_surface_noise else 1)
        sample_bytes = (
            8 * len(self.scenario.frequency) * phones * rows + 40 * len(self.sites.grid) * self.sites.varies
        )
        # Each frequency of a block costs a call of the engine, which a larger block spreads over more samples.
        most = _BLOCK_BYTES * min(len(self.scenario.frequency), 3) / sample_bytes
        if self.sites.varies or self.scenario.water.bathymetry:
            shared = 1 if self.scenario.water.bathymetry else self.scenario.samples_per_environment
            slowness = 1 if self.engine == "builtin" else 30
            most = min(most, _BLOCK_WORK * shared / (slowness * np.square(self._mode_counts + 10.0).sum()))
        return int(np.clip(most, 1, _BLOCK_SAMPLES))

    def __call__(self, start: int, stop: int) -> Block:
        """Samples start to stop - 1, under the data set's names. Complex values are complex64."""
        if not 0 <= start < stop:
            raise InputError(f"ask for at least one sample, from index 0 on, not {start} to {stop}")
        size = self.block_size
        if stop - start <= size:
            return self._block(np.arange(start, stop))
        whole: Block = {}
        for first in range(start, stop, size):
            for name, values in self(first, min(first + size, stop)).items():
                if name not in whole:
                    whole[name] = np.empty((stop - start, *values.shape[1:]), values.dtype)
                whole[name][first - start :][: len(values)] = values
        return whole

    def _block(self, indices: Integers) -> Block:
        scenario, stream = self.scenario, self.stream
        shared = scenario.samples_per_environment
        environment = indices // shared if self.sites.varies else np.zeros_like(indices)
        sites = self.sites.draw(stream, np.arange(environment[0], environment[-1] + 1))
        rows = environment - environment[0]
        groups = environment if self.sites.varies and shared > 1 else indices // 2
        block: Block = {"sample": indices, "environment": environment}
        block["split"] = assign_splits(scenario.sets[self.set].splits, groups)
        block |= {name: values[rows] for name, values in sites.draws.items() if name in self.variables}

        levels = {"source": ("snr", scenario.signal.snr)}
        if scenario.interferer:
            levels["interferer"] = ("interferer_inr", scenario.interferer.inr)
        for name, (level_name, level) in levels.items():
            position = draw_position(name, getattr(scenario, name), stream, indices, sites, rows)
            block[f"{name}_range"], block[f"{name}_depth"] = position
            block[level_name] = draw(level, level_name, stream, indices)
        reference = scenario.source.reference_depth
        submerged = np.full(len(indices), -1) if reference is None else block["source_depth"] > reference
        block["submerged"] = submerged.astype(np.int8)
        if self._has_surface_noise:
            block["surface_noise"] = draw(scenario.signal.surface_noise, "surface_noise", stream, indices)

        ranges, depths = (
            np.stack([block[f"{name}_{axis}"] for name in levels], 1) for axis in ("range", "depth")
        )
        fields, covariance = self._fields(sites, rows, ranges, depths)
        if "pressure" in self.store:
            block["pressure"] = fields[0].astype(np.complex64)
        if self.store != ("pressure",):
            signals = [
                noise.scaled(field, block[level])
                for field, (level, _) in zip(fields, levels.values(), strict=True)
            ]
            colour = None if covariance is None else noise.colouring(covariance[rows], block["surface_noise"])
            block |= self._heard(indices, np.stack(signals), colour)
        return block

    def _fields(self, sites: Sites, rows: Integers, ranges: Floats, depths: Floats) -> tuple[Complexes, Any]:
        """Pressure [source, sample, frequency, phone], and surface noise's covariance [site, frequency, ...]."""
        engine, (samples, sources), phones = find_engine(self.engine), ranges.shape, sites.lean.shape[1]
        frequencies = self.scenario.frequency
        fields = np.empty((sources, samples, len(frequencies), phones), complex)
        noisy = self._has_surface_noise and self.store != ("pressure",)
        covariance = np.empty((len(sites.lean) if noisy else 0, len(frequencies), phones, phones), complex)
        depths_per_sample = sources + phones * len(sites.lean) / samples
        for column, frequency in enumerate(frequencies):
            chunk = math.ceil(max(_SHAPE_BYTES / (16 * self._mode_counts[column]), 256) / depths_per_sample)
            for first in range(0, samples, chunk):
                part = slice(first, first + chunk)
                heard = arrivals(
                    engine,
                    sites,
                    frequency,
                    rows[part].repeat(sources),
                    ranges[part].ravel(),
                    depths[part].ravel(),
                )
                fields[:, part, column] = heard.pressure.reshape(-1, sources, phones).swapaxes(0, 1)
                for local in range(len(heard.modes.count) if noisy else 0):
                    site = rows[first] + local
                    covariance[site, column] = noise.surface_covariance(heard.modes, local, sites.lean[site])
        response = sites.response[:, None]
        fields *= response if len(response) == 1 else response[rows]
        if not (np.abs(fields.view(float)).max(axis=(2, 3)) > 1e-30).all():
            raise InputError(
                f"{self.scenario.name}: some source is not heard at all, with over 600 dB of loss. "
                "Shorten its range, or check the attenuation and its unit."
            )
        return fields, covariance * response[..., None] * response[:, :, None].conj() if noisy else None

    def _heard(self, indices: Integers, signals: Complexes, colour: Any) -> Block:
        count = self.scenario.signal.snapshots
        draws = (self.stream, indices, signals, count)
        condensed = noise.is_condensed(count, signals.shape[-1])
        rows = (noise.condensed_snapshots if condensed else noise.snapshots)(*draws, colour)
        block: Block = {}
        if "pcsdm" in self.store:
            block["pcsdm"] = csdm(rows)
        if "mcsdm" in self.store:
            block["mcsdm"] = csdm(filter_snapshots(rows, self.coordinates["mode_filter"]))
        if "snapshots" in self.store:
            block["snapshots"] = noise.expanded_snapshots(*draws, rows) if condensed else rows
        return block

    @property
    def _has_surface_noise(self) -> bool:
        return extent(self.scenario.signal.surface_noise)[1] > 0

    def _nominal_modes(self, scenario: Scenario) -> Modes:
        oceans = nominal_oceans(scenario)
        if self._has_surface_noise and not oceans.attenuation.any():
            raise InputError(
                f"{scenario.name}: surface noise has no finite level in a lossless ocean. "
                'Give the seabed an attenuation, or set water.absorption = "thorp".'
            )
        modes = find_engine(self.engine)(oceans, np.tile(scenario.phone_depths, (len(oceans), 1)))
        if not modes.count.all():
            raise InputError(
                f"{scenario.name}: {oceans.frequency[modes.count.argmin()]:g} Hz is below the first cutoff, so no "
                "mode is trapped and there is no field. Raise the frequency, the half-space's speed or max_phase_speed."
            )
        return modes

    def _mode_filter(self, base: Scenario) -> Complexes:
        """From the base scenario's nominal ocean, so that a mismatched set is filtered as its receiver would."""
        own = {name: getattr(self.scenario, name) for name in ("frequency", "array", "mode_filter")}
        assumed = base.model_copy(update=own)
        return invert_shapes(assumed, self._nominal_modes(assumed))

    def _drawn_variables(self) -> dict[str, Variable]:
        def describe(name: str, distribution: Distribution) -> Variable:
            unit = distribution.quantity.unit.replace("attenuation_unit", self.scenario.attenuation_unit)
            return Variable(
                ("sample", "phone")[: 1 + (name in BY_PHONE)], "f8", unit, "drawn " + name.replace("_", " ")
            )

        drawn = self.sites.distributions.items()
        return {name: describe(name, value) for name, value in drawn if not name.startswith("water_profile")}

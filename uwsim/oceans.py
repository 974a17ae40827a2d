"""What every mode engine takes and returns: a batch of oceans as arrays, and their padded modes."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Complexes = NDArray[np.complex128]
Integers = NDArray[np.int64]

Boundary = Literal["vacuum", "rigid", "halfspace", "reflection table", "impedance table"]

REFERENCE_DENSITY = 1000.0
DB_PER_NEPER = 20 / np.log(10)


@dataclass(frozen=True)
class Oceans:
    """A batch of layered oceans, each at one frequency.

    The properties are arrays [ocean, node], from the top down. The first and last nodes are the half-spaces
    above and below, at the depths of the two boundaries; their other values count only where that boundary
    is "halfspace". Between nodes the density and the complex speed c (1 + i attenuation / (2π · 8.686)) are
    linear in depth. Two nodes at one depth are an interface; repeats of a node pad the shorter oceans.
    """

    frequency: Floats  # [ocean], Hz
    depth: Floats  # m
    speed: Floats  # m/s
    density: Floats  # kg/m³
    attenuation: Floats  # dB/wavelength at this frequency, volume absorption included
    shear_speed: Floats | None = None  # m/s, 0 in a fluid; None where all is fluid
    shear_attenuation: Floats | None = None  # dB/wavelength
    roughness: Floats | None = None  # RMS, m, of the interface just above the node
    top: Boundary = "vacuum"
    bottom: Boundary = "halfspace"
    tables: Mapping[str, str] = field(default_factory=dict)  # Toolbox boundary tables: text by file suffix
    min_phase_speed: float = 0.0
    max_phase_speed: float = np.inf  # the half-space's speed limits it too
    max_range: float = 100e3  # m; an engine that refines a mesh converges the phase out to here

    def __len__(self) -> int:
        return len(self.frequency)

    def __getitem__(self, rows: slice | Integers) -> Self:
        values = {item.name: getattr(self, item.name) for item in fields(self)}
        arrays = {name: value[rows] for name, value in values.items() if isinstance(value, np.ndarray)}
        return replace(self, **arrays)  # type: ignore[arg-type]

    def density_at(self, depths: Floats) -> Floats:
        """Density, relative to 1000 kg/m³, at depths [ocean, depth]. On an interface, that above it."""
        above = np.zeros(depths.shape, np.int64)
        for node in range(1, self.depth.shape[1] - 1):
            above += self.depth[:, node, None] < depths
        upper, lower = np.maximum(above, 1), np.maximum(above, 1) + 1
        rows = np.arange(len(self))[:, None]
        top, thickness = self.depth[rows, upper], self.depth[rows, lower] - self.depth[rows, upper]
        share = np.divide(depths - top, thickness, out=np.ones(depths.shape), where=thickness > 0)
        density = (1 - share) * self.density[rows, upper] + share * self.density[rows, lower]
        return density / REFERENCE_DENSITY


@dataclass(frozen=True)
class Modes:
    """The modes of a batch of oceans, by falling real wavenumber. Past an ocean's count, shapes are 0.

    Time goes as exp(+iωt), so Im k <= 0. Shapes obey ∫ φ²/ρ dz = 1 with ρ relative to 1000 kg/m³, and each
    one's real part is positive in its top lobe, the one that starts at the surface.
    """

    count: Integers  # [ocean]
    wavenumber: Complexes  # [ocean, mode], 1/m; padded with 1
    shape: Complexes  # [ocean, depth, mode], 1/√m

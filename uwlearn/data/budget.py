"""How much to simulate for training, so that any scenario takes a minute or two of one core.

Times are estimated from the number of modes, not measured, so that a seed gives the same model on any machine.
"""

import math

import numpy as np

import uwsim

SECONDS = 60.0  # for the oceans, and as much again for the samples in them
MOST_BYTES = 400e6  # of leading vectors
FEWEST_SAMPLES, MOST_TO_AN_OCEAN = 1200, 100


class Budget:
    def __init__(self, scenario: "uwsim.Scenario", engine: str) -> None:
        self.scenario, nominal, phones = scenario, scenario.nominal(), len(scenario.phone_depths)
        solved = (
            uwsim.array_modes(nominal, f, np.zeros(1), range(1), engine=engine) for f in scenario.frequencies
        )
        modes = np.array([each.wavenumber.shape[-1] for each in solved])
        self.ocean_seconds = 1.2e-7 * np.sum(modes**2 + 500) * (1 if engine == "builtin" else 50)
        self.sample_seconds = np.sum(4e-7 * modes + 1.2e-8 * phones**2)
        if scenario.water.bathymetry:  # each source lies in water of its own depth
            self.sample_seconds += 2 * self.ocean_seconds
        self.sample_bytes = 8 * len(modes) * phones

    def size(self, wanted: int) -> int:
        """As many of the `wanted` samples as there is time and room for."""
        affordable = min(SECONDS / self.sample_seconds, MOST_BYTES / self.sample_bytes)
        return min(wanted, max(int(affordable), FEWEST_SAMPLES))

    def sharing_oceans(self, size: int) -> "uwsim.Scenario":
        """The scenario with enough samples to an ocean for `size` of them. Pairs keep the classes balanced."""
        needed = min(size * self.ocean_seconds / SECONDS, MOST_TO_AN_OCEAN)
        if needed <= self.scenario.samples_per_environment:
            return self.scenario
        return self.scenario.changed({"samples_per_environment": 2 * math.ceil(needed / 2)})

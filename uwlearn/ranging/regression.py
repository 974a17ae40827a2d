"""Range from a few cues, by small networks that learn not to lean on any one level."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np

from .cues import Measured

_NETWORKS, _WIDTH = 4, 48
_STEPS, _BATCH, _LEARNING_RATE = 1500, 128, 1e-2
# How a level may differ at another depth, as the scale of Student's t with 3 degrees of freedom. A band
# differs the more, the more of its power comes from the source.
_BAND_JITTER, _BAND_JITTER_GROWTH, _GROUP_JITTER = 0.01, 0.12, 0.09


@dataclass(frozen=True)
class Regression:
    mean: np.ndarray  # of the cues, and last of the range
    spread: np.ndarray
    layers: list[Any]  # pairs of weights [network, input, output] and biases [network, 1, output]

    @classmethod
    def learn(cls, cues: Measured, ranges: np.ndarray, seed: int) -> Self:
        import torch  # predicting does without it, and so starts sooner

        table = np.column_stack([_inputs(cues), ranges])
        mean, spread = table.mean(axis=0), np.where(np.ptp(table, axis=0) > 0, table.std(axis=0), 1)
        bands = _BAND_JITTER + _BAND_JITTER_GROWTH * cues.bands.clip(min=0)
        jitter = np.column_stack(
            [bands, np.full_like(cues.groups, _GROUP_JITTER), np.zeros((len(ranges), 2))]
        )
        table, jitter = (table - mean) / spread, jitter / spread
        random = np.random.default_rng(seed)
        noise = random.standard_t(3, (1 << 15, table.shape[1]))

        def drawn(*shape: int) -> torch.Tensor:
            return torch.tensor(
                random.uniform(-1, 1, shape) / _WIDTH**0.5, dtype=torch.float32, requires_grad=True
            )

        widths = pairwise((table.shape[1] - 1, _WIDTH, _WIDTH, 1))
        layers = [(drawn(_NETWORKS, before, after), drawn(_NETWORKS, 1, after)) for before, after in widths]
        optimizer = torch.optim.Adam([part for layer in layers for part in layer], fused=True)
        for step in range(_STEPS):
            rows, draws = (
                random.integers(len(values), size=(_NETWORKS, _BATCH)) for values in (table, noise)
            )
            batch = torch.tensor(table[rows] + jitter[rows] * noise[draws], dtype=torch.float32)
            optimizer.param_groups[0]["lr"] = _LEARNING_RATE * (1 - step / _STEPS)
            optimizer.zero_grad()
            torch.nn.functional.mse_loss(_forward(layers, batch[..., :-1]), batch[..., -1]).backward()
            optimizer.step()
        return cls(mean, spread, [[part.detach().numpy() for part in layer] for layer in layers])

    def ranges(self, cues: Measured) -> np.ndarray:
        scaled = _forward(self.layers, (_inputs(cues) - self.mean[:-1]) / self.spread[:-1])
        return scaled.mean(axis=0) * self.spread[-1] + self.mean[-1]


def _inputs(cues: Measured) -> np.ndarray:
    return np.column_stack([cues.bands, cues.groups, cues.shift])


def _forward(layers: list[Any], values: Any) -> Any:
    """Every network's output [network, row], for arrays and tensors alike."""
    for weights, biases in layers[:-1]:
        values = (values @ weights + biases).clip(min=0)
    return (values @ layers[-1][0] + layers[-1][1])[..., 0]

"""A network that maps leading vectors to a probability for each bin: learned beams, then their levels."""

import math
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn import functional

import uwsim

from ..data.budget import MOST_BYTES
from ..data.sources import Source
from ..learners.hardware import device, fast_precision, seeded
from ..matrices import leading_vectors
from .bins import Bins

BEAMS, WIDTH = 768, 256
BATCH_SIZE, LEARNING_RATE = 512, 3e-3
SAMPLES_SEEN, MOST_EPOCHS = 3_000_000, 100
# Each step roughens its samples as a real array would: noise as a share of the power, and errors at each phone.
MOST_NOISE, MOST_PHONE_ERROR, DEAD_SHARE, DAMAGED_SHARE = 0.3, 0.2, 0.15, 0.25


class _Network(nn.Module):
    def __init__(self, frequencies: int, phones: int, bins: int) -> None:
        super().__init__()
        beams = max(BEAMS // frequencies, 16)
        self.beams = nn.Parameter(torch.randn(2, frequencies, phones, beams) / math.sqrt(2 * phones))
        self.first = nn.Linear(frequencies * beams, WIDTH)
        self.hidden = nn.ModuleList(
            nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, WIDTH), nn.SiLU()) for _ in range(2)
        )
        self.last = nn.Linear(WIDTH, bins)

    def forward(self, vectors: torch.Tensor) -> torch.Tensor:
        """Logits [sample, bin] of unit vectors [sample, frequency, phone], whatever their phase."""
        real, imag = self.beams * math.sqrt(vectors.shape[2])
        weights = torch.cat([torch.cat([real, imag], 2), torch.cat([-imag, real], 2)], 1)
        parts = torch.cat([vectors.real, vectors.imag], 2).transpose(0, 1)
        heard_real, heard_imag = (parts @ weights).chunk(2, dim=2)
        levels = torch.log(heard_real * heard_real + heard_imag * heard_imag + 0.05) * parts.any(
            2, keepdim=True
        )
        hidden = functional.silu(self.first(levels.transpose(0, 1).flatten(1)))
        for layer in self.hidden:
            hidden = hidden + layer(hidden)
        return self.last(hidden)


class NetworkMapper:
    def __init__(self, bins: Bins, shape: tuple[int, int], seed: int, epochs: int | None) -> None:
        self.bins, self.seed, self.epochs = bins, seed, epochs
        with seeded(seed):
            self.network = _Network(*shape, math.prod(bins.shape)).to(device())

    def fit(self, source: Source) -> None:
        vectors, ranges, depths = self._examples(source)
        epochs = self.epochs or min(MOST_EPOCHS, math.ceil(SAMPLES_SEEN / len(vectors)))
        random = np.random.default_rng(self.seed)
        steps = epochs * (batches := math.ceil(len(vectors) / BATCH_SIZE))
        optimizer = torch.optim.AdamW(
            self.network.parameters(), betas=(0.9, 0.99), weight_decay=0.05, fused=True
        )
        with seeded(self.seed), uwsim.progress("Training", steps) as advance:
            for epoch in range(epochs):
                for step, rows in enumerate(
                    np.array_split(random.permutation(len(vectors)), batches), epoch * batches
                ):
                    optimizer.param_groups[0]["lr"] = LEARNING_RATE * min((step + 1) / 50, 1 - step / steps)
                    # Jittered labels teach the network that neighbouring bins are alike.
                    bins = self.bins.index(ranges[rows], depths[rows], random.normal(0, 0.4, (len(rows), 2)))
                    target = torch.as_tensor(np.ravel_multi_index(bins, self.bins.shape), device=device())
                    inputs = _roughened(torch.as_tensor(vectors[rows], device=device()))
                    with fast_precision():
                        logits = self.network(inputs)
                    optimizer.zero_grad()
                    functional.cross_entropy(logits.float(), target).backward()
                    optimizer.step()
                    advance(1)

    def map(self, matrices: np.ndarray, vectors: np.ndarray) -> np.ndarray:
        with torch.inference_mode():
            logits = self.network(torch.as_tensor(vectors, device=device()))
            return (
                logits.clamp(min=logits.amax(1, keepdim=True) - 50)
                .softmax(1)
                .numpy(force=True)
                .reshape(-1, *self.bins.shape)
            )

    def state(self) -> dict[str, Any]:
        return dict(self.network.state_dict())

    def restore(self, state: dict[str, Any]) -> None:
        self.network.load_state_dict(state)

    def _examples(self, source: Source) -> list[np.ndarray]:
        samples = source.train
        most = int(MOST_BYTES / (8 * len(source.sensors.frequency) * len(source.sensors.phone_depth)))
        parts, count = [], 0
        with uwsim.progress("Gathering samples", min(most, samples.size)) as advance:
            for batch in samples.batches(0):
                parts.append((leading_vectors(batch["pcsdm"]), batch["source_range"], batch["source_depth"]))
                advance(len(batch["pcsdm"]))
                if (count := count + len(batch["pcsdm"])) >= most:
                    break
        return [np.concatenate(values) for values in zip(*parts, strict=True)]


def _roughened(vectors: torch.Tensor) -> torch.Tensor:
    samples, frequencies, phones = vectors.shape

    def chance(*shape: int) -> torch.Tensor:
        return torch.rand(samples, *shape, device=vectors.device)

    errors = torch.randn_like(vectors[:, :1]) * (MOST_PHONE_ERROR * chance(1, 1) ** 2)
    noise = torch.randn_like(vectors) * (MOST_NOISE / phones * chance(1, 1) ** 3).sqrt()
    dead = (chance(1, phones) < DEAD_SHARE) | (chance(frequencies, 1) < DEAD_SHARE * (frequencies > 1))
    vectors = (vectors * (1 + errors) + noise) * ~(dead & (chance(1, 1) < DAMAGED_SHARE))
    return vectors * (torch.view_as_real(vectors).square().sum((2, 3))[..., None] + 1e-12).rsqrt()

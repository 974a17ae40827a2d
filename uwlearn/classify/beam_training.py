"""Training the default classifier, and getting the most from the samples that there are."""

import math
from collections.abc import Iterator

import numpy as np
import torch
from torch.nn import functional

import uwsim

from ..data.reader import Batch
from ..data.sources import Source
from ..learners.examples import Examples, Pair
from ..learners.hardware import device, fast_precision, seeded
from ..matrices import leading_vectors, normalized
from .beam_network import as_parts, logits, signal_part
from .waveguide import Labelled, Waveguide, learned_waveguide

BEAMS = 256
WIDTH = 128
LAYERS = 1
BATCH_SIZE = 512
LEARNING_RATE = 3e-3
# Training ends after this many samples, or after MOST_EPOCHS if that is sooner.
SAMPLES_SEEN = 2_000_000
MOST_EPOCHS = 80
# Besides the class, the network learns whether the source is below each of this many depths.
DEPTH_OUTPUTS = 31
DEPTH_WEIGHT = 3.0
# The noise added to a sample, as a share of its power, is log-uniform from this to 1.
LEAST_NOISE = 1e-3
# The samples that the basis and the waveguide are fitted to.
SURVEYED = 8_000
# A set smaller than this is filled out from the waveguide, if one can be learned.
PLENTY = 100_000
SUBMERGED, DEPTH, RANGE = range(3)


class BeamTraining:
    """A sample is its leading vectors [frequency, phone] and three labels: SUBMERGED, DEPTH and RANGE."""

    def __init__(self, source: Source, seed: int) -> None:
        self.seed, self.random = seed, np.random.default_rng(seed)
        self.examples = Examples(source.train, _vectors_and_labels, reuse=source.simulated)
        self.held_out = Examples(source.validation, _vectors_and_labels).some(SURVEYED)
        self.vectors, self.labels = self.examples.some(SURVEYED)
        self.basis = _signal_basis(self.vectors)
        depths = self.labels[:, DEPTH][np.isfinite(self.labels[:, DEPTH])]
        self.thresholds = (
            np.quantile(depths, np.linspace(0, 1, DEPTH_OUTPUTS + 2)[1:-1]) if depths.size else depths
        )
        self.waveguides: list[tuple[Waveguide, np.ndarray]] = []
        if not source.simulated and source.train.size < PLENTY:
            self._learn_waveguides(source.sensors.frequency)

    def run(self, epochs: int | None) -> dict[str, np.ndarray]:
        """The trained weights."""
        size, (usual_epochs, real) = self.examples.size, self._schedule()
        epochs = epochs or usual_epochs
        with seeded(self.seed), uwsim.progress("Training", epochs * size) as advance:
            weights = _initial_weights(self.basis.shape, 1 + len(self.thresholds))
            optimizer = torch.optim.AdamW(weights.values(), betas=(0.9, 0.99), fused=True)
            basis, seen = torch.as_tensor(self.basis, device=device()), 0
            for step, (vectors, labels) in enumerate(self._batches(epochs, real), 1):
                optimizer.param_groups[0]["lr"] = LEARNING_RATE * min(step / 50, 1 - seen / (epochs * size))
                seen += len(labels)
                advance(len(labels))
                if self.waveguides:
                    vectors, labels = map(
                        np.concatenate, zip((vectors, labels), self._invented(BATCH_SIZE - real), strict=True)
                    )
                inputs = signal_part(basis, self._noisier(vectors))
                with fast_precision():
                    outputs = logits(weights, *inputs, torch.log, functional.silu)
                optimizer.zero_grad()
                self._loss(outputs.float(), labels).backward()
                optimizer.step()
        return {name: value.numpy(force=True) for name, value in weights.items()}

    def _schedule(self) -> tuple[int, int]:
        """The number of epochs, and of real samples in a batch. The waveguides fill the rest of it."""
        size, most_real = self.examples.size, BATCH_SIZE // 4 if self.waveguides else BATCH_SIZE
        steps = SAMPLES_SEEN / BATCH_SIZE
        epochs = min(MOST_EPOCHS, math.ceil(steps * most_real / size))
        return epochs, int(np.clip(epochs * size / steps, most_real // 4, most_real))

    def _batches(self, epochs: int, size: int) -> Iterator[Pair]:
        for epoch in range(epochs):
            yield from self.examples.minibatches(size, epoch, self.random)

    def _loss(self, outputs: torch.Tensor, labels: np.ndarray) -> torch.Tensor:
        """The depths tell the network how near the boundary each source is, which the class alone does not."""
        depths = labels[:, DEPTH, None]
        targets = outputs.new_tensor(np.column_stack([labels[:, SUBMERGED], depths > self.thresholds]))
        weights = torch.ones_like(targets)
        weights[:, 1:] = outputs.new_tensor(np.isfinite(depths) * DEPTH_WEIGHT / DEPTH_OUTPUTS)
        return functional.binary_cross_entropy_with_logits(outputs, targets, weights, reduction="sum") / len(
            labels
        )

    def _noisier(self, vectors: np.ndarray) -> torch.Tensor:
        """Fewer snapshots or a lower SNR add white noise to the leading vector, so train on a range of it."""
        parts = torch.as_tensor(as_parts(vectors), device=device())
        _, phones, channels = self.basis.shape
        # Noise is only visible outside the basis. With little room there, much of it would just blur the classes.
        most = max(0.15, 1 - channels / phones)
        share = most * LEAST_NOISE ** self.random.random((len(vectors), 1))
        parts = parts + torch.randn(parts.shape, device=parts.device) * parts.new_tensor(
            np.sqrt(share / (2 * phones))
        )
        return parts * parts.square().sum((1, 3), keepdim=True).rsqrt()

    def _learn_waveguides(self, frequencies: tuple[float, ...]) -> None:
        """One for each frequency, with the noise of each sample. Or none, if any frequency has none."""
        for index, frequency in enumerate(frequencies):
            basis = self.basis[index]
            samples, held_out = (
                Labelled(normalized(vectors[:, index] @ basis), labels[:, RANGE], labels[:, DEPTH])
                for vectors, labels in ((self.vectors, self.labels), self.held_out)
            )
            if (waveguide := learned_waveguide(samples, held_out, frequency)) is None:
                return self.waveguides.clear()
            misfit = waveguide.misfit(held_out).clip(0, 0.5)
            self.waveguides.append((waveguide, misfit / (1 - misfit) / max(1, basis.shape[1] - 1)))
        return None

    def _invented(self, count: int) -> Pair:
        """Sources at known depths, moved to new ranges, with noise as strong as the real samples have."""
        labels = self.labels[self.random.integers(len(self.labels), size=count)]
        ranges = np.sort(self.labels[:, RANGE])
        labels[:, RANGE] = np.interp(
            self.random.uniform(0, len(ranges) - 1, count), np.arange(len(ranges)), ranges
        )
        vectors = self.random.standard_normal((count, *self.basis.shape[:2], 2), np.float32).view(
            np.complex64
        )[..., 0]
        for index, (waveguide, noise) in enumerate(self.waveguides):
            vectors[:, index] *= np.sqrt(self.random.choice(noise, (count, 1)) / 2)
            vectors[:, index] += waveguide.vectors(labels[:, RANGE], labels[:, DEPTH]) @ self.basis[index].T
        return normalized(vectors), labels


def _vectors_and_labels(batch: Batch) -> Pair:
    unknown = np.full(len(batch["submerged"]), np.nan)
    labels = [batch.get(name, unknown) for name in ("submerged", "source_depth", "source_range")]
    return leading_vectors(batch["pcsdm"]), np.column_stack(labels).astype(float)


def _signal_basis(vectors: np.ndarray) -> np.ndarray:
    """Real, orthonormal [frequency, phone, channel], without the directions that hold only noise."""
    parts = as_parts(vectors).reshape(vectors.shape[1], -1, vectors.shape[2])
    power, directions = np.linalg.eigh(parts.swapaxes(1, 2) @ parts)
    floor = np.minimum(1.5 * np.quantile(power, 0.1, axis=1), 0.03 * power[:, -1])
    channels = (power > np.maximum(floor, 1e-6 * power[:, -1])[:, None]).sum(axis=1).max()
    return np.ascontiguousarray(directions[:, :, -channels:])


def _initial_weights(basis_shape: tuple[int, ...], outputs: int) -> dict[str, torch.Tensor]:
    frequencies, _, channels = basis_shape
    beams = max(BEAMS // frequencies, BEAMS // 8)
    weights = {
        "beams": torch.randn(frequencies, channels, beams) / math.sqrt(channels),
        "from_beams": torch.randn(frequencies, beams, WIDTH) / math.sqrt(3 * frequencies * beams),
        "from_noise": torch.zeros(frequencies, WIDTH),
        "first_bias": torch.zeros(WIDTH),
        "layers": torch.randn(LAYERS, WIDTH, WIDTH) / math.sqrt(3 * WIDTH),
        "biases": torch.zeros(LAYERS, WIDTH),
        "output": torch.randn(WIDTH, outputs) / math.sqrt(3 * WIDTH),
        "output_bias": torch.zeros(outputs),
    }
    return {name: value.to(device()).requires_grad_() for name, value in weights.items()}

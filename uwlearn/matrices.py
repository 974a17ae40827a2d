"""What models take from a cross-spectral matrix: Choi's four features, or its leading eigenvector."""

from dataclasses import dataclass

import numpy as np

import uwsim

from .data.reader import Data
from .data.sources import Source, whole_source
from .registry import FEATURES

POWER_ITERATIONS = 6


@dataclass(frozen=True)
class Features:
    """The phone or mode matrix, divided by its trace, as magnitudes or as real and imaginary parts."""

    name: str
    mode_filter: np.ndarray | None = None

    @classmethod
    def for_source(cls, name: str, source: Source) -> "Features":
        if name not in FEATURES:
            raise uwsim.InputError(f"there are no features {name!r}. Choose from: {', '.join(FEATURES)}")
        return cls(name, source.mode_filter() if name.startswith("mcsdm") else None)

    def images(self, pcsdm: np.ndarray) -> np.ndarray:
        """[sample, channel, row, column], with a channel for each frequency and part."""
        return self._parts(self._matrices(pcsdm))

    def vectors(self, pcsdm: np.ndarray) -> np.ndarray:
        """[sample, feature]: the diagonal and upper triangle of each of the images."""
        matrices = self._matrices(pcsdm)
        size = matrices.shape[-1]
        upper = np.flatnonzero(np.triu(np.ones((size, size))))
        return self._parts(matrices.reshape(*matrices.shape[:2], -1).take(upper, -1)).reshape(len(pcsdm), -1)

    def _matrices(self, pcsdm: np.ndarray) -> np.ndarray:
        matrices = pcsdm if self.mode_filter is None else uwsim.filter_csdm(pcsdm, self.mode_filter)
        trace = np.einsum("sfii->sf", matrices).real
        return matrices * (1 / np.where(trace > 0, trace, 1))[..., None, None]

    def _parts(self, values: np.ndarray) -> np.ndarray:
        return np.abs(values) if self.name.endswith("-abs") else np.concatenate([values.real, values.imag], 1)


def leading_vectors(pcsdm: np.ndarray) -> np.ndarray:
    """Each matrix's leading eigenvector [sample, frequency, phone], by power iteration.

    It is the best estimate of the source's field, and has the same meaning at any SNR or number of snapshots.
    """
    strongest = np.einsum("sfii->sfi", pcsdm).real.argmax(axis=-1)
    vectors = np.take_along_axis(pcsdm, strongest[..., None, None], 2).conj().swapaxes(2, 3)
    for _ in range(POWER_ITERATIONS):
        vectors = pcsdm @ normalized(vectors[..., 0])[..., None]
    return normalized(vectors[..., 0])


def normalized(vectors: np.ndarray) -> np.ndarray:
    """To length 1 along the last axis. Zeros stay zeros."""
    length = np.sqrt(np.vecdot(vectors, vectors).real)
    return vectors * (1 / np.where(length > 0, length, 1))[..., None]


def features(data: Data, name: str = "pcsdm", *, env: object = None) -> np.ndarray:
    """Every sample's features as a float32 array [sample, feature], for scikit-learn.

    `name` is pcsdm, pcsdm-abs, mcsdm or mcsdm-abs. Phones are taken from the top down. The mode filter is
    the data's own, or that of the scenario `env`.
    """
    source = whole_source(data, env)
    steps = Features.for_source(name, source)
    return np.concatenate([steps.vectors(batch["pcsdm"]) for batch in source.train.batches()])

"""What every localizer does with its matcher and its mapper."""

from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np

import uwsim

from ..data.reader import Batch
from ..data.sources import Samples, Source, joined
from ..matrices import leading_vectors
from ..model import Model
from .bins import Bins
from .cores import in_parallel
from .ensemble import Ensemble
from .explanation import Explanation, attainable_fit
from .matchers import Bartlett, Matches
from .narrowing import with_proposals
from .posterior import Evidence, Posterior
from .search import Heard

HELD_OUT = 3000
_NOISE_SAMPLES, _LIBRARY = 64, 2048
# A phone with this many times the power of the third loudest is at fault, and would be all that the search heard.
_TOO_LOUD = 8


class Mapper(Protocol):
    """Learns a probability map [sample, range bin, depth bin]."""

    def fit(self, source: Source) -> None: ...
    def map(self, matrices: np.ndarray, vectors: np.ndarray) -> np.ndarray: ...
    def state(self) -> dict[str, Any]: ...
    def restore(self, state: dict[str, Any]) -> None: ...


class Examined(NamedTuple):
    evidence: Evidence
    fit: np.ndarray
    attainable: np.ndarray  # the fit that each sample's noise would allow
    heard: Heard | None


def first_batches(samples: Samples, most: int) -> list[Batch]:
    """Whole batches, in a random order, until there are `most` samples."""
    batches, count = [], 0
    for batch in samples.batches(0):
        batches.append(batch)
        if (count := count + len(batch["pcsdm"])) >= most:
            break
    return batches


class Localizer(Model):
    """A subclass names its matcher, or makes a mapper, or both."""

    accepts_gaps = True
    matcher_class: ClassVar[type[Bartlett] | None] = None
    # Whether the answer is the best match itself, as in classical processing, or the posterior's heaviest part.
    answers_with_peak: ClassVar[bool] = False

    def new_mapper(self, bins: Bins) -> Mapper | None:
        return None

    def fit(self, source: Source) -> None:
        self.matcher = self.library = None
        if self.matcher_class and (source.scenario or self.answers_with_peak):
            self.matcher = self.matcher_class(
                self.matcher_class.draw(source, self.options.get("oceans", 1), self.seed)
            )
        held_out = first_batches(source.validation, HELD_OUT)
        labels = joined(
            [{name: batch[name] for name in ("source_range", "source_depth")} for batch in held_out]
        )
        if self.matcher:
            self.bins = Bins.covering(*self.matcher.ensemble.limits.T[:2])
        else:
            seen = first_batches(source.train, _LIBRARY)
            self.library = np.concatenate([leading_vectors(batch["pcsdm"]) for batch in seen])[:_LIBRARY]
            self.bins = Bins.covering(*_label_extents(source, labels))
        self.mapper = self.new_mapper(self.bins)
        if self.mapper:
            self.mapper.fit(source)

        parts = (part[:3] for batch in held_out for part in in_parallel(self.examine, batch))
        evidences, fits, attainables = zip(*parts, strict=True)
        evidence = _stacked(evidences)
        truth = np.column_stack([np.log(labels["source_range"]), labels["source_depth"]])
        posterior = Posterior(self.bins).fitted(evidence, truth)
        self.posterior = posterior.padded(posterior.summary(evidence), truth)
        shape = (_NOISE_SAMPLES, len(self.sensors.frequency), 1, len(self.sensors.phone_depth), 2)
        noise = uwsim.csdm(
            np.random.default_rng(self.seed).standard_normal(shape, np.float32).view(np.complex64)[..., 0]
        )
        fit_of_noise = self.examine({"pcsdm": noise, "live": np.ones(noise.shape[:3], bool)}).fit
        self.explanation = Explanation.calibrated(
            np.concatenate(fits), np.concatenate(attainables), fit_of_noise
        )

    def examine(self, batch: Batch) -> Examined:
        matrices, live = _without_loud_phones(batch["pcsdm"], batch["live"])
        vectors = leading_vectors(matrices)
        attainable = attainable_fit(matrices, vectors, live, self.sensors)
        learned = self.mapper.map(matrices, vectors) if self.mapper else None
        if not self.matcher:
            return Examined(
                Evidence(None, learned), _best_likeness(vectors, live, self.library), attainable, None
            )
        heard = self.matcher.heard(matrices, vectors, live)
        if learned is not None:
            heard = with_proposals(heard, learned, self.bins, attainable)
        matches = self.matcher.match(heard)
        return Examined(Evidence(matches, learned), matches.fit, attainable, heard)

    def predict_batch(self, batch: Batch) -> dict[str, np.ndarray]:
        return joined(in_parallel(self._located, batch))

    def _located(self, batch: Batch) -> dict[str, np.ndarray]:
        evidence, fit, attainable, _ = self.examine(batch)
        estimate, low, high = self.posterior.summary(evidence).transpose(2, 1, 0)
        if self.answers_with_peak and evidence.matches:
            estimate = np.array([np.log(evidence.matches.ranges[:, 0]), evidence.matches.depths[:, 0]])
        flag = self.explanation.fails(fit, attainable, batch["live"].mean(axis=(1, 2)))
        # An unexplained sample keeps its best guess, but its intervals span all that was searched.
        padding = np.where(flag, np.inf, np.array(self.posterior.padding)[:, None])
        least, most = self.bins.extent.T[..., None]
        low, high = np.clip(low - padding, least, estimate), np.clip(high + padding, estimate, most)
        return {
            "range_m": np.exp(estimate[0]),
            "depth_m": estimate[1],
            "range_low_m": np.exp(low[0]),
            "range_high_m": np.exp(high[0]),
            "depth_low_m": low[1],
            "depth_high_m": high[1],
            "fit": fit,
            "flag": flag.astype(np.int8),
        }

    def surfaces(self, batch: Batch) -> dict[str, tuple[np.ndarray, ...]]:
        """For a batch of one sample: ranges, depths and values [range, depth] of each part, by its title."""
        (matches, learned), _, _, heard = self.examine(batch)
        surfaces = {}
        if self.matcher and matches and heard:
            surfaces["Matched power in the best ocean"] = self.matcher.surface(
                heard, matches.ocean[0], matches.tilt[0]
            )
        if learned is not None:
            log_ranges, depths = self.bins.edges()
            surfaces["Learned probability"] = (np.exp(log_ranges), depths, learned[0])
        return surfaces

    def state(self) -> dict[str, Any]:
        return {
            "ensemble": self.matcher and self.matcher.ensemble.state(),
            "mapper": self.mapper and self.mapper.state(),
            "library": self.library,
            "posterior": vars(self.posterior) | {"bins": self.bins.extent},
            "explanation": vars(self.explanation),
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.bins = Bins(np.array(state["posterior"]["bins"]))
        self.posterior = Posterior(**state["posterior"] | {"bins": self.bins})
        self.explanation, self.library = Explanation(**state["explanation"]), state["library"]
        self.matcher = None
        if state["ensemble"] and self.matcher_class:
            self.matcher = self.matcher_class(Ensemble.restored(state["ensemble"]))
        self.mapper = self.new_mapper(self.bins)
        if self.mapper:
            self.mapper.restore(state["mapper"])


def _without_loud_phones(matrices: np.ndarray, live: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    power = np.einsum("sfii->sfi", matrices).real
    third = np.sort(power)[..., -3:][..., :1]
    loud = (power > _TOO_LOUD * third) & (live.sum(axis=-1, keepdims=True) >= 12)
    if not loud.any():
        return matrices, live
    return matrices * ~(loud[..., None] | loud[..., None, :]), live & ~loud


def _stacked(evidences: tuple[Evidence, ...]) -> Evidence:
    matches, maps = zip(*evidences, strict=True)
    return Evidence(
        matches[0] and Matches(*map(np.concatenate, zip(*matches, strict=True))),
        None if maps[0] is None else np.concatenate(maps),
    )


def _label_extents(source: Source, held_out: Batch) -> list[np.ndarray]:
    """Ranges and depths that reach as far as the training labels do."""
    extents = []
    for name in ("range", "depth"):
        values = [held_out[f"source_{name}"]]
        values += [reader.columns[f"source_{name}"] for reader in source.readers]
        if source.simulated and source.scenario:
            low, high = uwsim.extent(getattr(source.scenario.source, name))
            values.append(np.array([low, min(high, 1.05 * values[0].max())]))
        extents.append((known := np.concatenate(values))[np.isfinite(known)])
    return extents


def _best_likeness(vectors: np.ndarray, live: np.ndarray, library: Any) -> np.ndarray:
    """With no replicas to match, the fit is that of the most alike among some training samples."""
    power = np.abs(vectors.conj().swapaxes(0, 1) @ library.transpose(1, 2, 0)) ** 2
    norm = live.swapaxes(0, 1).astype(np.float32) @ np.abs(library.transpose(1, 2, 0)) ** 2
    return (power / np.maximum(norm, 1e-30)).sum(axis=0).max(axis=1) / live.any(axis=2).sum(axis=1).clip(1)

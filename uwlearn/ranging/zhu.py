"""The method of Zhu, Dong, Salvo Rossi and Landrø (2021), as the model `encoder-mlp`."""

import hashlib
import logging
from dataclasses import asdict
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import torch
from torch import nn

import uwsim

from ..data.reader import Batch
from ..data.sources import Source
from ..learners.hardware import device, seeded
from ..model import Model
from .fitting import Pair, Schedule, fit, outputs
from .networks import STRUCTURES, Decoder, Encoder, mlp
from .selection import COMPONENTS, THRESHOLD, MinMax, regression_coefficients, select

log = logging.getLogger(__name__)

SELECTED_SIDE = 114  # of the image that the encoder makes of the selected frequencies
UNSELECTED_KERNEL = 13
_MOST_UNSELECTED = 1024  # frequencies; the image's area is their square
_AUTOENCODER_RATE, _MLP_RATE = 1e-4, 5e-5
_MLP_BATCH = 32


class EncoderMlp(Model):
    """Selects frequencies, trains an autoencoder on all rows, and then an MLP on its frozen encoder's output.

    The paper's controls are `supervised=True`, which trains the encoder and the MLP together on the labelled
    rows alone, and `selection=False`. `autoencoder_epochs` is `epochs` unless it is given.
    """

    input = "spectrum"
    defaults: ClassVar[dict[str, Any]] = {
        "structure": "1",
        "selection": True,
        "supervised": False,
        "threshold": THRESHOLD,
        "epochs": 100,
        "autoencoder_epochs": None,
    }

    def fit(self, source: Source) -> None:
        train, validation = source.train.load(), source.validation.load()
        others = [batch["spectrum"] for batch in source.others.batches()]
        self.fit_rows(train, np.concatenate([train["spectrum"], validation["spectrum"], *others]), validation)
        if (above := self.report.get("above_threshold", SELECTED_SIDE)) < SELECTED_SIDE:
            log.info("%d frequencies pass the threshold, so the strongest %d are used.", above, SELECTED_SIDE)

    def fit_rows(
        self,
        train: Batch,
        all_spectra: np.ndarray,
        validation: Batch | None = None,
        checkpoints: Path | None = None,
    ) -> None:
        """Learn from labelled rows and from every row's spectrum, resuming from the folder `checkpoints`."""
        self._check(*train["spectrum"].shape)
        self.spectrum_scale, self.range_scale = MinMax.of(all_spectra), MinMax.of(train["source_range"])
        self.selected = np.arange(all_spectra.shape[1])
        self.report: dict[str, Any] = {}
        if self.options["selection"]:
            self._select(*(values.numpy() for values in self._pair(train)))
        with seeded(self.seed):
            self._build()
            decoder = Decoder(len(self.selected), self._side, self._structure).to(device())
        pairs = [self._pair(batch) for batch in (train, validation) if batch]
        localizer: nn.Module = self.network
        if not self.options["supervised"]:
            encoder, localizer = self.network
            rows = self._inputs(all_spectra)
            epochs = self.options["autoencoder_epochs"] or self.options["epochs"]
            schedule = self._schedule(
                "Autoencoder", epochs, _AUTOENCODER_RATE, self._batch, rows, checkpoints
            )
            self.report["step_one"] = fit(nn.Sequential(encoder, decoder), (rows, rows), None, schedule)
            pairs = [(outputs(encoder, inputs, self._batch), targets) for inputs, targets in pairs]
        batch = _MLP_BATCH if self.options["selection"] or not self.options["supervised"] else self._batch
        schedule = self._schedule(
            "Localizer", self.options["epochs"], _MLP_RATE, batch, pairs[0][0], checkpoints
        )
        self.report["step_two"] = fit(localizer, pairs[0], pairs[1] if validation else None, schedule)

    def predict_batch(self, batch: Batch) -> dict[str, np.ndarray]:
        scaled = outputs(self.network.eval(), self._inputs(batch["spectrum"]), self._batch)
        return {"range_m": self.range_scale.restored(scaled.numpy())}

    def state(self) -> dict[str, Any]:
        scales = {"spectrum_scale": asdict(self.spectrum_scale), "range_scale": asdict(self.range_scale)}
        return scales | {
            "selected": self.selected,
            "report": self.report,
            "weights": self.network.state_dict(),
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.spectrum_scale, self.range_scale = (
            MinMax(**state["spectrum_scale"]),
            MinMax(**state["range_scale"]),
        )
        self.selected, self.report = state["selected"], state["report"]
        with seeded(self.seed):
            self._build()
        self.network.load_state_dict(state["weights"])

    @property
    def _structure(self) -> str:
        return str(self.options["structure"])

    @property
    def _side(self) -> int:
        return SELECTED_SIDE if self.options["selection"] else len(self.selected) - UNSELECTED_KERNEL + 1

    @property
    def _batch(self) -> int:
        """Rows through the convolutions at a time. Without selection each takes a third of a gigabyte."""
        return 16 if self.options["selection"] else 4

    def _check(self, rows: int, bins: int) -> None:
        if self._structure not in STRUCTURES:
            raise uwsim.InputError(
                f"there is no structure {self._structure!r}. Choose from: {', '.join(STRUCTURES)}"
            )
        if bins < SELECTED_SIDE or rows <= COMPONENTS:
            raise uwsim.InputError(
                f"{self.name} needs at least {SELECTED_SIDE} bins and {COMPONENTS + 1} labelled rows, and the data "
                f"has {bins} and {rows}. Ingest with a longer --segment, or use the default model."
            )
        if bins > _MOST_UNSELECTED and not self.options["selection"]:
            raise uwsim.InputError(
                f"without selection, {self.name} takes at most {_MOST_UNSELECTED} bins, not {bins}."
            )

    def _select(self, features: np.ndarray, targets: np.ndarray) -> None:
        coefficients = regression_coefficients(features, targets)
        self.selected = select(coefficients, SELECTED_SIDE, self.options["threshold"])
        self.report["above_threshold"] = int((abs(coefficients) > self.options["threshold"]).sum())

    def _build(self) -> None:
        encoder = Encoder(len(self.selected), self._side, self._structure)
        self.network = nn.Sequential(encoder, mlp(encoder.width)).to(device())

    def _inputs(self, spectra: np.ndarray) -> torch.Tensor:
        return torch.from_numpy(self.spectrum_scale.scaled(spectra).take(self.selected, axis=1))

    def _pair(self, batch: Batch) -> Pair:
        return self._inputs(batch["spectrum"]), torch.from_numpy(
            self.range_scale.scaled(batch["source_range"])
        )

    def _schedule(
        self, name: str, epochs: int, rate: float, batch: int, inputs: torch.Tensor, checkpoints: Path | None
    ) -> Schedule:
        """A checkpoint is named by what it depends on, so that runs with the same autoencoder share it."""
        digest = hashlib.sha256(
            inputs.numpy().tobytes() + repr((name, self._structure, epochs, self.seed)).encode()
        )
        return Schedule(
            name, epochs, rate, batch, self.seed, checkpoints and checkpoints / digest.hexdigest()[:20]
        )

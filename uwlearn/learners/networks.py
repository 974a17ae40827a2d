"""Choi's two networks: a feed-forward one, and VGG16 with batch normalisation."""

import copy
from abc import abstractmethod
from collections.abc import Iterable
from typing import Any

import numpy as np
import torch
from scipy.special import log_softmax, softmax
from torch import nn

import uwsim

from . import Learner
from .calibration import fitted_sharpness
from .examples import Examples
from .hardware import device, fast_precision, seeded

BATCH_SIZE = 64
DROPOUT = 0.5


class Network(Learner):
    """Trains for `epochs`, and keeps the epoch with the fewest errors on the validation set.

    The learning rate holds for half of the training, and then falls in a straight line to zero.
    """

    learning_rate: float

    def __init__(self, classes: int, seed: int, epochs: int) -> None:
        super().__init__(classes, seed)
        self.epochs = epochs

    @abstractmethod
    def layers(self, shape: tuple[int, ...]) -> nn.Module: ...

    @abstractmethod
    def optimizer(self, parameters: Iterable[nn.Parameter]) -> torch.optim.Optimizer: ...

    def fit(self, train: Examples, validation: Examples) -> None:
        self.mean = train.first[0].mean(axis=0)
        self.spread = float((train.first[0] - self.mean).std()) or 1.0
        held_features, held_labels = validation.some(8_000)
        random, best = np.random.default_rng(self.seed), (np.inf, np.inf)
        with seeded(self.seed), uwsim.progress("Training", self.epochs * train.size) as advance:
            self.network = self.layers(self.mean.shape).to(device())
            optimizer, seen = self.optimizer(self.network.parameters()), 0
            for epoch in range(self.epochs):
                self.network.train()
                for features, labels in train.minibatches(BATCH_SIZE, epoch, random):
                    optimizer.param_groups[0]["lr"] = self.learning_rate * min(
                        1, 2 - 2 * seen / (self.epochs * train.size)
                    )
                    self._step(optimizer, features, labels)
                    seen += len(labels)
                    advance(len(labels))
                with fast_precision():
                    scores = self._scores(held_features)
                loss = -np.take_along_axis(log_softmax(scores, axis=1), held_labels[:, None], 1).mean()
                result = (np.mean(scores.argmax(axis=1) != held_labels), loss)
                if result < best:
                    best, weights = result, copy.deepcopy(self.network.state_dict())
                    self.chosen = {"epoch": epoch + 1, "epochs": self.epochs}
                    self.sharpness = fitted_sharpness(scores, held_labels)
        self.network.load_state_dict(weights)

    def probabilities(self, features: np.ndarray) -> np.ndarray:
        return softmax(self.sharpness * self._scores(features).astype(float), axis=1)

    def state(self) -> dict[str, Any]:
        scalars = {name: getattr(self, name) for name in ("mean", "spread", "sharpness", "chosen")}
        return scalars | {"weights": self.network.state_dict()}

    def restore(self, state: dict[str, Any]) -> None:
        self.mean, self.spread = state["mean"], state["spread"]
        self.sharpness, self.chosen = state["sharpness"], state["chosen"]
        with torch.device("meta"):
            self.network = self.layers(self.mean.shape)
        self.network.load_state_dict(state["weights"], assign=True)
        self.network.to(device())

    def _step(self, optimizer: torch.optim.Optimizer, features: np.ndarray, labels: np.ndarray) -> None:
        with fast_precision():
            scores = self.network(self._inputs(features))
        optimizer.zero_grad()
        nn.functional.cross_entropy(
            scores.float(), torch.as_tensor(labels, device=scores.device).long()
        ).backward()
        optimizer.step()

    def _inputs(self, features: np.ndarray) -> torch.Tensor:
        inputs = torch.as_tensor((features - self.mean) / self.spread, device=device())
        return inputs.contiguous(memory_format=torch.channels_last) if inputs.ndim == 4 else inputs

    @torch.no_grad()
    def _scores(self, features: np.ndarray) -> np.ndarray:
        self.network.eval()
        parts = [self.network(part) for part in self._inputs(features).split(128)]
        return torch.cat(parts).float().numpy(force=True)


def dense(inputs: int, widths: tuple[int, ...], outputs: int) -> list[nn.Module]:
    layers: list[nn.Module] = []
    for width in widths:
        layers += [nn.Linear(inputs, width), nn.ReLU(inplace=True), nn.Dropout(DROPOUT)]
        inputs = width
    return [*layers, nn.Linear(inputs, outputs)]


class Fnn(Network):
    """Three hidden layers of 1024, by stochastic gradient descent with Nesterov momentum."""

    learning_rate = 1e-3

    def __init__(self, classes: int, seed: int, epochs: int = 60) -> None:
        super().__init__(classes, seed, epochs)

    def layers(self, shape: tuple[int, ...]) -> nn.Module:
        layers = dense(shape[0], (1024, 1024, 1024), self.classes)
        for hidden in layers[:-1:3]:
            nn.init.kaiming_normal_(hidden.get_parameter("weight"))
        return nn.Sequential(*layers)

    def optimizer(self, parameters: Iterable[nn.Parameter]) -> torch.optim.Optimizer:
        return torch.optim.SGD(parameters, self.learning_rate, momentum=0.9, nesterov=True, fused=True)


class Vgg16(Network):
    """Thirteen convolutions and three dense layers, by Adam. Pooling rounds up, so small matrices fit."""

    learning_rate = 1e-4

    def layers(self, shape: tuple[int, ...]) -> nn.Module:
        channels, side = shape[0], shape[1]
        layers: list[nn.Module] = []
        for width, count in ((64, 2), (128, 2), (256, 3), (512, 3), (512, 3)):
            for _ in range(count):
                convolution = nn.Conv2d(channels, width, 3, padding=1, bias=False)
                nn.init.kaiming_normal_(convolution.weight)
                layers += [convolution, nn.BatchNorm2d(width), nn.ReLU(inplace=True)]
                channels = width
            layers.append(nn.MaxPool2d(2, ceil_mode=True))
            side = (side + 1) // 2
        network = nn.Sequential(*layers, nn.Flatten(), *dense(channels * side**2, (4096, 4096), self.classes))
        return network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def optimizer(self, parameters: Iterable[nn.Parameter]) -> torch.optim.Optimizer:
        return torch.optim.Adam(parameters, self.learning_rate, fused=True)

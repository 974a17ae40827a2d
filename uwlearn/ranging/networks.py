"""The networks of Zhu et al. (2021): a convolutional autoencoder, and the MLP that follows its encoder."""

from itertools import pairwise

import torch
from torch import nn

from ..learners.hardware import fast_precision

# Channels through the encoder's 2-D convolutions. Structures 1 and 2 drop one and two of them.
STRUCTURES = {"original": (1, 128, 128, 3), "1": (1, 128, 3), "2": (1, 3)}
MLP_WIDTHS = (256, 128, 64)
DROPOUT = 0.1


def _normalized(layer: nn.Module, channels: int) -> list[nn.Module]:
    return [layer, nn.BatchNorm2d(channels), nn.LeakyReLU(inplace=True)]


def _channels_last(blocks: nn.Module) -> None:
    blocks.to(memory_format=torch.channels_last)  # type: ignore[call-overload]


def _sides(side: int, structure: str) -> list[int]:
    """The image's side before and after each 3 by 3 convolution of stride 2."""
    sides = [side]
    for _ in STRUCTURES[structure][1:]:
        sides.append((sides[-1] - 1) // 2)
    return sides


class Encoder(nn.Module):
    """A 1-D convolution makes `side` channels of length `side`, which the rest treat as one image."""

    def __init__(self, inputs: int, side: int, structure: str) -> None:
        super().__init__()
        channels = STRUCTURES[structure]
        self.width = channels[-1] * _sides(side, structure)[-1] ** 2
        self.lift = nn.Sequential(
            nn.Conv1d(1, side, inputs - side + 1, bias=False), nn.BatchNorm1d(side), nn.LeakyReLU()
        )
        self.blocks = nn.Sequential()
        for before, after in pairwise(channels):
            self.blocks.extend(_normalized(nn.Conv2d(before, after, 3, stride=2, bias=False), after))
        _channels_last(self.blocks)

    def forward(self, spectra: torch.Tensor) -> torch.Tensor:
        image = self.lift(spectra[:, None])[..., None].permute(0, 3, 1, 2)  # channels last, which is faster
        with fast_precision():
            return self.blocks(image).float()


class Decoder(nn.Module):
    """The encoder's mirror image. A kernel is 4 wide where 3 would fall one short of the encoder's side."""

    def __init__(self, inputs: int, side: int, structure: str) -> None:
        super().__init__()
        self.blocks = nn.Sequential()
        shapes = list(zip(STRUCTURES[structure], _sides(side, structure), strict=True))
        for (before, small), (after, large) in pairwise(reversed(shapes)):
            layer = nn.ConvTranspose2d(before, after, large - 2 * (small - 1), stride=2, bias=False)
            self.blocks.extend(_normalized(layer, after))
        _channels_last(self.blocks)
        self.lower = nn.ConvTranspose1d(side, 1, inputs - side + 1)

    def forward(self, code: torch.Tensor) -> torch.Tensor:
        with fast_precision():
            image = self.blocks(code).float()
        return self.lower(image[:, 0])[:, 0]


def mlp(inputs: int) -> nn.Sequential:
    """Four dense layers from the code to the range, scaled to 0..1."""
    layers = nn.Sequential(nn.Flatten())
    for before, after in pairwise((inputs, *MLP_WIDTHS)):
        layers.extend([nn.Linear(before, after), nn.Dropout(DROPOUT), nn.LeakyReLU()])
    return layers.extend([nn.Linear(MLP_WIDTHS[-1], 1), nn.Sigmoid(), nn.Flatten(0)])

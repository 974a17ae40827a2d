"""Which networks the reproduction trains, and for how long."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ..ranging.networks import STRUCTURES

PHONES, SHARES = (1, 10, 21), (2, 4, 8)  # a share of K labels one row, or one block, in K
SCHEMES, SPLITS = ("Framework", "Supervised"), ("interleaved", "blocks")
DEFAULT = "Default"  # the scheme that stands for uwlearn's default ranger
BLOCK = 60.0  # s


@dataclass(frozen=True)
class Size:
    """The defaults are the paper's."""

    stride: int = 1  # one row of the recording in so many is used
    autoencoder_epochs: int = 100
    mlp_epochs: int = 100
    supervised_epochs: tuple[int, int, int] = (100, 100, 100)  # for each of SHARES
    test_rows: int | None = None  # on each phone, evenly spread

    def __str__(self) -> str:
        rows = "all rows" if self.stride == 1 else f"one row in {self.stride}"
        tests = "all test rows" if self.test_rows is None else f"at most {self.test_rows} test rows"
        supervised = "{}, {} and {}".format(*self.supervised_epochs)
        return (
            f"{rows}, and {tests} on each phone. Epochs: autoencoder {self.autoencoder_epochs}, "
            f"MLP {self.mlp_epochs}, purely supervised {supervised} with 50%, 25% and 12.5% of the labels"
        )


@dataclass(frozen=True)
class Cell:
    """One network, trained once and tested on every phone."""

    phone: int
    share: int
    scheme: str
    size: Size
    structure: str = "original"
    selection: bool = True
    split: str = "interleaved"

    def __str__(self) -> str:
        network = "" if self.scheme == DEFAULT else f", structure {self.structure}"
        selection = "" if self.selection else ", no selection"
        return f"R{self.phone}, {percent(self.share)} {self.split}, {self.scheme}{network}{selection}"

    def labelled(self, times: np.ndarray) -> np.ndarray:
        """Which rows are for training: equations 10 to 12, or the same rule over blocks."""
        units = np.arange(len(times)) if self.split == "interleaved" else (times - times[0]) // BLOCK
        return units % self.share == 0


@dataclass(frozen=True)
class Plan:
    """Without selection a network costs 40 times more, so that control may have a smaller size of its own."""

    name: str
    phones: tuple[int, ...] = PHONES
    shares: tuple[int, ...] = SHARES
    size: Size = Size()
    control_shares: tuple[int, ...] = SHARES
    control_size: Size = Size()

    def cells(self) -> Iterator[Cell]:
        for phone, share in itertools.product(self.phones, self.shares):
            cell = Cell(phone, share, DEFAULT, self.size)
            yield from (replace(cell, split=split) for split in SPLITS)
            for scheme in SCHEMES:
                yield from (replace(cell, scheme=scheme, structure=structure) for structure in STRUCTURES)
                yield replace(cell, scheme=scheme, structure="1", split="blocks")
        for selection, phone, share, scheme in itertools.product(
            (True, False), self.phones, self.control_shares, SCHEMES
        ):
            yield Cell(phone, share, scheme, self.control_size, selection=selection)


PLANS = {
    "paper": Plan("paper"),
    "small": Plan(
        "small", (1,), SHARES, Size(1, 1, 60, (6, 12, 24), 200), (2,), Size(75, 1, 100, (2, 2, 2), 8)
    ),
    "quick": Plan("quick", (1,), (2,), Size(9, 1, 30, (6, 6, 6), 20), (2,), Size(375, 1, 20, (1, 1, 1), 2)),
}


def percent(share: int) -> str:
    return f"{100 / share:g}%"

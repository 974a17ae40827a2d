"""The loop that trains each of Zhu's networks: Adam on the mean squared error, resumable after any epoch."""

import copy
import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import nn

import uwsim

from ..learners.hardware import device, seeded

_SAVE_EVERY = 30.0  # s
Pair = tuple[torch.Tensor, torch.Tensor]


@dataclass(frozen=True)
class Schedule:
    name: str
    epochs: int
    learning_rate: float
    batch_size: int
    seed: int
    checkpoint: Path | None = None


def outputs(
    network: Callable[[torch.Tensor], torch.Tensor], inputs: torch.Tensor, batch_size: int
) -> torch.Tensor:
    with torch.no_grad():
        return torch.cat([network(part.to(device())).cpu() for part in inputs.split(batch_size)])


def fit(network: nn.Module, train: Pair, validation: Pair | None, schedule: Schedule) -> dict[str, Any]:
    """Train on (inputs, targets), and keep the epoch that does best on `validation`, or else the last.

    Returns the processor's `seconds`, those of earlier runs included, and the validation `losses` by epoch.
    """
    optimizer = torch.optim.Adam(network.parameters(), schedule.learning_rate, fused=True)
    done: dict[str, Any] = {"epochs": 0, "seconds": 0.0, "losses": [], "best": None}
    if schedule.checkpoint and schedule.checkpoint.exists():
        done, weights, moments = torch.load(schedule.checkpoint, device(), weights_only=True)
        network.load_state_dict(weights)
        optimizer.load_state_dict(moments)
    normalizers = [layer for layer in network.modules() if isinstance(layer, nn.BatchNorm1d | nn.BatchNorm2d)]
    saved = time.monotonic()
    with uwsim.progress(schedule.name, (schedule.epochs - done["epochs"]) * len(train[0])) as advance:
        while done["epochs"] < schedule.epochs:
            started = time.process_time()
            network.train()
            with seeded(schedule.seed * 100_003 + done["epochs"]):
                for rows in torch.randperm(len(train[0])).split(schedule.batch_size):
                    inputs, targets = (values[rows].to(device()) for values in train)
                    for (
                        layer
                    ) in normalizers:  # a plain mean at first, or a short run would end with stale statistics
                        layer.momentum = max(0.1, 1 / (int(layer.get_buffer("num_batches_tracked")) + 1))
                    optimizer.zero_grad()
                    nn.functional.mse_loss(network(inputs), targets).backward()
                    optimizer.step()
                    advance(len(rows))
            if validation:
                predicted = outputs(network.eval(), validation[0], schedule.batch_size)
                loss = nn.functional.mse_loss(predicted, validation[1]).item()
                if loss < min(done["losses"], default=math.inf):
                    done["best"] = copy.deepcopy(network.state_dict())
                done["losses"].append(loss)
            done["epochs"] += 1
            done["seconds"] += time.process_time() - started
            if schedule.checkpoint and (
                done["epochs"] == schedule.epochs or time.monotonic() > saved + _SAVE_EVERY
            ):
                with uwsim.written_whole(schedule.checkpoint) as path:
                    torch.save((done, network.state_dict(), optimizer.state_dict()), path)
                saved = time.monotonic()
    if done["best"]:
        network.load_state_dict(done["best"])
    network.eval()
    return {"seconds": done["seconds"], "losses": done["losses"]}

"""Train your own torch network on simulated samples, and test it on a file.

uwsim generate --env maple4 --n 6010
python examples/train_torch.py data/maple4/test1.nc
"""

import sys

import torch
from torch import nn
from torch.utils.data import DataLoader

import uwlearn


def main(path: str, size: int = 10_000, epochs: int = 3) -> float:
    torch.manual_seed(0)
    train = uwlearn.SimulatedDataset("maple4", size, "mcsdm-abs")
    test = uwlearn.TorchDataset(path, "mcsdm-abs", split="test")
    width = len(train[0][0])
    network = nn.Sequential(nn.BatchNorm1d(width), nn.Linear(width, 256), nn.ReLU(), nn.Linear(256, 2))
    optimizer = torch.optim.Adam(network.parameters())

    for epoch in range(epochs):
        train.set_epoch(epoch)
        for features, labels in DataLoader(train, batch_size=100):
            optimizer.zero_grad()
            nn.functional.cross_entropy(network(features), labels).backward()
            optimizer.step()

    network.eval()
    errors = sum(int((network(x).argmax(1) != y).sum()) for x, y in DataLoader(test, batch_size=256))
    return errors / len(test)


if __name__ == "__main__":
    print(f"Test error: {main(sys.argv[1]):.2%}")

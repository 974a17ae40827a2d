import runpy
from pathlib import Path

import numpy as np
import pytest
import torch
from torch.utils.data import DataLoader, DistributedSampler

import uwlearn
import uwsim

EXAMPLES = Path(__file__).parents[2] / "examples"
pytestmark = pytest.mark.filterwarnings("ignore:This DataLoader will create", "ignore:.*use of fork")


def loaded(dataset, **options):
    return [torch.cat(part) for part in zip(*DataLoader(dataset, batch_size=8, **options), strict=True)]


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_loader_workers_give_the_same_items(method, site, tmp_path):
    uwsim.generate(site, 64, out=tmp_path, shard_size=20)
    dataset = uwlearn.TorchDataset(tmp_path / "data")
    item = dataset[5]
    features, labels = loaded(dataset, num_workers=4, multiprocessing_context=method)
    assert all(map(torch.equal, (features, labels), loaded(dataset)))
    assert torch.equal(features[5], item[0])
    assert np.array_equal(features, uwlearn.features(tmp_path / "data"))
    assert np.array_equal(labels, uwsim.open_dataset(tmp_path / "data")["submerged"])


@pytest.mark.parametrize("kind", ["pressure", "simulated"])
def test_ranks_share_out_an_epoch_and_the_next_is_new(kind, site, tmp_path):
    if kind == "pressure":
        dataset = uwlearn.TorchDataset(uwsim.generate(site, 32, out=tmp_path, store="pressure"))
    else:
        dataset = uwlearn.SimulatedDataset(site, 32)
    whole = loaded(dataset)[0]
    for rank in (0, 1):
        sampler = DistributedSampler(dataset, 2, rank)
        assert torch.equal(loaded(dataset, sampler=sampler)[0], whole[list(sampler)])

    loader = DataLoader(
        dataset, batch_size=32, num_workers=1, persistent_workers=True, multiprocessing_context="fork"
    )
    assert torch.equal(next(iter(loader))[0], whole)
    dataset.set_epoch(1)
    assert (next(iter(loader))[0] != whole).any(dim=1).all()


def test_splits_labels_and_images(train_file, fresh):
    labels = ["source_range", "source_depth"]
    dataset = uwlearn.TorchDataset([train_file, fresh], "pcsdm", split="test", labels=labels, images=True)
    image, position = dataset[-1]
    last = fresh.isel(sample=np.flatnonzero(fresh["split"] == 2)[-1])
    assert (len(dataset), image.shape) == (300, (2, 12, 12))
    assert position.tolist() == pytest.approx([float(last[name]) for name in labels])
    with pytest.raises(IndexError):
        dataset[300]


def test_the_examples_learn(tmp_path):
    path = str(uwsim.generate("maple4", 1000, out=tmp_path, set="test1")[0])
    assert runpy.run_path(str(EXAMPLES / "train_sklearn.py"))["main"](path) < 0.06
    assert runpy.run_path(str(EXAMPLES / "train_torch.py"))["main"](path, size=2000, epochs=2) < 0.06

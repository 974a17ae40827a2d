import json
from dataclasses import replace

import numpy as np
import pytest
import torch
import xarray as xr
from click.testing import CliRunner

import uwlearn
import uwsim
from uwlearn.commands import main
from uwlearn.evaluation import describe
from uwlearn.ranging import fitting, selection
from uwlearn.ranging.networks import Decoder, Encoder
from uwlearn.zhu2021 import grid
from uwlearn.zhu2021.plan import PLANS, Cell, Plan, Size
from uwlearn.zhu2021.recording import load_recording


def tow(rows=900, phones=2, bins=500, tones=(40, 71, 100), split="blocks:20"):
    """A passing source: noise with each phone's own striations, and tones that fade with range."""
    random, times, frequencies = (
        np.random.default_rng(0),
        np.arange(rows, dtype=float),
        np.arange(1.0, bins + 1),
    )
    ranges = np.linspace(6000, 1000, rows)
    spacing = np.linspace(1, 1.7, phones)[:, None]
    phase = spacing * np.log(frequencies / ranges[:, None, None])
    striations = abs(sum(np.exp(1j * mode * phase) for mode in (0, 23, 61, 110))) ** 2 / 4
    power = (1 + 3e7 / ranges[:, None, None] ** 1.8 * striations) * random.exponential(size=striations.shape)
    power[..., list(tones)] = (
        1e10 / ranges[:, None, None] ** 1.8 * random.gamma(3, size=(rows, phones, len(tones)))
    )
    variables = {"source_range": ranges, "time": times, "split": uwsim.split_samples(times, split)}
    return xr.Dataset(
        {"spectrum": (("sample", "phone", "bin"), np.sqrt(power).astype("f4"))}
        | {name: ("sample", values) for name, values in variables.items()},
        {"bin": frequencies},
        {"fingerprint": "tow", "origin": "simulated"},
    )


@pytest.fixture(scope="module")
def ranger():
    return uwlearn.train(tow(), task="range")


def test_the_default_ranges_on_its_own_phone_and_on_another(ranger, monkeypatch):
    own, other = (uwlearn.evaluate(ranger, tow(), phone=phone) for phone in (1, 2))
    assert own["samples"] == other["samples"] == (tow()["split"] == 2).sum()
    monkeypatch.setattr(ranger, "trust", (0, 0))
    own_by_level, other_by_level = (uwlearn.evaluate(ranger, tow(), phone=phone) for phone in (1, 2))
    # The striations help where they were learned, and do little harm elsewhere.
    assert own["mse_km2"] < 0.7 * own_by_level["mse_km2"]
    assert other["mse_km2"] < 1.2 * other_by_level["mse_km2"]
    assert other["rmse_m"] < 250  # guessing the mean gives 1440


def test_each_spectrum_is_ranged_by_itself(ranger):
    order = np.random.default_rng(0).permutation(900)[:50]
    shuffled = tow().isel(sample=order).drop_vars(["time", "split", "source_range"])
    assert np.allclose(ranger.predict(shuffled)["range_m"], ranger.predict(tow())["range_m"][order], atol=0.5)


def test_scores_are_in_the_stated_units(ranger, tmp_path):
    scores = uwlearn.evaluate(ranger, tow(), figure=tmp_path / "scores.png")
    error = (ranger.predict(tow())["range_m"].values - tow()["source_range"].values)[tow()["split"] == 2]
    assert scores["mse_km2"] == pytest.approx(np.mean((error / 1000) ** 2), rel=1e-3)
    assert sum(part["samples"] for part in scores["by_range"]) == len(error)
    assert "MSE, km²" in describe(json.loads(json.dumps(scores)))


def test_no_tones_silent_rows_and_any_gain():
    data = tow(tones=())
    data["spectrum"] *= 1e-9
    data["spectrum"][::100] = 0
    predicted = uwlearn.train(data, task="range").predict(data)["range_m"].values
    assert np.isfinite(predicted).all()
    assert np.median(abs(predicted - data["source_range"].values)) < 200


def test_the_default_survives_saving(ranger, tmp_path):
    ranger.save(tmp_path / "model")
    assert uwlearn.load_model(tmp_path / "model").predict(tow()).equals(ranger.predict(tow()))


@pytest.mark.parametrize(
    ("inputs", "side", "structure", "width"),
    [
        (121, 114, "original", 507),
        (137, 114, "1", 2187),
        (114, 114, "2", 9408),
        (750, 738, "original", 24843),
    ],
)
def test_the_networks_have_the_papers_sizes(inputs, side, structure, width):
    with torch.device("meta"):
        encoder, decoder = Encoder(inputs, side, structure), Decoder(inputs, side, structure)
        code = encoder(torch.empty(2, inputs))
        assert code[0].numel() == encoder.width == width
        assert decoder(code).shape == (2, inputs)
    assert encoder.lift[0].kernel_size == (13 if side == 738 else inputs - 113,)


def test_selection_against_scikit_learn():
    from sklearn.decomposition import PCA
    from sklearn.linear_model import LinearRegression

    features, targets = tow()["spectrum"].values[:, 0].astype(float), tow()["source_range"].values
    components = PCA(3, svd_solver="full").fit(features)
    expected = (
        components.components_.T @ LinearRegression().fit(components.transform(features), targets).coef_
    )
    assert np.allclose(selection.regression_coefficients(features, targets), expected)
    coefficients = np.array([0.01, -0.03, 0.0, 0.021, -0.015])
    assert selection.select(coefficients, 1).tolist() == [1, 3]
    assert selection.select(coefficients, 3).tolist() == [1, 3, 4]


def test_zhus_method_learns_with_a_frozen_encoder_and_survives_saving(tmp_path):
    data, options = (
        tow(400, bins=126),
        {"task": "range", "model": "encoder-mlp", "structure": 2, "autoencoder_epochs": 1},
    )
    model = uwlearn.train(data, epochs=8, out=tmp_path / "model", **options)
    assert uwlearn.evaluate(model, data)["rmse_m"] < 600
    assert uwlearn.load_model(tmp_path / "model").predict(data).equals(model.predict(data))
    shorter = uwlearn.train(data, epochs=1, **options)
    torch.testing.assert_close(model.network[0].state_dict(), shorter.network[0].state_dict(), rtol=0, atol=0)


def test_zhus_method_needs_114_bins():
    with pytest.raises(uwsim.InputError, match="at least 114 bins"):
        uwlearn.train(tow(bins=110), task="range", model="encoder-mlp")


def test_training_resumes_from_its_last_epoch(tmp_path):
    def trained(epochs, checkpoint=None):
        torch.manual_seed(0)
        network, rows = torch.nn.Sequential(torch.nn.Linear(4, 4), torch.nn.Dropout()), torch.rand(20, 4)
        calls = []
        network.register_forward_hook(lambda *_: calls.append(1))
        fitting.fit(network, (rows, rows), None, fitting.Schedule("", epochs, 0.1, 10, 0, checkpoint))
        return network[0].weight, len(calls)

    trained(3, tmp_path / "checkpoint")
    resumed, steps = trained(5, tmp_path / "checkpoint")
    assert steps == 4 and torch.equal(resumed, trained(5)[0])


def test_the_papers_grid_and_splits():
    cells = {
        cell for cell in PLANS["paper"].cells() if cell.split == "interleaved" and cell.scheme != "Default"
    }
    assert len(cells) == 3 * 3 * 4 * 2  # phones, shares, networks and schemes
    cell, times = Cell(1, 8, "Framework", Size()), np.arange(4500.0)
    assert np.array_equal(cell.labelled(times), np.arange(1, 4501) % 8 == 1)
    assert np.flatnonzero(replace(cell, split="blocks").labelled(times))[[0, 59, 60]].tolist() == [0, 59, 480]


def test_the_reproduction_writes_every_table_and_resumes(tmp_path, monkeypatch):
    monkeypatch.setattr("uwlearn.ranging.regression._STEPS", 50)
    uwsim.save_dataset(tow(130, phones=21, bins=126), tmp_path / "tow.nc")
    recording, size = load_recording(tmp_path / "tow.nc"), Size(9, 1, 1, (1, 1, 1), 2)
    plan = Plan("tiny", (10,), (2,), size, (2,), size)
    report = grid.run(plan, recording, tmp_path).read_text(encoding="utf-8")
    assert all(f"## Table {number}:" in report for number in (1, 4, 5, 6, 7, 8))
    assert "simulated" in report and "| R21 " in report and "nan" not in report
    assert (tmp_path / "track.png").exists() and (tmp_path / "loadings.png").exists()
    monkeypatch.setattr(grid, "run_cell", lambda *_: pytest.fail("a finished cell was trained again"))
    assert grid.run(plan, recording, tmp_path).read_text(encoding="utf-8") == report


def test_the_supervised_control_from_the_command(tmp_path):
    uwsim.save_dataset(tow(60, bins=126), tmp_path / "tow.nc")
    options = (
        "--task range --model encoder-mlp --structure 2 --supervised --no-selection --epochs 1 --phone 2"
    )
    arguments = ["train", str(tmp_path / "tow.nc"), *options.split(), "--out", str(tmp_path / "model")]
    assert CliRunner().invoke(main, arguments, catch_exceptions=False).exit_code == 0
    model = uwlearn.load_model(tmp_path / "model")
    assert (list(model.report), len(model.selected), model.sensors.phone) == (["step_two"], 126, 2)

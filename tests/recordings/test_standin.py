import json

import numpy as np
import pytest

import uwlearn
import uwsim
from uwsim.engines import find_engine
from uwsim.scenario.oceans import nominal_oceans
from uwsim.swellex.experiment import PHONE_DEPTHS
from uwsim.swellex.simulate import write_standin


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    files = write_standin(tmp_path_factory.mktemp("s5") / "s5.sio")
    yield files
    files[0].unlink()


@pytest.fixture(scope="module")
def deep(files):
    return uwsim.convert_swellex(files[0], source="deep", store="pcsdm", snapshots=3)


def test_it_says_that_it_is_simulated(files, deep):
    assert deep.attrs["origin"] == "simulated" and "SIMULATED" in deep.attrs["comment"]
    assert "SIMULATED" in files[1].read_text()


def test_its_track_and_gaps(files, deep):
    ranges = uwsim.ingest(files[0], sample_rate=1500, channels=[1], track=files[1])["source_range"].values
    assert len(ranges) == 4500
    assert np.allclose(ranges[[0, 3540]], [8646.8, 903], atol=0.1)
    unlabelled = deep["time"].values[np.isnan(deep["source_range"])]
    assert {15, 96, 1008, 3558} <= set(unlabelled) and not {12, 99, 1005, 3561} & set(unlabelled)
    power = deep["pcsdm"].sel(frequency=94)[:, 10, 10].real.values
    assert power[750:790].mean() < power[700:740].mean() / 10  # in and before the gap at 2243 s


def test_doppler_shift(files):
    for start, speed in ((200, 2.41), (4300, -2.2)):
        sound = uwsim.read_sound(files[0], 1500 * start, 1500 * (start + 100))
        power = (abs(np.fft.rfft(sound)) ** 2).sum(axis=0)[38700:38900]
        # The modes that carry the sound have phase speeds of about 1490 to 1550 m/s.
        assert (38700 + power.argmax()) / 100 - 388 == pytest.approx(388 * speed / 1510, abs=0.03)


def test_bartlett_matching_follows_the_deep_source(deep):
    scenario = uwsim.load_scenario(json.loads(deep.attrs["scenario"])).nominal()
    assert scenario.phone_depths.tolist() == list(PHONE_DEPTHS)
    samples = deep.isel(sample=np.flatnonzero(np.isfinite(deep["source_range"]))[::25])
    ranges, depths = np.arange(800, 9000, 10.0), np.arange(6, 200, 8.0)
    power = 0
    for tone in (49, 79, 112, 148, 201):
        field = replicas(scenario.changed({"frequency": tone}), ranges, depths)
        field /= np.linalg.norm(field, axis=-1, keepdims=True)
        strongest = np.linalg.eigh(samples["pcsdm"].sel(frequency=tone).values)[1][..., -1]
        power += abs(field.reshape(-1, 21) @ strongest.conj().T) ** 2 / 5
    depth, range_ = np.unravel_index(power.argmax(axis=0), (len(depths), len(ranges)))
    assert (depths[depth] == 54).all()
    assert abs(ranges[range_] - samples["source_range"]).max() <= 10
    assert np.median(power.max(axis=0)) > 0.95


def test_the_default_ranger_carries_to_other_depths(files):
    pytest.importorskip("torch")
    data = uwsim.convert_swellex(files[0], channels=[1, 10, 21], store="spectrum")
    model = uwlearn.train(data, task="range", phone=1)
    own, *others = (uwlearn.evaluate(model, data, phone=phone)["mse_km2"] for phone in (1, 2, 3))
    assert own < 0.1 and np.mean(others) < 0.25


def replicas(scenario, ranges, depths):
    """The sum over modes [depth, range, phone], written out."""
    modes = find_engine("builtin")(nominal_oceans(scenario), np.append(depths, PHONE_DEPTHS)[None])
    phase, shape = np.outer(ranges, modes.wavenumber[0]), modes.shape[0]
    return (shape[: len(depths), None] * np.exp(-1j * phase) / np.sqrt(phase)) @ shape[len(depths) :].T

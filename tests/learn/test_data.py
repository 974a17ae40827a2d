import logging

import numpy as np
import pytest
import xarray as xr

import uwlearn
import uwsim
from uwlearn.data import reader, sources
from uwlearn.data.budget import Budget
from uwlearn.learners import examples


def source_of(data):
    return sources.stored_source(data, "pcsdm", ["submerged"], None, None, 0, "builtin")


def test_shards_stream_in_shuffled_blocks(site, tmp_path, monkeypatch):
    monkeypatch.setattr(reader, "BLOCK_BYTES", 10 * 8 * 12**2)
    monkeypatch.setattr(sources, "MIXED_BLOCKS", 4)
    uwsim.generate(site, 300, out=tmp_path, shard_size=64)
    data, train = uwsim.open_dataset(tmp_path / "data"), source_of(tmp_path / "data").train
    first, again, second = (list(train.batches(epoch)) for epoch in (0, 0, 1))
    assert max(len(batch["sample"]) for batch in first) <= 10
    first, again, second = map(sources.joined, (first, again, second))
    assert sorted(first["sample"]) == np.flatnonzero(data["split"].values == 0).tolist()
    assert first["sample"].tolist() == again["sample"].tolist() != second["sample"].tolist()
    assert abs(np.corrcoef(first["sample"], np.arange(train.size))[0, 1]) < 0.6
    stored = data["pcsdm"].values[first["sample"]]
    assert np.allclose(
        first["pcsdm"], 12 * stored / np.einsum("sfii->s", stored)[:, None, None, None], atol=1e-5
    )


@pytest.mark.parametrize("name", ["beams", "rf"])
def test_data_larger_than_memory_trains(name, train_file, fresh, monkeypatch):
    monkeypatch.setattr(examples, "MEMORY_BYTES", 400 * (96 if name == "beams" else 624))
    model = uwlearn.train(train_file, model=name, **{"beams": {"epochs": 20}, "rf": {"trees": [32]}}[name])
    assert uwlearn.evaluate(model, fresh)["error_percent"] < 12


def test_pressure_alone_gets_fresh_noise_at_its_snr_in_every_epoch(site, fresh):
    data = uwsim.simulate(site, 1000, seed=1, store="pressure")
    train = source_of(data).train
    epochs = [sources.joined(list(train.batches(epoch))) for epoch in (0, 1)]
    first, second = (batch["pcsdm"][np.argsort(batch["sample"])] for batch in epochs)
    assert np.abs(first - second).max(axis=(1, 2, 3)).min() > 0.05
    noise = [
        np.linalg.eigvalsh(pcsdm)[..., -2].mean() for pcsdm in (first, source_of(fresh).train.load()["pcsdm"])
    ]
    assert noise[0] == pytest.approx(noise[1], rel=0.03)
    model = uwlearn.train(data, epochs=15)
    assert uwlearn.evaluate(model, uwsim.simulate(site, 500, seed=2))["error_percent"] < 6


def test_pressure_cannot_stand_in_for_coloured_noise(site):
    data = uwsim.simulate(site, 40, store="pressure", overrides={"signal.surface_noise": 0.5})
    with pytest.raises(uwsim.InputError, match=r"surface noise.*--store pcsdm"):
        uwlearn.train(data)


def test_snapshots_of_any_phase_give_the_prediction_of_their_matrix(model, site):
    data = uwsim.simulate(site, 50, seed=1, store="pcsdm,snapshots")
    turned = data.drop_vars("pcsdm").assign(snapshots=data["snapshots"] * np.exp(2j))
    xr.testing.assert_allclose(model.predict(turned), model.predict(data), atol=1e-4)


def test_a_subset_saved_by_plain_xarray_predicts_the_same(model, train_file, tmp_path):
    subset = xr.load_dataset(train_file)[["pcsdm"]].isel(sample=[900, 3, 40]).drop_attrs()
    subset.transpose("ri", "phone2", ...).to_netcdf(tmp_path / "subset.nc")
    subset.to_netcdf(tmp_path / "usual.nc")
    expected = model.predict(train_file).isel(sample=[900, 3, 40])
    for data in (subset, tmp_path / "usual.nc", tmp_path / "subset.nc"):
        xr.testing.assert_allclose(model.predict(data), expected, atol=1e-5)


def with_values(data, index, value):
    pcsdm = data["pcsdm"].copy(deep=True)
    pcsdm.values[index] = value
    return data.assign(pcsdm=pcsdm)


FAULTS = {
    "lacks the model's phones at 8, 16 m": lambda data: uwsim.select_phones(data, slice(2, None)),
    "others at 9, 17": lambda data: data.assign_coords(phone_depth=data["phone_depth"] + 1),
    "frequencies at 120 Hz, and has others at 125 Hz": lambda data: data.assign_coords(frequency=[125.0]),
    "two phones at 8 m": lambda data: uwsim.select_phones(data, [0, 0, *range(2, 12)]),
    "sample 5 has NaN": lambda data: with_values(data, (5, 0, 3, 4), np.nan),
    "sample 6 has NaN or infinite values on the phones at 24 m": lambda data: with_values(
        data, (6, 0, 2), np.inf
    ),
    "sample 7 has zero power": lambda data: with_values(data, 7, 0),
    "not Hermitian.*select_phones": lambda data: data.isel(phone=[0, 1, 2, 4, 3, *range(5, 12)]),
    "11 rows and 12 columns": lambda data: data.isel(phone=slice(11)),
    "no phone_depth": lambda data: data.drop_vars("phone_depth"),
    "no pcsdm": lambda data: data.drop_vars("pcsdm"),
    "select with a list": lambda data: data.isel(frequency=0),
    "no samples": lambda data: data.isel(sample=slice(0)),
    "submerged must be 0, 1 or -1, not 2": lambda data: data.assign(submerged=data["submerged"] + 1),
}


@pytest.mark.parametrize("message", FAULTS)
def test_unusable_data_is_refused_by_name(message, model, plain):
    with pytest.raises(uwsim.InputError, match=message):
        model.predict(FAULTS[message](plain))


def test_extra_phones_are_left_out_with_a_notice(fresh, caplog):
    fewer = uwsim.select_phones(fresh, slice(10))
    model = uwlearn.train(fewer, model="rf", trees=[4])
    with caplog.at_level(logging.WARNING):
        xr.testing.assert_equal(model.predict(fresh), model.predict(fewer))
    assert "no phones at 88, 96 m" in caplog.text


def test_a_model_that_accepts_gaps_is_told_which_phones_are_live(model, plain, caplog):
    data = uwsim.select_phones(with_values(plain, (slice(None), 0, 4), np.nan), slice(1, None))
    batch = reader.Reader(data, sensors=model.sensors, gaps=True).read(np.arange(3))
    assert np.flatnonzero(~batch["live"][0, 0]).tolist() == [0, 4]
    assert not batch["pcsdm"][:, 0, [0, 4]].any()
    assert np.einsum("sfii->s", batch["pcsdm"]).real == pytest.approx(10)
    assert "8 m" in caplog.text and "40 m" in caplog.text


def test_bad_training_requests_say_what_to_do(plain, site):
    for message, arguments in {
        "only one class.*submerged": {"data": plain.isel(sample=slice(1, None, 2))},
        "lacks the variable submerged": {"data": plain.drop_vars("submerged")},
        "too few labelled": {"data": plain.assign(split=xr.full_like(plain["submerged"], 2))},
        "mode filter needs the ocean.*--env": {"data": plain, "model": "svm", "features": "mcsdm"},
        "no model 'cnn'.*vgg16": {"data": plain, "model": "cnn"},
        "no option 'features'": {"data": plain, "features": "mcsdm"},
        "--phone is for": {"data": plain, "phone": 1},
        "source.reference_depth": {"env": site | {"source": {"range": 5e3, "depth": 30.0}}},
        "--env": {},
    }.items():
        with pytest.raises(uwsim.InputError, match=message):
            uwlearn.train(**arguments)


def test_env_gives_a_plain_file_its_mode_filter(plain, fresh, site):
    upended = uwsim.select_phones(plain, slice(None, None, -1))
    assert np.allclose(
        uwlearn.features(upended, "mcsdm", env=site), uwlearn.features(fresh, "mcsdm"), atol=1e-6
    )


def test_the_simulated_stream_is_new_in_each_epoch_and_is_not_generates(site):
    scenario = uwsim.load_scenario(site, {"array.depths": [90.0, 10.0, 50.0]})
    source = sources.simulated_source(scenario, "pcsdm", ["submerged"], 50, 0, "builtin")
    parts = [sources.joined(list(source.train.batches(epoch))) for epoch in (0, 1)] + [
        source.validation.load()
    ]
    ranges = np.concatenate(
        [*(part["source_range"] for part in parts), uwsim.simulate(scenario, 100)["source_range"]]
    )
    assert len(set(ranges)) == len(ranges)
    raw = uwsim.Simulator(scenario, training=True)(0, 1)["pcsdm"][0, 0]
    assert source.sensors.phone_depth == (10, 50, 90)
    assert parts[0]["pcsdm"][0, 0, 0, 2] == pytest.approx(3 * raw[1, 0] / np.trace(raw), rel=1e-5)


def test_a_costly_scenario_shares_oceans_and_a_cheap_one_does_not(site):
    uncertain = uwsim.load_scenario(site, {"water.depth": {"uniform": [100, 110]}})
    cheap, costly = (Budget(each, "builtin") for each in (uncertain, uwsim.load_scenario("swellex96")))
    assert cheap.size(300_000) == 300_000 > 3 * costly.size(300_000)
    assert cheap.sharing_oceans(300_000).samples_per_environment == 1
    assert costly.sharing_oceans(60_000).samples_per_environment > 20


def test_training_below_cutoff_names_the_cause(site):
    with pytest.raises(uwsim.InputError, match="below the first cutoff"):
        uwlearn.train(env=site, overrides={"frequency": 2.0})

import numpy as np
import pytest

import uwlearn
import uwsim
from uwlearn.registry import MODELS

LOCALIZERS = [name for task, name in MODELS if task == "localize"]
COLUMNS = ["range_m", "depth_m", "range_low_m", "range_high_m", "depth_low_m", "depth_high_m", "fit", "flag"]
SMALL = {
    "hybrid": {"epochs": 20, "oceans": 8},
    "network": {"epochs": 20},
    "ensemble": {"oceans": 4},
    "rf": {"trees": [16]},
    "fnn": {"epochs": 12},
    "svm": {"costs": [10], "gammas": [0.1]},
}


def gross(model, data):
    return uwlearn.evaluate(model, data)["gross_error_percent"]


def with_pcsdm(data, values):
    return data.assign(pcsdm=data["pcsdm"].copy(data=values.astype(np.complex64)))


def with_gains(data, gains):
    return with_pcsdm(data, data["pcsdm"].values * np.outer(gains, np.conj(gains)))


@pytest.mark.parametrize("name", LOCALIZERS)
def test_every_localizer_finds_sources_in_a_known_sea_and_saves_whole(name, site, tmp_path):
    # So small a box that a thousand samples teach it. A guess at its centre is grossly wrong 77% of the time.
    box = {
        "source.range": {"uniform": [1e3, 1.5e3]},
        "source.depth": {"uniform": [20, 63]},
        "frequency": 110.0,
    }
    known = site.nominal().changed(box | {"source.reference_depth": None})
    trained = uwlearn.train(
        env=known, task="localize", model=name, n=1000, out=tmp_path / "m", **SMALL.get(name, {})
    )
    data = uwsim.simulate(known, 100, seed=1, store="pcsdm")
    predicted = trained.predict(data)
    assert list(predicted.data_vars) == COLUMNS
    assert gross(trained, data) <= 5
    assert predicted.identical(uwlearn.predict(tmp_path / "m", data))


@pytest.mark.parametrize("name", ["bartlett", "mvdr"])
@pytest.mark.parametrize("slope", [[], [[0, 0], [5000, -12]]])
def test_matching_refines_a_clean_source_off_the_grid(name, slope, site):
    known = site.nominal().changed(
        {"signal.snr": 40, "water.bathymetry": slope, "source.depth": {"uniform": [5, 85]}}
    )
    trained = uwlearn.train(env=known, task="localize", model=name, n=40)
    data = uwsim.simulate(known, 50, seed=1, store="pcsdm")
    found = trained.predict(data)
    ranges, depths = trained.matcher.search.grid
    assert np.quantile(abs(found["range_m"] - data["source_range"]), 0.9) < np.diff(ranges).min() / 5
    assert np.quantile(abs(found["depth_m"] - data["source_depth"]), 0.9) < np.diff(depths).min() / 5
    assert found["fit"].median() > 0.99


def test_the_surface_is_bartletts_power_of_the_true_fields(site, fresh):
    trained = uwlearn.train(env=site, task="localize", model="bartlett", n=40)
    matrices = fresh["pcsdm"].values[:1]
    ((ranges, depths, power),) = trained.surfaces(
        {"pcsdm": matrices, "live": np.ones((1, 2, 16), bool)}
    ).values()
    for i, j in [(0, 0), (len(ranges) // 2, 3), np.unravel_index(power.argmax(), power.shape)]:
        place = {"source": {"range": ranges[i], "depth": depths[j]}}
        fields = uwsim.simulate(site.nominal().changed(place), 1, store="pressure")["pressure"].values[0]
        powers = [
            (w.conj() @ r @ w / np.trace(r) / (w.conj() @ w)).real
            for w, r in zip(fields, matrices[0], strict=True)
        ]
        assert power[i, j] == pytest.approx(np.mean(powers), abs=0.02)


def test_the_default_beats_nominal_matching_and_its_intervals_hold(site, model):
    data = uwsim.simulate(site, 1000, seed=2, store="pcsdm")
    scores = uwlearn.evaluate(model, data)
    bartlett = uwlearn.train(env=site, task="localize", model="bartlett", n=40)
    assert scores["gross_error_percent"] < gross(bartlett, data) / 2
    assert all(0.87 <= scores[axis]["coverage"] <= 0.95 for axis in ("range", "depth"))
    assert scores["range"]["median_width_m"] < 600
    assert scores["flagged_percent"] < 2


def test_noise_alone_and_a_wrong_site_are_flagged_with_open_intervals(site, model):
    elsewhere = {
        "water": {"depth": 300.0, "profile": [[0, 1470.0], [300, 1530.0]]},
        "halfspace.speed": 2500.0,
    }
    for changes, share in (({"signal.snr": -60}, 0.98), (elsewhere, 0.8)):
        found = model.predict(uwsim.simulate(site.changed(changes), 100, seed=1, store="pcsdm"))
        flagged = found.isel(sample=found["flag"].values == 1)
        assert flagged.sizes["sample"] >= 100 * share
        assert flagged["range_low_m"].values == pytest.approx(1e3)
        assert flagged["range_high_m"].values == pytest.approx(5e3)


@pytest.mark.parametrize("death", [0, np.nan])
def test_dead_phones_are_left_out_as_missing_ones_are(death, model, fresh, caplog):
    gains = np.where(np.isin(np.arange(16), (2, 9)), death, 1)
    dead = model.predict(with_gains(fresh, gains))
    assert "21, 59.5 m are left out" in caplog.text
    fewer = uwsim.select_phones(fresh, np.flatnonzero(gains == 1))
    assert dead["range_m"].values == pytest.approx(model.predict(fewer)["range_m"].values, rel=1e-3)
    assert gross(model, fewer) < gross(model, fresh) + 3


def test_a_missing_frequency_is_left_out(model, fresh, caplog):
    scores = uwlearn.evaluate(model, fresh.isel(frequency=[1]))
    assert "lacks the frequencies at 110 Hz" in caplog.text
    assert scores["gross_error_percent"] < 15
    assert scores["flagged_percent"] < 5


def test_a_silent_sample_is_flagged(model, fresh):
    found = model.predict(with_gains(fresh.isel(sample=[0, 1]).drop_attrs(), np.zeros(16)))
    assert found["flag"].all()
    assert np.isfinite(found.to_dataarray()).all()


def test_uneven_gains_a_loud_phone_and_tilt_are_survived(site, model, fresh):
    uneven = 10 ** (np.random.default_rng(0).normal(0, 2, 16) / 20)
    loud = np.where(np.arange(16) == 5, 30, 1)
    tilted = uwsim.simulate(site.changed({"array.tilt": 2.0}), 300, seed=1, store="pcsdm")
    for data in (with_gains(fresh, uneven), with_gains(fresh, loud), tilted):
        scores = uwlearn.evaluate(model, data)
        assert scores["gross_error_percent"] < gross(model, fresh) + 6
        assert scores["flagged_percent"] < 15


def test_scale_order_and_company_change_nothing(model, fresh):
    few = fresh.isel(sample=slice(20))
    expected = model.predict(fresh)["range_m"].values[:20]
    shuffled = uwsim.select_phones(
        with_gains(few, np.full(16, 1e4j)), np.random.default_rng(0).permutation(16)
    )
    assert model.predict(shuffled)["range_m"].values == pytest.approx(expected, rel=1e-3)


def test_files_without_a_scenario_train_the_network_alone(fresh):
    plain = fresh[["pcsdm", "source_range", "source_depth"]].drop_attrs()
    trained = uwlearn.train(plain, task="localize", epochs=2)
    assert trained.matcher is None
    assert np.isfinite(trained.predict(plain).to_dataarray()).all()
    with pytest.raises(uwsim.InputError, match="Give --env"):
        uwlearn.train(plain, task="localize", model="bartlett")
    with pytest.raises(uwsim.InputError, match="Give --env"):
        uwlearn.sweep(trained, "signal.snr", [0])


def test_the_scores_are_those_of_the_predictions(model, fresh):
    found, scores = model.predict(fresh), uwlearn.evaluate(model, fresh)
    off = {axis: abs(found[f"{axis}_m"] - fresh[f"source_{axis}"]).values for axis in ("range", "depth")}
    share = off["range"] / fresh["source_range"].values
    assert scores["range"]["mean_percent_error"] == pytest.approx(100 * share.mean())
    assert scores["depth"]["mae_m"] == pytest.approx(off["depth"].mean())
    assert scores["depth"]["mse_m2"] == pytest.approx(np.mean(off["depth"] ** 2))
    assert scores["gross_error_percent"] == pytest.approx(100 * np.mean((share > 0.1) | (off["depth"] > 10)))


def test_the_measured_source_off_elba_is_found(shared_data, tmp_path):
    uwsim.ingest(shared_data / "elba1993" / "elbard.in", out=tmp_path / "elba.nc")
    trained = uwlearn.train(env="elba1993", task="localize", n=2000, epochs=2, oceans=128)
    found = trained.predict(tmp_path / "elba.nc").isel(sample=0)
    assert 5200 < found["range_m"] < 5900
    assert 71 < found["depth_m"] < 83
    assert not found["flag"]


@pytest.mark.parametrize("name", ["bartlett", "mvdr"])
def test_matching_classifies_all_but_sources_at_the_reference_depth(name, site):
    known = site.nominal()
    data = uwsim.simulate(known, 400, seed=1, store="pcsdm")
    called = uwlearn.train(env=known, model=name, n=400).predict(data)["p_submerged"] > 0.5
    clear = abs(data["source_depth"] - 30) > 1.5
    assert (called == data["submerged"])[clear].all()

import numpy as np
import pytest
import torch
import xarray as xr
from sklearn.ensemble import RandomForestClassifier
from sklearn.svm import SVC

import uwlearn
import uwsim
from uwlearn.classify.waveguide import Labelled, learned_waveguide
from uwlearn.learners.forest import Forest
from uwlearn.learners.networks import Fnn, Vgg16
from uwlearn.learners.svm import VARIANCE, Svm
from uwlearn.matrices import leading_vectors
from uwlearn.registry import FEATURES

QUICK = {
    "beams": {"epochs": 20},
    "mode-ratio": {},
    "rf": {"trees": [8, 32], "features": "mcsdm-abs"},
    "svm": {},
    "fnn": {"epochs": 5, "features": "mcsdm"},
}


def probabilities(model, data):
    return model.predict(data)["p_submerged"].values


@pytest.mark.parametrize("name", QUICK)
def test_each_model_learns_and_is_blind_to_scale_and_phone_order(name, train_file, fresh, plain, tmp_path):
    trained = uwlearn.train(train_file, model=name, out=tmp_path / "model", **QUICK[name])
    assert uwlearn.evaluate(trained, fresh)["error_percent"] < 10
    loaded, expected = uwlearn.load_model(tmp_path / "model"), probabilities(trained, fresh)
    assert np.array_equal(probabilities(loaded, fresh), expected)

    random = np.random.default_rng(0)
    changed = uwsim.select_phones(plain, random.permutation(12))
    changed["pcsdm"] = changed["pcsdm"] * xr.DataArray(10 ** random.uniform(-60, 60, 1000), dims="sample")
    assert probabilities(loaded, changed) == pytest.approx(expected, abs=1e-3)


def test_vgg16_has_the_published_layers_and_takes_a_small_matrix(fresh):
    network = Vgg16(2, 0, 1)
    with torch.device("meta"):
        kinds = [type(layer).__name__ for layer in network.layers((2, 48, 48))]
    assert [kinds.count(kind) for kind in ("Conv2d", "BatchNorm2d", "MaxPool2d", "Linear")] == [13, 13, 5, 3]
    model = uwlearn.train(fresh.isel(sample=slice(24)), model="vgg16", features="mcsdm-abs", epochs=1)
    before = probabilities(model, fresh.isel(sample=slice(4)))
    model.restore(model.state())
    assert np.array_equal(probabilities(model, fresh.isel(sample=slice(4))), before)
    assert len(set(before)) == 4


@pytest.mark.parametrize("name", FEATURES)
def test_features_are_the_papers(name, fresh):
    matrix = fresh[name.removesuffix("-abs")].values[7, 0]
    upper = (matrix / np.trace(matrix))[np.triu_indices(len(matrix))]
    expected = np.abs(upper) if name.endswith("abs") else np.concatenate([upper.real, upper.imag])
    features = uwlearn.features(fresh, name)
    assert features.dtype == np.float32
    assert features[7] == pytest.approx(expected, abs=1e-6)


class Given:
    """Examples that are already arrays."""

    def __init__(self, count, seed):
        random = np.random.default_rng(seed)
        labels = random.choice([0, 1, 3], count)
        self.size, self.first = (
            count,
            ((np.eye(6)[labels] * 3 + random.normal(size=(count, 6))).astype("f4"), labels),
        )

    def arrays(self, most=None):
        return self.first

    some = arrays

    def minibatches(self, size, epoch, random):
        return zip(*(np.array_split(part, self.size // size) for part in self.first), strict=True)


@pytest.mark.parametrize("learner", [Forest(5, 0, trees=[32]), Svm(5, 0), Fnn(5, 0, epochs=4)], ids=type)
def test_learners_take_many_classes_of_which_some_are_absent(learner):
    learner.fit(Given(400, 0), Given(200, 1))
    features, labels = Given(400, 2).first
    found = learner.probabilities(features)
    assert found.shape == (400, 5)
    assert found.sum(axis=1) == pytest.approx(1)
    assert np.mean(found.argmax(axis=1) == labels) > 0.9


def test_the_searches_give_what_plain_scikit_learn_does_with_the_chosen_settings():
    (features, labels), tests = Given(300, 0).first, Given(500, 2).first[0]
    forest, svm = Forest(4, 5, trees=[2, 4, 8, 16, 32, 64]), Svm(4, 0)
    for learner in (forest, svm):
        learner.fit(Given(300, 0), Given(100, 1))
    plain = RandomForestClassifier(
        forest.chosen["trees"], max_features=forest.chosen["max_features"], random_state=5
    )
    assert np.array_equal(
        forest.probabilities(tests)[:, [0, 1, 3]], plain.fit(features, labels).predict_proba(tests)
    )
    plain = SVC(C=svm.chosen["C"], gamma=svm.chosen["gamma"] * VARIANCE / features.var(axis=0).sum())
    assert np.array_equal(svm.probabilities(tests).argmax(axis=1), plain.fit(features, labels).predict(tests))


def test_leading_vectors_are_eigenvectors(fresh):
    pcsdm = fresh["pcsdm"].values
    assert (
        np.abs(np.vecdot(leading_vectors(pcsdm), np.linalg.eigh(pcsdm).eigenvectors[..., -1])).min() > 0.9999
    )


def labelled(data):
    return Labelled(
        leading_vectors(data["pcsdm"].values)[:, 0], data["source_range"].values, data["source_depth"].values
    )


def test_the_waveguide_learned_from_samples_has_the_solvers_wavenumbers(site, fresh):
    waveguide = learned_waveguide(labelled(fresh), labelled(uwsim.simulate(site, 200, seed=2)), 120.0)
    strong = waveguide.modes.excitation.norm(dim=0) > 0.1
    found = np.sort(waveguide.modes.wavenumber[strong].numpy())[::-1] / waveguide.span
    true = uwsim.solve_modes(site)["wavenumber"].values.real.ravel()[: len(found)]
    assert len(found) >= 6
    assert found - found[0] == pytest.approx(true - true[0], abs=2e-5)  # neighbours are 3e-3 apart, or more


def test_no_waveguide_is_learned_where_the_oceans_differ(site):
    varied = uwsim.simulate(site, 900, overrides={"water.depth": {"uniform": [98, 110]}})
    train, held_out = (labelled(varied.isel(sample=rows)) for rows in (slice(700), slice(700, None)))
    assert learned_waveguide(train, held_out, 120.0) is None


def test_the_waveguide_cuts_the_error_on_a_small_set(train_file, site):
    data, tests = uwsim.open_dataset(train_file), uwsim.simulate(site, 6000, seed=3)
    errors = [
        uwlearn.evaluate(uwlearn.train(given.drop_attrs(), epochs=50), tests)["errors"]
        for given in (data, data.drop_vars("source_range"))
    ]
    assert errors[0] < 0.7 * errors[1]


def test_the_default_is_calibrated_at_other_noise_levels(site):
    phones = {"array.depths": {"first": 4.0, "spacing": 3.0, "count": 32}}
    model = uwlearn.train(env=site, overrides=phones, n=20_000, epochs=8)
    for snr, snapshots, most in ((20, 10, 1.5), (-3, 10, 3.5), (3, 1, 5), (-10, 200, 2.5)):
        signal = {"signal.snr": snr, "signal.snapshots": snapshots}
        scores = uwlearn.evaluate(model, uwsim.simulate(site, 2000, overrides=phones | signal, store="pcsdm"))
        assert scores["error_percent"] < most
        assert scores["calibration_error"] < 0.02


def test_the_default_takes_either_sign_of_phase(model, plain):
    assert probabilities(model, plain.assign(pcsdm=plain["pcsdm"].conj())) == pytest.approx(
        probabilities(model, plain), abs=1e-5
    )


def test_the_default_learns_from_a_plain_file_of_several_frequencies(site, tmp_path):
    data = uwsim.simulate(site, 1500, overrides={"frequency": [150.0, 90.0]}, store="pcsdm")
    data = data[["pcsdm", "submerged"]].drop_attrs()
    uwsim.save_dataset(data.isel(sample=slice(1000)), tmp_path / "mine.nc")
    model = uwlearn.train(tmp_path / "mine.nc", epochs=25)
    scores = uwlearn.evaluate(model, data.isel(frequency=[1, 0]))
    assert scores["samples"] == 500
    assert scores["error_percent"] < 6


@pytest.mark.parametrize("name", ["beams", "fnn"])
def test_the_seed_alone_decides_the_model(name, site, tmp_path):
    state, files = torch.get_rng_state(), [tmp_path / name for name in "abc"]
    for seed, path in zip((4, 4, 5), files, strict=True):
        uwlearn.train(env=site, model=name, n=128, epochs=1, seed=seed, out=path)
    assert files[0].read_bytes() == files[1].read_bytes() != files[2].read_bytes()
    assert torch.equal(torch.get_rng_state(), state)

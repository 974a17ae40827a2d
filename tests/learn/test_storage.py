import json
import os
import zipfile
from pathlib import Path

import numpy as np
import pytest
import skops.io
import xarray as xr
from sklearn.preprocessing import FunctionTransformer

import uwlearn
import uwsim

VERSION_1 = Path(__file__).parent / "version1"


def rewritten(source, target, change):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
        for name in old.namelist():
            new.writestr(name, change(name, old.read(name)))
    return target


@pytest.mark.parametrize("name", ["beams", "svm"])
def test_a_model_of_format_version_1_still_predicts_the_same(name):
    expected = xr.load_dataset(VERSION_1 / "samples.nc")[f"p_{name}"].values
    predicted = uwlearn.predict(VERSION_1 / f"{name}.model", VERSION_1 / "samples.nc")
    assert predicted["p_submerged"].values == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("name", "answers"),
    [("hybrid", ["range_m", "depth_m", "range_low_m", "range_high_m", "fit"]), ("cues", ["range_m"])],
)
def test_a_localizer_and_a_ranger_of_format_version_1_still_predict_the_same(name, answers):
    expected = xr.load_dataset(VERSION_1 / f"{name}.nc")
    predicted = uwlearn.predict(VERSION_1 / f"{name}.model", VERSION_1 / f"{name}.nc")
    for answer in answers:
        assert predicted[answer].values == pytest.approx(expected[answer].values, rel=1e-3)


def test_a_newer_format_is_refused_by_name(tmp_path):
    def newer(name, content):
        return json.dumps({"format_version": 2}) if name == "model.json" else content

    with pytest.raises(uwsim.InputError, match=r"format version 2.*Upgrade"):
        uwlearn.load_model(rewritten(VERSION_1 / "beams.model", tmp_path / "new", newer))


def test_a_model_that_names_a_function_is_refused(tmp_path):
    def with_function(name, content):
        return skops.io.dumps(FunctionTransformer(os.getcwd)) if name.endswith(".skops") else content

    with pytest.raises(uwsim.InputError, match=r"(?i)untrusted"):
        uwlearn.load_model(rewritten(VERSION_1 / "svm.model", tmp_path / "odd", with_function))


def test_a_tree_that_points_outside_itself_is_refused(fresh, tmp_path):
    model = uwlearn.train(fresh, model="rf", trees=[2])
    model.learner.forest.estimators_[0].tree_.children_right[0] = 10**6
    model.save(tmp_path / "model")
    with pytest.raises(uwsim.InputError, match="damaged"):
        uwlearn.load_model(tmp_path / "model")


def test_a_damaged_model_gives_our_error_or_the_same_answer(tmp_path):
    whole, random = (VERSION_1 / "beams.model").read_bytes(), np.random.default_rng(0)
    expected = uwlearn.load_model(VERSION_1 / "beams.model").weights["beams"]
    for trial in range(200):
        content = bytearray(whole[: random.integers(len(whole))] if trial % 4 == 0 else whole)
        # Most of the structure is at the two ends.
        content[random.integers(-400, 3000) % len(content)] ^= 1 << random.integers(8)
        (tmp_path / "model").write_bytes(content)
        try:
            assert np.array_equal(uwlearn.load_model(tmp_path / "model").weights["beams"], expected)
        except uwsim.InputError as error:
            assert "model" in str(error)

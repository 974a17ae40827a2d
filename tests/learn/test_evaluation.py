import numpy as np
import pytest
import xarray as xr
from scipy.stats import binomtest
from sklearn import metrics

import uwlearn
import uwsim
from uwlearn.classify import scoring


def test_scores_agree_with_scikit_learn_and_scipy():
    random = np.random.default_rng(0)
    probability = random.uniform(size=3000).round(2)
    truth, depth = random.uniform(size=3000) < probability, random.uniform(0, 170, 3000)
    columns = {"p_submerged": probability, "submerged": truth.astype(int), "source_depth": depth}
    scores = scoring.score(xr.Dataset({name: ("sample", values) for name, values in columns.items()}))
    wrong = (probability > 0.5) != truth
    interval = binomtest(int(wrong.sum()), 3000).proportion_ci(method="wilson")
    assert scores["error_interval_percent"] == pytest.approx(100 * np.array(interval))
    assert scores["confusion"] == metrics.confusion_matrix(truth, probability > 0.5).tolist()
    assert scores["roc_area"] == pytest.approx(metrics.roc_auc_score(truth, probability))
    assert scores["brier_score"] == pytest.approx(metrics.brier_score_loss(truth, probability))
    gaps = [
        abs(probability[rows].sum() - truth[rows].sum())
        for rows in (
            np.digitize(probability, scoring.PROBABILITY_EDGES[1:-1], right=True) == np.arange(8)[:, None]
        )
    ]
    assert scores["calibration_error"] == pytest.approx(sum(gaps) / 3000)
    assert sum(part["samples"] for part in scores["by_depth"]) == 3000
    assert scores["by_depth"][2]["error_percent"] == pytest.approx(
        100 * wrong[(depth > 20) & (depth <= 30)].mean()
    )
    assert scores["by_snr"] == []


def test_only_the_test_split_of_the_training_set_is_scored(model, train_file, fresh, site):
    assert uwlearn.evaluate(model, train_file)["samples"] == 150
    assert uwlearn.evaluate(model, uwsim.simulate(site, 2000, store="pressure"))["samples"] == 300
    assert uwlearn.evaluate(model, fresh)["samples"] == 1000
    assert uwlearn.evaluate(model, fresh, split="validation")["samples"] == 150
    with pytest.raises(uwsim.InputError, match="learned from every"):
        uwlearn.evaluate(model, train_file, split="train")


def test_learned_samples_are_known_in_a_copy_without_attributes(model, train_file, tmp_path):
    data = uwsim.open_dataset(train_file)[["pcsdm", "submerged"]].drop_vars("sample").drop_attrs()
    model.save(tmp_path / "model")
    assert (
        uwlearn.evaluate(tmp_path / "model", uwsim.select_phones(data, slice(None, None, -1)))["samples"]
        == 150
    )


def test_a_file_with_no_split_is_used_whole(plain):
    with pytest.raises(uwsim.InputError, match="learned from every"):
        uwlearn.evaluate(uwlearn.train(plain, model="rf", trees=[2]), plain)


def test_unlabelled_samples_are_skipped_and_one_class_is_named(model, plain, caplog):
    for unknown in (-1, np.nan):
        scores = uwlearn.evaluate(
            model, plain.assign(submerged=plain["submerged"].where(plain["submerged"] == 1, unknown))
        )
        assert (scores["samples"], scores["roc_area"]) == (500, None)
    assert "only one class (submerged)" in caplog.text


def test_several_sets_are_scored_together_and_apart(model, train_file, plain):
    scores = uwlearn.evaluate(model, [train_file, plain])
    assert [part["samples"] for part in scores["sets"]] == [150, 1000]
    assert scores["errors"] == sum(part["errors"] for part in scores["sets"])

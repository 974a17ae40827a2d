import pytest
import xarray as xr
from torch import nn

from uwlearn.choi2019 import experiment
from uwlearn.choi2019.published import ERRORS
from uwlearn.choi2019.report import summary
from uwlearn.learners.networks import Fnn, Vgg16


def test_section_4_4_follows_from_table_2():
    printed = {
        "rf": (3.17, 2.8, 0.88),
        "svm": (2.02, 1.0, 0.49),
        "fnn": (1.88, 0.68, 0.36),
        "vgg16": (1.65, 1.57, 0.95),
    }
    for model, figures in printed.items():
        assert summary(ERRORS[model]) == pytest.approx(figures, abs=0.007)


def test_the_report_has_every_cell_and_a_second_run_resumes(tmp_path, monkeypatch):
    # The real networks are tested elsewhere, and here would take minutes.
    for network in (Fnn, Vgg16):
        monkeypatch.setattr(
            network, "layers", lambda self, shape: nn.Sequential(nn.Flatten(), nn.LazyLinear(2))
        )
    monkeypatch.setattr(experiment, "MODELS", [("classify", "mode-ratio")])
    few = {
        "rf": {"trees": [2]},
        "svm": {"costs": [10], "gammas": [0.1]},
        "fnn": {"epochs": 1},
        "vgg16": {"epochs": 1},
    }
    monkeypatch.setitem(experiment.SETTINGS["rf"], "trees", (2, 2, 2, 2))
    plan = experiment.Plan("quick", 120, 20, few)
    report = experiment.run(tmp_path, plan).read_text()

    assert "stand-in" in report and "quick run" in report and "mode-ratio" in report
    result = xr.load_dataset(tmp_path / "quick/results/svm-mcsdm-abs.nc")
    test2 = result.isel(sample=result["set"] == "test2")
    error = 100 * float(((test2["p_submerged"] > 0.5) != test2["submerged"]).mean())
    assert f"{error:.2f} (2.49)" in next(line for line in report.splitlines() if "SVM, TEST2" in line)
    assert all(f"({error:.2f})" in report for cells in ERRORS.values() for cell in cells for error in cell)
    assert (tmp_path / "pca.png").exists() and (tmp_path / "misclassified.png").exists()

    (tmp_path / "quick/results/svm-mcsdm-abs.nc").unlink()
    monkeypatch.setattr(experiment, "train", None)
    assert experiment.run(tmp_path, plan).read_text() == report

import json
import subprocess
import sys

import pandas as pd
import pytest
import xarray as xr
from click.testing import CliRunner

from uwlearn.commands import main


def run(*arguments):
    return CliRunner().invoke(main, [str(argument) for argument in arguments], catch_exceptions=False)


def python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)


def test_train_evaluate_and_predict(train_file, tmp_path):
    model = tmp_path / "modèle one"
    assert (
        run(
            "train",
            train_file,
            "--task",
            "classify",
            "--model",
            "svm",
            "--features",
            "mcsdm-abs",
            "--out",
            model,
        ).exit_code
        == 0
    )
    scores = json.loads(run("evaluate", model, train_file.with_suffix(""), "--json").stdout)
    assert scores["samples"] == 150
    text = run("evaluate", model, train_file, "--figure", tmp_path / "scores.png").stdout
    assert f"Error: {scores['error_percent']:.2f}%" in text and "SNR, dB" in text and "Source depth" in text
    assert (tmp_path / "scores.png").read_bytes().startswith(b"\x89PNG")

    for name in ("out.csv", "out.nc"):
        assert run("predict", model, train_file, "--out", tmp_path / name).exit_code == 0
    rows, dataset = pd.read_csv(tmp_path / "out.csv"), xr.load_dataset(tmp_path / "out.nc")
    assert list(rows) == ["sample", "p_submerged"]
    assert rows["sample"].tolist() == list(range(1000))
    assert rows["p_submerged"].values == pytest.approx(dataset["p_submerged"].values)


def test_training_from_a_scenario_takes_overrides(tmp_path):
    arguments = [
        "--env",
        "maple4",
        "-D",
        "frequency=60",
        "--n",
        64,
        "--epochs",
        1,
        "--out",
        tmp_path / "model",
    ]
    assert run("train", "--task", "classify", *arguments).exit_code == 0
    from uwlearn import load_model

    assert load_model(tmp_path / "model").sensors.frequency == (60,)


def test_a_recordings_time_follows_sample(model, fresh):
    timed = fresh.assign(time=fresh["snr"] * 2)
    assert list(model.predict(timed).to_dataframe().reset_index()) == ["sample", "time", "p_submerged"]


def test_bad_input_ends_with_a_message_and_loses_nothing(model, train_file, tmp_path):
    saved = tmp_path / "model"
    model.save(saved)
    before = train_file.read_bytes(), saved.read_bytes()
    for message, arguments in {
        "would be overwritten": ["predict", saved, train_file, "--out", train_file],
        "is not a model, and": ["train", train_file.parent, "--task", "classify", "--out", train_file],
        ".csv or .nc": ["predict", saved, train_file, "--out", tmp_path / "out.txt"],
        "is not a model from": ["evaluate", train_file, saved],
        "cannot read the model": ["evaluate", tmp_path / "absent", train_file],
        "no data set": ["train", tmp_path / "absent", "--task", "classify", "--out", saved],
        "cannot write": ["train", train_file, "--task", "classify", "--out", saved / "model"],
    }.items():
        result = run(*arguments)
        assert result.exit_code == 1 and message in result.stderr
    assert (train_file.read_bytes(), saved.read_bytes()) == before


def test_without_the_extra_it_says_how_to_install_it(tmp_path):
    result = python(
        "import sys; sys.modules.update(dict.fromkeys(['torch', 'sklearn', 'safetensors', 'skops']))\n"
        "from uwlearn.commands import main\n"
        f"main(['train', '--env', 'maple4', '--task', 'classify', '--out', {str(tmp_path / 'model')!r}])"
    )
    assert result.returncode == 1 and "[learn]" in result.stderr and "Traceback" not in result.stderr


def test_help_and_the_default_models_prediction_import_nothing_heavy(model, train_file, tmp_path):
    model.save(tmp_path / "model")
    arguments = ["predict", str(tmp_path / "model"), str(train_file), "--out", str(tmp_path / "out.csv")]
    result = python(
        "import sys; from uwlearn.commands import main\n"
        "main(['train', '--help'], standalone_mode=False); assert 'numpy' not in sys.modules\n"
        f"main({arguments}, standalone_mode=False); assert not {{'torch', 'sklearn', 'numba'}} & set(sys.modules)"
    )
    assert result.returncode == 0, result.stderr

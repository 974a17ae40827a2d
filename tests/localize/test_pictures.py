import matplotlib.image
import numpy as np
import pytest
from click.testing import CliRunner

import uwlearn
import uwsim
from uwlearn.commands import main


@pytest.fixture(scope="module")
def files(model, fresh, tmp_path_factory):
    folder = tmp_path_factory.mktemp("localize")
    model.save(folder / "model")
    uwsim.save_dataset(fresh.isel(sample=slice(10, 40)), folder / "data.nc")
    return str(folder / "model"), str(folder / "data.nc")


def run(*words):
    return CliRunner().invoke(main, [str(word) for word in words], catch_exceptions=False)


def colours(path):
    return len(np.unique(matplotlib.image.imread(path).reshape(-1, 4) @ [1, 256, 256**2, 0]))


def test_plot_draws_a_track_and_a_surface(files, tmp_path):
    assert run("plot", *files, "--out", tmp_path / "track.png").exit_code == 0
    assert run("plot", *files, "--sample", 12, "--out", tmp_path / "surface.png").exit_code == 0
    assert colours(tmp_path / "surface.png") > colours(tmp_path / "track.png") > 10


@pytest.mark.parametrize(
    ("words", "message"),
    [(("--sample", 3, "--out", "a.png"), "no sample 3. They run from 10 to 39"), (("--out", "a.nc"), ".png")],
)
def test_plot_refuses_what_it_cannot_draw(words, message, files, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = run("plot", *files, *words)
    assert result.exit_code and message in result.output
    assert not list(tmp_path.iterdir())


def test_a_sweep_shows_bartlett_losing_its_way_as_the_water_deepens(model):
    errors = uwlearn.sweep(model, "water.depth", [100, 106], n=100)
    default, bartlett = errors.values.T
    # Ranges go as the square of the depth, so 6% more water puts the nominal match 11% short.
    assert bartlett[0] < 5 < 50 < bartlett[1]
    assert default[1] < bartlett[1] / 2


def test_sweep_prints_a_row_for_each_value(files, tmp_path):
    result = run(
        "sweep",
        files[0],
        "--key",
        "signal.snr",
        "--values",
        "-40,10",
        "--n",
        40,
        "--figure",
        tmp_path / "s.png",
    )
    rows = [[float(cell) for cell in line.strip("|").split("|")] for line in result.stdout.splitlines()[-2:]]
    assert [row[0] for row in rows] == [-40, 10]
    assert rows[0][1] > 70 > 15 > rows[1][1]
    assert colours(tmp_path / "s.png") > 10


def test_sweep_names_a_bad_key(files):
    result = run("sweep", files[0], "--key", "signal.snrr", "--values", "0")
    assert result.exit_code and "snrr" in result.output

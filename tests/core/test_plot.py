import numpy as np
import pytest
import soundfile
import xarray as xr
from matplotlib.image import imread

import uwsim


def panel(figure, title):
    return next(axes for axes in figure.axes if title in axes.get_title())


def test_a_scenario_shows_its_own_water_seabed_phones_modes_and_loss():
    figure = uwsim.plot("maple4")
    profile, phones = panel(figure, "48 phones").lines
    assert profile.get_xydata()[[0, 3, -1]].tolist() == [[1507, 0], [1479.1, 30], [1457.6, 170]]
    assert np.array_equal(phones.get_ydata(), 50 + 2.5 * np.arange(48))
    seabed = panel(figure, "Seabed").lines[0].get_xydata()
    assert seabed[1:5].tolist() == [[1457.6, 170], [1530, 170], [1600, 190], [1900, 190]]
    fourth, depths = panel(figure, "40 modes at 250 Hz").lines[2].get_data()
    shape = uwsim.solve_modes("maple4", depths)["shape"].sel(mode=4).real
    assert np.corrcoef(fourth, shape)[0, 1] > 0.9999
    loss = uwsim.transmission_loss(uwsim.pressure_field("maple4", 50e3, depths))
    np.testing.assert_allclose(
        panel(figure, "source at 85 m").images[0].get_array()[1:, -1], loss[1:, 0], atol=0.1
    )


def test_an_uncertain_scenario_shows_drawn_oceans_and_its_outer_frequencies():
    changes = {"frequency": [60, 90, 30], "water.bathymetry": [[0, 0], [20e3, -20]]}
    figure = uwsim.plot("maple4-uncertain", overrides=changes)
    assert len({line.get_xdata()[0] for line in panel(figure, "Water").lines[:-1]}) == 31
    titles = [axes.get_title() for axes in figure.axes if "source at" in axes.get_title()]
    assert titles == ["30 Hz, source at 85 m", "90 Hz, source at 85 m"]
    assert panel(figure, "90 Hz, source").lines[0].get_ydata()[-1] == 150


def test_a_toolbox_file_of_several_profiles_without_their_ranges_shows_the_first(
    references, tmp_path, caplog
):
    (tmp_path / "two.env").write_text((references / "few_modes.env").read_text() * 2)
    assert panel(uwsim.plot(tmp_path / "two.env"), "source at").images
    assert "first profile alone" in caplog.text


def test_a_sharded_set_shows_every_label_and_a_matrix_of_each_class(tmp_path, command):
    uwsim.generate("pekeris", 10, shard_size=4, out=tmp_path)
    data, figure = uwsim.open_dataset(tmp_path / "data"), uwsim.plot(tmp_path / "data")
    for line, depths in zip(
        figure.axes[0].lines, (data.source_depth[::2], data.source_depth[1::2]), strict=True
    ):
        assert np.array_equal(line.get_ydata(), depths)
    shown = [axes.images[0].get_array() for axes in figure.axes if axes.images]
    assert np.array_equal(shown[0], abs(data.pcsdm[0, 0])) and np.array_equal(
        shown[-1], abs(data.mcsdm[9, 0])
    )
    plain = uwsim.plot(xr.load_dataset(tmp_path / "data-00000.nc"))
    np.testing.assert_allclose(panel(plain, "|pcsdm|").images[0].get_array(), shown[0], rtol=1e-6)
    command("plot", tmp_path / "data", "--out", tmp_path / "set.png")
    assert imread(tmp_path / "set.png").std() > 0.1


@pytest.mark.parametrize("store", ["pressure", "snapshots"])
def test_a_set_without_matrices_shows_them_with_phones_from_the_top(store):
    changes = {"array.depths": [80, 20, 50], "signal.snr": 100, "frequency": [50, 100, 150]}
    data = uwsim.simulate("pekeris", 1, store=[store, "pcsdm"], overrides=changes)
    shown = panel(uwsim.plot(data.drop_vars("pcsdm")), "|pcsdm|").images[0].get_array()
    expected = abs(uwsim.select_phones(data, [1, 2, 0]).pcsdm[0, 1])
    np.testing.assert_allclose(shown / shown.max(), expected / expected.max(), atol=1e-3)


def test_a_recording_shows_its_track_and_spectrogram(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.sin(np.arange(2000) * 2 * np.pi * 0.2) / 2, 100)
    (tmp_path / "track.csv").write_text("time,range_m\n0,1000\n10,2000\n")
    figure = uwsim.plot(uwsim.ingest(tmp_path / "a.wav", track=tmp_path / "track.csv"), tmp_path / "a.pdf")
    assert figure.axes[0].lines[0].get_xydata()[0].tolist() == [0, 1050]
    assert set(panel(figure, "Spectrum").images[0].get_array().argmax(axis=0)) == {19}
    assert (tmp_path / "a.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("pekeris --out a.txt", "must end in .png"),
        ("nothing --out a.png", "no file, data set or bundled scenario"),
        ("bare.nc --out a.png", "no labels, matrices or spectra"),
        ("bare.nc -D frequency=5 --out a.png", "this is a data set"),
        ("pekeris -D water.depth=50 --out a.png", "under the seabed"),
    ],
)
def test_what_cannot_be_drawn_is_named(command, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    xr.Dataset({"other": ("sample", [1.0])}).to_netcdf("bare.nc")
    assert message in command("plot", *arguments.split(), fails=True)
    assert not list(tmp_path.glob("a.*"))

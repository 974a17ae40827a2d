import json

import numpy as np
import pytest
import soundfile
import xarray as xr

import uwsim
from uwsim import InputError
from uwsim.recordings import segments

RATE = 1000
TIMES = np.arange(12 * RATE) / RATE
DEPTHS = [10, 30, 50]
FIELD = np.array([[0.3, 0.2j, -0.1 - 0.1j], [0.1j, -0.25, 0.15 + 0.05j]])  # [frequency, phone]


def tones(field, frequencies, times=TIMES):
    return (field.T @ np.exp(2j * np.pi * np.outer(frequencies, times))).real


def matrices(field):
    return field[:, :, None] * field[:, None].conj()


@pytest.mark.parametrize("kind", [">f4", "<f4", "wav"])
def test_a_known_field_comes_back(sio_file, tmp_path, command, kind):
    sound, path = tones(FIELD, [100, 237.4]), tmp_path / "é a.wav"
    if kind == "wav":
        soundfile.write(path, sound.T, RATE, "FLOAT")
    else:
        path = sio_file(sound, dtype=kind)
    options = f"--sample-rate {RATE} --frequency 100,237.4 --phone-depths 10,30,50 --snapshots 5".split()
    assert command("ingest", path, "--out", tmp_path / "out.nc", *options).exit_code == 0
    data = uwsim.open_dataset(tmp_path / "out.nc")
    assert data["time"].values.tolist() == [0, 5]
    assert np.allclose(data["pcsdm"], matrices(FIELD), atol=5e-5)
    with xr.open_dataset(tmp_path / "out.nc") as plain:
        assert plain["pcsdm"].dims == ("sample", "frequency", "phone", "phone2", "ri")


def test_a_later_arrival_lags_in_phase_as_exp_minus_ikr(sio_file):
    delay = 1.25e-3
    sound = np.cos(2 * np.pi * 100 * np.array([TIMES, TIMES - delay]))
    data = uwsim.ingest(
        sio_file(sound), sample_rate=RATE, frequency=100, phone_depths=[1, 2], store="snapshots"
    )
    assert np.allclose(data["snapshots"][:, 0, 0], [1, np.exp(-2j * np.pi * 100 * delay)], atol=1e-4)


def test_a_scenario_supplies_the_array_and_its_mode_filter(sio_file):
    overrides = {
        "frequency": 100,
        "array.depths": DEPTHS,
        "source.reference_depth": 20,
        "signal.snapshots": 4,
    }
    scenario = uwsim.load_scenario("pekeris", overrides)
    path = sio_file(tones(FIELD[:1], [100]))
    data = uwsim.ingest(path, env=scenario, sample_rate=RATE, store="pcsdm,mcsdm", source_depth=40)
    assert data["submerged"].values.tolist() == [1, 1, 1]
    assert np.allclose(data["mcsdm"][0], matrices(FIELD[:1] @ uwsim.mode_filter(scenario)[0].T), rtol=1e-3)
    assert uwsim.load_scenario(json.loads(data.attrs["scenario"])) == scenario
    assert uwsim.ingest(path, env=scenario, sample_rate=RATE, channels=[3, 1])[
        "phone_depth"
    ].values.tolist() == [50, 10]


@pytest.mark.parametrize("segment", [1, 4])
@pytest.mark.parametrize("speed", [-4.7, -1.1, 2.5])
def test_a_shifted_tone_is_followed(sio_file, speed, segment):
    path = sio_file(tones(FIELD, np.array([100, 400]) * (1 + speed / 1500)))
    options = {"sample_rate": RATE, "frequency": [100, 400], "phone_depths": DEPTHS, "segment": segment}
    assert np.allclose(uwsim.ingest(path, **options)["pcsdm"], matrices(FIELD), rtol=0.01)
    assert abs(uwsim.ingest(path, max_speed=0, **options)["pcsdm"][0, 1, 0, 0]) < 0.95 * abs(FIELD[1, 0]) ** 2


def test_a_louder_line_beside_the_band_is_not_followed(sio_file):
    path = sio_file(tones(FIELD * [[1], [8]], [385.6, 388.6]))
    data = uwsim.ingest(path, sample_rate=RATE, frequency=385, phone_depths=DEPTHS, max_speed=8)
    assert np.allclose(data["pcsdm"].mean("sample"), matrices(FIELD[:1]), atol=0.01)


@pytest.mark.parametrize("frequency", [3.0, 497.0])
def test_tones_at_the_ends_of_the_spectrum(sio_file, frequency):
    data = uwsim.ingest(
        sio_file(tones(FIELD[:1], [frequency])), sample_rate=RATE, frequency=frequency, phone_depths=DEPTHS
    )
    assert np.allclose(data["pcsdm"], matrices(FIELD[:1]), atol=1e-4)


@pytest.mark.parametrize("block_values", [1 << 21, 7000])
def test_spectrum_and_snapshots_in_blocks_of_any_size(sio_file, monkeypatch, block_values):
    monkeypatch.setattr(segments, "_BLOCK_VALUES", block_values)
    sound = tones(FIELD, [100, 200]) + np.random.default_rng(0).normal(0, 1e-3, (3, len(TIMES)))
    path = sio_file(sound)
    magnitude = abs(np.fft.rfft(sound.reshape(3, 12, RATE)))[..., 1:].swapaxes(0, 1)
    single = uwsim.ingest(path, sample_rate=RATE)
    assert single["bin"].values.tolist() == list(range(1, 501))
    assert np.allclose(single["spectrum"], magnitude, atol=1e-4)
    both = uwsim.ingest(
        path,
        sample_rate=RATE,
        snapshots=3,
        store="spectrum,snapshots",
        frequency=[100, 200],
        phone_depths=DEPTHS,
    )
    assert np.allclose(both["spectrum"], magnitude.reshape(4, 3, 3, -1).mean(axis=1), atol=1e-4)
    assert np.allclose(both["snapshots"], FIELD[:, None], atol=1e-3)


def deployment(folder, starts, seconds, rate=20):
    """Files whose level is their number, in reverse order."""
    paths = [
        folder / f"6741.240513{start // 3600:02}{start // 60 % 60:02}{start % 60:02}.wav" for start in starts
    ]
    for number, path in enumerate(paths, 1):
        soundfile.write(path, number * np.cos(np.pi / 2 * np.arange(seconds * rate)), rate, "FLOAT")
    return paths[::-1]


def levels(data):
    return (data["spectrum"][:, 0].sel(bin=5) / 10).values


def test_jitter_joins_files_and_a_gap_parts_them(tmp_path):
    options = {"time_format": "%y%m%d%H%M%S", "snapshots": 400}
    joined = uwsim.ingest(deployment(tmp_path, [0, 601], 600), **options)
    assert joined["time"].values.tolist() == [0, 400, 800]
    assert np.allclose(levels(joined), [1, 1.5, 2])
    parted = uwsim.ingest(deployment(tmp_path, [0, 607], 600), **options)
    assert parted["time"].values.tolist() == [0, 607]
    assert np.allclose(levels(parted), [1, 2])


def test_jitter_does_not_add_up(tmp_path):
    data = uwsim.ingest(
        deployment(tmp_path, range(0, 6010, 601), 600), time_format="%y%m%d%H%M%S", snapshots=600
    )
    assert abs(data["time"] - 601 * np.arange(10)).max() <= 2


def test_duty_cycle(tmp_path):
    data = uwsim.ingest(deployment(tmp_path, range(0, 2100, 300), 30), time_format="%y%m%d%H%M%S")
    assert data["time"].values[[29, 30]].tolist() == [29, 300]
    assert data["split"].values[::30].tolist() == [0, 0, 2, 0, 0, 1, 0]
    assert data.attrs["start_time"] == "2024-05-13T00:00:00+00:00"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"time_format": "%y%m%d%H%M%S"}, "starts 10 s before"),
        ({}, "Several files need --time-format"),
        ({"time_format": "%Y-%m-%d"}, "finds no times"),
        ({"time_format": "%Q"}, "must be made of"),
        ({"start": "2024-05-13", "sample_rate": 50}, "sample rate of 20 Hz"),
    ],
)
def test_bad_deployment(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        uwsim.ingest(deployment(tmp_path, [0, 20], 30), **options)


def test_splits():
    times = np.arange(840.0)
    assert uwsim.split_samples(times, "every:4")[:5].tolist() == [0, 2, 2, 2, 0]
    by_minute = uwsim.split_samples(times).reshape(14, 60)
    assert (by_minute == np.array([0, 0, 2, 0, 0, 1, 0] * 2)[:, None]).all()
    assert set(uwsim.split_samples(times[:20])) == {0, 1, 2}


def test_the_fingerprint_follows_the_sound_and_not_its_name(sio_file):
    def fingerprint(sound, name, **options):
        return uwsim.ingest(sio_file(sound, name), sample_rate=RATE, **options).attrs["fingerprint"]

    sound = tones(FIELD, [100, 200])
    assert fingerprint(sound, "a.sio") == fingerprint(sound, "b.sio.gz", split="every:2")
    assert (
        fingerprint(2 * sound, "a.sio")
        != fingerprint(sound, "a.sio")
        != fingerprint(sound, "a.sio", segment=2)
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "Give --sample-rate"),
        ("--sample-rate nan", "--sample-rate must be positive"),
        ("--sample-rate 1000 --frequency 600 --phone-depths 1,2,3", "Nyquist"),
        ("--sample-rate 1000 --frequency 100 --phone-depths 1,2", "gives 2 depths, but"),
        ("--sample-rate 1000 --frequency 100", "Give --phone-depths"),
        ("--sample-rate 1000 --frequency 100,100.5 --phone-depths 1,2,3", "--segment of at least 4 s"),
        ("--sample-rate 1000 --frequency 100 --phone-depths 1,2,3 --store mcsdm", "Give --env"),
        ("--sample-rate 1000 --store pcsdm --phone-depths 1,2,3", "Give --frequency"),
        ("--sample-rate 1000 --channels 4", "channels 1 to 3"),
        ("--sample-rate 1000 --channels 0", "counted from 1"),
        ("--sample-rate 1000 --snapshots 13", "lasts 12 s"),
        ("--sample-rate 1000 --segment 0.001", "Lengthen"),
        ("--sample-rate 1000 --split half", "blocks:SECONDS or every:K"),
        ("--sample-rate 1000 --start 01/02/2024", "more than one time"),
        ("--sample-rate 1000 --out sound.sio", "must end in .nc"),
    ],
)
def test_bad_options(sio_file, tmp_path, command, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    result = command("ingest", sio_file(tones(FIELD, [100, 200])), "--out", "out.nc", *options.split())
    assert result.exit_code and message in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["sound.sio"]


def test_a_channel_with_nan_is_named(sio_file):
    sound = tones(FIELD, [100, 200])
    sound[1, 5000] = np.nan
    with pytest.raises(InputError, match="channel 2"):
        uwsim.ingest(sio_file(sound), sample_rate=RATE)
    assert np.isfinite(uwsim.ingest(sio_file(sound), sample_rate=RATE, channels=[1, 3])["spectrum"]).all()

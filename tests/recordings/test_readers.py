import struct

import numpy as np
import pytest
import soundfile

import uwsim
from uwsim import InputError

SOUND = np.random.default_rng(0).integers(-30_000, 30_000, (3, 1000))
SAGA = """A title
 170.5 -28.6 dB
 2
 30.0
 10.0
 1 1 (2.0,0.0)
 1 2 (0.5,-1.0D-01)
 2 1 (0.5,1.0E-01)
 2 2 (1.0,0.0)
"""


@pytest.mark.parametrize("name", ["a.sio", "a.sio.gz"])
@pytest.mark.parametrize("dtype", [">i2", "<i2", ">i4", "<i4", ">f4", "<f4"])
def test_any_span_and_channels_of_sio(sio_file, name, dtype):
    path = sio_file(SOUND, name, dtype)
    assert np.array_equal(uwsim.read_sound(path), SOUND)
    for start, stop in [(128, 256), (256, 257), (127, 385), (999, 1000), (5, 5)]:
        assert np.array_equal(uwsim.read_sound(path, start, stop, [3, 1]), SOUND[[2, 0], start:stop])


@pytest.mark.parametrize("name", ["a.sio", "a.sio.gz"])
@pytest.mark.parametrize("dtype", [">i2", "<i4", "<f4"])
def test_written_sio_reads_back(tmp_path, name, dtype):
    uwsim.write_sio(tmp_path / name, SOUND.astype(dtype), record_bytes=256)
    assert np.array_equal(uwsim.read_sound(tmp_path / name), SOUND)


@pytest.mark.parametrize("name", ["a.sio", "a.sio.gz"])
@pytest.mark.parametrize("kept", [0, 60, -2000, -3])
def test_truncated_sio_is_refused_and_writes_nothing(sio_file, tmp_path, name, kept):
    path = sio_file(SOUND, name)
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(InputError, match="truncated"):
        uwsim.ingest(path, tmp_path / "out.nc", sample_rate=300)
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("offset", "value", "message"),
    [
        (4, 2**31 - 1, "header describes"),
        (4, 3, "cannot hold"),
        (8, 2**30, "limit"),
        (12, 10**6, "limit"),
        (12, 0, "damaged"),
        (16, 8, "int16, int32 or float32"),
        (24, 2**31 - 1, "cannot hold"),
    ],
)
def test_false_sio_header(sio_file, offset, value, message):
    path = sio_file(SOUND)
    content = bytearray(path.read_bytes())
    struct.pack_into(">i", content, offset, value)
    path.write_bytes(content)
    with pytest.raises(InputError, match=message):
        uwsim.read_sound(path)


def test_sio_longer_than_its_header_says(sio_file):
    path = sio_file(SOUND)
    path.write_bytes(path.read_bytes() + bytes(512))
    with pytest.raises(InputError, match="disagrees with its header"):
        uwsim.read_sound(path)


@pytest.mark.parametrize("name", ["a.wav", "a.FLAC", "a.rf64", "a.w64", "a.aiff"])
def test_audio_reads_back_and_is_refused_when_cut_in_half(tmp_path, name):
    path, sound = tmp_path / name, np.tile(SOUND, 20)
    soundfile.write(path, sound.T.astype(np.int16), 1000)
    assert np.array_equal(uwsim.read_sound(path, 10, 9000, [2]) * 2**15, sound[[1], 10:9000])
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(InputError, match="truncated"):
        uwsim.ingest(path)


@pytest.mark.parametrize(
    "text",
    [
        SAGA,
        "\ufeff\n\n" + SAGA.replace("\n", "\r\n"),
        SAGA.replace("A title", ""),
        "! note\n" + SAGA.replace("A title", "26 Oct"),
    ],
)
def test_saga(tmp_path, text):
    (tmp_path / "cov.in").write_bytes(text.encode())
    data = uwsim.ingest(tmp_path / "cov.in")
    assert data["frequency"].values.tolist() == [170.5]
    assert data["phone_depth"].values.tolist() == [30, 10]
    assert np.allclose(data["pcsdm"], [[[[2, 0.5 - 0.1j], [0.5 + 0.1j, 1]]]])


def test_a_repeated_frequency_starts_the_next_sample(tmp_path):
    pair = SAGA + SAGA.replace("170.5", "175")
    (tmp_path / "cov.in").write_text(pair + pair.replace("(1.0,", "(3.0,"))
    data = uwsim.ingest(tmp_path / "cov.in", frequency=175, channels=[2])
    assert data["pcsdm"].values.tolist() == [[[[1]]], [[[3]]]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SAGA[:-16], "truncated"),
        (SAGA[:-4], "line 9: the element is cut short"),
        (SAGA.replace(" 2 1 ", " 1 2 "), "line 7: this element comes twice"),
        (SAGA.replace(" 2 1 ", " 3 1 "), "line 8: rows and columns"),
        (SAGA.replace("2.0,", "NaN,"), "line 6"),
        (SAGA.replace(" 2\n", " 999999999\n"), "limit"),
        (SAGA + SAGA.replace("30.0", "31.0"), "phones differ"),
        ("", "expected a SAGA"),
    ],
)
def test_bad_saga(tmp_path, text, message):
    (tmp_path / "cov.in").write_text(text)
    with pytest.raises(InputError, match=message):
        uwsim.ingest(tmp_path / "cov.in")


def test_elba(shared_data):
    data = uwsim.ingest(shared_data / "elba1993" / "elbard.in")
    assert data["pcsdm"].shape == (1, 3, 48, 48)
    assert np.allclose(data["frequency"], [164.7949, 169.9219, 175.0488], atol=1e-3)
    assert np.allclose(data["phone_depth"], 111.7 - 2 * np.arange(48))
    matrices = data["pcsdm"].values[0]
    assert matrices[0, 0, 1] == np.complex64(1.7597134e-3 - 4.6379366e-5j)
    assert np.allclose(matrices, matrices.conj().swapaxes(1, 2))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("name", ["a.sio", "a.sio.gz", "a.wav", "cov.in"])
def test_fuzzed_files_give_a_result_or_our_error(sio_file, tmp_path, name):
    path, random = tmp_path / name, np.random.default_rng(1)
    if name == "cov.in":
        path.write_text(SAGA * 2)
    elif name == "a.wav":
        soundfile.write(path, SOUND.T.astype(np.int16), 200)
    else:
        sio_file(SOUND, name)
    clean, refused = np.frombuffer(path.read_bytes(), np.uint8), 0
    alphabet = list(b"0123456789-.,()e \n") if name == "cov.in" else range(256)
    for _ in range(200):
        content = clean[: random.choice([len(clean), random.integers(1, len(clean))], p=[0.8, 0.2])].copy()
        content[random.integers(min(len(content), 190 if name == "cov.in" else 48), size=2)] = random.choice(
            alphabet, 2
        )
        path.write_bytes(content.tobytes())
        try:
            uwsim.ingest(path, **({"sample_rate": 200} if "sio" in name else {}))
        except InputError:
            refused += 1
    assert 0 < refused < 200

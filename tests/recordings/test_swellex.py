import http.server
import io
import tarfile
import threading

import numpy as np
import pytest

import uwsim
from uwsim import InputError, UwsimError
from uwsim.swellex.simulate import write_standin

RECORDING, TABLE = "J1312315.vla.21els.sio.gz", "SproulToVLA.S5.txt"
RANGES = b" Jday Time  Duration Range(km)\n  131 23:15    0      8.6\n  131 23:17    2      8.0\n"


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    for module in ("fetch", "convert"):
        monkeypatch.setattr(f"uwsim.swellex.{module}.fetched_folder", lambda: tmp_path / "cache")


@pytest.fixture
def archive(sio_file, monkeypatch):
    """A server on loopback, which breaks off the files named in `cut`."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as tar:
        member = tarfile.TarInfo(f"../RangeEventS5/{TABLE}")
        member.size = len(RANGES)
        tar.addfile(member, io.BytesIO(RANGES))

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append(name := self.path[1:])
            if name not in server.files:
                return self.send_error(404)
            self.send_response(200)
            self.send_header("Content-Length", str(len(server.files[name])))
            self.end_headers()
            return self.wfile.write(server.files[name][: 500 if name in server.cut else None])

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        sound = np.random.default_rng(0).normal(size=(21, 3000))
        server.files = {
            RECORDING: sio_file(sound, "served.sio.gz").read_bytes(),
            "range.tar": packed.getvalue(),
        }
        server.asked, server.cut, server.url = [], [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_fetch_shows_the_terms_caches_and_feeds_convert(archive, command, tmp_path, caplog):
    for _ in range(2):
        result = command("swellex", "fetch", "--url", archive.url)
        assert result.stdout.split() == [str(tmp_path / "cache" / name) for name in (RECORDING, TABLE)]
    assert "written permission" in caplog.text
    assert archive.asked == [RECORDING, "range.tar"]
    assert command("swellex", "convert", "--out", tmp_path / "s5.nc").exit_code == 0
    data = uwsim.open_dataset(tmp_path / "s5.nc")
    assert np.allclose(data["source_range"], [8597.5, 8592.5])
    assert (data["pcsdm"].shape, data["spectrum"].shape) == ((2, 22, 21, 21), (2, 21, 750))
    assert data.attrs["origin"] == "recorded"


@pytest.mark.parametrize("fault", ["broken off", "short", "a web page"])
def test_a_bad_download_leaves_nothing_and_the_next_works(archive, tmp_path, fault):
    whole = archive.files[RECORDING]
    archive.cut = [RECORDING] if fault == "broken off" else []
    archive.files[RECORDING] = {"short": whole[:-5], "a web page": b"<html>"}.get(fault, whole)
    with pytest.raises(UwsimError, match=RECORDING):
        uwsim.fetch_swellex(out=tmp_path / "data", url=archive.url)
    assert not list((tmp_path / "data").iterdir())
    archive.cut, archive.files[RECORDING] = [], whole
    assert uwsim.fetch_swellex(out=tmp_path / "data", url=archive.url)[0].read_bytes() == whole


def test_the_recording_is_kept_when_the_range_table_is_missing(archive, caplog):
    del archive.files["range.tar"]
    assert [path.name for path in uwsim.fetch_swellex(url=archive.url)] == [RECORDING]
    assert "--track" in caplog.text


@pytest.mark.parametrize(
    ("event", "name", "expected"),
    [
        # By minute of the recording. S5 lacks minute 13 and crosses midnight; S59 starts a minute late.
        (
            "S5",
            "J1312315.sio",
            {1: 8502, 13: (6891 + 6573) / 2, 15: 6423, 45: 2196, 59: 903, 75: 2608, 79: np.nan},
        ),
        ("S59", "J1341145.sio", {0.6: np.nan, 1: 3242, 9: 2136, 11: 1866, 21: 961, 65: 2789}),
    ],
)
def test_the_real_range_tables(shared_data, sio_file, event, name, expected):
    table = shared_data / "swellex96" / "range" / f"SproulToVLA.{event}.txt"
    # A slow sample rate keeps the file small. The samples' middles fall on whole minutes, and between them.
    path = sio_file(np.ones((21, 80 * 60)), name)
    data = uwsim.convert_swellex(path, sample_rate=1, segment=24, store="spectrum", track=table)
    ranges = data["source_range"].assign_coords(sample=(data["time"].values + 12) / 60)
    assert np.allclose(ranges.sel(sample=list(expected)), list(expected.values()), equal_nan=True)


def test_the_wrong_event_or_array_is_refused(sio_file):
    with pytest.raises(InputError, match="from event S59"):
        uwsim.convert_swellex(sio_file(np.ones((21, 1500)), "J1341145.vla.sio"), event="S5")
    with pytest.raises(InputError, match="22 channels"):
        uwsim.convert_swellex(sio_file(np.ones((22, 1500))))
    with pytest.raises(InputError, match="swellex fetch"):
        uwsim.convert_swellex()
    with pytest.raises(InputError, match="only S5"):
        write_standin("unwritten.sio", event="S59")


def test_the_stand_in_never_replaces_a_real_recording(sio_file):
    with pytest.raises(InputError, match="did not simulate"):
        write_standin(sio_file(np.ones((21, 10)), RECORDING))

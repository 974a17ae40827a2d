"""Converting a full-size S5 file, beside reading it whole and calling scipy.signal on it. Whole processes."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from .timing import best_of, print_table

MAKE = """
import sys, numpy as np, uwsim
sound = np.random.default_rng(0).standard_normal((21, 4500 * 1500), np.float32).astype(">f4")
for path in sys.argv[1:]:
    uwsim.write_sio(path, sound)
"""
# It measures the tones in their nearest bins without following them, and saves bare arrays.
PEER = """
import gzip, sys, numpy as np, scipy.signal
path, out, store = sys.argv[1:]
raw = np.frombuffer((gzip.open if path.endswith(".gz") else open)(path, "rb").read(), ">f4", offset=8192)
sound = raw.reshape(-1, 21, 2048).transpose(1, 0, 2).astype(np.float32, order="C").reshape(21, -1)[:, : 4500 * 1500]
fft = scipy.signal.spectrogram(sound, 1500, "boxcar", 1500, 0, detrend=False, mode="complex")[2].transpose(2, 0, 1)
with open(out, "wb") as file:
    np.save(file, np.ascontiguousarray(abs(fft[..., 1:])))
    if "pcsdm" in store:
        tones = fft[..., [49, 64, 79, 94, 112, 130, 148, 166, 201, 235, 283, 338, 388]].swapaxes(1, 2).copy()
        np.save(file, tones[..., None] * tones[..., None, :].conj())
"""


def run(peaks: dict[str, float], name: str, out: Path, *arguments: object) -> None:
    """Run Python, note its peak memory in MB, and remove what it wrote."""
    process = subprocess.Popen(
        [sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, f"{name} failed"
    peaks[name] = max(peaks.get(name, 0), usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6)
    out.unlink()


def main() -> None:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        plain, gzipped, out = (Path(folder) / name for name in ("s5.sio", "s5.sio.gz", "s5.nc"))
        subprocess.run([sys.executable, "-c", MAKE, plain, gzipped], check=True)
        for path, store in ((plain, "spectrum"), (plain, "pcsdm,spectrum"), (gzipped, "spectrum")):
            convert = (
                "-m",
                "uwsim",
                "swellex",
                "convert",
                path,
                "--source",
                "deep",
                "--store",
                store,
                "--out",
                out,
            )
            peaks: dict[str, float] = {}
            rivals = {"uwsim": convert, "scipy": ("-c", PEER, path, out, store)}
            seconds = best_of(
                {name: partial(run, peaks, name, out, *each) for name, each in rivals.items()}, 3
            )
            figures = [f"{seconds[name]:.2f} s, {peaks[name]:,.0f} MB" for name in rivals]
            rows.append([path.name, store, *figures, f"{seconds['scipy'] / seconds['uwsim']:.1f}"])
    print_table(["File", "Stored", "uwsim swellex convert", "Read whole, scipy.signal", "Times faster"], rows)


if __name__ == "__main__":
    main()

"""Converting a full-size S5 file, beside reading it whole and calling scipy.signal on it. Whole processes."""

import tempfile
from pathlib import Path

from .timing import Python, command, least_costs, print_table

MAKE = """
import sys, numpy as np, uwsim
sound = np.random.default_rng(0).standard_normal((21, 4500 * 1500), np.float32).astype(">f4")
for path in sys.argv[1:]:
    uwsim.write_sio(path, sound)
"""
# It measures the tones in their nearest bins without following them, and saves bare arrays.
PEER = """
import gzip, sys, numpy as np, scipy.signal
path, store = sys.argv[1:]
raw = np.frombuffer((gzip.open if path.endswith(".gz") else open)(path, "rb").read(), ">f4", offset=8192)
sound = raw.reshape(-1, 21, 2048).transpose(1, 0, 2).astype(np.float32, order="C").reshape(21, -1)[:, : 4500 * 1500]
fft = scipy.signal.spectrogram(sound, 1500, "boxcar", 1500, 0, detrend=False, mode="complex")[2].transpose(2, 0, 1)
with open("s5.npy", "wb") as file:
    np.save(file, np.ascontiguousarray(abs(fft[..., 1:])))
    if "pcsdm" in store:
        tones = fft[..., [49, 64, 79, 94, 112, 130, 148, 166, 201, 235, 283, 338, 388]].swapaxes(1, 2).copy()
        np.save(file, tones[..., None] * tones[..., None, :].conj())
"""


def row(path: Path, store: str) -> list[object]:
    convert = command("swellex", "convert", path, "--source", "deep", "--store", store, "--out", "s5.nc")
    ours, peer = least_costs(convert, Python(["-c", PEER, path, store]))
    return [path.name, store, ours, peer, f"{peer.seconds / ours.seconds:.1f}"]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        plain, gzipped = Path(folder, "s5.sio"), Path(folder, "s5.sio.gz")
        Python(["-c", MAKE, plain, gzipped]).run()
        print_table(
            ["File", "Stored", "uwsim swellex convert", "Read whole, scipy.signal", "Times faster"],
            map(row, (plain, plain, gzipped), ("spectrum", "pcsdm,spectrum", "spectrum")),
        )


if __name__ == "__main__":
    main()

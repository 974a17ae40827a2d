"""Running a plan's cells, each at most once."""

import hashlib
import json
import logging
import shutil
import time
from pathlib import Path
from typing import Any

import numpy as np

import uwsim

from ..data.reader import Batch, PathLike
from ..data.sensors import Sensors
from ..data.sources import TUNING_STRIDE, taken
from ..ranging.ranger import CueRanger
from ..ranging.scoring import errors
from ..ranging.zhu import EncoderMlp
from .plan import DEFAULT, PLANS, SHARES, Cell, Plan
from .recording import Recording, load_recording
from .report import write_report

log = logging.getLogger(__name__)


def reproduce(
    out: PathLike, *, quick: bool = False, data: PathLike | None = None, small: bool = False
) -> Path:
    """Run the paper's grid, or a smaller one, and return the path of the report. A second run resumes.

    `data` is the recording of S5, as an SIO file or as a data set from `uwsim swellex convert`. Without it, the
    simulated stand-in is used.
    """
    plan = PLANS["quick" if quick else "small" if small else "paper"]
    if plan.name == "paper":
        log.warning(
            "The paper's grid takes days. --small takes about 20 minutes, and --quick a minute or two."
        )
    Path(out).mkdir(parents=True, exist_ok=True)
    return run(plan, load_recording(data), Path(out))


def run(plan: Plan, recording: Recording, out: Path) -> Path:
    """Results are filed under a digest of the data and the cell, so those of another run are never taken up."""
    data = recording.spectra[::97].tobytes() + recording.ranges.tobytes()
    folder = out / "results" / hashlib.sha256(data).hexdigest()[:12]
    checkpoints = folder / f"{plan.name}-checkpoints"
    cells, results = list(dict.fromkeys(plan.cells())), {}
    for number, cell in enumerate(cells, 1):
        path = folder / f"{hashlib.sha256(repr(cell).encode()).hexdigest()[:12]}.json"
        if not path.exists():
            log.info("%d of %d: %s", number, len(cells), cell)
            result = {"cell": repr(cell), **run_cell(cell, recording, checkpoints)}
            with uwsim.written_whole(path) as temporary:
                temporary.write_text(json.dumps(result))
        results[cell] = json.loads(path.read_text())
    shutil.rmtree(checkpoints, ignore_errors=True)
    return write_report(out, plan, recording, results)


def run_cell(cell: Cell, recording: Recording, checkpoints: Path) -> dict[str, Any]:
    rows = recording.rows(cell.phone, cell.size.stride)
    known, labelled = np.isfinite(rows["source_range"]), cell.labelled(rows["time"])
    train, test = np.flatnonzero(known & labelled), np.flatnonzero(known & ~labelled)
    if cell.size.test_rows and len(test) > cell.size.test_rows:
        test = test[np.linspace(0, len(test) - 1, cell.size.test_rows).astype(int)]
    model, seconds = _trained(cell, recording.sensors, rows, train, checkpoints)
    truth = rows["source_range"][test]
    predicted = [
        model.predict_batch({"spectrum": spectra[test]})["range_m"]
        for spectra in recording.spectra[:: cell.size.stride].swapaxes(0, 1)
    ]
    track = np.array([rows["time"][test], predicted[cell.phone - 1], truth]).round(1).tolist()
    return {"mse": [errors(each, truth)["mse_km2"] for each in predicted], "track": track, **seconds}


def _trained(
    cell: Cell, sensors: Sensors, rows: Batch, train: np.ndarray, checkpoints: Path
) -> tuple[CueRanger | EncoderMlp, dict[str, float]]:
    if cell.scheme == DEFAULT:
        ranger, started = CueRanger("range", "cues", sensors, 0, {}), time.process_time()
        tuning = slice(1, None, TUNING_STRIDE)
        ranger.fit_rows(taken(rows, np.delete(train, tuning)), taken(rows, train[tuning]))
        return ranger, {"total": time.process_time() - started}
    supervised = cell.scheme == "Supervised"
    options = {
        "structure": cell.structure,
        "selection": cell.selection,
        "supervised": supervised,
        "epochs": cell.size.supervised_epochs[SHARES.index(cell.share)]
        if supervised
        else cell.size.mlp_epochs,
        "autoencoder_epochs": cell.size.autoencoder_epochs,
    }
    model = EncoderMlp("range", "encoder-mlp", sensors, 0, options)
    model.fit_rows(taken(rows, train), rows["spectrum"], checkpoints=checkpoints)
    seconds = {
        step: model.report[step]["seconds"] for step in ("step_one", "step_two") if step in model.report
    }
    return model, seconds | {"total": sum(seconds.values())}

"""A saved model: one zip archive of JSON, safetensors and skops files. Loading runs no code from it."""

import json
import zipfile
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

import uwsim

from .data.history import History
from .data.reader import PathLike
from .data.sensors import Sensors
from .model import Model
from .registry import model_class

FORMAT_VERSION = 1
HEADER, ARRAYS = "model.json", "arrays.safetensors"
# In the header, {"$stored": kind, "name": name} stands for a value that is kept in another member.
MARK = "$stored"


def check_place(path: PathLike) -> None:
    """Refuse, before any long work, a path that cannot be written or that holds anything but a model."""
    path = Path(path)
    if path.is_dir() or (path.exists() and path.stat().st_size and not _is_model(path)):
        raise uwsim.InputError(f"{path} is not a model, and would be overwritten. Choose another name.")
    uwsim.check_writable(path.parent)


def _is_model(path: Path) -> bool:
    return zipfile.is_zipfile(path) and zipfile.Path(path, HEADER).exists()


def save_model(model: Model, path: PathLike) -> None:
    """Write everything that the model needs to predict."""
    check_place(path)
    arrays: dict[str, np.ndarray] = {}
    members: dict[str, bytes] = {}

    def packed(value: Any, name: str) -> Any:
        if isinstance(value, dict):
            return {key: packed(item, f"{name}/{key}") for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [packed(item, f"{name}/{index}") for index, item in enumerate(value)]
        if isinstance(value, np.generic):
            return value.item()
        if hasattr(value, "get_params"):
            import skops.io

            members[f"{name}.skops"] = skops.io.dumps(value)
            return {MARK: "estimator", "name": f"{name}.skops"}
        if hasattr(value, "__array__"):
            kind = "array" if isinstance(value, np.ndarray) else "tensor"
            array = value if kind == "array" else value.numpy(force=True)
            is_complex = np.iscomplexobj(array)
            # safetensors writes an array's memory as it lies, whatever its strides.
            arrays[name] = (np.stack([array.real, array.imag], -1) if is_complex else array).copy(order="C")
            return {MARK: kind, "name": name, "complex": is_complex}
        return value

    header = {
        "format_version": FORMAT_VERSION,
        "package_version": uwsim.__version__,
        "task": model.task,
        "name": model.name,
        "seed": model.seed,
        "options": model.options,
        "sensors": asdict(model.sensors),
        "history": asdict(model.history),
        "scenario": model.scenario,
        "state": model.state(),
    }
    members[HEADER] = json.dumps(
        {key: packed(value, key) for key, value in header.items()}, indent=1
    ).encode()
    members[ARRAYS] = safetensors.numpy.save(arrays)
    with uwsim.written_whole(path) as temporary, zipfile.ZipFile(temporary, "w") as archive:
        for name, content in members.items():
            # A ZipInfo has a fixed date, so that equal models are equal files.
            archive.writestr(zipfile.ZipInfo(name), content)


def load_model(path: PathLike) -> Model:
    """The model that `uwlearn train` saved at `path`."""
    try:
        with zipfile.ZipFile(path) as archive:
            return _read(archive, path)
    except OSError as error:
        raise uwsim.InputError(f"cannot read the model {path}: {error.strerror}") from None
    except (uwsim.UwsimError, ImportError):
        raise
    except Exception as error:
        # Four libraries read the file, and each fails on a damaged one in its own ways.
        raise uwsim.InputError(
            f"{path} is not a model from uwlearn train, or is damaged ({type(error).__name__}: {error})"
        ) from None


def as_model(model: Model | PathLike) -> Model:
    return model if isinstance(model, Model) else load_model(model)


def _read(archive: zipfile.ZipFile, path: PathLike) -> Model:
    header = json.loads(archive.read(HEADER))
    if header["format_version"] > FORMAT_VERSION:
        raise uwsim.InputError(
            f"{path} has model format version {header['format_version']}, and this uwlearn reads up to "
            f"version {FORMAT_VERSION}. Upgrade uwsim."
        )
    kind = model_class(header["task"], header["name"])
    arrays = safetensors.numpy.load(archive.read(ARRAYS))

    def unpacked(value: Any) -> Any:
        if isinstance(value, list):
            return [unpacked(item) for item in value]
        if not isinstance(value, dict):
            return value
        if MARK not in value:
            return {key: unpacked(item) for key, item in value.items()}
        if value[MARK] == "estimator":
            import skops.io

            return skops.io.loads(archive.read(value["name"]), trusted=["sklearn.tree._tree.Tree"])
        array = arrays[value["name"]]
        array = array[..., 0] + 1j * array[..., 1] if value["complex"] else array
        if value[MARK] == "array":
            return array
        import torch

        return torch.tensor(array)

    header = unpacked(header)
    saved = header["sensors"]
    sensors = Sensors(tuple(saved["frequency"]), tuple(saved["phone_depth"]), saved["phone"])
    model: Model = kind(header["task"], header["name"], sensors, header["seed"], header["options"])
    model.history, model.scenario = History(**header["history"]), header["scenario"]
    model.restore(header["state"])
    return model

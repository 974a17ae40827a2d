import email
import os
import shutil
import subprocess
import sys
import zipfile
from importlib.metadata import distribution
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).resolve().parents[1]
FOLDERS = {"uwsim": "uwsim", "uwlearn": "uwlearn", "environments": "uwsim/environments"}


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The wheel, built from a copy so that no stale file gets in, and unpacked as pip would."""
    source, site = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("site")
    for name in FOLDERS:
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    subprocess.run([sys.executable, "-m", "build", "--wheel", "--no-isolation", source], check=True, cwd=site)
    with zipfile.ZipFile(next(source.glob("dist/*.whl"))) as wheel:
        wheel.extractall(site)
    return site


def files(folder):
    return {path.relative_to(folder) for path in folder.rglob("*.*") if "__pycache__" not in path.parts}


def needed(installed, *extras):
    """The names of all that pip brings with the wheel and these extras."""
    metadata = email.message_from_bytes(next(installed.glob("*.dist-info/METADATA")).read_bytes())
    pending, found = [(metadata.get_all("Requires-Dist"), extras)], set()
    for requirements, chosen in pending:
        for each in map(Requirement, requirements or ()):
            wanted = not each.marker or any(each.marker.evaluate({"extra": extra}) for extra in ("", *chosen))
            if wanted and (key := (canonicalize_name(each.name), *each.extras)) not in found:
                found.add(key)
                pending.append((distribution(each.name).requires, each.extras))
    return {name for name, *_ in found}


def test_the_wheel_holds_every_file(installed):
    for name, place in FOLDERS.items():
        assert files(ROOT / name) <= files(installed / place)


def test_its_command_finds_a_bundled_scenario_outside_the_checkout(installed, tmp_path):
    script = """
from importlib.metadata import distribution
from uwsim.scenario.load import BUNDLED
print(BUNDLED["maple4"])
distribution("uwsim").entry_points["uwsim"].load()(["convert", "maple4", "--out", "maple4.env"])
"""
    environment = os.environ | {"PYTHONPATH": str(installed)}
    said = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, env=environment, text=True)
    assert Path(said.splitlines()[0]).is_relative_to(installed)
    assert "1457.6" in (tmp_path / "maple4.env").read_text()


def test_the_base_install_brings_no_learning_library(installed):
    assert needed(installed, "learn") - needed(installed) >= {"torch", "scikit-learn"}


def test_the_development_environment_is_pinned_whole(installed):
    pins = {
        canonicalize_name(pin.partition("==")[0]) for pin in (ROOT / "constraints.txt").read_text().split()
    }
    # torch's CUDA build has dependencies of its own, and pins them itself.
    unpinned = needed(installed, "learn", "cluster", "pelagic", "dev") - pins
    assert not {name for name in unpinned if not name.startswith(("nvidia", "cuda", "triton"))}

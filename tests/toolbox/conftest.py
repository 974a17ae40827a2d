import shutil
import subprocess

import numpy as np
import pytest

from uwsim import EngineError
from uwsim.engines import find_engine
from uwsim.engines.kraken import find_program

BASE_CASE = """\
'Base case'
100.0
1
'CVW'
0 0.0 100.0
  0.0 1500.0 0.0 1.0 0.0 0.0 /
  100.0 1500.0 /
'A' 0.0
  100.0 1800.0 0.0 1.8 0.0 0.0 /
0.0 1800.0
10.0
1
30.0 /
9
10.0 90.0 /
"""


@pytest.fixture
def env_file(tmp_path):
    """Write 100 m of water over a lossless half-space, with pieces of its text replaced."""

    def write(changes=None, text=BASE_CASE, name="case.env"):
        for old, new in (changes or {}).items():
            assert text.count(old) == 1, old
            text = text.replace(old, new)
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return write


@pytest.fixture
def needs():
    """Skip the test if one of these engines is not installed."""

    def check(*engines):
        try:
            for engine in engines:
                find_engine(engine)
        except EngineError as error:
            pytest.skip(str(error).partition(" in KRAKEN_BIN")[0] + "; set KRAKEN_BIN")

    return check


@pytest.fixture(params=["builtin", "kraken", "krakenc", "pelagic"])
def engine(request, needs):
    needs(request.param)
    return request.param


@pytest.fixture
def toolbox():
    """Run one of the Toolbox's own programs on the files with a path's stem."""
    try:
        programs = {name: find_program(name) for name in ("kraken", "krakenc", "field")}
    except EngineError:
        pytest.skip("needs the Acoustics Toolbox's kraken, krakenc and field; set KRAKEN_BIN")

    def run(name, path):
        subprocess.run(
            [programs[name], path.stem], cwd=path.parent, check=True, capture_output=True, timeout=120
        )

    return run


@pytest.fixture
def copied(tmp_path):
    return lambda path, name=None: tmp_path / shutil.copy(path, tmp_path / (name or path.name))


@pytest.fixture
def error():
    """The relative RMS difference of two arrays."""
    return lambda found, exact: np.linalg.norm(np.asarray(found) - np.asarray(exact)) / np.linalg.norm(exact)

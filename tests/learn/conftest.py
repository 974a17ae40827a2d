import pytest
import torch

import uwlearn
import uwsim


@pytest.fixture(scope="session", autouse=True)
def one_thread():
    """These networks are too small to share out, and the tests run side by side."""
    torch.set_num_threads(1)


@pytest.fixture(scope="session")
def site():
    """A small downward-refracting sea, with twelve phones and about ten modes."""
    return {
        "name": "small",
        "frequency": 120.0,
        "water": {"depth": 100.0, "profile": [[0, 1520.0], [40, 1485.0], [100, 1480.0]]},
        "halfspace": {"speed": 1700.0, "density": 1800.0, "attenuation": 0.5},
        "array": {"depths": {"first": 8.0, "spacing": 8.0, "count": 12}},
        "source": {
            "range": {"uniform": [3e3, 12e3]},
            "depth": {"uniform": [0, 100]},
            "reference_depth": 25.0,
        },
        "signal": {"snapshots": 10, "snr": {"uniform": [5, 10]}},
    }


@pytest.fixture(scope="session")
def train_file(site, tmp_path_factory):
    return uwsim.generate(site, 1000, out=tmp_path_factory.mktemp("data"))[0]


@pytest.fixture(scope="session")
def fresh(site):
    return uwsim.simulate(site, 1000, seed=1)


@pytest.fixture(scope="session")
def plain(fresh):
    """What a user's own data holds at the least."""
    return fresh[["pcsdm", "submerged"]].drop_vars(["mode_filter", "sample"], errors="ignore").drop_attrs()


@pytest.fixture(scope="session")
def model(train_file):
    return uwlearn.train(train_file, epochs=20)

import pytest

import uwlearn
import uwsim


@pytest.fixture(scope="session")
def site():
    """A small sea that is known only roughly, with sixteen phones and two tones."""
    return uwsim.load_scenario(
        {
            "name": "roughly-known",
            "frequency": [110.0, 170.0],
            "water": {"depth": {"uniform": [97, 103]}, "profile": [[0, 1515.0], [40, 1490.0], [100, 1485.0]]},
            "halfspace": {"speed": {"uniform": [1620, 1720]}, "density": 1800.0, "attenuation": 0.3},
            "array": {"depths": {"first": 10.0, "spacing": 5.5, "count": 16}, "tilt": {"uniform": [-1, 1]}},
            "source": {
                "range": {"uniform": [1e3, 5e3]},
                "depth": {"uniform": [5, 90]},
                "reference_depth": 30.0,
            },
            "signal": {"snapshots": 10, "snr": {"uniform": [5, 15]}},
        }
    )


@pytest.fixture(scope="session")
def fresh(site):
    return uwsim.simulate(site, 300, seed=1, store="pcsdm")


@pytest.fixture(scope="session")
def model(site):
    return uwlearn.train(env=site, task="localize", n=8000, epochs=4, oceans=64)

"""The surveys' inputs: a shelf that no other benchmark or test uses, and changes that take it to extremes."""

import numpy as np

SHELF = {
    "name": "shelf",
    "frequency": 400.0,
    "water": {
        "depth": 120.0,
        "profile": [[0, 1520], [15, 1518], [45, 1495], [120, 1490]],
        "speed_error": {"sd": 1.0, "correlation_depth": 20.0},
    },
    "layer": [{"thickness": 8.0, "speed": 1560.0, "density": 1700.0, "attenuation": 0.3}],
    "halfspace": {"speed": 1750.0, "density": 1900.0, "attenuation": 0.5},
    "array": {"depths": {"first": 5.0, "spacing": 3.0, "count": 32}},
    "source": {"range": {"uniform": [2e3, 20e3]}, "depth": {"uniform": [0, 120]}, "reference_depth": 20.0},
}

_DEPTH = np.linspace(0, 120, 5000)
CAST = np.c_[_DEPTH, 1520 - 30 * np.tanh(_DEPTH / 40) + np.random.default_rng(0).normal(0, 0.1, 5000)].round(
    3
)

CHANGES = {
    "120 m, 400 Hz, 32 phones, 10 snapshots": {},
    "4 phones": {"array.depths.count": 4},
    "256 phones": {"array.depths.count": 256, "array.depths.spacing": 0.4},
    "10 Hz": {"frequency": 10},
    "3 kHz": {"frequency": 3000},
    "30 m of water": {"water.depth": 30, "array.depths.spacing": 0.7},
    "5000 m of water": {"water.depth": 5000, "source.range": {"uniform": [20e3, 100e3]}},
    "1 snapshot": {"signal.snapshots": 1},
    "2,000 snapshots": {"signal.snapshots": 2000},
    "50 frequencies": {"frequency": np.linspace(100, 700, 50).round().tolist()},
    "A cast of 5,000 points": {"water.profile": CAST.tolist()},
    "Surface noise on a tilted array": {"signal.surface_noise": 0.5, "array.tilt": 2},
    "A slope": {"water.bathymetry": [[0, 0], [20e3, -40]]},
}

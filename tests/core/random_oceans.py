"""Seeded random oceans of many kinds, for the solver's tests."""

import numpy as np

from uwsim.oceans import Oceans

KINDS = ("summer", "winter", "mud", "two ducts", "three layers", "few modes", "deep", "rough cast")
HARD_KINDS = ("capped", "very lossy", "rigid floor", "vacuum floor", "rigid lid", "fluid lid", "gradients")


def from_nodes(frequency, nodes, **settings):
    """One ocean from rows of depth, speed, density and loss, the last being the half-space."""
    columns = np.array([nodes[0], *nodes], float).T[:, None].copy()
    return Oceans(np.array([float(frequency)]), *columns, **settings)


def random_ocean(kind, seed):
    rng = np.random.default_rng([seed, len(kind), ord(kind[0])])
    draw = rng.uniform
    depth = draw(3000, 5000) if kind == "deep" else draw(30, 220)
    if kind == "deep":
        z = np.linspace(0, depth, 30)
        x = 2 * (z - draw(800, 1400)) / 1300
        c = 1500 * (1 + 0.00737 * (x - 1 + np.exp(-x)))
    elif kind == "winter":
        z, c = np.array([0, depth]), draw(1450, 1490) + np.array([0, draw(0, 10)])
    elif kind == "two ducts":
        z, c = (
            np.linspace(0, depth, 5),
            np.array([1500, 1480, 1500, 1480 + rng.choice([0, draw(-1, 1)]), 1500]),
        )
    else:
        z = depth * np.array([0, 0.15, 0.4, 1])
        c = np.array([draw(1515, 1535), draw(1505, 1525), draw(1480, 1495), draw(1470, 1490)])
    if kind == "rough cast":
        c, z = (
            np.interp(np.linspace(0, depth, 170), z, c) + rng.normal(0, 0.5, 170),
            np.linspace(0, depth, 170),
        )
    nodes = [[at, speed, 1000, 0] for at, speed in zip(z, c, strict=True)]
    most_loss = 2.0 if kind == "very lossy" else 0.8
    for _ in range(3 if kind == "three layers" else 1):
        top, speed, density = nodes[-1][0], draw(1520, 1700), draw(1400, 2000)
        speed = draw(1420, 1480) if kind == "mud" else speed
        loss, change = draw(0.03, most_loss), draw(1, 1.3) if kind == "gradients" else 1
        base = [
            top + draw(2, 40) * (1 + 5 * (kind == "deep")),
            speed + draw(0, 80),
            density * change,
            loss / change**2,
        ]
        nodes += [[top, speed, density, loss], base]
    if kind == "capped":
        nodes += [[base[0], 1881, 2060, 0.1], [base[0] + draw(100, 800), draw(2000, 3300), 2060, 0.2]]
    nodes.append(
        [nodes[-1][0], 5200 if kind == "capped" else draw(1750, 2100), draw(1900, 2400), draw(0, most_loss)]
    )
    wavelengths = (
        draw(0.7, 3) if kind == "few modes" else draw(40, 90) if kind == "two ducts" else draw(5, 60)
    )
    settings = {
        "capped": {"max_phase_speed": draw(1550, 2200)},
        "rigid floor": {"bottom": "rigid"},
        "vacuum floor": {"bottom": "vacuum"},
        "rigid lid": {"top": "rigid"},
        "fluid lid": {"top": "halfspace"},
    }.get(kind, {})
    ocean = from_nodes(1500 * wavelengths / depth, nodes, **settings)
    if kind == "fluid lid":
        ocean.speed[0, 0], ocean.attenuation[0, 0] = draw(1600, 2200), draw(0, 0.5)
    return ocean

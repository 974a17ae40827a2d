"""Sea water's absorption of sound, and the units that attenuation comes in. Frequencies are in Hz."""

from typing import Any

import numpy as np
from numpy.polynomial.polynomial import polyval

from .oceans import DB_PER_NEPER


def thorp(frequency: Any) -> Any:
    """dB/m, by Thorp's formula as in Jensen et al., Computational Ocean Acoustics, equation 1.34."""
    squared = (frequency / 1000) ** 2
    return (3.3e-3 + 0.11 * squared / (1 + squared) + 44 * squared / (4100 + squared) + 3e-4 * squared) / 1000


def francois_garrison(frequency: Any, temperature: Any, salinity: Any, ph: Any, depth: Any) -> Any:
    """dB/m, by Francois and Garrison, JASA 72, 1879 (1982), for °C, parts per thousand and m."""
    khz, kelvin = frequency / 1000, temperature + 273
    speed = 1412 + 3.21 * temperature + 1.19 * salinity + 0.0167 * depth

    def relaxation(strength: float, at: float) -> Any:
        return strength / speed * at * khz**2 / (at**2 + khz**2)

    boric_acid = relaxation(
        8.86 * 10 ** (0.78 * ph - 5), 2.8 * (salinity / 35) ** 0.5 * 10 ** (4 - 1245 / kelvin)
    )
    magnesium_sulphate = relaxation(
        21.44 * salinity * (1 + 0.025 * temperature) * (1 - 1.37e-4 * depth + 6.2e-9 * depth**2),
        8.17 * 10 ** (8 - 1990 / kelvin) / (1 + 0.0018 * (salinity - 35)),
    )
    cold, warm = (4.937e-4, -2.59e-5, 9.11e-7, -1.5e-8), (3.964e-4, -1.146e-5, 1.45e-7, -6.5e-10)
    viscosity = np.where(temperature < 20, polyval(temperature, cold), polyval(temperature, warm))
    pure_water = viscosity * (1 - 3.83e-5 * depth + 4.9e-10 * depth**2) * khz**2
    return (boric_acid + magnesium_sulphate + pure_water) / 1000


def per_wavelength(attenuation: Any, unit: str, frequency: Any, speed: Any) -> Any:
    """An attenuation in dB/wavelength, dB/(m kHz), dB/m or Np/m, as dB/wavelength."""
    if unit == "dB/wavelength":
        return attenuation
    to_db_per_metre = {"dB/(m kHz)": frequency / 1000, "dB/m": 1.0, "Np/m": DB_PER_NEPER}[unit]
    return attenuation * to_db_per_metre * speed / frequency

"""The stand-in's straight tow, and the mark that tells its files from real ones."""

import numpy as np

from ..recordings.tracks import Track

MARK = "SIMULATED stand-in for SWellEx-96 S5, made by uwsim"  # the SIO header's comment
DURATION = 4500  # s
FIRST_RANGE, CLOSEST_RANGE = 8648.0, 903.0  # m
CLOSEST_TIME = 59 * 60.0  # s
SPEED = np.sqrt(FIRST_RANGE**2 - CLOSEST_RANGE**2) / CLOSEST_TIME

_ENDS = np.array([-DURATION, 2.0 * DURATION])
TRACK = Track(_ENDS, np.column_stack([SPEED * (_ENDS - CLOSEST_TIME), [CLOSEST_RANGE] * 2]))

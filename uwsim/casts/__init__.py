"""Sound speed profiles from CTD casts: one cast as it is, or many as a mean and its EOFs."""

from .cast import Cast
from .profile import read_profile
from .reader import read_casts

__all__ = ["Cast", "read_casts", "read_profile"]

"""Train, score and run source classifiers and localizers on uwsim's data sets.

The public names are listed in `__init__.pyi` and imported on first use, which keeps start-up short.
"""

import os

import lazy_loader

from .registry import needing_extra

# By default torch's idle threads spin for milliseconds, which slows training tenfold beside any other job.
os.environ.setdefault("GOMP_SPINCOUNT", "2000")

_import_name, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__getattr__ = needing_extra()(_import_name)

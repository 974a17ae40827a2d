"""Simulate what a hydrophone array hears, and read real recordings into the same layout.

The public names are listed in `__init__.pyi` and imported on first use, which keeps start-up short.
"""

import lazy_loader

from .version import VERSION as __version__  # noqa: F401

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

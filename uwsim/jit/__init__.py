"""Compiling kernels with numba, and keeping them on disk safely.

numba's own cache misses edits to a callee in another file, and can be corrupted by processes that compile
different signatures at once. So a kernel has one signature, and its cache folder is named by the CPU and by
the sources it may call: those of its own folder and of this one.
"""

import functools
import hashlib
import logging
import os
import platform
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import llvmlite.binding
import numba
import numpy as np
import platformdirs
from numba.core.compiler_lock import global_compiler_lock
from numba.core.runtime import rtsys

Function = TypeVar("Function", bound=Callable[..., Any])

# NaN and infinity keep their meaning, so that a search that diverges is noticed.
FAST_MATH = {"contract", "reassoc", "nsz", "arcp"}
_compiler: Any = functools.partial(
    cast(Any, numba.njit), fastmath=FAST_MATH, error_model="numpy", no_cfunc_wrapper=True
)


def inlined(function: Function) -> Function:
    """A function that only kernels call. It cannot allocate, so it costs no reference counting.

    Each kernel gets a copy. Left apart, it would round one way when just compiled and another when loaded.
    """
    return _compiler(no_cpython_wrapper=True, forceinline=True, _nrt=False)(function)


def dense(array: Any, dtype: Any = None) -> np.ndarray:
    """An array as a kernel's signature wants it: in C order and writable. It is copied only if it is not."""
    array = np.ascontiguousarray(array, dtype)
    return array if array.flags.writeable else array.copy()


def kernel(signature: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """A serial function that Python calls. It releases the GIL, and is compiled or loaded on first use."""

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        compiled = None

        @functools.wraps(function)
        def call(*arguments: Any) -> Any:
            nonlocal compiled
            if compiled is None:
                with global_compiler_lock:
                    compiled = compiled or _compile(function, signature)
            return compiled(*arguments)

        return call

    return decorate


def _compile(function: Callable[..., Any], signature: Any) -> Any:
    config: Any = numba.config
    folder = _cache_folder(Path(function.__code__.co_filename).parent)
    users_folder, config.CACHE_DIR = config.CACHE_DIR, str(folder)
    try:
        dispatcher = _compiler(cache=True, nogil=True)(function)
    finally:
        config.CACHE_DIR = users_folder
    # numba's own way to load first imports all that compiling needs, which doubles a command's start-up.
    rtsys.initialize(dispatcher.targetctx)
    if cached := dispatcher._cache._load_overload(signature, dispatcher.targetctx):
        dispatcher.add_overload(cached)
    else:
        _announce()
        dispatcher.compile(signature)
    dispatcher.disable_compile()
    return dispatcher


@functools.cache
def _announce() -> None:
    logging.getLogger(__name__).warning(
        "Compiling kernels for this machine, once. This can take half a minute."
    )


@functools.cache
def _cache_folder(sources: Path) -> Path:
    machine = (platform.machine(), llvmlite.binding.get_host_cpu_features().flatten(), numba.__version__)
    digest = hashlib.sha256(repr(machine).encode())
    for path in sorted({*sources.glob("*.py"), *Path(__file__).parent.glob("*.py")}):
        digest.update(path.read_bytes())
    return _cache_root() / f"{llvmlite.binding.get_host_cpu_name()}-{digest.hexdigest()[:16]}"


@functools.cache
def _cache_root() -> Path:
    """The user's cache folder, or a private temporary one where that cannot be written."""
    root = Path(os.environ.get("UWSIM_CACHE") or platformdirs.user_cache_dir("uwsim")) / "kernels"
    try:
        root.mkdir(mode=0o700, parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=root).close()
    except OSError:
        logging.getLogger(__name__).warning(
            "Cannot write %s. Set UWSIM_CACHE to keep compiled kernels.", root
        )
        return Path(_scratch().name)
    return root


@functools.cache
def _scratch() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="uwsim-")

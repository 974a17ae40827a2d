"""Random numbers that depend only on what they are for and on the sample's index.

They come from Philox 4x32-10 (Salmon et al., 2011), which turns a key and a counter into 128 random bits. The
key is the seed and the set; the counter is the index, the purpose and the place in the row.
"""

import hashlib
import math
import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy import uint32, uint64
from numpy.typing import NDArray

from ..jit import inlined, kernel
from ..jit.functions import complex_exp, log
from ..jit.lanes import WIDTH, load, make_complex, sqrt, store
from ..oceans import Floats, Integers


@dataclass(frozen=True)
class Stream:
    key: int

    @classmethod
    def named(cls, *names: object) -> "Stream":
        return cls(int.from_bytes(hashlib.sha256(repr(names).encode()).digest()[:8]))

    def uniform(self, purpose: str, indices: Integers, *shape: int) -> Floats:
        """Numbers strictly between 0 and 1, as [index, *shape]."""
        values = np.empty((len(indices), math.prod(shape)))
        _uniform(self.key, zlib.crc32(purpose.encode()), indices, values)
        return values.reshape(len(indices), *shape)

    def complex_normal(self, purpose: str, indices: Integers, *shape: int) -> NDArray[np.complex64]:
        """Circular Gaussian numbers of unit power, as [index, *shape]."""
        values = np.empty((len(indices), math.prod(shape)), np.complex64)
        _complex_normal(self.key, zlib.crc32(purpose.encode()), indices, values)
        return values.reshape(len(indices), *shape)


@inlined
def philox(key: Any, a: Any, b: Any, c: Any, d: Any) -> tuple[Any, Any, Any, Any]:
    """Four random 32-bit words from a 64-bit key and four of a counter."""
    first, second = uint32(key), uint32(key >> uint64(32))
    a, b, c, d = uint32(a), uint32(b), uint32(c), uint32(d)
    for _ in range(10):
        left, right = uint64(a) * uint64(0xD2511F53), uint64(c) * uint64(0xCD9E8D57)
        a, b = uint32(uint32(right >> uint64(32)) ^ b ^ first), uint32(right)
        c, d = uint32(uint32(left >> uint64(32)) ^ d ^ second), uint32(left)
        first, second = uint32(first + uint32(0x9E3779B9)), uint32(second + uint32(0xBB67AE85))
    return a, b, c, d


@kernel("void(u8, u8, i8[::1], f8[:, ::1])")
def _uniform(key: int, purpose: int, indices: Integers, values: Floats) -> None:
    for row in range(len(indices)):
        for place in range(values.shape[1]):
            high, low, _, _ = philox(key, place, purpose, indices[row], indices[row] >> 32)
            values[row, place] = (np.int64(high) * 2**20 + (np.int64(low) >> 12) + 0.5) * 2.0**-52


@kernel("void(u8, u8, i8[::1], c8[:, ::1])")
def _complex_normal(key: int, purpose: int, indices: Integers, values: NDArray[np.complex64]) -> None:
    """Box and Muller's sqrt(-ln u) exp(2πi v). A counter gives two pairs, one for each half of the row."""
    half = WIDTH * math.ceil(values.shape[1] / (2 * WIDTH))
    u, v = np.empty(2 * half), np.empty(2 * half)
    for row in range(len(indices)):
        index = indices[row]
        for place in range(half):
            a, b, c, d = philox(key, place, purpose, index, index >> 32)
            u[place], v[place], u[half + place], v[half + place] = a, b, c, d
        for first in range(0, values.shape[1], WIDTH):
            radius = sqrt(-log((load(u, first) + 0.5) * 2.0**-32))
            store(
                values,
                (row, first),
                radius * complex_exp(make_complex(0.0, load(v, first) * (math.tau / 2**32))),
            )

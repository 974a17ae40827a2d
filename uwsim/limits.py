"""The largest problems accepted. Anything larger is refused before memory is allocated for it."""

from .errors import InputError

LIMITS = {
    "phones": 2_048,
    "modes": 50_000,
    "wavelengths of water and layers": 100_000,
    "layers": 500,
    "frequencies": 4_096,
    "snapshots": 1_000_000,
    "values in a sample": 2**28,
    "profile points": 20_000,
    "mesh points": 2_000_000,
    "profiles": 10_000,
    "depths": 100_000,
    "ranges": 1_000_000,
    "grid values": 500_000_000,
    "samples": 10**11,
    "bytes in a record of every channel": 2**28,
    "points in a segment of every channel": 2**28,
    "shards": 100_000,
}


def check_limit(what: str, count: float, where: str) -> None:
    """Refuse `count` of `what`, a key of LIMITS, when it is too many. `where` names the key or file."""
    if count > LIMITS[what]:
        raise InputError(
            f"{where}: {min(count, 1e30):,.0f} {what} is more than the limit of {LIMITS[what]:,}"
        )

"""The facts of events S5 and S59 at the vertical line array, which its files do not hold."""

from dataclasses import dataclass
from datetime import UTC, datetime

from ..errors import InputError

ARCHIVE = "http://swellex96.ucsd.edu/downloads/"
SAMPLE_RATE = 1500.0  # Hz
# Channel 1 is the shallowest. The element at 133.5 m was faulty, and is not in the files.
PHONE_DEPTHS = (
    *(94.125, 99.755, 105.38, 111.00, 116.62, 122.25, 127.88),
    *(139.12, 144.74, 150.38, 155.99, 161.62, 167.26, 172.88),
    *(178.49, 184.12, 189.76, 195.38, 200.99, 206.62, 212.25),
)


@dataclass(frozen=True)
class TowedSource:
    depth: float  # m
    tones: tuple[int, ...]  # Hz, the loud ones


SOURCES = {
    "deep": TowedSource(54.0, (49, 64, 79, 94, 112, 130, 148, 166, 201, 235, 283, 338, 388)),
    "shallow": TowedSource(9.0, (109, 127, 145, 163, 198, 232, 280, 335, 385)),
}
# The deep source sent five sets of tones, each 3 Hz above the one before, at these levels in dB re 1 µPa at 1 m.
DEEP_LEVELS = (158.0, 132.0, 128.0, 124.0, 120.0)
SWELLEX_TONES = {
    **{
        f"deep {i + 1}": tuple(tone + 3 * i for tone in SOURCES["deep"].tones)
        for i in range(len(DEEP_LEVELS))
    },
    "shallow": SOURCES["shallow"].tones,
}


@dataclass(frozen=True)
class Event:
    name: str
    stamp: str  # how its files' names begin
    start: datetime
    download_bytes: float
    deep_gaps: tuple[tuple[float, float], ...] = ()  # s; chirps replaced the deep source's tones

    @property
    def recording(self) -> str:
        return f"{self.stamp}.vla.21els.sio.gz"

    @property
    def range_table(self) -> str:
        return f"SproulToVLA.{self.name}.txt"


S5 = Event(
    "S5",
    "J1312315",
    datetime(1996, 5, 10, 23, 15, tzinfo=UTC),
    346.5e6,
    ((15, 99), (1010, 1141), (1247, 1339.4), (2243, 2375), (3320.3, 3400), (3486.95, 3559.73)),
)
EVENTS = {"S5": S5, "S59": Event("S59", "J1341145", datetime(1996, 5, 13, 11, 45, tzinfo=UTC), 297e6)}


def find_event(name: str) -> Event:
    if name.upper() not in EVENTS:
        raise InputError(f"there is no event {name!r}. Choose from {', '.join(EVENTS)}.")
    return EVENTS[name.upper()]

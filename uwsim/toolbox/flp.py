"""FIELD's .flp files, which say where and how modes are summed into a field."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ..files import PathLike
from ..limits import LIMITS
from ..oceans import Floats
from .env import DEPTH, Profile, vector_lines
from .listed import ListReader


@dataclass(frozen=True)
class FieldPlan:
    """Where the field is wanted, in m, and how to sum it."""

    ranges: Floats
    source_depths: Floats
    depths: Floats
    range_offsets: Floats | None = None  # [depth], added to each receiver's range: a tilted array
    profile_ranges: Floats = field(default_factory=lambda: np.zeros(1))  # from the source
    spreading: str = "R"  # R: a point source; S: the same times √range; X: a line source
    coherent: bool = True
    most_modes: int | None = None


def read_flp(path: PathLike) -> FieldPlan:
    reader = ListReader(path)
    reader.text("the title")
    option = reader.text("the options, such as 'RA'").upper().ljust(4)
    reader.require(
        option[0] in "RSX" and option[2] in "O *" and option[3] in "CI ",
        f"{option.strip()!r} are not FIELD's options: R, S or X, then A, then O or a space, then C or I",
    )
    reader.require(option[2] != "*", "sources with a beam pattern are not modelled. Take out the *.")
    (most_modes,) = reader.numbers("the number of modes", [None])
    reader.require(most_modes >= 1, "the number of modes must be 1 or more")
    profile_ranges = 1000 * np.sort(reader.vector("profile ranges", "profiles"))
    reader.require(profile_ranges[0] == 0, "the first profile must be at 0 km")
    reader.require(np.diff(profile_ranges).all(), "two profiles are at the same range")
    reader.require(
        len(profile_ranges) == 1 or option[1] == "A",
        "modes are carried from profile to profile adiabatically, without coupling. Make the second option "
        "letter A, or write a .mod file with `uwsim modes` and give it to FIELD.",
    )
    ranges = 1000 * np.sort(reader.vector("receiver ranges", "ranges"))
    reader.require(ranges[0] >= 0, "the ranges must not be negative")
    # FIELD sorts each list by itself, the offsets too.
    source_depths, depths, offsets = (
        np.sort(reader.vector(what, "depths"))
        for what in ("source depths", "receiver depths", "range offsets")
    )
    reader.require(
        len(offsets) == len(depths) or not offsets.any(),
        f"there are {len(offsets)} range offsets for {len(depths)} receiver depths. Give one for each.",
    )
    return FieldPlan(
        ranges=ranges,
        source_depths=source_depths,
        depths=depths,
        range_offsets=offsets if offsets.any() else None,
        profile_ranges=profile_ranges,
        spreading=option[0],
        coherent=option[3] != "I",
        most_modes=int(most_modes),
    )


def flp_text(plan: FieldPlan) -> str:
    offsets = np.zeros(len(plan.depths)) if plan.range_offsets is None else plan.range_offsets
    lines = [
        "/  ! the title is the .mod file's",
        f"'{plan.spreading}A{'' if plan.coherent else ' I'}'",
        f"{plan.most_modes or LIMITS['modes']}  ! modes",
        *vector_lines(plan.profile_ranges / 1000, "profile ranges, km"),
        *vector_lines(plan.ranges / 1000, "receiver ranges, km"),
        *vector_lines(plan.source_depths, "source depths, m"),
        *vector_lines(plan.depths, "receiver depths, m"),
        *vector_lines(offsets, "range offsets, m"),
    ]
    return "\n".join(lines) + "\n"


def flp_beside(env_path: Path) -> Path | None:
    """The .flp file of the same name, if there is one."""
    return next(filter(Path.is_file, map(env_path.with_suffix, (".flp", ".FLP"))), None)


def usual_reach(profile: Profile) -> float:
    """The longest range of interest, where nothing says: RMAX is often 0, or 1000 km to force convergence."""
    usual = max(10e3, 20 * profile.media[-1].points[0, DEPTH])
    return profile.max_range if usual / 10 <= profile.max_range <= 5 * usual else usual

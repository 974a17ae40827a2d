"""The engines `kraken` and `krakenc`, which run the user's own Acoustics Toolbox."""

import os
import shutil
import subprocess
from functools import partial
from pathlib import Path

import numpy as np

from ..errors import EngineError, InputError
from ..toolbox.env import ATTENUATION, SHEAR_SPEED, Profile
from ..toolbox.mod import read_mode_sets
from . import Engine
from .external import ExternalEngine
from .external.audit import Audit, notice
from .external.found import Found, no_modes
from .external.posing import refined, scratch_case, slowest_sound
from .external.sweeping import sweep

# One run may take this long, in s, and more for a large mesh: over a hundred times what it needs.
TIME_LIMIT = 20.0
_PER_SQUARED_POINT = 2e-6


# The program is sought now, to fail early, and again at each run, which may be on another machine.
def real_engine() -> Engine:
    find_program("kraken")
    return ExternalEngine(_solve_real)


def complex_engine() -> Engine:
    find_program("krakenc")
    return ExternalEngine(partial(sweep, "krakenc", partial(_run, "krakenc")))


def find_program(name: str) -> Path:
    """A program of the Toolbox, from the folder in KRAKEN_BIN or else from PATH."""
    folder, path = os.environ.get("KRAKEN_BIN", ""), os.environ.get("PATH", "")
    for place in (folder, path):
        for file in (f"{name}.exe", name):
            if found := shutil.which(file, path=place):
                return Path(found).absolute()
    raise EngineError(
        f"found neither {name}.exe nor {name} in KRAKEN_BIN ({folder or 'not set'}) or on PATH ({path}). "
        "Set KRAKEN_BIN to the folder of the Acoustics Toolbox's programs, or use --engine pelagic."
    )


def _run(name: str, profile: Profile) -> Found:
    program = find_program(name)
    limit = TIME_LIMIT + _PER_SQUARED_POINT * sum(medium.mesh for medium in profile.media) ** 2
    failed = f"{program} failed at {profile.nominal_frequency:g} Hz"
    with scratch_case(profile) as case:
        try:
            ended = subprocess.run(
                [program, case.stem],
                cwd=case.parent,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                errors="replace",
                timeout=limit,
            )
        except subprocess.TimeoutExpired:
            raise EngineError(
                f"{failed}: it took over {limit:.0f} s. Lower the largest phase speed."
            ) from None
        except OSError as error:
            raise EngineError(
                f"cannot run {program}: {error.strerror}. Is it built for this machine?"
            ) from None
        log = "".join(path.read_text(errors="replace") for path in case.parent.glob("*.prt"))
        log += ended.stdout + ended.stderr
        # It exits with 0 after a fatal error, and calls an ocean below its first cutoff one.
        if "No modes for given phase speed interval" in log:
            return no_modes(profile)
        if "FATAL ERROR" in log or ended.returncode or not case.with_suffix(".mod").exists():
            said = log.partition("FATAL ERROR")[2].lstrip("* ") or ended.stderr or log[-600:]
            message = " ".join(said.split())[:600] or "it wrote no modes and no message"
            raise EngineError(f"{failed}, with status {ended.returncode}: {message}")
        if "Too many meshes needed" in log:
            notice(f"{program.name} did not converge on its finest mesh, so phases at long range may be off.")
        try:
            modes = read_mode_sets(case.with_suffix(".mod"))[0][0]
        except InputError as error:
            raise EngineError(f"{failed}: {error}") from None
    if len(modes.depth) != len(profile.receiver_depths):
        raise EngineError(f"{failed}: it gave the modes at other depths than those asked for")
    return Found(modes.wavenumber, modes.shape)


def _solve_real(profile: Profile, audit: Audit) -> Found:
    """KRAKEN counts the roots of a fluid, so it can be left to refine its mesh until RMAX is met."""
    solids = [medium.points for medium in profile.media if medium.points[0, SHEAR_SPEED]]
    if 0 < profile.media[-1].points[0, SHEAR_SPEED] < slowest_sound(profile):
        raise EngineError(
            "kraken finds no modes faster than the half-space's shear speed, which is below the water's "
            "sound speed. Use --engine krakenc or pelagic."
        )
    if {profile.top, profile.bottom} & {"reflection table", "impedance table"}:
        raise EngineError("kraken takes a boundary that is given as a table for rigid. Use --engine krakenc.")
    if any(points[:, ATTENUATION:].any() for points in solids):
        notice("kraken leaves out the loss in solids. The engines krakenc and pelagic include it.")
    if profile.min_phase_speed >= profile.max_phase_speed or (
        not solids and profile.max_phase_speed <= slowest_sound(profile)
    ):
        return no_modes(profile)
    # Its shapes come from its first mesh alone.
    found = _run("kraken", refined(profile, 1.5))
    if not found.shape.any(axis=0).all():
        raise EngineError(
            f"kraken found no shape for a mode at {profile.nominal_frequency:g} Hz. Try krakenc."
        )
    if solids:
        audit.check("kraken", found)
    return found[np.argsort(-found.wavenumber.real, kind="stable")]

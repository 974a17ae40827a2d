"""The MAPLE4 set as a careful user would make it without uwsim: vectorised NumPy, streamed to netCDF.

    python maple4_script.py SAMPLES INPUTS.npz [KRAKEN]

INPUTS.npz hands it the mode filter and the nominal modes for free. With KRAKEN's path, it draws an ocean for
every sample as `maple4-uncertain` does, and runs that program on it. It writes test1.nc.
"""

import subprocess
import sys
from pathlib import Path

import netCDF4
import numpy as np

BLOCK, SNAPSHOTS, PHONES = 256, 10, 50 + 2.5 * np.arange(48)
# The mesh is automatic. RMAX is the longest range, without which the field is 10% off.
ENV = """'maple4'\n250\n2\n'CVW'\n0 0 {water}\n{profile}
0 0 {base}\n{water} {speed} 0 {density} {loss} /\n{base} {faster} /
'A' 0\n{base} {floor} 0 2 0.2 /\n0 {floor}\n50\n1\n{source}\n48\n{first} {last} /
"""
rng = np.random.default_rng(0)


def amplitudes(wavenumber, source_shape, ranges):
    phase = wavenumber * ranges[..., None]
    return source_shape * np.exp(-1j * phase) / np.sqrt(phase)


def fixed_fields(inputs, ranges, depths):
    step = inputs["step"]
    above, share = (depths // step).astype(int), (depths / step % 1)[:, None]
    source_shape = (1 - share) * inputs["shape"][above] + share * inputs["shape"][above + 1]
    return amplitudes(inputs["wavenumber"], source_shape, ranges) @ inputs["phone_shape"].T


def kraken_field(program, inputs, distance, depth):
    low, high = np.transpose(
        [(168.5, 171.5), (15, 25), (1510, 1550), (50, 90), (1.5, 1.7), (0.1, 0.3), (1850, 1950), (-0.5, 0.5), (-1, 1)]
    )  # fmt: skip
    water, thickness, speed, increase, density, loss, floor, offset, tilt = rng.uniform(low, high).round(3)
    grid, depth = inputs["grid"], min(depth, water)
    points = np.append(grid[grid < water], water)
    speeds = np.interp(
        points, grid, inputs["mean"] + rng.standard_normal(len(inputs["eofs"])) @ inputs["eofs"]
    )
    text = ENV.format(
        water=water,
        profile="\n".join(f"{z} {c:.3f} 0 1 0 /" for z, c in zip(points, speeds, strict=True)),
        base=water + thickness,
        speed=speed,
        faster=speed + increase,
        density=density,
        loss=loss,
        floor=floor,
        source=depth,
        first=PHONES[0] + offset,
        last=PHONES[-1] + offset,
    )
    Path("case.env").write_text(text)
    subprocess.run([program, "case"], check=True)

    words = np.fromfile("case.mod", np.int32)
    records = words.reshape(-1, words[0])
    count, depths = records[5, 0], records[4, : words[23]].view(np.float32)
    shape = records[7 : 7 + count, : 2 * len(depths)].view(np.complex64)
    wavenumber = records[7 + count :, : words[0] // 2 * 2].ravel().view(np.complex64)[:count].astype(complex)
    source, phones = abs(depths - depth).argmin(), np.searchsorted(depths, PHONES + offset - 1e-3)
    leaning = np.exp(-1j * np.outer(wavenumber, (PHONES[-1] - PHONES) * np.sin(np.radians(tilt))))
    return amplitudes(wavenumber, shape[:, source], distance) @ (shape[:, phones] * leaning)


def csdm(snapshots):
    return snapshots.swapaxes(1, 2) @ (snapshots.conj() / np.float32(SNAPSHOTS))


def block(inputs, count, program):
    submerged = np.arange(count) % 2
    ranges, snr = rng.uniform(10e3, 50e3, count), rng.uniform(2, 5, count)
    depths = rng.uniform(30 * submerged, 30 + 140 * submerged)
    if program:
        fields = np.array([kraken_field(program, inputs, *at) for at in zip(ranges, depths, strict=True)])
    else:
        fields = fixed_fields(inputs, ranges, depths)
    fields *= (10 ** (snr / 20) / np.sqrt((abs(fields) ** 2).mean(axis=1)))[:, None]
    phases = np.exp(2j * np.pi * rng.random((count, SNAPSHOTS, 1), np.float32))
    snapshots = rng.standard_normal((count, SNAPSHOTS, 2 * len(PHONES)), np.float32).view(np.complex64)
    snapshots *= np.float32(np.sqrt(0.5))
    snapshots += phases * fields[:, None].astype(np.complex64)
    filtered = (snapshots.reshape(-1, len(PHONES)) @ inputs["filter"].T).reshape(count, SNAPSHOTS, -1)
    matrices = {"pcsdm": csdm(snapshots), "mcsdm": csdm(filtered)}
    labels = {"source_range": ranges, "source_depth": depths, "snr": snr, "submerged": submerged}
    return labels | {name: values[..., None].view(np.float32) for name, values in matrices.items()}


def main(samples, inputs, program=None):
    samples, inputs = int(samples), dict(np.load(inputs))
    with netCDF4.Dataset("test1.nc", "w") as file:
        file.set_fill_off()
        for first in range(0, samples, BLOCK):
            for name, values in block(inputs, min(BLOCK, samples - first), program).items():
                if not first:
                    lengths = (samples, *values.shape[1:])
                    axes = [file.createDimension(f"{name}{axis}", size) for axis, size in enumerate(lengths)]
                    file.createVariable(name, values.dtype, axes).set_auto_maskandscale(False)
                file[name][first : first + len(values)] = values


if __name__ == "__main__":
    main(*sys.argv[1:])

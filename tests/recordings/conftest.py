import gzip
import struct

import numpy as np
import pytest
from click.testing import CliRunner

from uwsim.commands import main


@pytest.fixture
def sio_file(tmp_path):
    """Writes [channel, sample] by the format's formula for each sample's offset, apart from our own writer."""

    def write(sound, name="sound.sio", dtype=">f4", record=512):
        dtype, (channels, length) = np.dtype(dtype), sound.shape
        per_record = record // dtype.itemsize
        records = channels * -(-length // per_record)
        body = np.full((records + 1) * per_record, 77, dtype)
        channel, sample = np.indices(sound.shape)
        body[per_record * (1 + sample // per_record * channels + channel) + sample % per_record] = sound
        fields = (0, records, record, channels, dtype.itemsize, dtype.kind == "f", length, 32677)
        content = (
            struct.pack(f"{dtype.str[0]}8i24s72s", *fields, b"name", b"caf\xe9\0junk") + body.tobytes()[128:]
        )
        path = tmp_path / name
        path.write_bytes(gzip.compress(content, 1) if name.endswith(".gz") else content)
        return path

    return write


@pytest.fixture
def command():
    return lambda *arguments: CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)

import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture(scope="module", autouse=True)
def subprocesses_import_this_checkout():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(ROOT))
        yield


@pytest.fixture
def start():
    """Start `uwsim generate` with options given as for Python, and a limit on the size of its files."""
    processes = []

    def start(file_limit=resource.RLIM_INFINITY, **options):
        flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
        process = subprocess.Popen(
            [sys.executable, "-m", "uwsim", "generate", *flags],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            # A shell's background job ignores Ctrl-C, and so would its children.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (file_limit, file_limit))
        processes.append(process)
        return process

    yield start
    for process in processes:
        process.kill()
        process.communicate()


@pytest.fixture
def wait_for():
    """Wait until a folder has `count` files that match a pattern."""

    def wait_for(folder, pattern, count=1):
        deadline = time.monotonic() + 90
        while len(list(folder.glob(pattern))) < count:
            assert time.monotonic() < deadline
            time.sleep(0.002)

    return wait_for

from pathlib import Path

import pytest
from click.testing import CliRunner

from uwsim.commands import main

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session")
def shared_data():
    """Other people's files, which stay outside the repository."""
    if not (SHARED / "data").is_dir():
        pytest.skip("needs the third-party files in ../shared/data")
    return SHARED / "data"


@pytest.fixture(scope="session")
def references():
    """Nine oceans as .env files, with their exact fields."""
    return Path(__file__).parent / "reference"


@pytest.fixture
def command():
    """Run `uwsim` in this process, and return all that it printed."""

    def run(*arguments, fails=False):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert (result.exit_code != 0) == fails, result.output
        return result.output

    return run

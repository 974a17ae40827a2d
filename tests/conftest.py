from pathlib import Path

import pytest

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

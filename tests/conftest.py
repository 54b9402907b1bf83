import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def data():
    """The folder of real and rendered test data, which is not part of the repository."""
    folder = Path(os.environ.get("TRILUME_DATA", Path(__file__).resolve().parents[2] / "shared" / "data"))
    if not folder.is_dir():
        stop = pytest.fail if os.environ.get("TRILUME_REQUIRE_DATA") else pytest.skip
        stop(f"needs the test data in {folder}; set TRILUME_DATA")
    return folder

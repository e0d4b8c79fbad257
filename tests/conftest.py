import os
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.setdefault("OMP_NUM_THREADS", "1")  # tests run side by side, in processes

settings.register_profile("seeded", derandomize=True, max_examples=30, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def uci_data():
    """Skip unless the UCI tables are on this machine."""
    folder = os.environ.get("DAL_WILD_DATA")
    if not folder or not (Path(folder) / "uci").is_dir():
        pytest.skip("needs the UCI tables: set DAL_WILD_DATA to a folder with uci/")

import os
import sys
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


@pytest.fixture(scope="session")
def pools_data():
    """The folder of the twelve large tables. Skips unless they are on this machine."""
    folder = os.environ.get("DAL_WILD_DATA")
    if not folder or not (Path(folder) / "pools").is_dir():
        pytest.skip("needs the twelve large tables: set DAL_WILD_DATA to a folder with pools/")
    return Path(folder) / "pools"


@pytest.fixture
def lab(tmp_path, monkeypatch):
    """A folder for a user's modules, named `lab_…`, which are forgotten after the test."""
    folder = tmp_path / "lab"
    folder.mkdir()
    monkeypatch.syspath_prepend(folder)
    yield folder
    for name in [name for name in sys.modules if name.startswith("lab_")]:
        del sys.modules[name]

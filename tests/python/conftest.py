import itertools
import os

import pytest
from hypothesis import HealthCheck, settings

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
# Or else it would follow each test's own cache, and download the models again.
_CACHE = os.environ.get("XDG_CACHE_HOME", os.path.expanduser("~/.cache"))
os.environ.setdefault("HF_HOME", os.path.join(_CACHE, "huggingface"))

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    """Each test's index cache is its own."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache" / "rowcast"


@pytest.fixture
def write(tmp_path):
    numbers = itertools.count()

    def write(data, name=None):
        path = tmp_path / (name or f"{next(numbers):03}.csv")
        path.write_bytes(data.encode() if isinstance(data, str) else data)
        return str(path)

    return write

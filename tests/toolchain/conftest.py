"""No test here touches the user's cache."""

import pytest


@pytest.fixture(autouse=True)
def cache_folder(tmp_path_factory, monkeypatch):
    """It does not exist yet."""
    folder = tmp_path_factory.mktemp("home") / "cache"
    monkeypatch.setenv("METAL_KERNELS_CACHE_DIR", str(folder))
    return folder

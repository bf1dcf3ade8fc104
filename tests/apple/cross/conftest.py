import pytest
from mac_toolchain import MacToolchain


@pytest.fixture(scope="session")
def mac_toolchain(tmp_path_factory):
    return MacToolchain(tmp_path_factory.mktemp("mac_toolchain"))

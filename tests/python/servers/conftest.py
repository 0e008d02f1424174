import socket

import pytest


@pytest.fixture(autouse=True, scope="session")
def only_loopback():
    assert [name for _, name in socket.if_nameindex() if name.startswith(("lo", "e"))] == ["lo"], (
        "run these through test_remote.py"
    )

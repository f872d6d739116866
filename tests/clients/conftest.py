import os

import pytest
from tests.servers import Server


@pytest.fixture(autouse=True)
def no_settings_of_the_developer(monkeypatch):
    for name in [name for name in os.environ if name.startswith("KINECUE_")]:
        monkeypatch.delenv(name)


@pytest.fixture(scope="session")
def server(model_path):
    """A real server with a token and the model `moves`."""
    path = model_path()
    with Server(token="a-token-for-the-tests") as running:
        running.upload("moves", path)
        yield running

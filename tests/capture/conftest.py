import importlib
import os

import pytest

from kinecue_client.capture import sensor


@pytest.fixture
def binding(monkeypatch):
    """`binding(name)` imports a sensor's real package. Without it the test is skipped, or in CI fails."""
    monkeypatch.setattr(sensor, "REOPEN_AFTER_S", 0)
    return importlib.import_module if os.environ.get("CI") else pytest.importorskip

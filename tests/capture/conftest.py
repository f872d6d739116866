import pytest

from kinecue_client.capture import sensor


@pytest.fixture
def binding(monkeypatch):
    """`binding(name)` imports a sensor's real package. Without it the test is skipped."""
    monkeypatch.setattr(sensor, "REOPEN_AFTER_S", 0)
    return pytest.importorskip

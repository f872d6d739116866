import os
import subprocess
import sys

import pytest
from filelock import FileLock
from hypothesis import settings
from tests.service.wire import Wires
from tests.support import CLASSES

import kinecue
from kinecue.synthetic import Person

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """In CI a skip is a failure, of one test or of a whole file."""
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"Nothing may be skipped in CI: {report.longrepr}"
    return report


pytest_make_collect_report = pytest_runtest_makereport


@pytest.fixture(scope="session")
def model_path(tmp_path_factory):
    """`model_path(method)` is the file of a model of CLASSES, trained once per run on three synthetic people."""
    folder = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        folder = folder.parent

    def path_of(method="multiscale"):
        path = folder / f"{method}.kinecue"
        with FileLock(f"{path}.lock"):
            if not path.exists():
                kinecue.train([Person(seed).perform(CLASSES * 2) for seed in range(3)], method).save(path)
        return path

    return path_of


@pytest.fixture(scope="session")
def run():
    """`run("train", ...)` runs the real command, and returns the finished process."""

    def run_command(*arguments, **options):
        command = [sys.executable, "-m", "kinecue_cli", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=300, check=False, **options)

    return run_command


@pytest.fixture
def wires():
    wires = Wires()
    yield wires
    for wire in wires.opened:
        wire.socket.close()

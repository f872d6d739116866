"""The wheel, installed and run as a user would: in an environment of its own, away from the checkout."""

import os
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import httpx
import pytest
from tests.servers import Server
from uv import find_uv_bin

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]


def uv(*arguments):
    subprocess.run([find_uv_bin(), "--quiet", *arguments], check=True, timeout=600)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Built from the source archive, so that both are checked."""
    folder = tmp_path_factory.mktemp("dist")
    uv("build", ROOT, "--python", sys.executable, "--out-dir", folder)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def installed(wheel, tmp_path_factory):
    """The command, with only the libraries that the wheel asks for."""
    folder = tmp_path_factory.mktemp("environment")
    uv("venv", folder, "--python", sys.executable)
    uv("pip", "install", wheel, "--python", folder)
    return Path(sysconfig.get_path("scripts", "venv", {"base": folder}), "kinecue")


def test_the_wheel_holds_every_file_of_the_packages_and_no_other(wheel):
    packages = [*ROOT.glob("core/kinecue"), *ROOT.glob("*/kinecue_*"), *ROOT.glob("clients/js/kinecue_js")]
    expected = {
        file.relative_to(package.parent).as_posix()
        for package in packages
        for file in package.rglob("*.*")
        if "__pycache__" not in file.parts
    }
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == expected


def test_the_demo_runs_and_leaves_nothing_behind(installed, tmp_path):
    environment = os.environ | {"HOME": str(tmp_path), "PYTHONPATH": ""}
    options = {"cwd": tmp_path, "env": environment, "capture_output": True, "encoding": "utf-8", "timeout": 600}
    done = subprocess.run([installed, "demo"], check=False, **options)
    assert done.returncode == 0, done.stderr
    assert "Recognised 5 of 5" in done.stdout
    assert not list(tmp_path.iterdir())


def test_the_console_the_javascript_client_and_starter_are_served(installed):
    class Installed(Server):
        def command(self):
            return [installed, "serve", f"--port={self.port}", f"--data-dir={self.folder}"]

    with Installed() as server:
        for path, kind in {"/": "html", "/console/main.js": "javascript", "/client/kinecue.js": "javascript"}.items():
            response = server.request("GET", path)
            assert response.status_code == httpx.codes.OK, path
            assert kind in response.headers["Content-Type"]
        assert len(server.request("GET", "/v1/models/starter").json()["classes"]) == 11

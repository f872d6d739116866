"""The tracker's files, fetched from a server on loopback."""

import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pooch
import pytest
from tests.trackers import tracker_folder

from kinecue.downloads import FOLDER_VARIABLE, POSE_MODEL, TRACKER_FILES, DownloadError, tracker_file

SCRIPT = "wasm/vision_wasm_internal.js"


@pytest.fixture
def site(tmp_path, monkeypatch):
    """A server in the place of every address, with its `folder`, and the paths `asked` of it."""

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            server.asked.append(self.path)

    folder = shutil.copytree(tracker_folder(), tmp_path / "site")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as server:
        server.folder, server.asked = folder, []
        for name, file in TRACKER_FILES.items():
            monkeypatch.setitem(TRACKER_FILES, name, file._replace(address=f"http://127.0.0.1:{server.server_port}"))
        monkeypatch.setattr(pooch, "os_cache", lambda _: tmp_path / "cache")
        monkeypatch.delenv(FOLDER_VARIABLE, raising=False)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def test_each_file_of_the_npm_package_passes_its_check_and_is_fetched_once(site):
    with ThreadPoolExecutor(4) as pool:
        paths = list(pool.map(tracker_file, sorted([*TRACKER_FILES] * 2)))
    assert sorted(site.asked) == [f"/{name}" for name in sorted(TRACKER_FILES)]
    for name, path in zip(sorted(TRACKER_FILES), paths[::2], strict=True):
        assert path.read_bytes() == (site.folder / name).read_bytes()


@pytest.mark.parametrize("name", [POSE_MODEL, SCRIPT])
def test_a_wrong_or_missing_download_is_refused_and_not_kept(site, name, tmp_path):
    (site.folder / name).write_text("<html>Sign in to our Wi-Fi</html>")
    with pytest.raises(DownloadError, match="another file"):
        tracker_file(name)
    (site.folder / name).unlink()
    with pytest.raises(DownloadError, match=f"cannot be fetched.*{FOLDER_VARIABLE}"):
        tracker_file(name)
    assert not [path for path in (tmp_path / "cache").rglob("*") if path.is_file()]


@pytest.mark.parametrize("name", [POSE_MODEL, SCRIPT])
def test_a_damaged_copy_is_fetched_again(site, name):
    path = tracker_file(name)
    path.write_bytes(path.read_bytes()[:1000])
    assert tracker_file(name).read_bytes() == (site.folder / name).read_bytes()


def test_a_folder_is_checked_too_and_nothing_is_fetched(site, monkeypatch):
    assert tracker_file(SCRIPT, site.folder) == site.folder / SCRIPT
    monkeypatch.setenv(FOLDER_VARIABLE, str(site.folder))
    (site.folder / SCRIPT).write_text("alert(1)")
    (site.folder / POSE_MODEL).unlink()
    with pytest.raises(DownloadError, match="another version"):
        tracker_file(SCRIPT)
    with pytest.raises(DownloadError, match="is missing"):
        tracker_file(POSE_MODEL)
    with pytest.raises(DownloadError, match="has no file"):
        tracker_file("../site/vision_bundle.mjs")
    assert not site.asked

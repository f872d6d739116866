"""“Use my camera”: real video through real MediaPipe in Chromium, which takes a file for its camera."""

import json
from contextlib import closing
from dataclasses import replace
from itertools import islice

import pytest
from playwright.sync_api import expect
from tests.console.browsing import checked_page, go, open_page, press, sign_in, triggered
from tests.console.lessons import Lesson, npz
from tests.servers import Server
from tests.service.wire import eventually
from tests.support import program
from tests.trackers import real_video, tracker_folder

from kinecue import Span
from kinecue.downloads import POSE_MODEL
from kinecue.formats import ReadOptions, video
from kinecue.formats.source import Source

ONLY_LOOPBACK = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
A_CAMERA = "--use-fake-device-for-media-stream"


@pytest.fixture
def chromium(browser):
    """Starts another browser, with these flags."""
    return lambda *flags: browser.browser_type.launch(executable_path=program("chromium"), args=flags)


def teach_the_first_jack(lesson, pictures, folder):
    cv2 = pytest.importorskip("cv2")
    for copy in pictures, [cv2.flip(picture, 1) for picture in pictures]:
        writer = cv2.VideoWriter(str(folder / "jack.mp4"), cv2.VideoWriter.fourcc(*"mp4v"), 30, copy[0].shape[1::-1])
        for picture in copy:
            writer.write(picture)
        writer.release()
        (take,) = video.read_video(Source.of_file(folder / "jack.mp4", "jack", ReadOptions()))
        lesson.add_file(npz(replace(take, spans=(Span(5, 41, "jack"),)))).raise_for_status()
    assert lesson.train({})["state"] == "done"


@pytest.mark.slow
def test_a_jack_that_was_not_taught_triggers_and_only_skeletons_leave_the_page(chromium, tmp_path, monkeypatch):
    cv2 = pytest.importorskip("cv2")
    monkeypatch.setenv("KINECUE_TRACKER_DIR", str(tracker_folder()))
    with closing(pytest.importorskip("kinecue.vision.pictures").Video(real_video(), "demo")) as demo:
        pictures = [picture[:540, 280:1000].copy() for _, picture in islice(demo, 96)]  # Two jacks, then he stands.
    standing = pictures[76:] + pictures[:76:-1]
    film = tmp_path / "second.mjpeg"  # Chromium plays it in a loop, at 30 frames a second.
    film.write_bytes(b"".join(cv2.imencode(".jpg", picture)[1].tobytes() for picture in 2 * standing + pictures[42:]))
    flags = ONLY_LOOPBACK, A_CAMERA, f"--use-file-for-fake-video-capture={film}"

    with Server(token="a-token-for-everything", tracker_dir=tracker_folder()) as server, chromium(*flags) as browser:
        teach_the_first_jack(Lesson(server, "jacks"), pictures[:42], tmp_path)
        with checked_page(browser, permissions=["camera"]) as page:
            sent, uploads = [], []
            page.on("websocket", lambda socket: socket.on("framesent", lambda text: sent.append(json.loads(text))))
            page.on("request", lambda request: request.method != "GET" and uploads.append(request.url))
            open_page(page, server, "teach", "jacks")
            press(page, "Use my camera")
            expect(page.get_by_label("Session")).to_have_value("camera")
            go(page, "Live")  # The camera goes on.
            expect(triggered(page).first).to_have_text("jack")
            (session,) = server.request("GET", "/v1/sessions").json()
            assert (session["session"], session["model"], session["layout"]) == ("camera", "jacks", "mediapipe")

            bodies = [body for message in sent for body in message.get("bodies", [])]
            assert bodies[-1]["place"] == pytest.approx([0.47, 0.47], abs=0.1)
            assert {(tuple(body), len(body["joints"])) for body in bodies} == {(("id", "joints", "place"), 33)}
            assert uploads == []

            press(page, "Camera on")
            expect(page.get_by_role("button", name="Use my camera")).to_be_visible()
            eventually(lambda: not server.request("GET", "/v1/sessions").json()[0]["connected"])


def test_the_picture_is_mirrored_and_a_cropped_person_is_told_to_step_back(page, server):
    open_page(page, server)
    left, right = page.evaluate("""async () => {
        const { camera } = await import("/console/state/camera.js");
        const { drawMirror } = await import("/console/widgets/mirror.js");
        const [picture, screen] = [0, 1].map(() => new OffscreenCanvas(100, 100).getContext("2d"));
        picture.fillRect(0, 0, 50, 100);
        camera.picture = picture.canvas;
        drawMirror(screen, 100, 100, "white");
        return [25, 75].map((x) => screen.getImageData(x, 50, 1, 1).data[3]);
    }""")
    assert (left, right > 0) == (0, True)

    def advice(*cut_off):
        landmarks = [{"x": 0.5, "y": 1.2 if index in cut_off else 0.5, "visibility": 1} for index in range(33)]
        script = "async (landmarks) => (await import('/console/widgets/mirror.js')).framingAdvice(landmarks)?.[0]"
        return page.evaluate(script, landmarks)

    assert [advice(), advice(25), advice(24, 25), advice(0)] == [
        None,
        "Step back for jumps and kicks",
        "Step back for whole-body gestures",
        "Step back",
    ]


@pytest.mark.parametrize(
    ("flags", "permissions", "words"),
    [
        ([A_CAMERA, "--deny-permission-prompts"], [], "Allow it with the icon beside the address"),
        ([f"{A_CAMERA}=device-count=0"], ["camera"], "No camera was found"),
    ],
    ids=["refused", "missing"],
)
def test_a_camera_that_cannot_be_had_gets_a_sentence(chromium, server, flags, permissions, words):
    with chromium(*flags) as browser, checked_page(browser, permissions=permissions) as page:
        open_page(page, server)
        press(page, "Use my camera")
        expect(page.get_by_role("alert")).to_contain_text(words)
        expect(page.get_by_role("button", name="Use my camera")).to_be_visible()


def test_plain_http_under_another_name_gets_a_sentence(chromium, server):
    with chromium("--host-resolver-rules=MAP hall.test 127.0.0.1", "--no-proxy-server") as browser:
        page = browser.new_page()
        page.goto(f"http://hall.test:{server.port}")
        sign_in(page, server.token)
        press(page, "Use my camera")
        expect(page.get_by_role("alert")).to_contain_text("only to pages from this computer, or over HTTPS")


def test_a_server_that_lacks_the_trackers_files_says_which(chromium, server):
    with chromium(A_CAMERA) as browser, checked_page(browser, permissions=["camera"]) as page:
        open_page(page, server)
        press(page, "Use my camera")
        expect(page.get_by_role("alert")).to_contain_text("vision_bundle.mjs is missing")
    for name in ("../log", "%2e%2e/log", f"{POSE_MODEL}.bak"):
        assert server.request("GET", f"/tracker/{name}").status_code == 404

"""The Live and Models pages in a real browser, and what every page must withstand."""

import csv
import json
import re
from urllib.parse import quote

import numpy as np
import pytest
from playwright.sync_api import expect
from tests.console.browsing import drop, go, open_page, press, sign_in, triggered
from tests.console.lessons import ENDLESS, SCOPED_TOKENS, Lesson
from tests.console.performer import Performer
from tests.servers import Server
from tests.service.wire import eventually, new_name
from tests.support import CLASSES

from kinecue.skeleton import LIMBS

pytestmark = pytest.mark.slow

HTML = '<img src=x onerror="document.title=1"><b>&amp;' + "W" * 70


def test_the_token_is_asked_for_checked_and_kept_out_of_addresses(page, server):
    urls = []
    page.on("request", lambda request: urls.append(request.url))
    open_page(page, server, "models", token="a-wrong-token")
    expect(page.get_by_role("alert")).to_have_text("The server does not know this token.")
    sign_in(page, SCOPED_TOKENS["watch"])
    expect(page.get_by_text("This token cannot open Models")).to_be_visible()
    press(page, "Sign out")
    sign_in(page, server.token)
    expect(page.get_by_role("button", name="Upload")).to_be_visible()
    page.reload()
    expect(page.get_by_role("button", name="Upload")).to_be_visible()
    assert not [url for url in urls if "a-token" in url]


def test_an_empty_server_says_what_to_do_and_a_restart_loses_nothing(page, model_path):
    with Server() as server:
        open_page(page, server)
        expect(page.get_by_text(f"kinecue capture webcam --server {server.url}")).to_be_visible()
        go(page, "Models")
        expect(page.get_by_role("heading", name="starter")).to_be_visible()
        go(page, "Teach")
        expect(page.get_by_text("Record three takes")).to_be_visible()
        expect(page.get_by_role("button", name="Train")).to_be_disabled()

        server.upload("moves", model_path())
        (lesson := Lesson(server, "moves")).add("wave")
        with Performer(server, "hall", "moves") as performer:
            go(page, "Live")
            expect(page.get_by_text("Watching")).to_be_visible()
            performer.do("wave")
            expect(triggered(page)).to_have_text(["wave"])
            lesson.job("POST", settings=ENDLESS, replace=True).raise_for_status()
            server.kill()
            expect(page.get_by_text("The server is not answering")).to_be_visible()
            server.start()
            expect(page.get_by_text("Watching")).to_be_visible()
            performer.do("kick")
            expect(triggered(page)).to_have_text(["kick", "wave"])
            go(page, "Teach")
            expect(page.get_by_role("button", name="wave, take 1")).to_be_visible()
            expect(page.get_by_text(re.compile("The server stopped.*earlier model is still serving"))).to_be_visible()


def hiding(*limbs):
    hidden = np.isin(np.arange(20), [LIMBS[limb] for limb in limbs])
    return lambda joints: np.where(hidden[:, None], np.nan, joints)


def test_the_live_page_says_why_nothing_fires(page, server, lesson, model_path):
    server.upload(lesson.model, model_path())
    with Performer(server, new_name()) as performer:
        open_page(page, server, "live", performer.session)
        diagnosis = page.locator(".diagnosis")
        expect(diagnosis).to_contain_text("No model yet")
        page.get_by_label("Model", exact=True).select_option(lesson.model)
        expect(page.get_by_role("list", name="Scores").get_by_role("meter")).to_have_count(len(CLASSES))
        for sensor, words in [
            (hiding("left_arm"), "left shoulder, left elbow, left wrist, left hand"),
            (hiding(*LIMBS), "Too little of the body"),
            (lambda joints: {}, "Nobody in view"),
            (lambda joints: None, "No frames"),
        ]:
            performer.sensor = sensor
            expect(diagnosis).to_contain_text(words)
    expect(diagnosis).to_contain_text("Not connected")
    expect(page.get_by_role("link", name=performer.session)).to_contain_text("Gone")


def test_a_score_just_under_its_threshold_is_told(page, server):
    """The views are made up, since no movement is sure to stay just short of a model's threshold."""
    body = {"id": "0", "pose": [[0, 0, 2]] * 20, "unseen": [], "action": None, "label": None, "progress": None}

    def show(socket):
        socket.send('{"type": "watching"}')
        for seq in range(60):
            scores = {"scores": [0.1, 0.8 if 20 < seq < 25 else 0], "thresholds": [0.9, 0.9]}
            view = {"type": "view", "seq": seq, "t": seq / 30, "model": "moves", "classes": ["bow", "wave"]}
            socket.send(json.dumps(view | {"bodies": [body | scores]}))

    page.route_web_socket("**/watch", show)
    open_page(page, server, "live", "hall")
    expect(page.locator(".diagnosis")).to_contain_text("Almost “wave”It reached 80%, and needs 90%.")


def test_a_model_is_uploaded_tuned_downloaded_and_deleted(page, server, lesson, model_path):
    open_page(page, server, "models")
    with page.expect_file_chooser() as chooser:
        press(page, "Upload")
    chooser.value.set_files(model_path())
    page.get_by_label("Name").fill(lesson.model)
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name=lesson.model)).to_be_visible()
    expect(page.get_by_role("rowheader")).to_have_text(CLASSES)

    page.get_by_role("radio", name="Balanced").press("ArrowLeft")
    eventually(lambda: lesson.served().json()["description"]["settings"]["sensitivity"] == "strict")
    expect(page.get_by_role("radio", name="Strict")).to_be_focused()
    page.get_by_label("Sensitivity of bow").select_option("eager")
    settings = eventually(
        lambda: "sensitivity.bow" in (now := lesson.served().json()["description"]["settings"]) and now
    )
    assert (settings["sensitivity"], settings["sensitivity.bow"]) == ("strict", "eager")

    with page.expect_download() as download:
        press(page, "Download")
    assert download.value.path().read_bytes() == lesson.served("GET", "/file").content
    press(page, f"Delete {lesson.model}")
    press(page.get_by_role("dialog"), "Delete")
    expect(page.get_by_text("Deleted")).to_be_visible()
    expect(page.get_by_role("heading", name="Models", level=1)).to_be_focused()
    assert lesson.served().status_code == 404


def test_a_failed_upload_says_why_and_changes_nothing(page, server, lesson, model_path):
    before = server.upload(lesson.model, model_path()).json()["digest"]
    open_page(page, server, "models", lesson.model)
    drop(page.locator(".model"), f"{lesson.model}.kinecue", model_path().read_bytes()[:5000])
    press(page.get_by_role("dialog"), "Upload")
    press(page, "Replace")
    expect(page.get_by_role("alert")).to_contain_text("it is damaged")
    press(page, "Dismiss")
    page.get_by_role("main").get_by_role("link", name="Teach").press("Enter")
    drop(page.locator(".teach"), "holiday.npz", b"not an archive")
    expect(page.get_by_role("dialog")).to_contain_text("holiday.npz")
    assert (lesson.served().json()["digest"], lesson.examples()) == (before, [])


def test_long_names_that_hold_html_stay_text_and_fit_a_phone(page, server):
    def check(*locators):
        for locator in locators:
            expect(locator).to_contain_text(HTML)
        assert page.locator("b, img:not(.brand img)").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") == 360

    lesson, session = Lesson(server, HTML), f"{HTML}</b>?#%"
    lesson.add("wave", HTML)
    assert lesson.train({"effort": 0.3})["state"] == "done"
    page.set_viewport_size({"width": 360, "height": 700})
    with Performer(server, session, HTML, seed=3) as performer:
        performer.sensor = lambda joints: {HTML: joints, "other": joints + 1}
        open_page(page, server, "live", session)
        check(page.locator(".heading h2"), page.get_by_label("Scores"), page.get_by_label("Body"))
        performer.do("wave")
        check(triggered(page).first, page.locator(".correction"))
        go(page, "Teach")
        check(page.locator(".gesture").first, page.get_by_label("Session"))
        drop(page.locator(".teach"), f"{HTML}.npz", b"")
        check(page.get_by_role("dialog"))
        press(page, "Close")
        page.get_by_role("button", name="take 1").press("Enter")
        check(page.get_by_role("dialog"))
        page.goto(f"{server.url}/#/models/{quote(HTML, safe='')}")
        check(page.locator(".heading h2"), page.get_by_role("rowheader"), page.locator(".facts").first)
    lesson.call("DELETE")


def test_repetitions_are_counted_and_downloaded_and_wrong_frames_are_named(page, server, model_path):
    session, model = f"=1+{new_name()}", new_name()
    server.upload(model, model_path())
    with Performer(server, session, model, speed=3) as performer:
        open_page(page, server, "live", session)
        expect(page.get_by_text("The body is in full view.")).to_be_visible()
        performer.do("bow", "bow", "wave", rest=0.3)
        counts = page.get_by_role("list", name="Repetitions").get_by_role("listitem")
        expect(counts).to_have_text([re.compile(r"2bow\d+%"), re.compile(r"1wave\d+%")])
        with page.expect_download() as download:
            press(page, "Download CSV")
        rows = list(csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines()))
        assert [(row["class"], row["number"]) for row in rows] == [("bow", "1"), ("bow", "2"), ("wave", "1")]
        assert {row["session"] for row in rows} == {f"'{session}"}
        assert all(1 < float(row["seconds"]) < 3 and float(row["similarity"]) > 0.5 for row in rows)
        press(page, "Reset")
        expect(counts).to_have_count(0)
        performer.sensor, performer.speed = lambda joints: joints * [1, -1, 1], 10
        expect(page.get_by_text("The body is upside down.")).to_be_visible()

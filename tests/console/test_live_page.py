"""Following sessions as they come and go, and correcting their triggers."""

import json
import re
import shlex

import numpy as np
import pytest
from playwright.sync_api import expect
from tests.console.browsing import go, open_page, press, sign_in, triggered
from tests.console.lessons import SCOPED_TOKENS, Lesson
from tests.console.performer import Performer
from tests.service.wire import eventually, new_name
from websockets.sync.client import connect

pytestmark = pytest.mark.slow


def test_a_miss_is_the_moment_before_the_press_and_an_error_ends_the_question(page, server, taught):
    with Performer(server, new_name(), taught.model, speed=4, seed=3) as performer:
        open_page(page, server, "live", performer.session)
        missed = page.get_by_role("button", name="Missed one?")
        expect(missed).to_be_visible()
        performer.do("raise_arms", rest=0.3)
        performer.finish()
        performer.speed = 0.2
        missed.press("Enter")
        performer.speed = 4
        performer.do("bow", "bow")
        performer.finish()
        with page.expect_request("**/examples/*") as saving:
            press(page.get_by_role("group"), "wave")
        joints = np.array(saving.value.post_data_json["joints"])
        head, hand = joints[:, 3, 1], joints[:, 11, 1]
        assert (hand > head).any(), "the arms were raised"
        assert np.ptp(head) < 0.1, "and nobody bowed"
        press(page, "Undo")
        eventually(lambda: len(taught.examples()) == 2)

        performer.sensor = lambda joints: {}
        expect(page.get_by_text("Nobody in view")).to_be_visible()
        missed.press("Enter")
        press(page.get_by_role("group"), "wave")
        expect(page.get_by_role("alert")).to_be_visible()
        expect(missed).to_have_attribute("aria-pressed", "false")


def test_an_uploaded_model_offers_no_correction_and_its_triggers_outlive_the_page(page, server, lesson, model_path):
    server.upload(lesson.model, model_path())
    with Performer(server, new_name(), lesson.model, speed=3) as performer:
        open_page(page, server, "live", performer.session)
        expect(page.get_by_text("The body is in full view.")).to_be_visible()
        performer.do("wave", "kick")
        expect(triggered(page)).to_have_text(["kick", "wave"])
        expect(page.get_by_text("a correction cannot help it")).to_be_visible()
        expect(page.get_by_role("button", name="None of these")).to_have_count(0)
        expect(page.get_by_role("button", name="Missed one?")).to_be_hidden()
        page.reload()
        expect(triggered(page)).to_have_text(["kick", "wave"])
        performer.do("bow")
        expect(triggered(page)).to_have_text(["bow", "kick", "wave"])
    recent = f"/v1/sessions/{performer.session}/transitions"
    assert [event["to"] for event in server.request("GET", recent).json() if event["to"]] == ["wave", "kick", "bow"]
    watcher = {"Authorization": f"Bearer {SCOPED_TOKENS['watch']}"}
    assert server.request("GET", recent, headers=watcher).status_code == 403


def test_a_session_keeps_the_model_that_it_was_given_when_its_producer_restarts(page, server, taught):
    session = new_name()
    with Performer(server, session, speed=1):
        open_page(page, server, "live", session)
        page.get_by_label("Model", exact=True).select_option(taught.model)
        expect(page.get_by_role("list", name="Scores").get_by_role("meter")).to_have_count(2)
    with Performer(server, session, speed=3, seed=3) as performer:
        performer.do(rest=2)
        performer.do("wave")
        expect(triggered(page)).to_have_text(["wave"])


def test_the_command_that_presses_keys_is_read_by_a_shell_as_it_is_meant(page, server):
    with Performer(server, f"Ann's $HOME {new_name()}", "starter", speed=0.5) as performer:
        open_page(page, server, "live", performer.session)
        words = shlex.split(page.locator(".keys code").text_content())
    assert words == ["kinecue", "watch", performer.session, "--key", "bow=space", "--server", server.url]


def test_record_uses_the_session_that_is_live_now(page, server, lesson):
    with Performer(server, new_name(), speed=0.5) as first:
        open_page(page, server, "teach", lesson.model)
        page.get_by_label("Session").select_option(first.session)
        page.get_by_label("Countdown").select_option("1")
    expect(page.get_by_text("Not connected")).to_be_visible()
    press(page, "Record None of these")
    expect(page.get_by_role("alert")).to_contain_text("No session is streaming")
    with Performer(server, new_name(), speed=0.5) as second:
        expect(page.get_by_label("Session")).to_have_value(second.session)
        expect(page.get_by_role("alert")).to_have_count(0)
        with page.expect_request("**/series") as recording:
            press(page, "Record None of these")
        assert recording.value.post_data_json["session"] == second.session
        page.keyboard.press("Escape")


def test_the_reason_that_frames_are_refused_is_shown(page, server):
    session = new_name()
    with connect(f"{server.ws}/v1/sessions/{session}/frames", proxy=None) as producer:
        producer.send(json.dumps({"type": "hello", "layout": "kinect_v1", "token": server.token}))
        producer.recv()
        producer.send(json.dumps({"type": "frame", "seq": 0, "t": 0, "bodies": [{"id": "0", "joints": [None] * 17}]}))
        open_page(page, server, "live", session)
        expect(page.locator(".diagnosis")).to_contain_text(re.compile("Its frames are refused.*17"))


@pytest.mark.parametrize("size", [(1280, 720), (1366, 650), (360, 700)])
def test_with_twelve_gestures_the_triggers_can_be_read_and_every_correction_shows(page, server, size):
    """The messages are made up, since only the room that they take is tested."""
    classes = [f"change_weapon_{number}" for number in range(12)]
    body = {"id": "0", "pose": [[0, 0, 2]] * 20, "unseen": [], "action": None, "label": None, "progress": None}
    body |= {"scores": [0.1] * 12, "thresholds": [0.9] * 12}
    starts = [{"body": "0", "from": None, "to": label, "t": 1, "confidence": 1} for label in classes]
    ends = [{"body": "0", "from": label, "seq": seq, "t": 1} for seq, label in enumerate(classes)]
    view = {"type": "view", "seq": 1, "t": 0, "model": new_name(), "classes": classes, "bodies": [body]}

    def watch(socket):
        for message in ({"type": "watching"}, view | {"repetitions": ends}):
            socket.send(json.dumps(message))

    def events(socket):
        socket.send(json.dumps({"type": "subscribed", "recovered": True, "cursor": "a-0"}))
        for number, start in enumerate(starts):
            socket.send(
                json.dumps(start | {"type": "transition", "session": "hall", "cursor": f"a-{number}", "age": 0})
            )

    page.route_web_socket("**/watch", watch)
    page.route_web_socket("**/events", events)
    page.set_viewport_size(dict(zip(("width", "height"), size, strict=True)))
    open_page(page, server, "live", "hall")
    expect(page.get_by_role("list", name="Repetitions").get_by_role("listitem")).to_have_count(12)
    chips = page.get_by_role("group").get_by_role("button")
    expect(chips).to_have_count(12)
    assert page.get_by_role("list", name="Triggers").bounding_box()["height"] >= 4 * 30
    room = page.locator(".triggers").bounding_box()
    assert max(box["y"] + box["height"] for box in (chip.bounding_box() for chip in chips.all())) < (
        room["y"] + room["height"]
    )
    assert page.locator(".chips").evaluate("(chips) => chips.scrollHeight <= chips.clientHeight")


def test_a_token_lands_on_a_page_that_it_can_open_and_the_header_fits_a_small_phone(page, server):
    page.set_viewport_size({"width": 320, "height": 600})
    page.goto(server.url)
    sign_in(page, SCOPED_TOKENS["manage"])
    expect(page.get_by_role("button", name="Upload")).to_be_visible()
    go(page, "Live")
    expect(page.get_by_role("link", name="Open Models")).to_be_visible()
    assert page.locator(".top").evaluate("(top) => top.scrollWidth") == 320


def test_a_name_with_an_underscore_does_not_break_in_mid_word(page, server):
    lesson = Lesson(server)
    lesson.add("wave", "change_weapon")
    lesson.train()
    open_page(page, server, "models", lesson.model)
    lines_of_each_word = """(cell) => [...cell.childNodes].filter((node) => node.data).map((word) => {
        const range = new Range();
        range.selectNode(word);
        return range.getClientRects().length;
    })"""
    for width in (320, 700, 920):
        page.set_viewport_size({"width": width, "height": 600})
        assert page.get_by_role("rowheader").evaluate(lines_of_each_word) == [1, 1]
    lesson.call("DELETE")


def test_the_api_page_needs_no_other_host_and_tries_a_route_with_and_without_a_token(page, server):
    page.goto(f"{server.url}/docs")
    page.locator('[data-path="/v1/access"]').click()
    page.get_by_role("button", name="Try it out").click()
    status = page.locator(".live-responses-table tbody .response-col_status")
    page.get_by_role("button", name="Execute").click()
    expect(status).to_contain_text("401")
    page.get_by_role("button", name="Authorize", exact=True).click()
    page.locator(".auth-container input").fill(server.token)
    page.get_by_role("button", name="Apply credentials").click()
    page.locator(".auth-container").get_by_role("button", name="Close").click()
    page.get_by_role("button", name="Execute").click()
    expect(status).to_contain_text("200")

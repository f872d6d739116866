"""Teaching in a real browser."""

import zipfile

import pytest
from playwright.sync_api import expect
from tests.console.browsing import drop, name_gesture, open_page, press, triggered
from tests.console.lessons import ENDLESS, Lesson, npz
from tests.console.performer import Performer
from tests.servers import Server
from tests.service.wire import new_name

from kinecue.synthetic import Person

pytestmark = pytest.mark.slow

# Notes each pitch that reaches the speakers.
LISTEN = """
    window.pitches = [];
    const start = OscillatorNode.prototype.start;
    OscillatorNode.prototype.start = function (when) { pitches.push(this.frequency.value); start.call(this, when); };
"""


def test_from_an_empty_server_three_gestures_are_taught_and_then_trigger(page):
    page.add_init_script(LISTEN)
    with Server() as server, Performer(server, "hall", speed=3) as performer:
        open_page(page, server, "teach")
        expect(page.get_by_text("No model yet")).to_be_visible()
        page.get_by_label("Countdown").select_option("1")
        for gesture in ("wave", "kick", "bow"):
            name_gesture(page, gesture)
            expect(page.get_by_label(f"Record {gesture}")).to_be_focused()
            with page.expect_request("**/series"):
                page.keyboard.press("Enter")
            performer.do(rest=1)
            performer.do(*[gesture] * 3, rest=0.2)
            expect(page.get_by_role("button", name=f"{gesture}, take")).to_have_count(3)
            expect(page.get_by_role("dialog")).to_be_hidden()
        assert len(page.evaluate("pitches")) >= 3 * 3
        expect(page.get_by_text("Cut at").first).to_be_visible()

        performer.speed = 0.3  # Training gives way to everything else, a busy browser included.
        press(page, "Train")
        expect(page.get_by_role("progressbar")).to_be_visible()
        expect(page.get_by_role("progressbar")).to_be_hidden(timeout=300_000)  # The first ever compiles kernels.
        expect(page.get_by_text("Trained on these takes.")).to_be_visible()
        performer.speed = 3
        expect(page.get_by_text("false triggers are unknown")).to_be_visible()
        expect(page.get_by_text("Found 1 of 1 · Sensitivity Balanced")).to_have_count(3)
        expect(page.get_by_text("Nothing has triggered yet.")).to_be_visible()
        later = ["bow", "wave", "kick", "kick", "wave", "bow"]
        performer.do(*later)
        performer.finish()
        expect(triggered(page)).to_have_text(later[::-1])

        # One click turns the newest trigger into an example.
        press(page, "None of these")
        expect(page.get_by_text("The takes or choices have changed")).to_be_visible()
        lesson = Lesson(server, "gestures")
        corrected = lesson.examples()[-1]
        assert corrected["label"] == "none"
        assert 2 < corrected["seconds"] < 5
        expect(page.get_by_role("button", name="Missed one?")).to_be_focused()
        expect(page.get_by_text("saved as None of these")).to_be_visible()
        press(page, "Undo")
        expect(page.get_by_text("saved as None of these")).to_be_hidden()
        expect(page.get_by_text("Trained on these takes.")).to_be_visible()
        assert len(lesson.examples()) == 9


def test_dropped_takes_are_trimmed_by_keyboard_renamed_exported_and_deleted(page, server, lesson):
    open_page(page, server, "teach", lesson.model)
    drop(page.locator(".teach"), "morning.npz", npz(Person(1).perform(["wave", "wave", "kick"])))
    first = page.get_by_role("button", name="wave, take 1")
    first.press("Enter")
    before = lesson.examples()[0]
    for _ in range(10):
        page.get_by_role("slider", name="Start").press("ArrowRight")
    press(page, "Save")
    expect(first).to_be_focused()
    assert lesson.examples()[0]["start"] == pytest.approx(before["start"] + before["seconds"] / 10, abs=0.04)

    page.get_by_role("button", name="kick, take 1").press("Enter")
    press(page, "Delete")
    press(page.get_by_role("dialog", name="Delete this take?"), "Delete")
    expect(page.get_by_role("button", name="kick, take")).to_have_count(0)
    press(page, "Rename wave")
    page.keyboard.type("hello\n")
    expect(page.get_by_role("button", name="hello, take")).to_have_count(2)
    with page.expect_download() as download:
        press(page, "Export")
    with zipfile.ZipFile(download.value.path()) as archive:
        assert archive.namelist() == ["hello/0001.npz", "hello/0002.npz"]


def test_a_take_that_is_stopped_stores_nothing(page, server, lesson):
    with Performer(server, new_name(), speed=1) as performer:
        open_page(page, server, "teach", lesson.model)
        page.get_by_label("Session").select_option(performer.session)
        page.get_by_label("Countdown").select_option("1")
        with page.expect_request("**/series"):
            press(page, "Record None of these")
        with page.expect_event("requestfailed", lambda request: request.url.endswith("/series")):
            page.keyboard.press("Escape")
        expect(page.get_by_label("Record None of these")).to_be_focused()
    assert lesson.examples() == []


def test_a_job_is_shown_while_it_runs_and_can_be_cancelled(page, server, lesson):
    lesson.add("wave")
    lesson.job("POST", settings=ENDLESS).raise_for_status()
    open_page(page, server, "teach", lesson.model)
    press(page, "Cancel")
    expect(page.get_by_text("Training was cancelled")).to_be_visible()
    assert lesson.job().json()["state"] == "cancelled"
    lesson.add("kick")
    expect(page.get_by_text("Ready to learn 2 gestures")).to_be_visible()

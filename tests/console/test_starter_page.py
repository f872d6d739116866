"""The starter gestures in the console: seeing how they are done, and building on some of them."""

import pytest
from playwright.sync_api import expect
from tests.console.browsing import open_page, press
from tests.console.lessons import refusal
from tests.service.wire import eventually
from tests.support import triggers

from kinecue import Model, starter
from kinecue.synthetic import Person


def test_each_gesture_is_shown_moving_beside_its_sentence(page, server):
    open_page(page, server, "models", "starter")
    expect(page.get_by_text("Built in")).to_be_visible()
    expect(page.get_by_role("button", name="Delete")).to_have_count(0)
    press(page, "How to do them")
    tiles = page.get_by_role("dialog").get_by_role("listitem")
    expect(tiles).to_have_text([name + how for name, how in starter.GESTURES.items()])
    figure = page.get_by_role("img", name="How jump is done")
    pictures = set()

    def count_pictures():
        pictures.add(figure.evaluate("(canvas) => canvas.toDataURL()"))
        return len(pictures)

    eventually(lambda: count_pictures() > 2)  # A blank canvas and a still figure would be two.


def test_a_gesture_that_the_starter_lacks_is_refused(lesson):
    assert refusal(lesson.whole("POST", "/starter", json={"gestures": ["jump", "fly"]})) == (400, "bad_request")
    assert lesson.examples() == []


@pytest.mark.slow
def test_kept_gestures_are_trained_together_with_ones_own_takes(page, server, lesson):
    lesson.add("wave", "hello")
    open_page(page, server, "teach", lesson.model)
    for names, news in ((["jump", "duck"], "Train to use them."), (["duck"], "already has their takes")):
        press(page, "Starter gestures")
        for name in names:
            page.get_by_role("checkbox", name=name).check()
        press(page, "Keep")
        expect(page.get_by_text(news)).to_be_visible()
    expect(page.locator(".gesture h2")).to_have_text(["hello", "jump", "duck", "None of these"])
    assert lesson.train({})["state"] == "done"
    model = Model.from_bytes(lesson.served("GET", "/file").content)
    assert triggers(model, starter.demonstration("duck")) == ["duck"]
    assert triggers(model, Person(3).perform(["wave"])) == ["hello"]

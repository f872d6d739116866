"""What a user chose survives a reload, a page follows changes made elsewhere, and nothing goes without a question."""

import pytest
from playwright.sync_api import expect
from tests.console.browsing import card, go, name_gesture, open_page, press
from tests.console.lessons import Lesson
from tests.console.performer import Performer
from tests.servers import Server
from tests.service.wire import eventually, new_name

pytestmark = pytest.mark.slow


def settings_of(lesson):
    return lesson.served().json()["description"]["settings"]


def test_renaming_to_a_name_that_is_taken_asks_and_can_be_undone(page, server, lesson):
    for gesture in ("wave", "kick"):
        lesson.add(gesture)
    open_page(page, server, "teach", lesson.model)
    for answer in ("Cancel", "Merge"):
        press(page, "Rename wave")
        page.keyboard.type("kick\n")
        question = page.get_by_role("dialog", name="Merge into “kick”?")
        expect(question).to_be_visible()
        assert lesson.labels() == ["wave", "kick"]
        press(question, answer)
    expect(page.get_by_role("button", name="kick, take")).to_have_count(2)
    press(page, "Undo")
    expect(page.get_by_role("button", name="wave, take")).to_have_count(1)
    assert lesson.labels() == ["wave", "kick"]


def test_deleting_all_names_the_true_count_even_if_it_changes_under_the_question(page, server, lesson):
    lesson.add("wave")
    open_page(page, server, "teach", lesson.model)
    expect(page.get_by_role("button", name="wave, take")).to_have_count(1)
    lesson.add("wave")
    press(page, "Delete all takes")
    question = page.get_by_role("dialog")
    expect(question).to_contain_text("Its 2 takes")
    lesson.add("kick")
    press(question, "Delete")
    expect(question).to_contain_text("Its 3 takes")
    assert len(lesson.examples()) == 3
    press(question, "Delete")
    expect(page.get_by_text("Nothing to learn yet.")).to_be_visible()
    assert lesson.examples() == []


def test_choices_survive_a_reload_and_outdate_the_model(page, server, lesson):
    lesson.add("wave")
    lesson.train()
    with Performer(server, new_name(), speed=0.3):
        open_page(page, server, "teach", lesson.model)
        news = page.get_by_role("region", name="Training")
        expect(news).to_contain_text("Trained")
        page.get_by_label("Countdown").select_option("10")
        name_gesture(page, "salute")
        expect(card(page, "salute")).to_be_visible()
        card(page, "wave").get_by_label("Either side").check()
        expect(news).to_contain_text("have changed")
        with page.expect_response(lambda response: response.request.method == "PATCH"):
            page.get_by_label("Reads").select_option("upper")
        go(page, "Models")
        page.reload()
        go(page, "Teach")
        expect(page.locator(".gesture h2")).to_have_text(["wave", "salute", "None of these"])
        expect(card(page, "wave").get_by_label("Either side")).to_be_checked()
        expect(page.get_by_label("Reads")).to_have_value("upper")
        expect(page.get_by_label("Countdown")).to_have_value("10")
        expect(news).to_contain_text("have changed")

    page.get_by_role("button", name="Train").dblclick()
    job = eventually(lambda: (job := lesson.job().json())["settings"].get("body") == "upper" and job)
    expect(page.get_by_role("button", name="Cancel")).to_be_visible()
    assert (job["settings"]["mirror"], page.get_by_role("alert").count()) == (["wave"], 0)
    assert lesson.job("DELETE").status_code == 200


def test_none_of_these_is_no_name_for_a_gesture_and_the_error_goes_with_its_cause(page, server, lesson):
    open_page(page, server, "teach", lesson.model)
    name_gesture(page, "none of These")
    expect(page.get_by_role("alert")).to_contain_text("is for what must not trigger")
    name_gesture(page, "wave")
    expect(page.locator(".gesture h2")).to_have_text(["wave", "None of these"])
    expect(page.get_by_role("alert")).to_have_count(0)


def test_the_dial_leaves_each_gestures_own_sensitivity_and_the_user_where_they_were(page, server, lesson, model_path):
    server.upload(lesson.model, model_path())
    open_page(page, server, "models", lesson.model)
    page.get_by_text("Settings and details").click()
    page.get_by_label("Sensitivity of bow").select_option("eager")
    expect(page.locator("details")).to_contain_text("sensitivity.bow")
    lesson.served("PATCH", json={"settings": {"sensitivity.kick": "strict"}}).raise_for_status()
    page.get_by_role("slider").press("ArrowLeft")
    expect(page.locator("details")).to_contain_text("sensitivity0.45")
    expect(page.get_by_role("slider")).to_be_focused()
    expect(page.locator("details")).to_have_attribute("open", "")
    assert [settings_of(lesson)[f"sensitivity.{label}"] for label in ("bow", "kick")] == ["eager", "strict"]

    page.get_by_label("Sensitivity of bow").select_option(label="As the dial")
    expect(page.locator("details")).not_to_contain_text("sensitivity.bow")
    dials = {key: value for key, value in settings_of(lesson).items() if key.startswith("sensitivity")}
    assert dials == {"sensitivity": 0.45, "sensitivity.kick": "strict"}


def test_models_follows_its_sessions_and_shows_no_other_model_in_place_of_a_missing_one(page, server, model_path):
    lesson = Lesson(server)
    open_page(page, server, "models", lesson.model)
    missing = page.get_by_role("heading", name=f"There is no model “{lesson.model}”")
    expect(missing).to_be_visible()
    server.upload(lesson.model, model_path())
    about = page.locator(".facts").first
    with Performer(server, new_name(), lesson.model, speed=0.3) as performer:
        expect(about).to_contain_text(performer.session)
    expect(about).to_contain_text("No session")
    lesson.served("DELETE").raise_for_status()
    expect(missing).to_be_visible()
    expect(page.get_by_role("button", name="Delete")).to_have_count(0)


def test_an_outage_is_told_changes_nothing_and_leaves_no_error_behind(page, model_path):
    with Server() as server:
        server.upload("moves", model_path())
        Lesson(server, "moves").add("wave")
        with Performer(server, "hall", speed=1):
            open_page(page, server, "teach", "moves")
            page.get_by_label("Countdown").select_option("1")
            with page.expect_request("**/series"):
                press(page, "Record None of these")
            page.wait_for_timeout(300)  # For the request to reach the server.
            server.stop()
            expect(page.get_by_role("alert")).to_contain_text("this take was not saved")
            assert "Traceback" not in server.log

            press(page, "Rename wave")
            page.keyboard.type("hello\n")
            expect(page.get_by_role("alert")).to_contain_text("so that was not done")
            expect(page.locator(".gesture h2")).to_have_text(["wave", "None of these"])
            go(page, "Models")
            expect(page.get_by_role("heading", name="The server is not answering")).to_be_visible()

            server.start()
            expect(page.get_by_role("radio", name="Balanced")).to_be_checked()
            server.kill()
            page.get_by_role("radio", name="Eager").click()
            expect(page.get_by_role("alert")).to_contain_text("so that was not done")
            expect(page.get_by_role("radio", name="Balanced")).to_be_checked()
            expect(page.get_by_text("Reconnecting")).to_be_visible()
            server.start()
            expect(page.get_by_role("alert")).to_have_count(0)

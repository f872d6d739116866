import pytest
from playwright.sync_api import expect, sync_playwright
from tests.console.browsing import checked_page
from tests.console.lessons import SCOPED_TOKENS, Lesson
from tests.servers import Server
from tests.service.wire import PATIENCE_S
from tests.support import program

expect.set_options(timeout=1000 * PATIENCE_S)


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """Shared, so each test keeps to names of its own. Its folder of tracker files is empty, so it downloads nothing."""
    tokens = {f"{scope}_token": token for scope, token in SCOPED_TOKENS.items()}
    with Server(token="a-token-for-everything", tracker_dir=tmp_path_factory.mktemp("tracker"), **tokens) as shared:
        yield shared


@pytest.fixture
def lesson(server):
    lesson = Lesson(server)
    yield lesson
    lesson.whole("DELETE", params={"takes": len(lesson.examples())}).raise_for_status()


@pytest.fixture(scope="session")
def taught(server):
    """A lesson whose model was trained on the server, and finds the waves and kicks of `Performer(seed=3)`."""
    lesson = Lesson(server)
    for gesture in ("wave", "kick"):
        lesson.add(gesture)
    assert lesson.train({"effort": 0.3})["state"] == "done"
    return lesson


# Playwright keeps an event loop running in this thread, which the tests of other files must not find there.
@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program("chromium")) as chromium:
        yield chromium


@pytest.fixture
def page(browser):
    with checked_page(browser) as page:
        yield page

import pytest
from playwright.sync_api import expect, sync_playwright
from tests.console.lessons import SCOPED_TOKENS, Lesson
from tests.servers import Server
from tests.service.wire import PATIENCE_S
from tests.support import program

expect.set_options(timeout=1000 * PATIENCE_S)


@pytest.fixture(scope="session")
def server():
    """Shared, so each test keeps to names of its own."""
    with Server(
        token="a-token-for-everything", **{f"{scope}_token": t for scope, t in SCOPED_TOKENS.items()}
    ) as shared:
        yield shared


@pytest.fixture
def lesson(server):
    lesson = Lesson(server)
    yield lesson
    lesson.call("DELETE")


# Playwright keeps an event loop running in this thread, which the tests of other files must not find there.
@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program("chromium")) as chromium:
        yield chromium


@pytest.fixture
def page(browser):
    """Fails the test if a script throws, the page's policy is broken, or anything is asked of a second host."""
    with browser.new_context(viewport={"width": 920, "height": 600}) as context:
        context.set_default_timeout(1000 * PATIENCE_S)
        page, faults, hosts = context.new_page(), [], set()
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
        page.on("request", lambda request: hosts.add(request.url.split("/")[2]))
        yield page
    assert not faults
    assert len(hosts) == 1

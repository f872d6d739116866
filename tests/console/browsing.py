"""What a user does in the console."""

from base64 import b64encode
from contextlib import contextmanager
from urllib.parse import quote

from tests.service.wire import PATIENCE_S

_AS_DRAGGED = """(files) => {
    const dragged = new DataTransfer();
    for (const [name, text] of files)
        dragged.items.add(new File([Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0))], name));
    return dragged;
}"""


@contextmanager
def checked_page(browser, **options):
    """Fails the test if a script throws, the page's policy is broken, or anything is asked of a second host."""
    with browser.new_context(viewport={"width": 920, "height": 600}, **options) as context:
        context.set_default_timeout(1000 * PATIENCE_S)
        page, faults, hosts = context.new_page(), [], set()
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
        context.on("request", lambda request: hosts.add(request.url.split("/")[2]))
        yield page
    assert not faults
    assert len(hosts) == 1


def open_page(page, server, *steps, token=None):
    """Go to a page, and sign in if the server has a token."""
    page.goto(f"{server.url}/#/{'/'.join(quote(step, safe='') for step in steps)}")
    if server.token:
        sign_in(page, token or server.token)


def sign_in(page, token):
    page.get_by_label("Token").fill(token)
    page.keyboard.press("Enter")


def press(within, name):
    """By keyboard, which a button that is no real button would not answer."""
    within.get_by_role("button", name=name, exact=True).press("Enter")


def go(page, name):
    page.get_by_role("navigation", name="Pages").get_by_role("link", name=name).press("Enter")


def drop(target, name, content):
    drop_all(target, {name: content})


def drop_all(target, files):
    encoded = [[name, b64encode(content).decode()] for name, content in files.items()]
    target.dispatch_event("drop", {"dataTransfer": target.page.evaluate_handle(_AS_DRAGGED, encoded)})


def card(page, gesture):
    return page.locator(".gesture").filter(has=page.get_by_role("heading", name=gesture, exact=True))


def name_gesture(page, gesture):
    page.get_by_label("New gesture").fill(gesture)
    page.keyboard.press("Enter")


def triggered(page):
    """The labels in the list of triggers, newest first."""
    return page.get_by_role("list", name="Triggers").locator(".name")

"""What a user does in the console."""

from base64 import b64encode
from urllib.parse import quote

_AS_DRAGGED = """([name, text]) => {
    const dragged = new DataTransfer();
    dragged.items.add(new File([Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0))], name));
    return dragged;
}"""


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


def drop(target, name, content):
    dragged = target.page.evaluate_handle(_AS_DRAGGED, [name, b64encode(content).decode()])
    target.dispatch_event("drop", {"dataTransfer": dragged})


def triggered(page):
    """The labels in the list of triggers, newest first."""
    return page.get_by_role("list", name="Triggers").locator(".name")

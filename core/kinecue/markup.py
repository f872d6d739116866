"""HTML and SVG as trees, so that names from users are always written as text."""

from collections.abc import Iterable
from importlib.resources import files
from typing import NamedTuple
from xml.etree.ElementTree import Element, tostring


class Table(NamedTuple):
    title: str
    headings: list[str]
    rows: list[list[str]]


def tag(name: str, /, *children: Element | str, **attributes: object) -> Element:
    """An attribute's underscores are written as hyphens, and one at its end is dropped."""
    names = (key.rstrip("_").replace("_", "-") for key in attributes)
    values = (f"{value:.6g}" if isinstance(value, float) else str(value) for value in attributes.values())
    element = Element(name, dict(zip(names, values, strict=True)))
    for child in children:
        if isinstance(child, Element):
            element.append(child)
        elif len(element):
            element[-1].tail = (element[-1].tail or "") + child
        else:
            element.text = (element.text or "") + child
    return element


def table(content: Table) -> Element:
    rows = (tag("tr", *(tag("td", cell) for cell in row)) for row in content.rows)
    headings = tag("tr", *(tag("th", heading) for heading in content.headings))
    return tag("figure", tag("h3", content.title), tag("table", headings, *rows))


def page(title: str, body: Iterable[Element]) -> str:
    """A whole page that needs no other file, no network and no script."""
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", name="viewport", content="width=device-width"),
        tag("meta", http_equiv="Content-Security-Policy", content="default-src 'none'; style-src 'unsafe-inline'"),
        tag("title", title),
        tag("style", files(__package__).joinpath("report.css").read_text("utf-8")),
    )
    whole = tag("html", head, tag("body", tag("h1", title), *body), lang="en")
    return "<!doctype html>\n" + tostring(whole, "unicode", method="html")

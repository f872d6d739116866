"""HTML and SVG as trees, so that names from users are always written as text."""

from xml.etree.ElementTree import Element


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

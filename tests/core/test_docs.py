import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"


def test_the_python_on_the_teaching_page_does_what_it_says(capsys):
    (code,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "teaching.md").read_text("utf-8"), re.S)
    exec(code, {})
    assert capsys.readouterr().out.split() == ["kick", "wave", "wave"]


def test_the_python_on_the_counting_page_does_what_it_says(capsys):
    exec("".join(re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "counting.md").read_text("utf-8"), re.S)), {})
    *repetitions, crouch = capsys.readouterr().out.splitlines()
    assert [line.split()[0] for line in repetitions] == ["1", "2", "3", "4"]
    assert 0.2 < float(crouch) < 0.6

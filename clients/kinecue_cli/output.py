"""Output for a person. Names come from users, so they never reach the terminal as markup or control codes."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from kinecue.messages import Transition
    from kinecue.method import Progress


def printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def say(text: str = "") -> None:
    print(printable(text), flush=True)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    columns = (Column(Text(printable(heading)), overflow="fold") for heading in headings)
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in rows:
        table.add_row(*(Text(printable(str(cell))) for cell in row))
    Console().print(table)


def describe_transition(transition: "Transition") -> str:
    if transition.to is None:
        event = f"{transition.from_} ends ({transition.reason})"
    else:
        verb = "repeats" if transition.to == transition.from_ else "starts"
        event = f"{transition.to} {verb} ({transition.confidence:.0%} sure)"
    done = transition.performance
    if done:
        event += f", after {done.ended - done.began:.1f} s at a similarity of {done.similarity:.2f}"
    return f"{transition.t:8.2f} s  {transition.session}  body {transition.body}  {event}"


@contextmanager
def progress_bar() -> Iterator["Progress"]:
    """A bar on standard error. Where that is no terminal, each stage is named once."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    console = Console(stderr=True)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("", total=1)

        def report(stage: str, done: float) -> None:
            stage = printable(stage)
            if not console.is_terminal and stage != bar.tasks[0].description:
                console.print(stage, markup=False)
            bar.update(task, description=stage, completed=min(done, 0.999))

        yield report

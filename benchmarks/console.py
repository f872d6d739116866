"""What the console costs live sessions, and how long its training takes beside the library's."""

import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import cycle, islice

import uvloop
from playwright.sync_api import sync_playwright
from tests.console.lessons import ENDLESS, Lesson, npz

import kinecue
from benchmarks.harness import Row, report, seconds
from benchmarks.traffic import Material, drive, parser

SECONDS, SESSIONS, TAKES = 7, (20, 200), (3, 9, 90)
_UNMEASURED_S = 1.5


def lesson_of(material, server, count):
    """So many takes of three gestures, on the server and as recordings."""
    clips = [clip for person in material.people for clip in person.clips()]
    labels = sorted({clip.spans[0].label for clip in clips})[:3]
    of_each = [cycle([clip for clip in clips if clip.spans[0].label == label]) for label in labels]
    lesson, takes = Lesson(server), [next(source) for source in islice(cycle(of_each), count)]
    for take in takes:
        lesson.add_file(npz(take)).raise_for_status()
    return lesson, takes


def delays(material, server):
    """The browser runs on the same cores, and draws without a graphics card. The job's process starts under load."""
    streams, (lesson, _) = material.streams(SECONDS), lesson_of(material, server, TAKES[-1])
    with sync_playwright() as playwright, ThreadPoolExecutor() as pool:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for sessions in SESSIONS:
            lesson.job("POST", settings=ENDLESS).raise_for_status()
            time.sleep(0.5)
            lesson.job("DELETE").raise_for_status()  # Ends the process that was standing by.
            time.sleep(0.5)
            alone = pool.submit(uvloop.run, drive(server, material.hello, streams, sessions)).result()
            with browser.new_page() as page:
                page.goto(f"{server.url}/#/live/load-0")
                load = pool.submit(uvloop.run, drive(server, material.hello, streams, sessions))
                time.sleep(_UNMEASURED_S)
                lesson.job("POST", settings=ENDLESS).raise_for_status()
                ours = load.result()
                assert page.get_by_role("meter").count() > 1, "The page was shown no frame."
            assert lesson.job("DELETE").raise_for_status().json()["stage"] != "Starting"
            assert ours.refused + ours.unanswered == 0
            yield Row(f"{sessions} sessions", ours.p99, "no viewer and no job", alone.p99)


def pages(material, server):
    """An open Teach page asks for its lesson every 1.5 s. The floor is a request that reads nothing."""
    floor = seconds(partial(server.request, "GET", "/livez"))
    for count in TAKES[1:]:
        lesson, _ = lesson_of(material, server, count)
        yield Row(f"A lesson of {count} takes", seconds(lesson.whole), "/livez", floor)
        archive = lesson.call("GET", "/archive").content
        yield Row(f"Importing {count} takes", seconds(partial(import_anew, server, archive)), "/livez", floor)


def import_anew(server, archive):
    assert Lesson(server).upload(archive, "examples.zip")["added"]


def trainings(material, server):
    lessons = [lesson_of(material, server, count) for count in TAKES]
    lessons[0][0].train()  # Compiles the kernels, if this is the first training ever.
    for lesson, takes in lessons:
        ours = seconds(partial(lesson.train, settings={}), repeat=1)
        assert lesson.job().json()["state"] == "done"
        held = max(child.memory_info().rss for child in server.process.children())
        yield Row(f"{len(takes)} takes", ours, "kinecue.train", seconds(partial(kinecue.train, takes), repeat=1), held)


def main():
    material = Material(parser(__doc__).parse_args())
    with material.serving() as (server, _):
        report("What the Teach page asks for", pages(material, server))
        report("From Train until the model serves, with the training process's memory", trainings(material, server))
        report("p99 from frame to label, with Chromium on Live and a job training", delays(material, server))


if __name__ == "__main__":
    main()

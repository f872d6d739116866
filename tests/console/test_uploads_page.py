"""Dropping files on the Teach page: nothing is reinterpreted, doubled or skipped without a word."""

import json
import re
from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect
from tests.console.browsing import card, drop, drop_all, open_page, press
from tests.console.lessons import Lesson, msrc12, npz, table

from kinecue.skeleton import JOINTS
from kinecue.synthetic import Person

WAVES = Person(1).perform(["wave", "wave"])


@pytest.fixture
def teach(page, server, lesson):
    open_page(page, server, "teach", lesson.model)
    return page.locator(".teach")


def outcomes(page):
    return page.get_by_role("dialog", name="What became").get_by_role("listitem")


def test_a_labelled_file_on_another_card_is_asked_about(page, teach, lesson):
    drop(card(page, "None of these"), "waves.npz", npz(WAVES))
    expect(page.get_by_role("dialog")).to_contain_text("This file is labelled “wave”.")
    assert lesson.examples() == []
    press(page.get_by_role("dialog"), "Add")
    expect(page.get_by_text("Added 2 takes to “None of these”.")).to_be_visible()
    assert lesson.labels() == ["none", "none"]
    press(page, "Undo")
    expect(page.get_by_role("button", name="take 1")).to_have_count(0)

    drop(card(page, "None of these"), "waves.npz", npz(WAVES))
    page.get_by_label("Add it as").select_option(label="What its own labels say")
    press(page.get_by_role("dialog"), "Add")
    expect(page.get_by_role("button", name="wave, take")).to_have_count(2)
    assert lesson.labels() == ["wave", "wave"]


def test_each_file_has_an_outcome_and_none_is_added_twice(page, teach, lesson):
    broken = {f"broken{number}.npz": b"" for number in range(5)}
    drop_all(teach, broken | {"table.csv": table(WAVES), "waves.npz": npz(WAVES), "again.npz": npz(WAVES)})
    press(page, "Skip this file")
    words = [*broken, "table.csvSkipped.", "Added 2 takes to “wave”.", "Left out 2 takes that the model already has."]
    expect(outcomes(page)).to_contain_text(words)
    assert lesson.labels() == ["wave", "wave"]


def test_a_table_without_a_header_is_given_choices_in_the_pages_own_words(page, teach, lesson):
    person = Person(1).perform(["bow"])
    kinect_v2 = np.concatenate([person.joints, person.joints[:, [2, 7, 7, 11, 11]]], axis=1)
    rows = "\n".join(",".join(map(str, row)) for row in kinect_v2.reshape(-1, 75)).encode()
    drop(card(page, "None of these"), "idle.csv", rows)
    question = page.get_by_role("dialog")
    expect(question).to_contain_text("idle.csv has 75")
    expect(question).not_to_contain_text("--")
    page.get_by_label("Layout").select_option(label="Kinect v2 (25 joints)")
    press(question, "Add")
    page.get_by_label("Frames a second").fill("15")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Added 1 take")).to_be_visible()
    stored = [(each["layout"], round(15 * each["seconds"]) + 1) for each in lesson.examples()]
    assert stored == [("kinect_v2", len(person.t))]


def test_what_export_gave_is_imported(page, teach, server, lesson):
    source = Lesson(server)
    source.add("wave", "wave / left")
    source.add("kick", "none")
    with page.expect_file_chooser() as chooser:
        press(page, "Import")
    assert {".zip", ".npz", ".sep"} <= set(chooser.value.element.get_attribute("accept").split(","))
    archive = source.call("GET", "/archive").content
    chooser.value.set_files({"name": "examples.zip", "mimeType": "application/zip", "buffer": archive})
    expect(page.get_by_text("Added 2 takes")).to_be_visible()
    assert sorted(lesson.labels()) == ["none", "wave / left"]
    assert source.upload(archive, "examples.zip")["known"] == 2
    source.call("DELETE")


def test_a_recording_is_cut_by_the_labels_that_are_dropped_with_it(page, teach, lesson):
    frames, labels = msrc12(WAVES)
    drop_all(teach, {"P1_1_2_p06.sep": labels, "P1_1_2_p06.csv": frames, "P1_1_3_p06.sep": labels})
    expect(outcomes(page)).to_contain_text(["Added 2 takes to “duck”.", "It holds only labels."])
    assert lesson.labels() == ["duck", "duck"]


def test_a_table_of_labels_is_applied_and_what_a_reader_left_out_is_told(page, teach, lesson):
    header = ",".join(["t", *(f"{joint}_{axis}" for joint in JOINTS for axis in "xyz"), "weather"])
    rows = [",".join(map(str, [t, *pose.ravel(), 7])) for t, pose in zip(WAVES.t, WAVES.joints, strict=True)]
    labels = [f"{WAVES.t[start]},{WAVES.t[end - 1]},hello" for start, end, _ in WAVES.spans]
    tables = {"morning.csv": [header, *rows], "morning.labels.csv": ["start,end,label", *labels]}
    drop_all(teach, {name: "\n".join(lines).encode() for name, lines in tables.items()})
    expect(outcomes(page)).to_have_text([re.compile("Added 2 takes to “hello”. morning.csv .*weather")])


def test_the_frame_files_of_openpose_are_one_recording(page, teach, lesson):
    standing = np.random.default_rng(0).uniform(100, 500, (25, 2))
    frames = {}
    for frame in range(30):
        keypoints = np.c_[standing + frame, np.ones(25)].ravel().tolist()
        text = json.dumps({"version": 1.3, "people": [{"pose_keypoints_2d": keypoints}]})
        frames[f"walk_{frame:012}_keypoints.json"] = text.encode()
    with page.expect_request("**/uploads?*name=walk.json*"):
        drop_all(card(page, "None of these"), dict(reversed(frames.items())))
    expect(page.get_by_role("dialog", name="walk.json")).to_contain_text("Frames a second")


def test_refusals_show_no_backticks_and_no_count_of_bytes(page, teach, lesson):
    drop(teach, "short.npz", npz(replace(WAVES, spans=None)))
    expect(outcomes(page)).to_contain_text(["has no labels"])
    script = "async (text) => (await import('/console/widgets/words.js')).plainly(text)"
    said = page.evaluate(script, "It is over 67,108,864 bytes. Record `none`, or use `kinecue train`.")
    assert said == "It is over 64 MiB. Record “None of these”, or use “kinecue train”."

import re

import numpy as np
import pytest

from kinecue.errors import RecordingError
from kinecue.formats import ReadOptions, read_bytes
from kinecue.layouts import as_layout
from kinecue.recording import Span
from kinecue.synthetic import Person

JOINTS = Person(0).perform(["wave"]).joints[30:38].round(4)
TIMES = np.arange(8) * 0.04
NAMES = [f"{joint}_{axis}" for joint in as_layout("kinect_v1").joints for axis in "xyz"]
LABELS = ["", "wave", "wave", "wave", "none", "bow", "bow", ""]
V1 = {"layout": "kinect_v1"}


def table(rows):
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


def beside(*columns, values=JOINTS):
    return [[*cells, *frame.ravel()] for *cells, frame in zip(*columns, values, strict=True)]


def read(text, **options):
    return read_bytes(text.encode(), "take.csv", ReadOptions(**options))


CLEAN = table([["t", "label", *NAMES], *beside(TIMES, LABELS)])
SAVED_AS = {
    "clean": CLEAN,
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": re.sub(r"(-?\d+)\.(\d+)", r'"\1,\2"', CLEAN),
    "tabs": CLEAN.replace(",", "\t"),
    "title and blank rows": "Session one" + "," * 61 + "\n\n" + CLEAN + "," * 61 + "\n",
    "separator hint": "sep=,\n" + CLEAN,
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "typographic minus": CLEAN.replace("-", "−"),
    "header in a comment": "# made by hand\n# " + CLEAN,
    "row of units": CLEAN.replace("\n", "\n-," + ",-" * 60 + "\n", 1),
    "columns reversed": table(line.split(",")[::-1] for line in CLEAN.splitlines()),
    "names in the SDK's style": re.sub(
        r"(left|right)_(\w+)_([xyz])", lambda m: f"{m[2].title()}{m[1].title()}.{m[3]}", CLEAN
    ),
    "milliseconds": table([["Time (ms)", "Class", *NAMES], *beside(TIMES * 1000, LABELS)]),
    "clock times": table(
        [["timestamp", "label", *NAMES], *beside([f"2027-01-04 12:30:0{t:.2f}" for t in TIMES], LABELS)]
    ),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_table_reads_the_same_however_it_was_saved(form):
    (recording,) = read(SAVED_AS[form])
    np.testing.assert_allclose(recording.joints, JOINTS)
    np.testing.assert_allclose(recording.t, TIMES)
    assert recording.spans == (Span(1, 4, "wave"), Span(5, 7, "bow"))
    assert recording.layout.name == "kinect_v1"


def test_a_table_without_a_header_may_hold_ticks_and_tracking_states():
    values = np.concatenate([JOINTS, np.full((8, 20, 1), 2)], axis=2)
    values[2, 5, 3], values[3, 5, 3] = 0, 1
    text = table(beside((TIMES * 1e7 + 9e10).round().astype(int), values=values)).replace("\n", ",\n")
    (recording,) = read(text, time_unit="ticks", **V1)
    assert np.argwhere(np.isnan(recording.joints[..., 0])).tolist() == [[2, 5]]
    np.testing.assert_allclose(recording.t - recording.t[0], TIMES, atol=1e-9)


def test_the_coordinates_settle_what_the_comma_in_a_time_stamp_means():
    text = table(beside([f"{12 + t:.3f}" for t in TIMES])).replace(",", ";").replace(".", ",")
    np.testing.assert_allclose(read(text, **V1)[0].t, 12 + TIMES)


def test_a_point_among_decimal_commas_is_refused_because_it_reads_two_ways():
    rows = [row.split(";") for row in SAVED_AS["semicolons and decimal commas"].splitlines()]
    rows[3][4] = "2.481"
    with pytest.raises(RecordingError, match=r"line 4: '2\.481' in column 5 is not a number"):
        read("\n".join(map(";".join, rows)))


def test_the_numbered_header_and_the_index_of_pandas_are_not_data():
    (recording,) = read(table([["", *range(60)], *beside(range(8))]), fps=25, **V1)
    np.testing.assert_allclose(recording.joints, JOINTS)
    np.testing.assert_allclose(recording.t, TIMES)


def test_subjects_who_take_turns_in_a_table_become_separate_recordings():
    people = read(table([["t", "subject", "label", *NAMES], *beside(TIMES, "aaaabbbb", ["wave"] * 8)]))
    assert [(person.subject, person.spans) for person in people] == [
        ("a", (Span(0, 4, "wave"),)),
        ("b", (Span(4, 8, "wave"),)),
    ]


@pytest.mark.parametrize(
    ("text", "known", "option", "answer"),
    [
        (table(beside(TIMES)), {}, "give --layout kinect_v1", V1),
        (table(beside()), V1, "--fps", {"fps": 25}),
        (table(beside(TIMES * 1e6)), V1, "--time-unit us", {"time_unit": "us"}),
        (table(beside(TIMES, values=JOINTS * 1000)), V1, "--length-unit", {"length_unit": "mm"}),
    ],
    ids=["layout", "rate", "time", "length"],
)
def test_what_cannot_be_known_is_asked_for_by_its_option(text, known, option, answer):
    with pytest.raises(RecordingError, match=option):
        read(text, **known)
    (recording,) = read(text, **known, **answer)
    np.testing.assert_allclose(recording.joints, JOINTS)
    np.testing.assert_allclose(recording.t, TIMES)


@pytest.mark.parametrize(
    ("broken", "cause"),
    [
        (lambda row: row[:40], "columns"),
        (lambda row: row + "x", "is not a number"),
        (lambda row: "#DIV/0!" + row[row.index(",") :], "is not a number"),
        (lambda row: row[row.index(",") :], "has no time"),
        (lambda row: row.replace("wave", "Wave"), "also spelled"),
        (lambda row: row + "e9", "beyond"),
    ],
)
def test_a_broken_row_is_named_by_its_line(broken, cause):
    lines = CLEAN.splitlines()
    lines[3] = broken(lines[3])
    with pytest.raises(RecordingError, match=rf"take\.csv, line 4: .*{cause}"):
        read("\n".join(lines))


def test_text_in_another_encoding_is_refused_with_the_way_out():
    with pytest.raises(RecordingError, match=r"line 3: .*Save it as UTF-8"):
        read_bytes(CLEAN.replace("wave", "grüßen").encode("cp1252"), "take.csv")

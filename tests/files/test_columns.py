"""What a table's columns hold is understood, asked for or named, and never silently mistaken."""

import re
from dataclasses import replace

import numpy as np
import pytest
from benchmarks import writers
from benchmarks.conventions import converted

from kinecue.errors import RecordingError, SettingError
from kinecue.formats import ENCODERS, ReadOptions, read_bytes
from kinecue.layouts import as_layout
from kinecue.recording import Span
from kinecue.synthetic import Person

TAKE = replace(Person(0).perform(["wave"]).cut(30, 40), t=np.arange(10) / 30, spans=None)
COCO = converted(TAKE, "coco17").joints


def names(layout, pattern="{joint}_{part}", parts="xyz"):
    joints = enumerate(as_layout(layout).joints)
    return [pattern.format(joint=joint, number=number, part=part) for number, joint in joints for part in parts]


def table(header, values, **columns):
    rows = [[*cells, *frame.ravel()] for *cells, frame in zip(*columns.values(), values, strict=True)]
    return "".join(",".join(map(str, row)) + "\n" for row in [*[[*columns, *header]] * bool(header), *rows])


def read(text, **options):
    """The people, and the notes."""
    notes = []
    options = ReadOptions(**{"fps": 30} | options, on_note=lambda _, note: notes.append(note))
    return read_bytes(text.encode(), "take.csv", options), " ".join(notes)


def side_last(name):
    return re.sub(r"(left|right)_(.*)_(.)$", r"\2_\1_\3", name)


SPELLINGS = {
    "glued": lambda name: side_last(name).replace("_", ""),
    "capitals": str.upper,
    "side as a letter": lambda name: name.replace("left_", "l").replace("right_", "r"),
    "shortened": lambda name: re.sub(r"(l|r)\w+t_(sho|elb|wr|ank)[a-z]+", r"\1-\2", name).title(),
    "axis first": lambda name: f"{name[-1]}_{name[:-2]}",
    "named after the rig": lambda name: f"Body1_{name}",
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_named_joints_are_found_in_any_order(spelling):
    joints = converted(TAKE, "kinect_v2").joints
    order = np.random.default_rng(0).permutation(25)
    header = np.reshape([SPELLINGS[spelling](name) for name in names("kinect_v2")], (25, 3))[order]
    (recording,), notes = read(table(list(header.ravel()), joints[:, order]))
    assert (recording.layout.name, notes) == ("kinect_v2", "")
    np.testing.assert_allclose(recording.joints, joints)


@pytest.mark.parametrize("pattern", ["{name}_{part}", "{name}{part}", "{name}{part}cord"])
def test_unknown_names_are_refused_and_not_read_by_position(pattern):
    header = [pattern.format(name="punto" + letter, part=part) for letter in "abcdefghijklmnopqrst" for part in "xyz"]
    with pytest.raises(RecordingError, match=r"puntoa.*left_wrist"):
        read(table(header, TAKE.joints), layout="kinect_v1")


def test_missing_joints_are_unseen_and_extra_ones_dropped_with_a_note():
    joints = converted(TAKE, "mediapipe_image").joints
    header = [*names("mediapipe")[33:], "ball_x", "ball_y", "ball_z"]
    (recording,), notes = read(table(header, joints[:, [*range(11, 33), 0]]))
    assert recording.layout.name == "mediapipe_image"
    np.testing.assert_allclose(recording.joints[:, 11:], joints[:, 11:])
    assert np.isnan(recording.joints[:, :11]).all()
    assert re.search("lacks 11 joints.*dropped: 'ball'", notes)


@pytest.mark.parametrize("hands", ["hand_{}_{}_{}", None])
def test_the_pose_is_found_among_the_landmarks_of_hands(hands):
    joints = converted(TAKE, "mediapipe_image").joints
    header = [f"{part}{number + 1}" for number in range(75) for part in "xyz"]
    if hands:
        header = names("mediapipe", "pose_{number}_{part}")
        header += [hands.format(hand, number, part) for hand in (0, 1) for number in range(21) for part in "xyz"]
    (recording,), notes = read(table(header, np.concatenate([joints, np.full((10, 42, 3), 0.5)], axis=1)))
    np.testing.assert_allclose(recording.joints, joints)
    assert "dropped" in notes


@pytest.mark.parametrize("pattern", ["{joint}.{part}", "{joint}{part}"])
@pytest.mark.parametrize("word", ["score", "prob", "sicherheit"])
def test_a_third_number_from_0_to_1_is_the_quality_whatever_it_is_called(word, pattern):
    values = COCO.copy()
    values[..., 2] = np.linspace(0.5, 1, 17)
    values[:, 9, 2] = 0.01
    text = table(names("coco17", pattern, ["x", "y", word]), values)
    (recording,), _ = read(text)
    assert np.isnan(recording.joints[..., 0]).sum(axis=0).tolist() == [0] * 9 + [10] + [0] * 7
    (recording,), notes = read(text, columns=["quality="])
    assert not np.isnan(recording.joints).any()
    assert "not used" in notes


def test_an_unused_column_is_named_and_an_option_says_what_it_holds():
    text = table(
        names("coco17", parts="xyc"), COCO, Übung=["a"] * 4 + ["b"] * 6, Uhr=np.arange(10) / 10, wer=["Jo"] * 10
    )
    (recording,), notes = read(text)
    assert recording.spans is None
    assert "'Übung', 'Uhr', 'wer'" in notes
    (recording,), notes = read(text, columns=["label=übung", "time=Uhr", "subject=3"])
    assert (recording.spans, recording.subject, notes) == ((Span(0, 4, "a"), Span(4, 10, "b")), "Jo", "")
    assert recording.t[-1] == 0.9
    with pytest.raises(RecordingError, match="no column 'Ubung'"):
        read(text, columns=["label=Ubung"])
    with pytest.raises(SettingError, match="ROLE=NAME"):
        read(text, columns=["colour=wer"])


def test_the_name_of_a_class_counts_before_its_number():
    (recording,), _ = read(table(names("coco17", parts="xyc"), COCO, class_no=[0] * 10, class_name=["dog"] * 10))
    assert recording.spans == (Span(0, 10, "dog"),)


@pytest.mark.parametrize("stamp", ["frame", "t"])
@pytest.mark.parametrize(("column", "by_body"), [("id", False), ("id", True), ("person", False), (None, False)])
def test_rows_that_repeat_a_frame_are_several_bodies(stamp, column, by_body):
    tracks = [COCO, COCO + np.array([200, 0, 0])]
    rows = [(frame, body) for frame in range(10) for body in ((0, 1), (1, 0))[frame % 2]]
    if by_body:
        rows.sort(key=lambda row: row[1])
    columns = {stamp: [frame / (30 if stamp == "t" else 1) for frame, _ in rows]}
    columns |= {column: [body for _, body in rows]} if column else {}
    people, _ = read(table(names("coco17", parts="xyc"), [tracks[body][frame] for frame, body in rows], **columns))
    np.testing.assert_allclose([person.joints for person in people], tracks)
    np.testing.assert_allclose(people[0].t, TAKE.t)


def test_a_frame_that_is_written_twice_is_an_error():
    with pytest.raises(RecordingError, match="line 5: this row repeats the frame"):
        read(table(names("coco17", parts="xyc"), COCO, frame=[0, 1, 2, 2, 3, 4, 5, 6, 7, 8]))


def test_dates_and_times_need_no_unit_however_far_apart():
    times = [f"2027-01-04 12:00:{3 * second:02}.5" for second in range(10)]
    (recording,), _ = read(table(names("coco17", parts="xyc"), COCO, Datetime=times))
    assert recording.t[-1] == 27


LONG = writers.long_table(TAKE).decode()
HEADER, *ROWS = LONG.splitlines()
LANDMARKS = as_layout("mediapipe").joints
LONG_FORMS = {
    "numbered": LONG,
    "no header": writers.long_table(TAKE, header=False).decode(),
    "named": re.sub(r"(?m)^(\d+),(\d+)", lambda row: f"{row[1]},{LANDMARKS[int(row[2])].upper()}", LONG),
    "an unknown name for the joint": LONG.replace("landmark", "punto"),
    "sorted by joint": "\n".join([HEADER, *sorted(ROWS, key=lambda row: int(row.split(",")[1]))]),
    "more text than numbers": "\n".join([f"a,b,c,d,e,f,g,{HEADER}", *(f"{'text,' * 7}{row}" for row in ROWS)]),
    "only numbers": "\n".join(row.split(",", 2)[2] for row in ROWS),
}
LONG_FORMS["named, without a header"] = LONG_FORMS["named"].partition("\n")[2]


@pytest.mark.parametrize("form", LONG_FORMS)
def test_a_table_may_have_a_row_for_each_joint(form):
    (recording,), _ = read(LONG_FORMS[form], layout="mediapipe")
    np.testing.assert_allclose(recording.joints, converted(TAKE, "mediapipe").joints, atol=1e-5)
    np.testing.assert_allclose(recording.t, TAKE.t)


def test_a_joint_without_a_row_is_unseen_and_shifts_no_other():
    kept = [row for row in ROWS if not row.startswith(("0,0,", "3,15,"))]
    (recording,), _ = read("\n".join([HEADER, *kept]))
    expected = converted(TAKE, "mediapipe").joints
    expected[0, 0] = expected[3, 15] = np.nan
    np.testing.assert_allclose(recording.joints, expected, atol=1e-5)


@pytest.mark.parametrize(
    ("real", "stated", "change"),
    [
        ("mediapipe_image", "mediapipe", None),
        ("mediapipe", "mediapipe_image", None),
        ("mediapipe_room", "mediapipe", None),
        ("movenet", "coco17", None),
        ("coco17", "movenet", None),
        ("coco17_image", "coco17", None),
        ("nite2", "openni", None),
        ("kinect_v2", "openpose25", None),
        ("kinect_v2", "kinect_v2", lambda joints: joints * (-1, -1, 1)),
        ("kinect_v2", "kinect_v2", lambda joints: joints[..., [0, 2, 1]] * 1000),
        ("kinect_v2", "kinect_v2", lambda joints: joints / 0.0254),
    ],
)
def test_what_cannot_be_the_layout_is_refused_with_advice_that_works(real, stated, change):
    original = converted(TAKE, real)
    text = table([], change(original.joints) if change else original.joints)
    with pytest.raises(RecordingError) as refusal:
        read(text, layout=stated)
    advice = dict(re.findall(r"--(layout|length-unit) ([\w+-]+)", str(refusal.value)))
    (recording,), _ = read(text, layout=advice.get("layout", stated), length_unit=advice.get("length-unit"))
    poses = recording.layout.skeleton(recording.joints)
    np.testing.assert_allclose(poses, original.layout.skeleton(original.joints), atol=1e-5)


def test_an_archive_that_states_a_wrong_layout_opens_with_the_right_one():
    data = ENCODERS[".npz"]([replace(converted(TAKE, "mediapipe_image"), layout=as_layout("mediapipe"))])
    with pytest.raises(RecordingError, match="Give --layout mediapipe_image"):
        read_bytes(data, "take.npz")
    assert read_bytes(data, "take.npz", ReadOptions("mediapipe_image"))[0].layout.name == "mediapipe_image"


def test_a_picture_with_x_and_y_swapped_earns_a_note():
    _, notes = read(table(names("coco17", parts="yxc"), COCO))
    assert "on its side" in notes


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("\n".join(",".join(f'"{joint}"' for joint in frame) for frame in COCO.tolist()), "whole joint in each cell"),
        (table(names("kinect_v1"), TAKE.joints).replace(".", ","), "both to part its cells and to mark decimals"),
        (
            table(names("coco17", parts="xyc"), [0 * COCO[0], *COCO], time=[0, *["12:00:00"] * 10]),
            "line 2: this row is a placeholder",
        ),
    ],
    ids=["lists", "commas", "zeros"],
)
def test_a_table_that_cannot_be_read_is_refused_for_its_cause(text, cause):
    with pytest.raises(RecordingError, match=cause):
        read(text)


@pytest.mark.parametrize("label", ["two\nlines", "a\r\n\r\n# b", 'say "hi",\nthen go'])
def test_a_label_keeps_its_line_breaks(label):
    spans = (Span(0, 10, label),)
    assert read_bytes(ENCODERS[".csv"]([replace(TAKE, spans=spans)]), "take.csv")[0].spans == spans


def test_a_number_behind_the_joints_of_a_table_without_a_header_is_asked_about():
    text = table([], converted(TAKE, "mediapipe_image").joints).replace("\n", ",7\n")
    with pytest.raises(RecordingError, match="--column"):
        read(text, layout="mediapipe_image")
    (recording,), _ = read(text, layout="mediapipe_image", columns=["label=100"])
    assert recording.spans == (Span(0, 10, "7"),)


@pytest.mark.parametrize("axes", ["{part}", "{part}{number}"])
def test_names_above_a_row_of_axes_are_the_joints_names(axes):
    above = ",,,".join(as_layout("kinect_v1").joints[::-1]) + ",,\n"
    (recording,), _ = read(above + table(names("kinect_v1", axes), TAKE.joints[:, ::-1]))
    np.testing.assert_allclose(recording.joints, TAKE.joints)


@pytest.mark.parametrize("axes", ["{part}", "{part}.{number}"])
def test_axes_that_only_repeat_number_the_joints(axes):
    header = [name.removesuffix(".0") for name in names("kinect_v1", axes)]
    (recording,), _ = read(table(header, TAKE.joints), layout="kinect_v1")
    np.testing.assert_allclose(recording.joints, TAKE.joints)


@pytest.mark.parametrize(("layout", "axes"), [("coco17", 2), ("mediapipe_image", 2), ("kinect_v1", 3)])
def test_every_x_before_every_y_is_not_read_as_joint_after_joint(layout, axes):
    joints = (TAKE if layout == "kinect_v1" else converted(TAKE, layout)).joints[..., :axes]
    with pytest.raises(RecordingError, match="every x before every y"):
        read(table([], joints.swapaxes(1, 2)), layout=layout)


def test_qualities_may_be_percentages():
    values = COCO * (1, 1, 100)
    values[:, 9, 2] = 5
    (recording,), _ = read(table(names("coco17", parts="xyc"), values))
    assert np.isnan(recording.joints[..., 0]).any(axis=0).nonzero()[0].tolist() == [9]


def test_metres_are_not_taken_for_shares_with_a_confidence():
    with pytest.raises(RecordingError, match="looks like depth"):
        read(table([], converted(TAKE, "kinect_v2").joints[:, :17]), layout="movenet")

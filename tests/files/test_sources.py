"""The files of other programs: pose trackers, motion capture, bare arrays and annotation tools."""

import contextlib
import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from benchmarks import writers
from benchmarks.conventions import converted
from hypothesis import given
from hypothesis import strategies as st
from tests.support import CLASSES, transitions

import kinecue
from kinecue.errors import RecordingError
from kinecue.formats import ENCODERS, ReadOptions, find_files, read_bytes, read_recordings, write_recordings
from kinecue.layouts import as_layout, load_layout
from kinecue.recording import Span
from kinecue.skeleton import JOINTS
from kinecue.synthetic import Person

PERFORMANCE = Person(11).perform(CLASSES)
TAKE = replace(Person(0).perform(["wave"]).cut(30, 42), t=np.arange(12) / 30, spans=None)
OTHER = replace(TAKE, joints=TAKE.joints + np.array([0.8, 0, 0]))
AT_30 = ReadOptions(fps=30)
LIMBS = [JOINTS.index(f"{side}_{joint}") for side in ("left", "right") for joint in ("elbow", "wrist", "knee", "ankle")]

MOCAP = {
    "centimetres.bvh": lambda take: writers.bvh(take, prefix="mixamorig:"),
    "own unit.bvh": lambda take: writers.bvh(take, 17.7, "y up, facing x", "ZYX"),
    "z up.bvh": lambda take: writers.bvh(take, 1 / 0.0254, "z up, facing -y", "XYZ", "Character1_"),
    "millimetres.trc": writers.trc,
    "z up.trc": lambda take: writers.trc(take, "cm", "z up, facing -y"),
    "no head.trc": lambda take: writers.trc(take, "m", "y up, facing z", without=["Head"]),
}


@pytest.mark.parametrize("name", MOCAP)
def test_motion_capture_gives_the_same_triggers_with_left_on_the_left(model_path, name):
    (copy,) = read_bytes(MOCAP[name](PERFORMANCE), name)
    poses = copy.layout.skeleton(copy.joints)[:, LIMBS]
    size = np.ptp(PERFORMANCE.joints[:, LIMBS]) / np.ptp(poses) if "own unit" in name else 1
    assert np.abs(poses * size - PERFORMANCE.joints[:, LIMBS]).max() < 0.05
    model = kinecue.Model.load(model_path())
    found, expected = ([one for one in transitions(model, take) if one.to] for take in (copy, PERFORMANCE))
    assert [one.to for one in found] == [one.to for one in expected] == CLASSES
    np.testing.assert_allclose([one.seq for one in found], [one.seq for one in expected], atol=6)


@pytest.mark.parametrize("suffix", [".npz", ".csv", ".jsonl"])
def test_converted_motion_capture_keeps_its_unit_and_axes(suffix):
    (original,) = read_bytes(MOCAP["own unit.bvh"](TAKE), "take.bvh")
    (copy,) = read_bytes(ENCODERS[suffix]([original]), f"take{suffix}")
    assert copy.layout == original.layout
    np.testing.assert_allclose(copy.joints, original.joints, atol=1e-5)


def test_a_rig_with_other_names_is_refused_until_a_layout_maps_them(tmp_path):
    data = writers.bvh(TAKE).replace(b"Left", b"Gauche").replace(b"Right", b"Droite")
    with pytest.raises(RecordingError, match=r"left shoulder.*--layout"):
        read_bytes(data, "take.bvh")
    bones = {"shoulder": "Arm", "elbow": "ForeArm", "wrist": "Hand", "ankle": "Foot"}
    mapped = {
        f"{side}_{joint}": own + bone
        for side, own in (("left", "Gauche"), ("right", "Droite"))
        for joint, bone in bones.items()
    }
    derived = "\n".join(f"{joint} = {{ {bone} = 1 }}" for joint, bone in mapped.items())
    (tmp_path / "rig.toml").write_text(f"joints = {['head', *mapped.values()]}\n[derived]\n{derived}")
    (copy,) = read_bytes(data, "take.bvh", ReadOptions(load_layout(str(tmp_path / "rig.toml"))))
    wrist = JOINTS.index("left_wrist")
    np.testing.assert_allclose(copy.layout.skeleton(copy.joints)[:, wrist], TAKE.joints[:, wrist], atol=0.05)


def test_a_position_channel_moves_a_joint_that_is_not_the_root():
    head, motion = writers.bvh(TAKE).decode().split("Frame Time")
    before, _, after = head.rpartition("CHANNELS 3")
    step, *rows = motion.splitlines()
    rows = [" ".join([*row.split()[:-3], "0 0 0", *row.split()[-3:]]) for row in rows]
    text = "\n".join([f"{before}CHANNELS 6 Xposition Yposition Zposition{after}Frame Time{step}", *rows])
    (copy,) = read_bytes(text.encode(), "take.bvh")
    np.testing.assert_allclose(copy.joints[:, -1], copy.joints[:, -2])


def test_a_gap_in_a_marker_is_unseen_and_shifts_no_other():
    hidden = replace(TAKE, joints=TAKE.joints.copy())
    hidden.joints[4, JOINTS.index("right_elbow")] = np.nan
    (copy,), (whole,) = (read_bytes(writers.trc(take), "take.trc") for take in (hidden, TAKE))
    whole.joints[4, whole.layout.joints.index("right_elbow")] = np.nan
    np.testing.assert_array_equal(copy.joints, whole.joints)


def test_the_axes_of_the_option_count_before_those_that_the_body_suggests():
    data = writers.trc(TAKE, turn="z up, facing -y")
    assert read_bytes(data, "take.trc")[0].layout.name == "mocap+-xzy+mm"
    assert read_bytes(data, "take.trc", ReadOptions("mocap+xyz"))[0].layout.name == "mocap+xyz+mm"


@pytest.mark.parametrize(("write", "layout"), [(writers.openpose, "openpose25"), (writers.alphapose, "coco17")])
def test_people_without_ids_are_followed(write, layout):
    people = read_bytes(write(TAKE, OTHER), "take.json", AT_30)
    assert [person.layout.name for person in people] == [layout] * 2
    expected = [converted(take, layout).joints for take in (TAKE, OTHER)]
    np.testing.assert_allclose([person.joints for person in people], expected, atol=1e-3)


def test_the_azure_kinects_json_gives_its_times_and_ids():
    (copy,) = read_bytes(writers.k4abt(TAKE), "take.json")
    assert (copy.layout.name, copy.body) == ("azure_kinect", "1")
    np.testing.assert_allclose(copy.joints, converted(TAKE, "azure_kinect").joints, atol=0.01)
    np.testing.assert_allclose(copy.t - 0.2, TAKE.t, atol=1e-6)


def write_frames(folder, video, take=TAKE):
    folder.mkdir(parents=True, exist_ok=True)
    for number, frame in enumerate(writers.openpose_frames(take)):
        (folder / f"{video}_{number:012}_keypoints.json").write_text(json.dumps(frame))


def test_the_frames_of_each_openpose_video_are_one_recording_of_their_class(tmp_path, run):
    write_frames(tmp_path / "in/wave/first", "clip")
    write_frames(tmp_path / "in/bow", "a")
    write_frames(tmp_path / "in/bow", "b")
    (tmp_path / "in/bow/settings.json").write_text('{"fps": 30}')
    expected = {"bow/a": (Span(0, 12, "bow"),), "bow/b": (Span(0, 12, "bow"),), "wave/first": (Span(0, 12, "wave"),)}
    assert {take.name: take.spans for take in read_recordings(tmp_path / "in", options=AT_30)} == expected
    assert len(read_recordings(list((tmp_path / "in/bow").glob("a_*")), options=AT_30)) == 1
    assert run("convert", "in", "-o", "out", "--fps", 30, cwd=tmp_path).returncode == 0
    assert {take.name: take.spans for take in read_recordings(tmp_path / "out")} == expected
    assert run("convert", ".", "-o", "../one", "--fps", 30, cwd=tmp_path / "in/wave/first").returncode == 0
    assert [file.name for file in (tmp_path / "in/wave/one").iterdir()] == ["first.npz"]
    with pytest.raises(RecordingError, match="more than the limit"):
        read_recordings(tmp_path / "in/wave/first", options=ReadOptions(fps=30, max_bytes=2000))


@pytest.mark.parametrize("shape", [(12, 17, 3), (12, 1, 1, 17, 3), (1, 12, 17, 3), (12, 51)])
def test_a_bare_array_is_read_in_its_usual_shapes(shape):
    joints = converted(TAKE, "movenet").joints
    (copy,) = read_bytes(writers.npy(joints.reshape(shape)), "take.npy", ReadOptions("movenet", fps=30))
    np.testing.assert_array_equal(copy.joints, joints)


def test_an_array_of_objects_is_not_unpickled():
    with pytest.raises(RecordingError, match="Nothing is unpickled"):
        read_bytes(writers.npy(np.array([{"joints": 1}])), "take.npy")


LABEL_FILES = {
    "take.labels.csv": "start,end,label\n0.1,0.2,wave\n0.2,0.3,bow\n",
    "take_labels.csv": "Label;Start (ms);End (ms)\nbow;200;300\nwave;100;200\n",
    "take.labels.tsv": "start_frame\tend_frame\tclass\n3\t6\twave\n6\t9\tbow\n",
    "take.txt": "default\t\t00:00:00.100\t0.1\t00:00:00.200\t0.2\t00:00:00.100\t0.1\twave\n"
    "default\t\t00:00:00.200\t0.2\t00:00:00.300\t0.3\t00:00:00.100\t0.1\tbow\n",
    "take.csv": '"Begin Time - ss.msec","End Time - ss.msec","Duration - ss.msec","Moves"\n'
    '0.1,0.2,0.1,"wave"\n0.2,0.3,0.1,"bow"\n',
    "take.tsv": "Observation id\tSubject\tBehavior\tBehavior type\tStart (s)\tStop (s)\tImage index start\n"
    "o\tJo\twave\tSTATE\t0.100\t0.200\tNA\no\tJo\tblink\tPOINT\t0.15\t0.15\tNA\no\tJo\tbow\tSTATE\t0.200\t0.300\tNA\n",
    "take.labels.txt": "Observation id\to\n\nTime\tSubject\tBehavior\tStatus\n"
    "0.1\tJo\twave\tSTART\n0.2\tJo\twave\tSTOP\n0.2\tJo\tbow\tSTART\n0.3\tJo\tbow\tSTOP\n",
}


@pytest.mark.parametrize("name", LABEL_FILES)
def test_labels_beside_a_recording_count_from_its_first_frame(tmp_path, name):
    write_recordings(tmp_path / "take.npz", [replace(TAKE, t=TAKE.t + 500)])
    (tmp_path / name).write_text(LABEL_FILES[name])
    for given_paths in (tmp_path, tmp_path / "take.npz", list(tmp_path.iterdir())):
        (recording,) = read_recordings(given_paths)
        assert recording.spans == (Span(3, 6, "wave"), Span(6, 9, "bow"))


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("100,200,bow", r"start \(ms\)"),
        ("0.15,0.3,bow", "begins before"),
        ("0.3,x,bow", "not a time"),
        ("#DIV/0!,0.3,bow", "not a time"),
        ("#N/A,0.3,bow", "not a time"),
        ("#####,0.3,bow", "not a time"),
        ("0.2,0.3,Wave", "spelled"),
    ],
)
def test_a_label_that_cannot_be_right_is_named_by_its_line(tmp_path, row, cause):
    write_recordings(tmp_path / "take.npz", [TAKE])
    (tmp_path / "take.labels.csv").write_text(f"start,end,label\n0.1,0.2,wave\n{row}\n")
    with pytest.raises(RecordingError, match=rf"labels\.csv, line 3: .*{cause}"):
        read_recordings(tmp_path)


FILES = {
    "take.bvh": writers.bvh(TAKE),
    "take.trc": writers.trc(TAKE),
    "openpose.json": writers.openpose(TAKE, OTHER),
    "alphapose.json": writers.alphapose(TAKE, OTHER),
    "k4abt.json": writers.k4abt(TAKE),
    "long.csv": writers.long_table(TAKE),
    "bare.csv": writers.long_table(TAKE, header=False),
    "take.npy": writers.npy(converted(TAKE, "mediapipe").joints),
}
PIECES = [b"", b"\n", b"\t", b",", b'"', b"-", b"0", b"nan", b"inf", b"1e308", b"9" * 30, b"{", b"}", b"null", b"[]"]
DAMAGE = st.lists(
    st.tuples(st.floats(0, 1), st.integers(0, 30), st.sampled_from(PIECES) | st.binary(max_size=3)),
    min_size=1,
    max_size=3,
)


def damaged(data, damage):
    data = bytearray(data)
    for share, length, replacement in damage:
        start = int(share**2 * len(data))
        data[start : start + length] = replacement
    return bytes(data)


@pytest.mark.parametrize("name", FILES)
@given(DAMAGE)
def test_a_damaged_file_is_read_or_refused_and_never_crashes(name, damage):
    with contextlib.suppress(RecordingError):
        assert all(len(recording.t) for recording in read_bytes(damaged(FILES[name], damage), name, AT_30))


@given(st.sampled_from(list(LABEL_FILES)), DAMAGE)
def test_damaged_labels_are_read_or_refused_and_never_crash(tmp_path_factory, name, damage):
    folder = tmp_path_factory.mktemp("labels")
    write_recordings(folder / "take.npz", [TAKE])
    (folder / name).write_bytes(damaged(LABEL_FILES[name].encode(), damage))
    with contextlib.suppress(RecordingError):
        assert read_recordings(folder)[0].layout == as_layout("kinect_v1")
    shutil.rmtree(folder)


@pytest.mark.parametrize("name", FILES)
def test_a_file_past_the_limit_is_refused(name):
    assert read_bytes(FILES[name], name, AT_30)
    with pytest.raises(RecordingError, match="more than the limit"):
        read_bytes(FILES[name], name, ReadOptions(fps=30, max_bytes=len(FILES[name]) - 1))


def test_a_small_file_cannot_unpack_past_the_limit():
    bones = "JOINT b\n{\nOFFSET 0 1 0\n}\n" * 500
    rig = f"HIERARCHY\nROOT a\n{{\nOFFSET 0 0 0\nCHANNELS 1 Xposition\n{bones}}}\nMOTION\nFrames: 1\nFrame Time: 0.1\n"
    sparse = "frame,joint,x,y\n" + "".join(f"{row // 2},{row % 1000},1,1\n" for row in range(4000))
    for name, text in {"take.bvh": rig + "0\n" * 1000, "take.csv": sparse}.items():
        with pytest.raises(RecordingError, match="unpacks to more than the limit"):
            read_bytes(text.encode(), name, ReadOptions(fps=30, max_bytes=2**20))


def test_rows_of_joints_are_not_taken_for_labels(tmp_path):
    joints = converted(TAKE, "coco17").joints
    rows = [f"{frame},{joint},{x},{y},wave" for frame in range(12) for joint, (x, y, _) in enumerate(joints[frame])]
    (tmp_path / "take.txt").write_text("\n".join(rows))
    (recording,) = read_recordings(tmp_path, options=ReadOptions("coco17", fps=30))
    assert recording.spans == (Span(0, 12, "wave"),)


def test_a_video_that_was_converted_in_place_is_not_tracked_again(tmp_path):
    write_recordings(tmp_path / "take.npz", [TAKE])
    for name in ("take.mp4", "other.mp4"):
        (tmp_path / name).touch()
    assert [file.path.name for file in find_files(tmp_path)] == ["other.mp4", "take.npz"]


RIGS = {
    "Blender": "upper_arm.{S} forearm.{S} hand.{S} thigh.{S} shin.{S} foot.{S} shoulder.{S}",
    "Unreal": "upperarm_{s} lowerarm_{s} hand_{s} thigh_{s} calf_{s} foot_{s} clavicle_{s}",
    "Plug-in Gait": "Jo:{S}SHO Jo:{S}ELB Jo:{S}WRA Jo:{S}ASI Jo:{S}KNE Jo:{S}ANK Jo:{S}UPA",
    "CMU's own": "{s}humerus {s}radius {s}wrist {s}femur {s}tibia {s}foot {s}clavicle",
    "SMPL": "{S}_Shoulder {S}_Elbow {S}_Wrist {S}_Hip {S}_Knee {S}_Ankle {S}_Collar",
}


@pytest.mark.parametrize("rig", RIGS)
def test_the_usual_rigs_and_marker_sets_are_known_by_their_names(rig):
    data = FILES["take.bvh"]
    for side in ("Left", "Right"):
        names = RIGS[rig].format(S=side[0], s=side[0].lower()).split()
        for bone, name in zip(("Arm", "ForeArm", "Hand", "UpLeg", "Leg", "Foot", "Shoulder"), names, strict=True):
            data = data.replace(f" {side}{bone}\n".encode(), f" {name}\n".encode())
    (renamed,), (usual,) = (
        read_bytes(file, "take.bvh") for file in (data.replace(b"HipJoint", b"Pelvic"), FILES["take.bvh"])
    )
    np.testing.assert_array_equal(renamed.joints, usual.joints)


def test_labels_go_to_the_body_that_they_name_and_it_must_exist(tmp_path):
    write_recordings(tmp_path / "take.jsonl", [replace(TAKE, body="a"), replace(OTHER, body="b")])
    (tmp_path / "take.labels.csv").write_text("start,end,label,body\n0.1,0.2,wave,b\n")
    assert [[span.label for span in one.spans or ()] for one in read_recordings(tmp_path)] == [[], ["wave"]]
    (tmp_path / "take.labels.csv").write_text("start,end,label,body\n0.1,0.2,wave,c\n")
    with pytest.raises(RecordingError, match=r"line 2: .*no body 'c'"):
        read_recordings(tmp_path)


def test_labels_with_starts_and_no_ends_are_refused(tmp_path):
    write_recordings(tmp_path / "take.npz", [TAKE])
    (tmp_path / "take.labels.csv").write_text("time,start,label\n0.1,0.1,wave\n")
    with pytest.raises(RecordingError, match=r"labels\.csv, line \d: .*needs a"):
        read_recordings(tmp_path)


def test_an_unknown_word_in_a_rig_is_named_by_its_line():
    with pytest.raises(RecordingError, match=r"line 2: 'UNITS cm' cannot stand here"):
        read_bytes(FILES["take.bvh"].replace(b"\n", b"\nUNITS cm\n", 1), "take.bvh")


def test_the_26_joints_of_an_early_azure_kinect_are_refused_with_what_to_do():
    file = json.loads(FILES["k4abt.json"])
    del file["frames"][3]["bodies"][0]["joint_positions"][26:]
    with pytest.raises(RecordingError, match=r"26 joints in frame 3.*version 1\.0"):
        read_bytes(json.dumps(file).encode(), "k4abt.json")


def test_bodies_that_share_one_id_in_a_frame_are_refused():
    header = "frame,body," + ",".join(f"{joint}_{axis}" for joint in TAKE.layout.joints for axis in "xyz")
    rows = [f"{i},1," + ",".join(map(str, one.joints[i].ravel())) for i in range(12) for one in (TAKE, OTHER)]
    with pytest.raises(RecordingError, match="line 3"):
        read_bytes("\n".join([header, *rows]).encode(), "take.csv", AT_30)


def test_nan_as_python_writes_it_is_an_unseen_joint():
    people = json.loads(writers.alphapose(TAKE))
    people[0]["keypoints"][0] = float("nan")
    (recording,) = read_bytes(json.dumps(people).encode(), "alphapose.json", AT_30)
    assert np.argwhere(np.isnan(recording.joints[..., 0])).tolist() == [[0, 0]]

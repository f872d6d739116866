import contextlib
import io
from dataclasses import replace

import numpy as np
import pytest
from benchmarks.conventions import converted
from hypothesis import given
from hypothesis import strategies as st

from kinecue.errors import RecordingError
from kinecue.formats import ENCODERS, ReadOptions, read_bytes, read_recordings, write_recordings
from kinecue.layouts import as_layout
from kinecue.recording import Span
from kinecue.synthetic import Person

SPANS = (Span(1, 4, "wave"), Span(4, 7, "wave"), Span(8, 10, '=1+1, "grüßen"'))


def person(layout="kinect_v2", seed=0, **changes):
    recording = converted(Person(seed).perform(["wave"]).cut(0, 12), layout)
    recording.joints[3, 5] = np.nan
    return replace(recording, **{"spans": SPANS} | changes)


@pytest.mark.parametrize("suffix", [".npz", ".csv", ".jsonl"])
@pytest.mark.parametrize("layout", ["azure_kinect", "mediapipe", "mediapipe_image", "coco17"])
def test_what_is_written_is_read_back(suffix, layout):
    original = person(layout)
    (copy,) = read_bytes(ENCODERS[suffix]([original]), f"take{suffix}")
    np.testing.assert_allclose(copy.joints, original.joints, atol=1e-6)
    np.testing.assert_array_equal(copy.t, original.t)
    assert (copy.layout, copy.spans, copy.subject) == (original.layout, SPANS, "0")


@pytest.mark.parametrize("suffix", [".csv", ".jsonl", ".skeleton"])
def test_bodies_who_come_and_go_keep_their_frames(suffix):
    people = [person(seed=seed, body=str(72057594037931100 + seed)) for seed in range(2)]
    people[0].joints[8:] = people[1].joints[:2] = people[1].joints[10:] = np.nan
    copies = read_bytes(ENCODERS[suffix](people), f"take{suffix}")
    assert [copy.body for copy in copies] == [original.body for original in people]
    for copy, original in zip(copies, people, strict=True):
        np.testing.assert_allclose(copy.joints, original.joints, atol=1e-6)


@pytest.mark.parametrize("suffix", [".npz", ".jsonl"])
def test_a_custom_layout_travels_with_its_recording(suffix):
    layout = as_layout("kinect_v2").model_copy(update={"name": "ceiling", "scale": (-1.0, 1.0, -1.0)})
    (copy,) = read_bytes(ENCODERS[suffix]([replace(person(), layout=layout)]), f"take{suffix}")
    assert copy.layout == layout


def test_an_option_can_mirror_the_layout_that_a_file_states_but_not_replace_it():
    data = ENCODERS[".csv"]([person()])
    for option, used in {"kinect_v2+mirrored": "kinect_v2+mirrored", "openpose25": "kinect_v2"}.items():
        assert read_bytes(data, "take.csv", ReadOptions(option))[0].layout.name == used


def test_no_cell_of_a_written_table_is_a_formula():
    assert b"\"'=1+1" in ENCODERS[".csv"]([person()])


def test_the_log_of_a_producer_is_a_recording():
    joints = b"[" + b"[0.1,0.2,2],null," * 9 + b"[0,1,2],[0,1,2.1]]"
    frame = b'{"type":"frame","seq":%d,"t":%f,"bodies":[{"id":7,"joints":%b}]}\n'
    log = b'{"type":"hello","model":"moves","layout":"kinect_v1"}\n' + frame % (0, 0, joints) + frame % (5, 0.1, joints)
    (recording,) = read_bytes(log + b'{"type":"bye"}', "log.jsonl")
    assert (recording.body, recording.t.tolist(), recording.spans) == ("7", [0, 0.1], None)
    assert np.isnan(recording.joints[1, :, 0]).sum() == 9


@pytest.mark.parametrize("suffix", [".csv", ".jsonl", ".skeleton"])
def test_a_file_that_was_cut_short_is_named_with_a_line(suffix):
    with pytest.raises(RecordingError, match=rf"take\{suffix}, line \d+: "):
        read_bytes(ENCODERS[suffix]([person()])[:-200], f"take{suffix}")


@pytest.mark.parametrize("suffix", ENCODERS)
@given(st.lists(st.tuples(st.floats(0, 1), st.integers(0, 30), st.binary(max_size=3)), min_size=1, max_size=3))
def test_a_damaged_file_is_read_or_refused_and_never_crashes(suffix, damage):
    data = bytearray(ENCODERS[suffix]([person()]))
    for share, length, replacement in damage:
        start = int(share**3 * len(data))
        data[start : start + length] = replacement
    with contextlib.suppress(RecordingError):
        assert all(len(recording.t) for recording in read_bytes(bytes(data), f"take{suffix}"))


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"labels": np.array([print], object), "spans": [[0, 1]]}, "holds `labels` as object"),
        ({"joints": np.zeros((10**4, 25, 3))}, "unpacks to more than the limit of 1 MiB"),
        ({"layout": "coco17"}, "has 25 joints, but the layout coco17 has 17"),
        ({"spans": [[0.5, 1.5]], "labels": ["wave"]}, "not whole numbers"),
    ],
)
def test_an_archive_that_cannot_be_used_says_why(arrays, cause):
    buffer, good = io.BytesIO(), person()
    np.savez_compressed(buffer, **{"joints": good.joints, "t": good.t, "layout": "kinect_v2"} | arrays)
    with pytest.raises(RecordingError, match=cause):
        read_bytes(buffer.getvalue(), "take.npz", ReadOptions(max_bytes=2**20))


def test_folders_name_the_classes_of_unlabelled_clips(tmp_path, caplog):
    for name, spans in {"bow/a.csv": None, "bow/b.npz": SPANS, "None/a.jsonl": None, "loose.npz": None}.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        write_recordings(tmp_path / name, [person(spans=spans)])
    (tmp_path / "bow/notes.txt").write_text("Bow deeply.")
    (tmp_path / "bow/._a.csv").write_bytes(b"\0")
    assert {recording.name: recording.spans for recording in read_recordings(tmp_path)} == {
        "bow/a": (Span(0, 12, "bow"),),
        "bow/b": SPANS,
        "None/a": (),
        "loose": None,
    }
    assert "notes.txt" in caplog.text


def test_a_bystander_does_not_teach_the_class_of_the_folder(tmp_path):
    performer = replace(Person(0).perform(["wave"], rest=0.1), spans=None)
    bystander = replace(performer, joints=np.repeat(performer.joints[:1], len(performer.t), axis=0) + 1, body="1")
    (tmp_path / "wave").mkdir()
    write_recordings(tmp_path / "wave/two.jsonl", [performer, bystander])
    assert [len(recording.spans) for recording in read_recordings(tmp_path)] == [1, 0]

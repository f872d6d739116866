"""Made-up motion in the native files of the public data sets."""

import numpy as np
import pytest

from kinecue.errors import RecordingError
from kinecue.formats import read_recordings
from kinecue.recording import Span
from kinecue.synthetic import Person

JOINTS = Person(0).perform(["wave"]).joints[:10]
WITH_QUALITY = np.concatenate([JOINTS, np.ones((10, 20, 1))], axis=2)


def test_msrc12_counts_rows_from_the_first_tracked_frame_and_drops_the_untracked(tmp_path):
    values = WITH_QUALITY.reshape(10, 80).copy()
    values[[0, 1, 4]] = 0
    np.savetxt(tmp_path / "P1_2_12A_p07.csv", np.column_stack([np.arange(10) * 40000 + 10**10, values]))
    (tmp_path / "P1_2_12A_p07.sep").write_text("    2\t    5\n    4\t    8\n")
    (recording,) = read_recordings(tmp_path)
    np.testing.assert_allclose(recording.joints, JOINTS[[2, 3, 5, 6, 7, 8, 9]])
    np.testing.assert_allclose(recording.t, [0, 0.04, 0.12, 0.16, 0.2, 0.24, 0.28])
    assert (recording.spans, recording.subject) == ((Span(1, 4, "kick"), Span(4, 7, "kick")), "7")


def test_msr_action3d_is_put_in_the_order_of_kinect(tmp_path):
    native = [4, 8, 2, 1, 12, 16, 0, 5, 9, 6, 10, 7, 11, 13, 17, 14, 18, 15, 19, 3]
    np.savetxt(tmp_path / "a03_s10_e02_skeleton3D.txt", WITH_QUALITY[:, native].reshape(-1, 4))
    (recording,) = read_recordings(tmp_path)
    np.testing.assert_allclose(recording.joints, JOINTS)
    assert (recording.name, recording.spans, recording.subject) == ("a03_s10_e02", (Span(0, 10, "hammer"),), "10")


def test_a_clip_of_zeros_is_refused_as_such(tmp_path):
    np.savetxt(tmp_path / "a13_s09_e02_skeleton3D.txt", np.zeros((60, 4)))
    with pytest.raises(RecordingError, match="all its coordinates are zero"):
        read_recordings(tmp_path)


def test_utkinect_is_labelled_by_frame_ids_that_skip_and_repeat(tmp_path):
    (tmp_path / "joints").mkdir()
    ids = [100, 100, 104, 106, 112, 114, 118, 120, 126, 130]
    np.savetxt(tmp_path / "joints/joints_s02_e01.txt", np.column_stack([ids, JOINTS.reshape(10, 60)]))
    labels = "s01_e01\nwalk: 100 130\ns02_e01\npush: 118 126\ncarry: NaN NaN\nwalk: 102 113\n"
    (tmp_path / "actionLabel.txt").write_text(labels)
    (recording,) = read_recordings(tmp_path / "joints")
    assert recording.spans == (Span(1, 4, "walk"), Span(5, 8, "push"))
    assert recording.t[-1] == 0.5

from dataclasses import replace

import numpy as np
import pytest
from benchmarks.conventions import converted

from kinecue.errors import RecordingError
from kinecue.splitting import split
from kinecue.synthetic import Person, at_a_desk, jittery
from kinecue.takes import Attempt


def times(recording, spans):
    return np.array([recording.t[[start, end - 1]] for start, end, *_ in spans])


def filled(recording, **options):
    take = Attempt(recording.layout, **options)
    for t, joints in zip(recording.t, recording.joints, strict=True):
        take.add(t, {"1": joints})
        if take.is_over():
            break
    return take


@pytest.mark.parametrize("rest", [0, 2])
@pytest.mark.parametrize("gesture", ["wave", "clap", "punch", "kick", "bow", "squat"])
@pytest.mark.parametrize("layout", ["azure_kinect", "mediapipe", "coco17"])
def test_each_repetition_is_one_take_with_or_without_a_pause(gesture, layout, rest):
    recording = converted(Person(1).perform([gesture] * 4, rest), layout)
    assert times(recording, split(recording).good) == pytest.approx(times(recording, recording.spans), abs=0.4)


@pytest.mark.parametrize("view", [at_a_desk, jittery])
def test_a_poor_view_is_cut_like_a_good_one(view):
    recording = view(Person(1).perform(["wave"] * 3, 0.5))
    assert times(recording, split(recording).good) == pytest.approx(times(recording, recording.spans), abs=0.45)


def test_a_final_held_pose_is_kept():
    recording = Person(1).perform(["arms_out"], rest=2, hold=5).cut(0, 6 * 30)
    ((start, end, held, flaw),) = split(recording).cuts
    spread = np.ptp(recording.joints[start:end, :, 0], axis=1)
    assert (held, flaw) == (True, None)
    assert 30 <= (spread > 0.95 * spread.max()).sum() <= 50


def test_glitches_gaps_and_fidgeting_are_not_part_of_the_movement():
    recording = Person(1).perform(["wave"], rest=3)
    recording.joints[10, 6] += 0.5
    recording.joints[20:25] = np.nan
    recording.joints[-40:, 4:8, 0] += np.linspace(0, 0.1, 10).take(range(40), mode="clip")[:, None]
    assert times(recording, split(recording).cuts) == pytest.approx(times(recording, recording.spans), abs=0.3)


def test_what_began_in_mid_movement_never_settled_or_is_something_else_is_flagged():
    recording = Person(1).perform(["bow", "bow", "raise_arms", "bow", "bow"], rest=0.3)
    first, *_, last = recording.spans
    flaws = [cut.flaw for cut in split(recording.cut(first.end - 16, last.start + 25)).cuts]
    assert flaws == ["began in mid-movement", None, "is unlike the others", None, "never settled"]


@pytest.mark.parametrize(("part", "cause"), [((50, 150), "began in mid-movement"), ((0, 65), "never settled")])
def test_a_take_with_nothing_whole_in_it_is_refused_with_the_cause(part, cause):
    with pytest.raises(RecordingError, match=cause):
        filled(Person(1).perform(["wave"]).cut(*part)).cuts()


@pytest.mark.parametrize("frames", [1, 5, 90])
def test_a_take_without_movement_serves_only_as_none(frames):
    recording = jittery(Person(1).perform([], rest=3).cut(0, frames), 0.01)
    with pytest.raises(RecordingError, match="no movement"):
        filled(recording).cuts()
    assert [cut[:2] for cut in filled(recording, wanted=None).cuts()] == [(0, frames)]


@pytest.mark.parametrize("layout", ["kinect_v2", "coco17"])
def test_a_take_follows_the_nearest_body_through_changes_of_id(layout):
    near = Person(1).perform(["wave"])
    far = converted(replace(near, joints=near.joints + np.array([1, 0, 1.5])), layout)
    near = converted(near, layout)
    take = Attempt(near.layout)
    for seq, t in enumerate(near.t):
        take.add(t, {"far": far.joints[seq]} | ({f"near{seq // 25}": near.joints[seq]} if seq > 2 else {}))
    np.testing.assert_array_equal(take.recording().joints[3:], near.joints[3:])


def test_a_take_is_over_soon_after_the_movement_but_not_in_a_pause_of_it():
    performance = Person(1).perform(["arms_out"], rest=2, hold=1)
    assert 0.2 < filled(performance).seconds - performance.t[performance.spans[0].end] < 1


def test_someone_who_never_pauses_gives_just_the_takes_that_were_wanted():
    performance = Person(1).perform(["squat"] * 10, rest=0)
    take = filled(performance, wanted=3)
    assert times(performance, take.cuts()) == pytest.approx(times(performance, performance.spans[:3]), abs=0.35)
    assert take.seconds < performance.t[performance.spans[3].end]


def test_without_splitting_all_that_comes_before_a_pause_is_one_take():
    person = Person(1)
    twice, rest = person.perform(["punch"] * 2, rest=0.2), person.perform([], rest=3)
    whole = replace(twice, joints=np.concatenate([twice.joints, rest.joints]), t=np.arange(len(twice.t) + 90) / 30)
    (cut,) = filled(whole, apart=False).cuts()
    assert times(whole, [cut])[0] == pytest.approx(times(whole, twice.spans).ravel()[[0, -1]], abs=0.3)


def test_a_small_sway_between_repetitions_is_no_take():
    recording = Person(1).perform(["squat"] * 4)
    start, end, _ = recording.spans[2]
    joints = recording.joints.copy()
    joints[start:end] = joints[start] + 0.4 * (joints[start:end] - joints[start])
    assert len(split(replace(recording, joints=joints, spans=None)).cuts) == 3


def test_standing_up_from_a_chair_is_cut_from_the_sitting_pose():
    sitting = Person(1).perform(["sit"], hold=3)
    seated = sitting.joints[len(sitting.t) // 2]
    out = np.r_[np.zeros(45), np.tile(np.r_[np.sin(np.linspace(0, np.pi, 60)) ** 0.5, np.zeros(45)], 3)]
    joints = seated + out[:, None, None] * (sitting.joints[0] - seated)
    cuts = split(replace(sitting, joints=joints, t=np.arange(len(out)) / 30, spans=None)).good
    assert [(cut.start + cut.end) / 2 for cut in cuts] == pytest.approx([75, 180, 285], abs=10)

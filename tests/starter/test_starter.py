from collections import Counter

import numpy as np
import pytest

from kinecue import Model, starter
from kinecue.errors import SettingError
from kinecue.messages import Transition
from kinecue.recognizer import recognize
from kinecue.starter.repertoire import flurry, performance
from kinecue.synthetic import Person, at_a_desk, jittery
from kinecue.synthetic.body_ways import bounce
from kinecue.synthetic.performer import Performer
from kinecue.synthetic.views import in_a_picture, pinned

STRANGERS = range(1000, 1012)  # The model learned from none of them.
OF_THE_ARMS = ["wave", "clap", "raise_arms", "punch_left", "punch_right", "swipe_left", "swipe_right"]


@pytest.fixture(scope="module")
def built_in():
    return Model.load("starter")


def fired(model, recording):
    messages = recognize(model, [recording])
    return [message.to for message in messages if isinstance(message, Transition) and message.to]


def test_it_knows_the_gestures_that_are_listed(built_in):
    assert built_in.classes == tuple(sorted(starter.GESTURES))


@pytest.mark.parametrize("name", starter.GESTURES)
def test_a_demonstration_fires_its_gesture_once_and_is_classified_as_it(built_in, name):
    shown = starter.demonstration(name)
    assert fired(built_in, shown) == fired(built_in, pinned(shown)) == [name]
    assert built_in.classify(shown.clips()[0]).label == name


@pytest.mark.parametrize(
    ("view", "names", "floor"),
    [
        (lambda recording: recording, list(starter.GESTURES), 0.9),
        (lambda recording: jittery(pinned(recording)), list(starter.GESTURES), 0.8),
        (at_a_desk, OF_THE_ARMS, 0.8),
        (in_a_picture, list(starter.GESTURES), 0.8),
    ],
    ids=["kinect", "webcam", "desk", "flat"],
)
def test_new_people_fire_each_gesture_once(built_in, view, names, floor):
    right = [fired(built_in, view(performance([name], one, name))) == [name] for name in names for one in STRANGERS]
    assert np.mean(right) >= floor


def test_people_who_wait_fire_nothing(built_in):
    assert [label for seed in range(4) for label in fired(built_in, Person(seed, character=1).wait(60))] == []


def test_punches_and_jumps_in_a_row_mostly_fire_one_by_one(built_in):
    rounds = [flurry(one) for one in STRANGERS]
    shown = Counter(span.label for each in rounds for span in each.spans)
    found = Counter(label for each in rounds for label in fired(built_in, each))
    assert found <= shown
    assert all(found[label] >= 0.7 * count for label, count in shown.items())


def test_a_swipe_is_named_by_where_the_hand_goes_and_a_punch_by_its_hand():
    hands = {"left": 7, "right": 11}
    for side, sign in (("left", -1), ("right", 1)):
        for take in starter.takes([f"swipe_{side}"]):
            both = take.joints[:, list(hands.values())] - take.joints[:, [0]]
            hand = both[:, np.ptp(both[..., 1], axis=0).argmax()]
            raised = hand[hand[:, 1] > hand[:, 1].max() - 0.15]
            assert sign * (raised[-1, 0] - raised[0, 0]) > 0.2
        for take in starter.takes([f"punch_{side}"]):
            assert take.joints[..., 2].min(axis=0).argmin() == hands[side]


def test_the_flat_part_follows_a_dial_through_a_file(built_in):
    cooled = Model.from_bytes(built_in.adjusted({"cooldown": 60}).to_bytes())
    twice = in_a_picture(performance(["raise_arms"] * 2, 1000, "twice"))
    assert fired(built_in, twice) == ["raise_arms"] * 2
    assert fired(cooled, twice) == ["raise_arms"]


@pytest.mark.parametrize("layout", ["kinect_v2", "azure_kinect", "openni", "mediapipe", "mediapipe_image", "coco17"])
def test_it_serves_layouts_with_and_without_depth_as_one_model(built_in, layout):
    assert built_in.recognizer(layout).model.digest == built_in.digest


def test_a_file_of_that_name_hides_it_and_a_folder_does_not(built_in, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "starter").mkdir()
    assert Model.load("starter").digest == built_in.digest
    (tmp_path / "starter").rmdir()
    built_in.adjusted({"cooldown": 3}).save("starter")
    assert Model.load("starter").settings.cooldown == 3


def test_takes_are_the_same_whichever_others_are_kept():
    alone, among_others = starter.takes(["kick"]), starter.takes(["wave", "kick", "kick"])[6:]
    assert [span.label for take in among_others for span in take.spans] == ["kick"] * 6
    assert all(np.array_equal(a.joints, b.joints) for a, b in zip(alone, among_others, strict=True))


def test_an_unknown_gesture_is_refused_with_the_known_ones():
    with pytest.raises(SettingError, match=r"no gesture 'jmp'\. It has wave, clap, jump"):
        starter.takes(["jmp"])


def test_it_is_described_as_needing_no_depth():
    assert Model.load("starter").describe()["depth"] is False


def test_most_brisk_little_hops_fire_under_a_tracker_that_pins_the_hips(built_in):
    found = []
    for one in STRANGERS:
        hops = [("jump", bounce(np.random.default_rng([one, hop]))) for hop in range(5)]
        found.append(fired(built_in, pinned(Performer(one).act(hops, "hops"))))
    assert all(own == ["jump"] * len(own) and len(own) <= 5 for own in found)
    assert sum(map(len, found)) >= 0.7 * 5 * len(STRANGERS)

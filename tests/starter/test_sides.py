import pytest

from kinecue import starter
from kinecue.methods.multiscale.live.sketch import READINGS
from kinecue.methods.multiscale.training.footage import gather
from kinecue.methods.multiscale.training.negatives import _crouches, _slow
from kinecue.methods.multiscale.training.sides import with_mirror_images
from kinecue.skeleton import JOINTS
from kinecue.synthetic import Person
from kinecue.synthetic.views import pinned
from kinecue.training import training_set


def footage_of(recordings):
    data = training_set(recordings, JOINTS)
    return data.classes, with_mirror_images(gather(data, READINGS["whole"]), frozenset())


def mirrored_classes(recordings):
    classes, footage = footage_of(recordings)
    return {classes[take.label] for take in footage.takes if take.original}


def test_a_wave_with_either_hand_is_mirrored_and_a_swipe_with_either_hand_is_not():
    assert mirrored_classes(starter.takes(["wave", "swipe_left"])) == {"wave"}


def test_a_gesture_without_a_side_is_mirrored_and_one_with_a_side_is_not():
    assert mirrored_classes(Person(1).examples(["bow", "clap", "kick", "punch"])) == {"bow", "clap"}


@pytest.mark.parametrize("view", [lambda seen: seen, pinned])
def test_jumps_are_negatives_for_a_duck_unless_a_jump_is_taught_too(view):
    def told_from_jumps(gestures):
        classes, footage = footage_of([view(take) for take in gestures])
        return {classes[label] for label in _slow(_crouches(footage))}

    squats = Person(1).examples(["squat", "kick", "clap"])
    assert told_from_jumps(squats) == {"squat"}
    assert told_from_jumps([*squats, *starter.takes(["jump"])]) == set()

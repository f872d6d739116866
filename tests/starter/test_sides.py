from kinecue import starter
from kinecue.methods.multiscale.live.sketch import READINGS
from kinecue.methods.multiscale.training.footage import gather
from kinecue.skeleton import JOINTS
from kinecue.training import training_set


def test_a_wave_with_either_hand_is_mirrored_and_a_swipe_with_either_hand_is_not():
    data = training_set(starter.takes(["wave", "swipe_left"]), JOINTS)
    footage = gather(data, READINGS["whole"], frozenset())
    assert {data.classes[take.label] for take in footage.takes if take.original} == {"wave"}

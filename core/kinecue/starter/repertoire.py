"""The starter's gestures, the ways in which each is done, and the synthetic people who do them."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from kinecue.errors import SettingError
from kinecue.recording import Recording
from kinecue.synthetic import arm_ways as arms
from kinecue.synthetic import body_ways as body
from kinecue.synthetic.fidgets import FIDGETS
from kinecue.synthetic.performer import Performer
from kinecue.synthetic.poses import Movement, Way


class Gesture(NamedTuple):
    how: str
    """One sentence, for a player."""
    ways: tuple[Way, ...]
    """The first is the one to show."""


def _on_the_left(*ways: Way) -> tuple[Way, ...]:
    def mirrored(way: Way) -> Way:
        return lambda rng: [(seconds, pose.mirrored()) for seconds, pose in way(rng)]

    return tuple(map(mirrored, ways))


def _on_either_side(*ways: Way) -> tuple[Way, ...]:
    return (*ways, *_on_the_left(*ways))


_PUNCHES = arms.punch_from_a_guard, arms.punch_from_the_shoulder, arms.punch_from_the_hip
_INWARDS = arms.swipe_in_with_the_arm, arms.swipe_in_with_the_forearm
_OUTWARDS = arms.swipe_out_with_the_arm, arms.swipe_out_with_the_forearm

_REPERTOIRE = {
    "wave": Gesture(
        "Raise either hand, and wave it from side to side.",
        _on_either_side(arms.wave_from_the_elbow, arms.wave_by_the_shoulder, arms.wave_overhead),
    ),
    "clap": Gesture(
        "Clap in front of your chest, with the hands well apart at first.",
        (arms.clap_once_or_twice, arms.applaud, arms.clap_with_long_arms),
    ),
    "jump": Gesture(
        "Bend your knees, and jump with both feet.",
        (body.jump_with_a_swing, body.hop, body.jump_with_knees_up, body.bounce),
    ),
    "duck": Gesture(
        "Crouch or squat, and stand up again.",
        (
            body.squat_half_way,
            body.squat_to_the_heels,
            body.squat_as_an_exercise,
            body.duck_head_first,
            *_on_either_side(body.drop_to_a_knee),
        ),
    ),
    "bow": Gesture(
        "Bend forwards from the hips, with straight legs.",
        _on_either_side(body.bow_with_arms_at_the_sides, body.bow_as_on_a_stage, body.bow_with_hanging_arms),
    ),
    "kick": Gesture(
        "Kick forwards or sideways with either leg.",
        _on_either_side(body.kick_from_the_knee, body.kick_with_a_straight_leg, body.kick_sideways),
    ),
    "raise_arms": Gesture(
        "Raise both hands above your head.",
        (arms.raise_arms_sideways, arms.raise_arms_in_a_v, arms.raise_arms_forwards, arms.raise_arms_in_a_cheer),
    ),
    "punch_left": Gesture("Punch straight ahead with your left hand.", _on_the_left(*_PUNCHES)),
    "punch_right": Gesture("Punch straight ahead with your right hand.", _PUNCHES),
    "swipe_left": Gesture(
        "Sweep either hand to your left, at the height of your chest.", (*_INWARDS, *_on_the_left(*_OUTWARDS))
    ),
    "swipe_right": Gesture(
        "Sweep either hand to your right, at the height of your chest.", (*_on_the_left(*_INWARDS), *_OUTWARDS)
    ),
}
GESTURES = {name: gesture.how for name, gesture in _REPERTOIRE.items()}
"""Each gesture's name, with a sentence on how it is done."""

# Every way of every gesture comes up, and a few gestures still train about as quickly as a user's own takes do.
_TAKES = 6
_SHOWN = 0


def demonstration(name: str) -> Recording:
    """One clean performance, to show how a gesture is done. It is labelled, and in `kinect_v1`."""
    movement = _gesture(name).ways[0](np.random.default_rng(_SHOWN))
    return Performer(_SHOWN, character=0).act([(name, movement)], name)


def takes(names: Iterable[str] = GESTURES, count: int = _TAKES) -> list[Recording]:
    """`count` labelled takes of each gesture, by as many people, to train on beside one's own."""
    return [
        performance([name], person, f"starter_{name}_{person + 1}")
        for name in dict.fromkeys(names)
        for person in range(count)
    ]


def performance(names: Sequence[str], person: int, title: str) -> Recording:
    """The gestures in turn. People with consecutive numbers go through each gesture's ways."""
    movements = []
    for name in names:
        ways = _gesture(name).ways
        movements.append((name, ways[person % len(ways)](np.random.default_rng([person, *name.encode()]))))
    return Performer(person).act(movements, title)


def flurry(person: int) -> Recording:
    """As in a game: punches in a row, and then jumps in a row, with no return to rest between them."""
    rng = np.random.default_rng(person)
    punches = [
        (name, _gesture(name).ways[0](rng)) for name in rng.permutation(["punch_left", "punch_right"] * 2).tolist()
    ]
    way = _gesture("jump").ways[person % 2]
    jumps = [("jump", way(rng)) for _ in range(5)]
    return Performer(person).act(_in_a_row(punches) + _in_a_row(jumps), f"flurry_{person + 1}")


def _in_a_row(movements: list[tuple[str, Movement]]) -> list[tuple[str, Movement]]:
    """Each goes straight on from the one before, which has all but reached its first pose."""
    joined = []
    for index, (name, movement) in enumerate(movements):
        seconds, ready = movement[0]
        middle = movement[1:] if index == len(movements) - 1 else movement[1:-1]
        joined.append((name, [(0.35 * seconds if index else seconds, ready), *middle]))
    return joined


def everyday(person: int) -> Recording:
    """Footage of no action, in which a person goes once through all the fidgets."""
    rng, ways = np.random.default_rng(person), _on_the_left(*FIDGETS) if person % 2 else FIDGETS
    movements: list[tuple[None, Movement]] = [(None, ways[index](rng)) for index in rng.permutation(len(ways))]
    return Performer(person).act(movements, f"none_{person + 1}")


def _gesture(name: str) -> Gesture:
    if name not in _REPERTOIRE:
        raise SettingError(f"The starter model has no gesture {name!r}. It has {', '.join(GESTURES)}.")
    return _REPERTOIRE[name]

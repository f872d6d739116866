"""What made-up people can do, as key poses."""

from typing import NamedTuple

Direction = tuple[float, float, float]
"""Outwards, up and forwards."""
Key = dict[str, tuple[Direction, Direction]]
"""For the parts that are not at rest, where their upper and lower halves point."""


class Gesture(NamedTuple):
    seconds: float
    keys: list[Key]
    """Poses, evenly spaced in time, between rest and rest."""


def _both(part: str, upper: Direction, lower: Direction) -> Key:
    return {f"left_{part}": (upper, lower), f"right_{part}": (upper, lower)}


_UP, _DOWN, _OUT, _AHEAD = (0.1, 1, 0), (0.05, -1, 0), (1, 0, 0), (0, 0, 1)
_WAVE: list[Key] = [{"right_arm": ((1, -0.1, 0.3), (side, 1, 0.1))} for side in (0.6, -0.5)]
_CLAP = [_both("arm", (0.2, -0.8, 0.6), (side, 0.3, 1)) for side in (0.4, -0.9)]
_GUARD: Key = {"right_arm": ((0.2, -1, 0), (-0.1, 0.7, 0.8))}
_SEATED = _both("leg", (0.15, -0.1, 1), _DOWN) | _both("arm", (0.1, -1, 0.2), (0, -0.4, 1))
_STRIDE: list[Key] = [
    {f"{a}_leg": ((0, -1, 0.4), _DOWN), f"{b}_leg": ((0, -1, -0.2), (0, -1, -0.6)), f"{b}_arm": ((0.1, -1, 0.3),) * 2}
    for a, b in (("left", "right"), ("right", "left"))
]

GESTURES = {
    "wave": Gesture(2.0, [*_WAVE, *_WAVE, _WAVE[0]]),
    "clap": Gesture(1.6, [*_CLAP, *_CLAP]),
    "punch": Gesture(1.2, [_GUARD, {"right_arm": (_AHEAD, _AHEAD)}, _GUARD]),
    "kick": Gesture(1.3, [{"right_leg": ((0, -1, 0.7), (0, -1, -0.4))}, {"right_leg": ((0, -0.5, 1), (0, -0.4, 1))}]),
    "raise_arms": Gesture(
        1.8, [_both("arm", _AHEAD, (0, 0.6, 1)), _both("arm", _UP, _UP), _both("arm", _AHEAD, _AHEAD)]
    ),
    "bow": Gesture(2.0, [{"trunk": ((0, 1, 0.9), (0, 1, 1.4))}] * 2),
    "squat": Gesture(2.0, [_both("leg", (0.3, -0.5, 1), (0, -1, -0.7)) | {"trunk": ((0, 1, 0.5), (0, 1, 0.4))}]),
    "arms_out": Gesture(1.6, [_both("arm", _OUT, _OUT)] * 2),
    "sit": Gesture(2.4, [_SEATED] * 2),
    "scratch_head": Gesture(2.0, [{"left_arm": ((0.8, 0.4, 0.5), (-1, 0.6, -0.3))}] * 2),
    "walk": Gesture(3.0, _STRIDE * 3),
}


HABITS: list[Key] = [
    {},
    _both("arm", (0.6, -1, -0.3), (-0.5, -0.8, 0.4)),  # Hands on the hips.
    _both("arm", (0.1, -1, 0.3), (-1, 0.1, 0.4)),  # Arms crossed.
    _both("arm", (0.2, -1, -0.3), (-0.6, -0.8, -0.1)),  # Hands behind the back.
    _both("arm", (0.1, -1, 0.1), (-0.4, 0.1, 1)),  # Looking at a phone.
    {"right_arm": ((0.1, -1, 0.5), (-0.4, 1, 0.1))},  # A hand at the chin.
    {"left_arm": ((0.2, -1, 0.3), (-0.9, 0.2, 0.7))},  # A look at the watch.
    {"left_leg": ((0.25, -1, 0.2), (0.1, -1, -0.2)), "trunk": ((0.1, 1, 0), (0.1, 1, 0))},  # Weight on one leg.
]
"""How people wait."""

CHORES: list[Key] = [
    {"trunk": ((0, 1, 1.5), (0, 0.4, 1)), "right_arm": ((0, -1, 0.4), (0, -1, 0.5)), "left_leg": ((0, -1, 0.8), _DOWN)},
    {"right_arm": ((0.3, 0.6, 1), (0.1, 1, 0.7)), "left_leg": ((0, -1, -0.3), (0, -1, -0.6))},
    {"left_arm": ((0.8, -0.3, 0.6), (0.6, 0, 1)), "trunk": ((-0.3, 1, 0.3), (-0.4, 1, 0.3))},
    _both("arm", (0.2, -1, 0.4), (-0.2, 0.1, 1)) | {"trunk": ((0, 1, -0.1), _UP)},
    _both("arm", (0.1, -0.7, 1), (-0.3, -0.5, 1)) | {"trunk": ((0.3, 1, 0.6), (0.3, 1, 0.8))},
    {
        "right_arm": ((1, 0.2, 0.2), (0.5, 0.8, 0.4)),
        "left_arm": ((0.6, -0.6, -0.4), _OUT),
        "right_leg": ((0.5, -1, 0.3), _DOWN),
    },
    {"left_leg": ((0.1, -0.3, 1), (0, -1, -0.2)), "trunk": ((0, 1, 0.7), (0, 1, 1))}
    | _both("arm", (0, -1, 0.8), _DOWN),
    _SEATED,
    *_STRIDE,
]
"""What people pass through as they tidy up: picking up, reaching a shelf, wiping, carrying, sweeping, stretching, tying
a shoe, sitting and stepping."""

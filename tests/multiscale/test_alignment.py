"""The check as it runs live: what is recalled, what is in view, and following one class after another."""

import numpy as np
import pytest

from kinecue.methods.multiscale.live import alignment, description
from kinecue.methods.multiscale.live.description import FEATURES, FEET, HANDS, KNEES, RECALLED_TICKS
from kinecue.methods.multiscale.live.sketch import AT_EASE, LEFT_LEG, RATE, RIGHT_ARM, TRUNK

ANY_TIME = 1e6


def raising(ticks, arm=RIGHT_ARM):
    """Flat sketches in which a forearm goes from hanging to level, forwards."""
    sketches, angles = np.repeat(AT_EASE[None], ticks, axis=0), np.linspace(0.1, np.pi / 2, ticks)
    sketches[:, arm + 1] = 0.3 * np.column_stack([0 * angles, -np.cos(angles), -np.sin(angles)])
    return sketches.reshape(ticks, -1)


class Follower:
    """Of two classes with one take each: the right forearm's rise, and the left one's."""

    def __init__(self):
        takes = [description.describe_all(raising(10, arm)) for arm in (RIGHT_ARM, RIGHT_ARM - 2)]
        passed = np.tile(np.arange(1, 11), 2)
        self.points = np.column_stack([np.concatenate(takes), passed, passed == 10, passed == 10]).astype("f4")
        self.guides = np.ones((2, alignment.GUIDE_SIZE), np.float32)
        self.guides[:, alignment.FIRST_POINT : alignment.NEEDED_BONES + 1] = (0, 10, 1 << TRUNK), (10, 20, 0)
        self.state = np.zeros(alignment.SCALARS + 10, np.float32)
        self.described = np.zeros(description.STATE_SIZE, np.float32)

    def cost(self, labels, hidden=0, within=ANY_TIME):
        """At the end of the right forearm's rise, in which it follows these classes tick by tick."""
        for sketch, label in zip(raising(10), labels, strict=True):
            description.describe(self.described, sketch)
            guide = self.guides[label]
            cost = alignment.follow(self.state, self.described, label, guide, self.points, hidden, within)
        return cost


def test_a_class_that_is_favoured_late_costs_what_it_would_have_from_the_start():
    assert Follower().cost([0] * 10) == pytest.approx(0, abs=1e-6)
    assert Follower().cost([1] * 9 + [0]) == pytest.approx(0, abs=1e-3)
    assert Follower().cost([0] * 9 + [1]) > 0.02


def test_a_path_cannot_begin_before_the_last_trigger():
    assert Follower().cost([1] * 9 + [0], within=10) < 1e-3
    assert Follower().cost([1] * 9 + [0], within=3) > 0.02


def test_only_a_class_that_needs_an_unseen_bone_has_no_match():
    assert Follower().cost([0] * 10, hidden=1 << TRUNK) == alignment.NO_MATCH
    assert Follower().cost([0] * 10, hidden=1 << LEFT_LEG) == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize(("ticks", "asked"), [(1, 5), (4, 9), (20, 7), (20, -1), (RECALLED_TICKS + 30, ANY_TIME)])
def test_the_last_ticks_are_recalled_in_order_to_a_centimetre(ticks, asked):
    sketches, state = raising(ticks), np.zeros(description.STATE_SIZE, np.float32)
    for sketch in sketches:
        description.describe(state, sketch)
    count = int(np.clip(asked, 0, min(ticks, RECALLED_TICKS) - 1))
    expected = description.describe_all(sketches)[ticks - 1 - count : -1]
    np.testing.assert_allclose(description.recall(state, asked), expected, atol=0.0051)


def test_an_unseen_shin_blinds_its_foot_and_leaves_its_knee():
    seen = description.in_view(np.ones(FEATURES, np.float32), 1 << LEFT_LEG + 1).reshape(-1, 3).all(axis=1)
    assert seen[[KNEES, HANDS, FEET + 1]].all()
    assert np.flatnonzero(~seen).tolist() == [FEET, len(seen) - 2]


def test_the_speed_of_an_arm_is_in_metres_a_second():
    sketches = np.repeat(AT_EASE[None], 20, axis=0) * np.float32([1, 1, 0])
    sketches[:, RIGHT_ARM + 1, 0] -= 0.6 * np.arange(20) / RATE
    assert description.arm_speed(description.describe_all(sketches.reshape(20, -1))[-1]) == pytest.approx(0.6, rel=0.02)

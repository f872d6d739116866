"""Everyday movement that comes close to a gesture, and must not pass for one."""

from numpy.random import Generator

from kinecue.synthetic.poses import (
    ACROSS_WAIST,
    AT_CHIN,
    BEHIND_BACK,
    CLASPED,
    GUARD,
    ON_DESK,
    ON_HIP,
    REST,
    Limb,
    Movement,
    Pose,
    Way,
    aim,
    both_arms,
    crouched,
    one_of,
    straight,
    there_and_back,
)


def _staying(rng: Generator, pose: Pose) -> Movement:
    return there_and_back(pose, rng.uniform(0.5, 1.2), rng.uniform(0.2, 2.0), rng.uniform(0.5, 1.2))


def _rubbing(rng: Generator, arm: Limb, other: Limb | None) -> Movement:
    """The hand goes to a place, and moves a little there."""
    upper, (x, y, z) = arm
    rubs = [Pose((upper, (x + dx, y + dy, z + dz)), other) for dx, dy, dz in rng.normal(0, 0.07, (5, 3))]
    beat_s = rng.uniform(0.12, 0.4)
    return [(rng.uniform(0.5, 1.0), Pose(arm, other)), *((beat_s, rub) for rub in rubs), (rng.uniform(0.5, 1.0), REST)]


def _touch_the_face(rng: Generator) -> Movement:
    arm = aim(rng.uniform(20, 70), rng.uniform(-10, 40)), aim(rng.uniform(140, 165), -rng.uniform(45, 110))
    return _rubbing(rng, arm, one_of(rng, None, None, ACROSS_WAIST, arm))


def _scratch_the_head(rng: Generator) -> Movement:
    arm = aim(rng.uniform(80, 135), rng.uniform(25, 75)), aim(rng.uniform(110, 150), -rng.uniform(95, 145))
    return _rubbing(rng, arm, None)


def _raise_a_hand(rng: Generator) -> Movement:
    """To drink, to phone or to ask. It goes up as a waving hand does, and then keeps still."""
    on_the_way = Pose((aim(rng.uniform(15, 45), rng.uniform(20, 80)), aim(rng.uniform(70, 110), rng.uniform(0, 55))))
    forearm = rng.uniform(-0.9, 0.2), 1.0, rng.uniform(-0.4, 1.0)
    up = Pose((aim(rng.uniform(20, 140), rng.uniform(15, 85)), forearm))
    half_s = rng.uniform(0.2, 0.55)
    return [(half_s, on_the_way), (half_s, up), (rng.uniform(0.2, 1.5), up), (0.4, on_the_way), (0.4, REST)]


def _scratch_the_other_arm(rng: Generator) -> Movement:
    arm = aim(rng.uniform(15, 50), -rng.uniform(0, 35)), aim(rng.uniform(70, 135), -rng.uniform(70, 100))
    return _rubbing(rng, arm, one_of(rng, None, None, ON_DESK))


def _busy_the_hands(rng: Generator) -> Movement:
    """With a phone, a button or each other."""
    arm = aim(rng.uniform(5, 25), 40), aim(rng.uniform(55, 125), -rng.uniform(30, 55))
    return _rubbing(rng, arm, arm)


def _rest_the_arms(rng: Generator) -> Movement:
    arm = one_of(rng, ON_HIP, BEHIND_BACK, CLASPED, ON_DESK, GUARD, ACROSS_WAIST, (aim(25, 10), aim(105, -80)))
    return _staying(rng, Pose(one_of(rng, arm, arm, arm, AT_CHIN), one_of(rng, arm, arm, None)))


def _fold_the_arms(rng: Generator) -> Movement:
    """The hands pass each other, as they do not in a clap."""
    opening = both_arms(
        (aim(rng.uniform(15, 35), rng.uniform(40, 100)), aim(rng.uniform(55, 100), -rng.uniform(0, 35)))
    )
    folded = both_arms((aim(rng.uniform(15, 40), rng.uniform(0, 50)), aim(rng.uniform(85, 120), -rng.uniform(60, 90))))
    half_s = rng.uniform(0.2, 0.5)
    return [(half_s, opening), (half_s, folded), (rng.uniform(0.5, 2.0), folded), (0.4, opening), (0.4, REST)]


def _talk(rng: Generator) -> Movement:
    movement, with_both = [], rng.random() < 0.5
    for _ in range(rng.integers(2, 6)):
        arm = aim(rng.uniform(5, 25), rng.uniform(20, 90)), aim(rng.uniform(50, 100), rng.uniform(-15, 45))
        movement.append((rng.uniform(0.35, 0.9), Pose(arm, arm if with_both else None)))
    return [*movement, (0.7, REST)]


def _reach(rng: Generator) -> Movement:
    """For a cup or a mouse, or to point."""
    arm = straight(rng.uniform(35, 90), rng.uniform(-20, 100))
    return there_and_back(Pose(arm), rng.uniform(0.7, 1.4), rng.uniform(0.2, 1.2), rng.uniform(0.7, 1.3))


def _swing_the_arms(rng: Generator) -> Movement:
    reach, around, beat_s = rng.uniform(12, 35), rng.uniform(-20, 70), rng.uniform(0.4, 0.7)
    out, back = both_arms((aim(reach, around), aim(1.5 * reach, around - 20))), both_arms(straight(-10))
    return [(beat_s, out), (beat_s, back)] * int(rng.integers(1, 4)) + [(0.5, REST)]


def _look_around(rng: Generator) -> Movement:
    return _staying(rng, Pose(lean=rng.uniform(-8, 17), tilt=rng.uniform(-15, 15), twist=rng.uniform(-55, 55)))


def _bend_the_knees(rng: Generator) -> Movement:
    dip = rng.uniform(10, 30)
    return there_and_back(crouched(dip, 0.8 * dip, 10, dip / 4), rng.uniform(0.3, 0.8), 0.1, rng.uniform(0.4, 0.8))


def _move_a_foot(rng: Generator) -> Movement:
    placed = straight(rng.uniform(8, 22), rng.uniform(-60, 180))
    lifted = aim(rng.uniform(0, 25)), aim(-rng.uniform(20, 80))
    return _staying(rng, Pose(right_leg=one_of(rng, placed, lifted), tilt=rng.uniform(-8, 5)))


def _step(rng: Generator) -> Movement:
    thigh, swing, step_s = rng.uniform(12, 30), rng.uniform(0, 25), rng.uniform(0.22, 0.35)
    passing = Pose(right_leg=(aim(thigh), aim(-rng.uniform(20, 45))))
    striding = Pose(straight(-swing), straight(swing), straight(0.8 * thigh), (aim(-thigh / 2), aim(-thigh)))
    stride = [passing, striding, passing.mirrored(), striding.mirrored()]
    return [(step_s, pose) for pose in stride * int(rng.integers(1, 3))] + [(0.4, REST)]


FIDGETS: tuple[Way, ...] = (
    _touch_the_face,
    _rest_the_arms,
    _move_a_foot,
    _scratch_the_head,
    _talk,
    _look_around,
    _busy_the_hands,
    _step,
    _scratch_the_other_arm,
    _bend_the_knees,
    _reach,
    _fold_the_arms,
    _swing_the_arms,
    *[_raise_a_hand, _raise_a_hand, _touch_the_face, _fold_the_arms],  # These come nearest to a gesture.
)

"""The ways in which people wave, clap, punch, swipe and raise their arms. One-armed ways are for the right arm."""

from numpy.random import Generator

from kinecue.synthetic.poses import GUARD, REST, Limb, Movement, Pose, aim, both_arms, one_of, straight


def _waving(rng: Generator, inward: Limb, outward: Limb, beat_s: float, beats: int) -> Movement:
    ends = [Pose(inward), Pose(outward)][:: rng.choice([1, -1])]
    on_the_way = Pose((aim(rng.uniform(15, 35), rng.uniform(20, 80)), aim(rng.uniform(70, 100), rng.uniform(0, 55))))
    swings = [(beat_s, ends[beat % 2]) for beat in range(1, beats + 1)]
    return [(0.3, on_the_way), (0.3, ends[0]), *swings, (0.35, on_the_way), (0.35, REST)]


def wave_by_the_shoulder(rng: Generator) -> Movement:
    """A greeting, with the elbow low and much of the movement in the wrist."""
    upper = aim(rng.uniform(20, 55), rng.uniform(15, 80))
    middle, swing, ahead = rng.uniform(-0.3, 0.3), rng.uniform(0.2, 0.55), rng.uniform(0.2, 1.3)
    inward, outward = ((upper, (middle + side * swing, 1, ahead)) for side in (-1, 1))
    return _waving(rng, inward, outward, rng.uniform(0.17, 0.38), int(rng.integers(4, 8)))


def wave_from_the_elbow(rng: Generator) -> Movement:
    raised, around = rng.uniform(55, 105), rng.uniform(35, 85)
    middle, swing, ahead = rng.uniform(-0.35, 0.15), rng.uniform(0.3, 0.8), rng.uniform(0.1, 0.8)
    inward, outward = ((aim(raised - 5 * side, around), (middle + side * swing, 1, ahead)) for side in (-1, 1))
    return _waving(rng, inward, outward, rng.uniform(0.2, 0.4), int(rng.integers(3, 7)))


def wave_overhead(rng: Generator) -> Movement:
    """As to someone far away, with the whole arm."""
    raised, swing, ahead = rng.uniform(115, 150), rng.uniform(0.3, 1.1), rng.uniform(0.1, 0.7)
    inward = aim(raised + 10, rng.uniform(15, 60)), (-swing, 1, ahead)
    outward = aim(raised - 25 * swing, rng.uniform(55, 80)), (swing, 1, ahead)
    return _waving(rng, inward, outward, 0.15 + swing * rng.uniform(0.2, 0.45), int(rng.integers(2, 5)))


def _clapping(rng: Generator, claps: int, opening: float, beat_s: float) -> Movement:
    raised, forearm = rng.uniform(15, 50), rng.uniform(90, 135)
    closed = both_arms((aim(raised, rng.uniform(0, 25)), aim(forearm, -rng.uniform(42, 55))))
    opened = both_arms((aim(raised, 40), aim(forearm, opening - 45)))
    beats = [(0.8 * beat_s, closed), (1.2 * beat_s, opened)] * claps
    return [(0.45, opened), *beats[:-1], (0.1, closed), (0.55, REST)]


def applaud(rng: Generator) -> Movement:
    return _clapping(rng, int(rng.integers(3, 7)), rng.uniform(30, 60), rng.uniform(0.14, 0.22))


def clap_once_or_twice(rng: Generator) -> Movement:
    return _clapping(rng, int(rng.integers(1, 3)), rng.uniform(55, 90), rng.uniform(0.18, 0.28))


def clap_with_long_arms(rng: Generator) -> Movement:
    raised, bend = rng.uniform(55, 90), rng.uniform(5, 25)
    around = rng.uniform(40, 80)
    opened = both_arms((aim(raised - 15, around), aim(raised, around - bend)))
    closed = both_arms((aim(raised, bend - 18), aim(raised + bend, -18 - bend)))
    again = [(rng.uniform(0.3, 0.5), opened._replace(lean=2))] * int(rng.integers(2))
    return [(0.5, opened), (rng.uniform(0.25, 0.5), closed), (0.1, closed), *again, (0.55, REST)]


def _punching(rng: Generator, ready: Pose, twist: float, rising_s: float) -> Movement:
    # The trunk turns under the arm, so the arm opens by as much to stay on its target.
    raised, around = rng.uniform(80, 105), twist + rng.uniform(-20, 5)
    arm = aim(raised - 5, around + 8), aim(raised + 5, around - 5)
    landed = ready._replace(right_arm=arm, twist=twist, lean=rng.uniform(0, 12))
    blow = [(rising_s, ready), (rng.uniform(0.02, 0.25), ready), (rng.uniform(0.15, 0.35), landed)]
    back = [(rng.uniform(0.2, 0.4), ready)] if rng.random() < 0.75 else []
    return [*blow, (rng.uniform(0.03, 0.3), landed), *back, (0.5, REST)]


def punch_from_a_guard(rng: Generator) -> Movement:
    return _punching(rng, both_arms(GUARD), rng.uniform(10, 40), 0.45)


def punch_from_the_shoulder(rng: Generator) -> Movement:
    drawn = aim(rng.uniform(15, 55), rng.uniform(60, 140)), aim(rng.uniform(105, 150), rng.uniform(-25, 10))
    return _punching(rng, Pose(drawn, twist=-rng.uniform(0, 15)), rng.uniform(5, 35), 0.45)


def punch_from_the_hip(rng: Generator) -> Movement:
    drawn = aim(rng.uniform(10, 45), rng.uniform(130, 175)), aim(rng.uniform(75, 105), rng.uniform(-15, 10))
    return _punching(rng, Pose(drawn, one_of(rng, None, None, drawn, GUARD)), rng.uniform(5, 35), 0.35)


def _sweep(rng: Generator, long_arm: bool) -> list[Pose]:
    """The hand out at its own side, ahead, and across the body."""
    if long_arm:
        raised, out, across = rng.uniform(50, 90), rng.uniform(45, 95), rng.uniform(5, 40)
        arms = [(raised, out, out - 10), (raised, 20, 0), (raised, -across, -across - rng.uniform(15, 45))]
        forearm = raised + rng.uniform(5, 25)
    else:
        raised, forearm, out = rng.uniform(20, 50), rng.uniform(75, 120), rng.uniform(35, 85)
        inner = raised, rng.uniform(-10, 45), -rng.uniform(50, 80)
        arms = [(raised + rng.uniform(0, 25), 75, out), (raised, 45, -5), inner]
    twist = rng.uniform(0, 15)
    return [
        Pose((aim(raised, upper), aim(forearm, lower)), twist=side * twist)
        for side, (raised, upper, lower) in enumerate(arms, -1)
    ]


def _swiping(rng: Generator, sweep: list[Pose]) -> Movement:
    first, middle, last = sweep
    half_s = rng.uniform(0.15, 0.45)
    swipe = [(rng.uniform(0.45, 0.7), first), (rng.uniform(0.02, 0.25), first), (half_s, middle), (half_s, last)]
    return [*swipe, (rng.uniform(0.02, 0.25), last), (rng.uniform(0.5, 0.75), REST)]


def swipe_in_with_the_arm(rng: Generator) -> Movement:
    return _swiping(rng, _sweep(rng, long_arm=True))


def swipe_in_with_the_forearm(rng: Generator) -> Movement:
    return _swiping(rng, _sweep(rng, long_arm=False))


def swipe_out_with_the_arm(rng: Generator) -> Movement:
    return _swiping(rng, _sweep(rng, long_arm=True)[::-1])


def swipe_out_with_the_forearm(rng: Generator) -> Movement:
    return _swiping(rng, _sweep(rng, long_arm=False)[::-1])


def _raising(rng: Generator, on_the_way: Limb, top: Limb, half_s: float) -> Movement:
    half_way, up = both_arms(on_the_way), both_arms(top)._replace(lean=-rng.uniform(0, 5))
    return [(half_s, half_way), (half_s, up), (rng.uniform(0.05, 0.8), up), (half_s, half_way), (1.2 * half_s, REST)]


def raise_arms_sideways(rng: Generator) -> Movement:
    around, raised = rng.uniform(65, 90), rng.uniform(130, 165)
    top = aim(raised, around), aim(raised + rng.uniform(0, 25), around - 20)
    return _raising(rng, (aim(70, around), aim(85, around - 10)), top, rng.uniform(0.3, 0.7))


def raise_arms_in_a_v(rng: Generator) -> Movement:
    around, raised = rng.uniform(65, 90), rng.uniform(105, 130)
    top = aim(raised, around), aim(raised + rng.uniform(15, 55), around - 15)
    return _raising(rng, (aim(60, around), aim(75, around - 10)), top, rng.uniform(0.3, 0.7))


def raise_arms_forwards(rng: Generator) -> Movement:
    raised = rng.uniform(130, 170)
    top = aim(raised, rng.uniform(15, 50)), aim(raised + 8, 10)
    return _raising(rng, straight(80, rng.uniform(5, 35)), top, rng.uniform(0.3, 0.65))


def raise_arms_in_a_cheer(rng: Generator) -> Movement:
    """The hands go straight up past the shoulders."""
    top = aim(rng.uniform(115, 165), rng.uniform(45, 80)), aim(rng.uniform(155, 180), 30)
    return _raising(rng, (aim(35, 50), aim(rng.uniform(100, 135), 20)), top, rng.uniform(0.22, 0.45))

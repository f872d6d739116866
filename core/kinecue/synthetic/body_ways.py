"""The ways in which people jump, duck, bow and kick. One-sided ways are for the right side."""

from numpy.random import Generator

from kinecue.synthetic.poses import (
    ACROSS_WAIST,
    BEHIND_BACK,
    CLASPED,
    GUARD,
    ON_HIP,
    REST,
    Limb,
    Movement,
    Pose,
    aim,
    crouched,
    one_of,
    straight,
    there_and_back,
)

_GRAVITY = 9.81


def _jumping(rng: Generator, dip: float, height: float, arms: tuple[Limb | None, Limb | None], tuck: float) -> Movement:
    """`arms` are those of the dip and of the flight."""
    apart, lean, shin = rng.uniform(0, 20), dip * rng.uniform(0.15, 1.0), rng.uniform(0.7, 1.2)
    down = crouched(dip, min(shin * dip, 50), apart, lean, arms[0])
    thigh, trailing = rng.uniform(2, 15), rng.uniform(2, 25)  # Few straighten their knees fully.
    stretched = crouched(thigh, trailing, apart, lean / 6, arms[1])._replace(hop=0.07)  # On tiptoe.
    top = crouched(thigh + tuck, trailing + tuck + rng.uniform(0, 15), apart, lean / 6, arms[1])
    top = top._replace(hop=0.07 + height + tuck / 400)
    give = dip * rng.uniform(0.55, 1.05)
    rising_s = (2 * height / _GRAVITY) ** 0.5
    flight = [(0.08 + dip / 350, stretched), (rising_s, top), (rising_s, stretched)]
    landed = crouched(give, min(shin * give, 50), apart, 0.6 * lean, one_of(rng, arms[0], None))
    return [
        (rng.uniform(0.12, 0.35) + dip / 250, down),
        *flight,
        (rng.uniform(0.12, 0.22), landed),
        (rng.uniform(0.25, 0.45), REST),
    ]


def hop(rng: Generator) -> Movement:
    arms = one_of(rng, None, None, ON_HIP, (aim(15, 90), aim(70, 0)))
    return _jumping(rng, rng.uniform(22, 45), rng.uniform(0.05, 0.18), (arms, arms), rng.uniform(0, 10))


def bounce(rng: Generator) -> Movement:
    """A brisk little hop from the knees, with the trunk upright and the arms left hanging."""
    dip, take_off, *flight, landing, recovery = _jumping(
        rng, rng.uniform(20, 38), rng.uniform(0.03, 0.1), (None, None), 0
    )
    pace = rng.uniform(0.4, 0.7)
    dip, take_off, landing, recovery = (
        (pace * seconds, pose._replace(lean=pose.lean / 4)) for seconds, pose in (dip, take_off, landing, recovery)
    )
    return [dip, take_off, *flight, landing, recovery]


def jump_with_a_swing(rng: Generator) -> Movement:
    raised = rng.uniform(15, 70)
    arms = (aim(-rng.uniform(10, 40), -20), aim(10)), (aim(raised, 35), aim(raised + rng.uniform(20, 70), 5))
    return _jumping(rng, rng.uniform(32, 60), rng.uniform(0.1, 0.28), arms, rng.uniform(0, 12))


def jump_with_knees_up(rng: Generator) -> Movement:
    arms = None, (aim(rng.uniform(15, 50), 80), aim(rng.uniform(40, 100), 30))
    return _jumping(rng, rng.uniform(28, 50), rng.uniform(0.12, 0.25), arms, rng.uniform(15, 55))


def _ducking(rng: Generator, pose: Pose) -> Movement:
    on_the_knee = aim(pose.lean * rng.uniform(0.3, 0.9), 60), aim(pose.lean + rng.uniform(20, 60), -20)
    to_the_floor = straight(pose.lean + rng.uniform(0, 25), rng.uniform(5, 35))
    ahead = straight(pose.lean + rng.uniform(65, 90))
    covering = aim(rng.uniform(50, 110), 25), aim(175, -60)
    arms = one_of(rng, on_the_knee, on_the_knee, on_the_knee, to_the_floor, to_the_floor, ahead, covering, GUARD, None)
    low = pose._replace(right_arm=arms, left_arm=arms)
    return there_and_back(low, rng.uniform(0.4, 1.1), rng.uniform(0.05, 1.0), rng.uniform(0.5, 1.1))


def squat_to_the_heels(rng: Generator) -> Movement:
    return _ducking(rng, crouched(rng.uniform(85, 120), rng.uniform(40, 75), rng.uniform(5, 40), rng.uniform(10, 50)))


def squat_half_way(rng: Generator) -> Movement:
    return _ducking(rng, crouched(rng.uniform(58, 90), rng.uniform(20, 45), rng.uniform(0, 35), rng.uniform(10, 45)))


def squat_as_an_exercise(rng: Generator) -> Movement:
    """Slowly, with the knees over the feet and the hands together in front of the chest."""
    arms = aim(rng.uniform(55, 90), rng.uniform(-15, 20)), aim(rng.uniform(115, 160), -rng.uniform(35, 70))
    low = crouched(rng.uniform(60, 95), rng.uniform(10, 35), rng.uniform(0, 25), rng.uniform(15, 40), arms)
    return there_and_back(low, rng.uniform(0.8, 1.4), rng.uniform(0.05, 1.0), rng.uniform(0.7, 1.3))


def duck_head_first(rng: Generator) -> Movement:
    return _ducking(rng, crouched(rng.uniform(60, 100), rng.uniform(30, 55), rng.uniform(0, 30), rng.uniform(40, 65)))


def drop_to_a_knee(rng: Generator) -> Movement:
    pose = crouched(rng.uniform(80, 110), rng.uniform(20, 50), rng.uniform(5, 25), rng.uniform(15, 50))
    return _ducking(rng, pose._replace(right_leg=(aim(rng.uniform(25, 70), 15), aim(-rng.uniform(75, 100)))))


def _bowing(rng: Generator, lean: float, right_arm: Limb | None, left_arm: Limb | None) -> Movement:
    # The hips go back to keep the balance, and the knees give a little.
    back, give = lean * rng.uniform(0.05, 0.25), rng.uniform(0, 16)
    leg = aim(back + give), aim(back - give)
    low = Pose(right_arm, left_arm, leg, leg, lean)
    ready = [(0.4, Pose(right_arm, left_arm, lean=5))] if right_arm and rng.random() < 0.4 else []
    return ready + there_and_back(low, rng.uniform(0.6, 1.2), rng.uniform(0.05, 0.7), rng.uniform(0.6, 1.1))


def bow_with_arms_at_the_sides(rng: Generator) -> Movement:
    arms = one_of(rng, None, None, BEHIND_BACK, CLASPED)
    return _bowing(rng, rng.uniform(30, 80), arms, arms)


def bow_with_hanging_arms(rng: Generator) -> Movement:
    lean = rng.uniform(40, 90)
    arms = straight(lean * rng.uniform(0.4, 1), 10)
    return _bowing(rng, lean, arms, arms)


def bow_as_on_a_stage(rng: Generator) -> Movement:
    other = one_of(rng, None, BEHIND_BACK, BEHIND_BACK, straight(45, 120))
    return _bowing(rng, rng.uniform(35, 80), ACROSS_WAIST, other)


def _kicking(rng: Generator, path: list[Limb], around: float) -> Movement:
    """The leg goes out along `path`, and comes back along it or straight down. The trunk leans away from it."""
    balancing = aim(rng.uniform(20, 60), rng.uniform(60, 130)), aim(rng.uniform(30, 100), rng.uniform(0, 70))
    arms = one_of(rng, None, None, GUARD, balancing, balancing, straight(rng.uniform(30, 70), rng.uniform(10, 70)))
    tilt = -rng.uniform(0, 18) - around * rng.uniform(-0.1, 0.3)
    standing = aim(rng.uniform(0, 18), rng.uniform(-90, 45)), aim(-rng.uniform(0, 20), rng.uniform(-45, 45))
    braced = Pose(arms, one_of(rng, arms, balancing), None, standing, rng.uniform(-28, 10), tilt, rng.uniform(-10, 25))
    beat_s = rng.uniform(0.14, 0.42)
    out = [(beat_s, braced._replace(right_leg=leg)) for leg in path]
    back = out[-2:-1] if rng.random() < 0.65 else []
    behind = Pose(right_leg=(aim(-rng.uniform(5, 25)), aim(-rng.uniform(20, 65))), lean=rng.uniform(0, 10))
    wind_up = [(0.4, behind)] if rng.random() < 0.45 else [(0.15, Pose(tilt=tilt / 4))]
    return [*wind_up, *out, (rng.uniform(0.02, 0.15), out[-1][1]), *back, (rng.uniform(0.35, 0.55), REST)]


def kick_from_the_knee(rng: Generator) -> Movement:
    thigh, around = rng.uniform(55, 100), rng.uniform(-10, 20)
    # A tracker often misses the moment in which the knee is straight.
    extended = aim(thigh, around), aim(thigh - rng.uniform(0, 110), around)
    return _kicking(rng, [(aim(thigh - 10, around), aim(-rng.uniform(5, 45))), extended], 0)


def kick_with_a_straight_leg(rng: Generator) -> Movement:
    thigh, around = rng.uniform(40, 90), rng.uniform(-10, 20)
    passing = aim(thigh / 2, around), aim(thigh / 2 - rng.uniform(10, 45), around)
    return _kicking(rng, [passing, (aim(thigh, around), aim(thigh - rng.uniform(0, 20), around))], 0)


def kick_sideways(rng: Generator) -> Movement:
    thigh, around = rng.uniform(40, 80), rng.uniform(45, 100)
    passing = one_of(rng, (aim(0.7 * thigh, around - 30), aim(15, around + 60)), straight(thigh / 2, around))
    return _kicking(rng, [passing, (aim(thigh, around), aim(thigh - rng.uniform(-15, 25), around))], around)

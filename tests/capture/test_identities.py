import numpy as np
import pytest

from kinecue.vision.identities import Identities, Look

GREY, RED = np.array([0.4, 0.4, 0.4]), np.array([0.7, 0.2, 0.2])


def ids_by_person(paths, colours, rate, seed):
    """Two people for 4 s, in any order and with jitter. The second is hidden while behind the first."""
    rng, identities, found = np.random.default_rng(seed), Identities(), [set(), set()]
    for t in np.arange(0, 4, 1 / rate):
        x = [path(t) for path in paths]
        people = rng.permutation(2) if abs(x[0] - x[1]) > 0.1 else [0]
        looks = [
            Look(rng.normal((x[n], 0.5), 0.005), rng.normal(0.25, 0.01), rng.normal(colours[n], 0.02)) for n in people
        ]
        for person, body in zip(people, identities.assign(t, looks), strict=True):
            found[person].add(body)
    return found


@pytest.mark.parametrize("rate", [10, 30])
@pytest.mark.parametrize(
    ("paths", "colours"),
    [
        ((lambda t: 0.2 + 0.25 * t, lambda t: 1.2 - 0.25 * t), (GREY, GREY)),
        ((lambda t: 0.7, lambda t: 1.2 - 0.25 * t), (GREY, GREY)),
        ((lambda t: 0.1 + 0.3 * t, lambda t: 0.7), (GREY, GREY)),
        ((lambda t: 0.7 - 0.25 * abs(t - 2), lambda t: 0.7 + 0.25 * abs(t - 2)), (GREY, RED)),
    ],
    ids=["twins cross", "one walks behind", "one walks in front", "they meet and turn back"],
)
def test_ids_survive_crossing(paths, colours, rate):
    for seed in range(5):
        first, second = ids_by_person(paths, colours, rate, seed)
        assert len(first) == len(second) == 1
        assert first != second


def test_someone_far_away_or_much_later_is_someone_else():
    identities = Identities()
    sightings = [(0, 0.2), (0.03, 1.1), (3, 1.1)]
    assert [identities.assign(t, [Look(np.array([x, 0.5]), 0.25, GREY)]) for t, x in sightings] == [["1"], ["2"], ["3"]]


def test_a_blend_of_two_people_who_overlap_changes_neither():
    identities = Identities()

    def assign(t, *people):
        return identities.assign(t, [Look(np.array([x, 0.5]), 0.25, colour) for x, colour in people])

    for t in np.arange(0, 1, 0.1):
        red, grey = assign(t, (0.5, RED), (0.6, GREY))
    for t in np.arange(1, 2, 0.1):  # The tracker finds one body, which it drags across the other.
        assert assign(t, (0.5 + 0.15 * (t - 1), RED)) == [red]
    assert assign(2, (0.5, (RED + GREY) / 2), (0.62, (RED + GREY) / 2)) == [red, grey]

"""The judges of released model files answer as they did, whatever training does today."""

from pathlib import Path

import pytest

from kinecue import Model
from kinecue.synthetic import Person

RELEASED = Path(__file__).parents[1] / "released"
CLIPS = Person(30).perform(["wave", "kick", "bow", "bow", "wave"], rest=1.5).clips()[:3]


@pytest.mark.parametrize(
    ("method", "distances"),
    [
        ("multiscale", [0.0197, 0.0241, 0.0523]),
        ("elastic", [0.1711, 0.1799, 0.2202]),
        ("informative-joints", [0.0076, 0.0197, 0.0279]),
    ],
)
def test_distances_to_the_nearest_examples_stay(method, distances):
    model = Model.load(RELEASED / f"{method}.kinecue")
    assert [model.classify(clip).distance for clip in CLIPS] == pytest.approx(distances, abs=2e-4)

"""Made-up people, for the demo and the tests. Nothing here was recorded."""

from kinecue.synthetic.gestures import GESTURES
from kinecue.synthetic.person import Person
from kinecue.synthetic.views import at_a_desk, hands_from_below, jittery

__all__ = ["GESTURES", "Person", "at_a_desk", "hands_from_below", "jittery"]

"""The same joint or column, however its name is spelled: ShoulderLeft, left_shoulder, `L shoulder`, L-Sho."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

_WORD = re.compile(r"[A-Z]+(?![a-zµ])|[A-Z]?[a-zµ]+|\d{1,9}|[^\W\d_a-zA-Z]+")
_FILLERS = {"pos", "position", "joint", "landmark", "keypoint", "kp", "lm", "pose", "tracking", "m", "mm", "cm", "px"}
_SIDES = {"l": "left", "r": "right", "left": "left", "right": "right"}
_KINECT_V1 = {"hipcenter": "hips", "centerhip": "hips", "shouldercenter": "neck", "centershoulder": "neck"}


class Name(NamedTuple):
    side: str
    letters: str
    numbers: tuple[int, ...]

    def key(self) -> "Name":
        """Sorted letters are the same whatever the order of the words, even where nothing parts them."""
        return self._replace(letters="".join(sorted(self.letters)))


def words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name[:200])]


@lru_cache(maxsize=4096)
def parsed(name: str) -> Name:
    """What stands before a colon names the rig or the subject, as in `mixamorig:Hips`."""
    parts = [word for word in words(name.rpartition(":")[2]) if word not in _FILLERS]
    side = next((_SIDES[word] for word in parts if word in _SIDES), "")
    letters = "".join(word for word in parts if word not in _SIDES and not word.isdecimal())
    glued = re.search("left|right", letters)
    if glued and not side:
        side, letters = glued[0], letters.replace(glued[0], "", 1)
    return Name(side, _KINECT_V1.get(letters, letters), tuple(int(word) for word in parts if word.isdecimal()))


def matched(names: Sequence[str], joints: Sequence[str], shortened: bool = True) -> dict[int, int]:
    """For each of the joints that is among the names, its place there. Of two for one joint, the first counts.

    With `shortened`, a name may be the start of a joint's, if it starts no other's.
    """
    whole = _matched(names, joints, shortened)
    bare = without_shared_words(names)
    return whole if len(whole) == len(joints) else max(whole, _matched(bare, joints, shortened), key=len)


def without_shared_words(names: Sequence[str]) -> list[str]:
    """A word that is in all names, such as `Character1` or `world`, tells none apart."""
    split = [words(name) for name in names]
    shared = set(split[0]).intersection(*split) - _SIDES.keys() if split else set()
    for parts in split:
        for word in shared:
            parts.remove(word)
    return [" ".join(parts) for parts in split]


def _matched(names: Sequence[str], joints: Sequence[str], shortened: bool) -> dict[int, int]:
    wanted = [parsed(joint) for joint in joints]
    literal = {joint: index for index, joint in enumerate(joints)}
    by_key = {joint.key(): index for index, joint in enumerate(wanted)}
    found = {literal[name]: place for place, name in enumerate(names) if name in literal}
    rest = [(place, _readings(parsed(name))) for place, name in enumerate(names) if name not in literal]
    unknown = []
    for place, readings in rest:
        known = [by_key[name.key()] for name in readings if name.key() in by_key]
        if known:
            found.setdefault(known[0], place)
        else:
            unknown += [(place, name) for name in readings if name.side and name.letters[1:] and not name.numbers]
    for place, name in unknown if shortened else ():
        started = [
            index
            for index, joint in enumerate(wanted)
            if joint.side == name.side and joint.letters.startswith(name.letters)
        ]
        if len(started) == 1:
            found.setdefault(started[0], place)
    return found


def _readings(name: Name) -> list[Name]:
    """In `lhip` and `LSHO`, nothing marks the first letter as the side."""
    if name.side or name.letters[:1] not in _SIDES:
        return [name]
    return [name, Name(_SIDES[name.letters[0]], name.letters[1:], name.numbers)]

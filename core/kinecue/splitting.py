"""Cutting a recording of repetitions into takes, with no model and no need to freeze between them.

A person leaves a home pose and comes back to it. Each such excursion is a take, unless the next follows so quickly that
both are one movement to and fro. Lengths are metres on an adult, and times are seconds.
"""

from dataclasses import replace
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np
from scipy.ndimage import median_filter, uniform_filter1d

from kinecue.arrays import Floats
from kinecue.recording import Recording, Span, elapsed
from kinecue.skeleton import HIPS, JOINTS, LEFT_SHOULDER, RIGHT_SHOULDER, STANDING, size_of

Flaw = Literal["began in mid-movement", "never settled", "is unlike the others"]

RATE = 30

# The constants were tuned on the odd subjects of MSRC-12.
_SMALLEST = 0.07  # No gesture stays within this of its home.
_AWAY, _BACK, _HOME = 0.55, 0.4, 0.08  # Shares of the usual excursion: out on one, back from it, and at home.
_STILL = 0.2  # Below this share of the usual excursion a second, a body holds still.
_QUICKEST_REPEAT_S = 0.6
_MARGIN_S, _CLEARANCE_S, _HOLD_S = 0.1, 0.13, 1.0
_FEWEST_IN_A_FILE = 3
_ALIKE = 0.6  # The least cosine between where two repetitions go.
# Trackers guess at hands and feet, which therefore jitter. Wrists and ankles show the same movements.
_STEADY = [index for index, joint in enumerate(JOINTS) if not joint.endswith(("hand", "foot"))]


class Cut(NamedTuple):
    """One take of a recording: its first frame, and one past its last."""

    start: int
    end: int
    held: bool = False
    """Whether it ends in a pose away from home, of which it keeps a second."""
    flaw: Flaw | None = None
    """Why it is no good as a take."""


class Split(NamedTuple):
    cuts: list[Cut]
    still_s: float
    """For how long the body has been still at the end of the recording."""

    @property
    def good(self) -> list[Cut]:
        return [cut for cut in self.cuts if not cut.flaw]


def split(recording: Recording) -> Split:
    """Without any movement, there are no cuts."""
    t = elapsed(recording.t)
    poses, shapes = _even_poses(recording, t)
    if len(poses) < RATE // 4:
        return Split([], 0.0)
    offsets = poses - _home(poses, shapes)
    away = _farthest(offsets)
    away -= np.quantile(away, 0.03)
    usual = float(np.quantile(away[away >= 0.4 * away.max()], 0.75))
    if usual < max(_SMALLEST, 3 * float(np.median(_farthest(poses[3:] - poses[:-3]).clip(0, 0.02)))):
        return Split([], float(t[-1]))
    stride = RATE // 5
    speeds = _farthest(poses[stride:] - poses[:-stride]) * RATE / stride
    moving = np.flatnonzero(speeds > max(_STILL * usual, 2 * min(float(np.quantile(speeds, 0.1)), 0.1)) + 0.03)
    settled = int(moving[-1]) + stride if len(moving) else 0
    excursions = _excursions(away / usual)
    cuts = _bounded(excursions, away / usual, settled)
    directions = [offsets[first:last].mean(axis=0).ravel() for first, last in excursions]
    cuts = _compared(cuts, np.array(directions).reshape(len(cuts), -1)) if cuts else []
    edges = [(int(t.searchsorted(cut.start / RATE)), int(t.searchsorted(cut.end / RATE, "right"))) for cut in cuts]
    framed = [cut._replace(start=min(start, end - 1), end=end) for cut, (start, end) in zip(cuts, edges, strict=True)]
    return Split(framed, max(len(poses) - 1 - settled, 0) / RATE)


def repetitions_in(recording: Recording) -> list[Cut]:
    """The cuts of a file that was given as one example, if it holds several. Two may be a gesture's own to and fro."""
    found = split(recording)
    return found.cuts if len(found.good) >= _FEWEST_IN_A_FILE else []


def take_of(recording: Recording, cut: Cut, label: str) -> Recording:
    """The cut as one example of `label`."""
    take = recording.cut(cut.start, cut.end)
    return replace(take, t=elapsed(take.t), spans=(Span(0, len(take.t), label),))


def describe(recording: Recording, cuts: list[Cut]) -> str:
    """Such as `0.9 to 2.4 s, 2.6 to 4.0 s, not 4.2 to 5.0 s (never settled)`."""
    t = elapsed(recording.t)
    spans = (f"{t[cut.start]:.1f} to {t[cut.end - 1]:.1f} s" for cut in cuts)
    return ", ".join(f"not {span} ({cut.flaw})" if cut.flaw else span for span, cut in zip(spans, cuts, strict=True))


def _even_poses(recording: Recording, t: Floats) -> tuple[Floats, Floats]:
    """Ticks × seen steady joints × 3, smoothed and at an adult's size, and how each differs from standing at ease.

    Where a joint is unseen, it goes straight on. Where the body stands on the floor does not count.
    """
    poses = recording.layout.skeleton(recording.joints)
    seen = [joint for joint in _STEADY if not np.isnan(poses[:, joint, 0]).all()]
    size = size_of(poses)
    if not (size > 0 and seen):
        return np.empty(0), np.empty(0)
    ticks = np.arange(0, t[-1] + 1e-9, 1 / RATE)
    columns = poses[:, seen].reshape(len(t), -1).T / size
    even = np.array(
        [np.interp(ticks, t[known], column[known]) for column, known in zip(columns, ~np.isnan(columns), strict=True)]
    )
    even = uniform_filter1d(median_filter(even, (1, 5), mode="nearest"), 3, axis=1).T.reshape(len(ticks), -1, 3)
    roots = [seen.index(joint) for joint in (HIPS,) if joint in seen]
    roots = roots or [seen.index(joint) for joint in (LEFT_SHOULDER, RIGHT_SHOULDER) if joint in seen] or [0]
    root, standing = even[:, roots].mean(axis=1, keepdims=True), STANDING[seen] * [1, 1, recording.layout.depth]
    shapes = even - root - (standing - standing[roots].mean(axis=0))
    return even - root * [1, 0, 1], shapes


def _farthest(offsets: Floats) -> Floats:
    """For each tick, about how far the joints that are farthest off are. It wavers less than their maximum."""
    lengths: Floats = np.sqrt(np.sort((offsets * offsets).sum(axis=2), axis=1)[:, -2:].mean(axis=1))
    return lengths


def _home(poses: Floats, shapes: Floats) -> Floats:
    """The first pose if the person starts still in it and is not simply on their way to standing at ease."""
    unease = _farthest(shapes)
    at_ease = np.median(poses[unease <= np.quantile(unease, 0.12)], axis=0)
    lead = poses[: RATE // 2]
    first = np.median(lead, axis=0)
    from_first, from_ease = _farthest(poses - first), _farthest(poses - at_ease)
    starts_still = _farthest(lead - first).max() < 0.08 * from_first.max()
    # The two are one pose, seen better in all the returns to it, unless they lie far apart.
    apart = from_ease[0] > 0.4 * from_ease.max()
    home: Floats = first if starts_still and apart else at_ease
    return home


def _excursions(away: Floats) -> list[tuple[int, int]]:
    """The ticks in which the body is out, from its distance as a share of the usual one."""
    edges = np.flatnonzero(np.diff(np.r_[0, away > _BACK, 0])).reshape(-1, 2).tolist()
    found: list[tuple[int, int]] = []
    last_peak = -RATE
    for first, last in edges:
        peak = first + int(away[first:last].argmax())
        if away[peak] < _AWAY or last - first < 3:
            continue
        quick = (first + last) / 2 - last_peak < _QUICKEST_REPEAT_S * RATE
        found[len(found) - quick :] = [(found[-1][0] if quick else first, last)]
        last_peak = (first + last) // 2
    return found


def _bounded(excursions: list[tuple[int, int]], away: Floats, settled: int) -> list[Cut]:
    """Each excursion from where it leaves home to where it is back, in ticks. Neighbours part at their lowest point."""
    margin, clearance, final = round(_MARGIN_S * RATE), round(_CLEARANCE_S * RATE), len(away) - 1
    partings = [end + int(away[end : start + 1].argmin()) for (_, end), (start, _) in pairwise(excursions)]
    cuts = []
    for (first, last), (earliest, latest) in zip(excursions, pairwise([0, *partings, final]), strict=False):
        before, after = away[earliest : first + 1][::-1], away[min(last, final) : latest + 1]
        start, end = first - _down_to_home(before), min(last, final) + _down_to_home(after)
        flaw: Flaw | None = None
        held = last > final and final - settled >= _HOLD_S * RATE
        if held:
            end = min(max(settled, first) + int(_HOLD_S * RATE), final) - margin
        elif last > final or (end >= final - 1 and away[-1] > 2 * _HOME):
            flaw = "never settled"
        if start == 0 and away[0] > 3 * _HOME:
            flaw = "began in mid-movement"
        # What lies right at a parting belongs to neither neighbour.
        start = max(start - margin, min(earliest + clearance, first) if earliest else 0)
        end = min(end + margin, max(latest - clearance, last) if latest < final else final)
        cuts.append(Cut(start, end, held, flaw))
    return cuts


def _down_to_home(away: Floats) -> int:
    """How many ticks it takes to come as near home as the body does before it stops approaching."""
    lowest = np.minimum.accumulate(away)
    ahead = np.r_[lowest[RATE // 4 :], np.full(min(RATE // 4, len(away)), lowest[-1])]
    return int(
        np.argmax((lowest <= _HOME) | ((lowest - ahead < 0.03) & (lowest < 0.8 * _BACK)) | (lowest == lowest[-1]))
    )


def _compared(cuts: list[Cut], directions: Floats) -> list[Cut]:
    """Flag the cuts that go elsewhere than the one which is most like the rest. Of two that differ, the smaller."""
    units = directions / np.linalg.norm(directions, axis=1, keepdims=True).clip(1e-9)
    alike = units @ units.T
    sound = np.array([not cut.flaw for cut in cuts])
    typical = int(
        np.argmax(((alike >= _ALIKE) & sound).sum(axis=1) * sound + 1e-6 * np.linalg.norm(directions, axis=1))
    )
    odd = (alike[typical] < _ALIKE) & sound
    return [cut._replace(flaw="is unlike the others") if is_odd else cut for cut, is_odd in zip(cuts, odd, strict=True)]

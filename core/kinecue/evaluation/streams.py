"""Test material made from labelled recordings: clips, parts with some classes only, stitched streams and idle ones."""

from collections import defaultdict, deque
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

import numpy as np

from kinecue.arrays import Floats
from kinecue.recording import Recording, Span

_REST_FROM_S, _REST_UNTIL_S = 1.5, 1 / 6  # before a recording's first action
_REST_WITHIN_M = 0.1
_IDLE_S = 20.0


def is_continuous(recording: Recording) -> bool:
    """Whether it is more than one cut action."""
    return [span[:2] for span in recording.spans or ()] != [(0, len(recording.t))]


def clips_of(recordings: Iterable[Recording]) -> Iterator[Recording]:
    """Each action, named after its recording and, if that has several, its place there."""
    for recording in recordings:
        spans = sorted(recording.spans or ())
        for number, (start, end, label) in enumerate(spans, 1):
            yield replace(
                recording,
                joints=recording.joints[start:end],
                t=recording.t[start:end],
                spans=(Span(0, end - start, label),),
                name=recording.name + (f"#{number}" if len(spans) > 1 else ""),
            )


def only(recordings: Iterable[Recording], classes: Collection[str]) -> list[Recording]:
    """Cut out the actions of other classes. Dropping just their labels would pass them off as "no action"."""
    pieces = []
    for recording in recordings:
        spans = sorted(recording.spans or ())
        if all(span.label in classes for span in spans):
            pieces.append(recording)
            continue
        start, kept = 0, list[Span]()
        for first, last, label in (*spans, (len(recording.t), 0, None)):
            if label is not None and label in classes:
                kept += [Span(first - start, last - start, label)] if first >= start else []
                continue
            whole = tuple(span for span in kept if span.end <= first - start)
            if whole:
                joints, t = recording.joints[start:first], recording.t[start:first]
                pieces.append(replace(recording, joints=joints, t=t, spans=whole))
            start, kept = max(start, last), []
    return pieces


def stitched(recordings: Iterable[Recording], rng: np.random.Generator) -> list[Recording]:
    """For each subject, their actions back to back in random order, as Tang et al. test (section 4.4)."""
    groups: defaultdict[tuple[str | None, str], list[Recording]] = defaultdict(list)
    for clip in clips_of(recordings):
        groups[clip.subject, clip.layout.name].append(clip)
    return [_joined(_shuffled(clips, rng)) for clips in groups.values()]


def idle(recordings: Iterable[Recording]) -> Iterator[Recording]:
    """Recordings without any action, and the stillness before each other one's first action, looped to and fro."""
    for recording in recordings:
        if not recording.spans:
            yield recording
            continue
        step, first = _usual_step([recording]), min(recording.spans).start
        start, end = (first - round(seconds / step) for seconds in (_REST_FROM_S, _REST_UNTIL_S))
        if not 0 <= start < end - 1:
            continue
        poses = recording.layout.skeleton(recording.joints[start:end])
        if np.fmax.reduce(np.fmax.reduce(poses) - np.fmin.reduce(poses), axis=None) < _REST_WITHIN_M:
            ticks, turn = np.arange(round(_IDLE_S / step)), end - start - 1
            rows = end - 1 - abs(ticks % (2 * turn) - turn)
            yield replace(recording, joints=recording.joints[rows], t=ticks * step, spans=())


def _shuffled(clips: list[Recording], rng: np.random.Generator) -> list[Recording]:
    """No class comes twice running, where its label would be right from the start. Leftovers are dropped."""
    *rest, first = (clips[index] for index in rng.permutation(len(clips)))
    order, waiting = [first], deque[Recording]()  # Those that wait are all of the class that came last.
    for clip in rest:
        if label_of(clip) == label_of(order[-1]):
            waiting.append(clip)
        else:
            order += [clip, waiting.popleft()] if waiting else [clip]
    return order


def label_of(clip: Recording) -> str:
    return (clip.spans or ())[0].label


def _joined(clips: list[Recording]) -> Recording:
    """Each clip is moved along the floor to where the last one ended."""
    step, floor = _usual_step(clips), np.array([1, 0, clips[0].layout.depth])
    joints, times, spans = [clips[0].joints], [clips[0].t - clips[0].t[0]], []
    for clip in clips[1:]:
        joints.append(clip.joints + _offset(joints[-1][-1], clip.joints[0]) * floor)
        times.append(clip.t - clip.t[0] + times[-1][-1] + step)
    row = 0
    for clip in clips:
        spans.append(Span(row, row + len(clip.t), label_of(clip)))
        row += len(clip.t)
    subject = clips[0].subject
    return Recording(
        np.concatenate(joints), np.concatenate(times), clips[0].layout, tuple(spans), subject, f"subject {subject}"
    )


def _offset(pose: Floats, other: Floats) -> Floats:
    gaps = pose - other
    seen = ~np.isnan(gaps).any(axis=1)
    offset: Floats = gaps[seen].sum(axis=0) / max(seen.sum(), 1)
    return offset


def _usual_step(recordings: list[Recording]) -> float:
    """In seconds, and no less than a millisecond."""
    steps = np.concatenate([np.diff(recording.t) for recording in recordings])
    return max(float(np.median(steps)), 1e-3) if len(steps) else 1.0

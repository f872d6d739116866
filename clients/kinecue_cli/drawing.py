"""A recording as one picture: a strip of poses for each action, above the heights of head, wrists and ankles."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from kinecue.arrays import Floats
from kinecue.errors import SettingError
from kinecue.recording import Recording, Span
from kinecue.skeleton import JOINTS, PARENTS
from kinecue_cli.output import printable

_SUFFIXES = (".png", ".svg", ".pdf")
_MOST_STRIPS, _MOST_NAMED_SPANS, _POSES = 12, 40, 10
_SIDES = {"left": "#0072b2", "right": "#d55e00"}
_TRUNK = "#444444"
_COLOURS = [_SIDES.get(joint.partition("_")[0], _TRUNK) for joint in JOINTS]


def draw_recording(people: Sequence[Recording], path: Path) -> None:
    if path.suffix.lower() not in _SUFFIXES:
        raise SettingError(f"--draw cannot write {path}. End its name in {', '.join(_SUFFIXES)}.")
    strips = [(person, span) for person in people for span in _one_of_each(person)][:_MOST_STRIPS]
    with rc_context({"text.parse_math": False, "font.size": 9}):
        figure = Figure(figsize=(12, 1.9 * len(strips) + 2.6), layout="constrained")
        figure.suptitle(printable(f"{people[0].name} ({people[0].layout.name}), as the sensor sees it"))
        *rows, timeline = figure.subplots(len(strips) + 1)
        for axes, (person, span) in zip(rows, strips, strict=True):
            frames = np.linspace(span.start, span.end - 1, _POSES).round().astype(int)
            _draw_strip(axes, person.layout.skeleton(person.joints[frames]), person.t[frames] - person.t[0])
            axes.set_title(printable(f"{span.label}  (body {person.body})" if people[1:] else span.label), loc="left")
        _draw_timeline(timeline, people[0])
        figure.savefig(path)


def _one_of_each(person: Recording) -> list[Span]:
    firsts = {span.label: span for span in sorted(person.spans or (), reverse=True)}
    return sorted(firsts.values()) or [Span(0, len(person.t), "")]


def _draw_strip(axes: Axes, poses: Floats, times: Floats) -> None:
    """The skeleton's x runs to the sensor's left, so it is turned round to look like a photograph."""
    points = poses[..., :2] * (-1, 1)
    low, high = np.fmin.reduce(points, axis=1), np.fmax.reduce(points, axis=1)
    step = 1.1 * float(np.nan_to_num(high - low).max()) or 1.0
    places = step * np.arange(len(poses))
    points[..., 0] += (places - (low + high)[:, 0] / 2)[:, None]
    bones = np.stack([points, points[:, PARENTS]], axis=2).reshape(-1, 2, 2)
    axes.add_collection(LineCollection(list(bones), colors=_COLOURS * len(poses), linewidths=1.8))
    axes.scatter(points[..., 0], points[..., 1], s=5, c=_COLOURS * len(poses))
    axes.set_xticks(places, [f"{t:.1f} s" for t in times])
    axes.set(aspect="equal", yticks=[], xlim=(-step / 2, places[-1] + step / 2), frame_on=False)


def _draw_timeline(axes: Axes, person: Recording) -> None:
    t, poses = person.t - person.t[0], person.layout.skeleton(person.joints)
    axes.plot(t, poses[:, JOINTS.index("head"), 1], color=_TRUNK, label="head")
    for side, colour in _SIDES.items():
        for joint, style in (("wrist", "-"), ("ankle", ":")):
            axes.plot(t, poses[:, JOINTS.index(f"{side}_{joint}"), 1], style, color=colour, label=f"{side} {joint}")
    spans = person.spans or ()
    bars = [(t[start], t[end - 1] - t[start]) for start, end, _ in spans]
    axes.broken_barh(bars, (0, 1), transform=axes.get_xaxis_transform(), color="#e8e8e8", zorder=0)
    for start, _, label in spans if len(spans) <= _MOST_NAMED_SPANS else ():
        axes.text(t[start], 0.98, printable(label[:24]), transform=axes.get_xaxis_transform(), rotation=90, va="top")
    axes.set(xlabel="seconds", ylabel="height in metres" if person.layout.depth else "height")
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)

"""The weighted covariance of a stream of poses (sections 3.3 and 4.1 to 4.3), whole or one frame at a time."""

import numpy as np

from kinecue.arrays import Floats
from kinecue.compiled import kernel
from kinecue.skeleton import HIPS, JOINTS, NECK, SPINE

RATE = 30.0
"""The frame rate for which the paper states its constants. A frame weighs as much as the time that it stands for."""
FEATURES = 3 * (len(JOINTS) - 1)
REACH = 16.0
"""No body reaches this many trunk units from its hips. Cutting features here keeps every covariance bounded."""

_LONGEST_FRAME_S = 0.2
# Moments are a matrix: the scatter, then a row for the mean, then a row that holds Σψ and Σ ψᵢψⱼ over i ≠ j.
_MEAN, _SUMS = -2, -1


@kernel("void(f4[:, ::1], f8[::1])")
def normalize(pose: Floats, feature: Floats) -> None:
    """Write the other joints relative to the hips, in trunk units: the distance from spine to neck (section 4.1)."""
    square = 0.0
    for axis in range(3):
        square += float(pose[NECK, axis] - pose[SPINE, axis]) ** 2
    unit = max(np.sqrt(square), 1e-9)
    for index in range(FEATURES):
        offset = pose[1 + index // 3, index % 3] - pose[HIPS, index % 3]
        feature[index] = min(max(offset / unit, -REACH), REACH)


@kernel("f8(f8[::1], f8[::1])")
def frame_weight(feature: Floats, neutral: Floats) -> float:
    """The mean distance of the joints from the neutral pose (section 4.3)."""
    total = 0.0
    for index in range(0, FEATURES, 3):
        square = 0.0
        for axis in range(index, index + 3):
            square += (feature[axis] - neutral[axis]) ** 2
        total += np.sqrt(square)
    return total / (FEATURES // 3)


@kernel("void(f8[:, ::1], f8[::1], f8, f8)")
def update(moments: Floats, value: Floats, weight: float, decay: float) -> None:
    """Fade the moments ((n + 2) × n) of earlier values by `decay`, and add a value (n).

    This is Eq. 10 and 11 on the scatter instead of the covariance, so it also holds at the first value and at weight 0.
    """
    old = decay * moments[_SUMS, 0]
    share = weight / (old + weight) if weight > 1e-100 else 0.0
    for i in range(len(value)):
        pull = old * share * (value[i] - moments[_MEAN, i])
        for j in range(len(value)):
            moments[i, j] = decay * moments[i, j] + pull * (value[j] - moments[_MEAN, j])
    for i in range(len(value)):
        moments[_MEAN, i] += share * (value[i] - moments[_MEAN, i])
    moments[_SUMS, 0] = old + weight
    moments[_SUMS, 1] = decay * decay * moments[_SUMS, 1] + 2 * old * weight


@kernel("void(f8[:, ::1], f8, f8[:, ::1])")
def read(moments: Floats, ridge: float, covariance: Floats) -> None:
    """Write the covariance of Eq. 8, with `ridge` added to its diagonal (section 4.2)."""
    factor = moments[_SUMS, 0] / moments[_SUMS, 1] if moments[_SUMS, 1] > 1e-100 else 0.0
    for i in range(len(covariance)):
        for j in range(len(covariance)):
            covariance[i, j] = factor * moments[i, j]
        covariance[i, i] += ridge


@kernel("f8(f8)")
def frames_in(dt: float) -> float:
    """How many of the paper's frames a pose stands for. One that follows a gap does not stand for the whole gap."""
    return min(dt, _LONGEST_FRAME_S) * RATE


@kernel("void(f8[:, ::1], f8[:, ::1], f8[::1], f8, f8)")
def _slide(moments: Floats, window: Floats, value: Floats, age: float, dt: float) -> None:
    """Hold the value in the ring `window` for each tick since the last pose, and take the ring's plain moments."""
    newest = int(age * RATE + 0.5)
    for tick in range(max(min(int((age - dt) * RATE + 0.5) + 1, newest), newest - len(window)), newest + 1):
        for i in range(len(value)):
            window[tick % len(window), i] = value[i]
    moments[:] = 0
    for row in range(min(newest + 1, len(window))):
        update(moments, window[row], 1.0, 1.0)


@kernel("f8(f4[:, ::1], f8, f8, f8[::1], f8[:, ::1], f8, b1, f8, f8[::1], f8[:, ::1], f8[:, ::1], f8[:, ::1])")
def observe(
    pose: Floats,
    age: float,
    dt: float,
    neutral: Floats,
    axes: Floats,
    eta: float,
    weighted: bool,
    ridge: float,
    feature: Floats,
    moments: Floats,
    window: Floats,
    covariance: Floats,
) -> float:
    """Take a pose `age` seconds into a stream, write its feature and the projected covariance, and return its weight.

    Projecting on `axes` (n × features) first gives the same PᵀCP as the paper's order, for far less work.
    """
    normalize(pose, feature)
    weight = frame_weight(feature, neutral)
    value = np.zeros(len(axes))
    for i in range(len(axes)):
        for j in range(FEATURES):
            value[i] += axes[i, j] * feature[j]
    if len(window):
        _slide(moments, window, value, age, dt)
    else:
        update(moments, value, (weight if weighted else 1.0) * frames_in(dt if age else 1 / RATE), eta ** (dt * RATE))
    read(moments, ridge, covariance)
    return weight


@kernel("f8[:, ::1](f4[:, :, ::1])")
def features_of(poses: Floats) -> Floats:
    """Frames × features."""
    features = np.empty((len(poses), FEATURES))
    for frame in range(len(poses)):
        normalize(poses[frame], features[frame])
    return features


@kernel("f8[:, ::1](f8[:, ::1], f8[::1], f8[::1], f8, b1, f8)")
def covariance_of(features: Floats, t: Floats, neutral: Floats, eta: float, weighted: bool, ridge: float) -> Floats:
    """The unprojected covariance after the last of these frames."""
    moments, covariance = np.zeros((FEATURES + 2, FEATURES)), np.empty((FEATURES, FEATURES))
    for frame in range(len(t)):
        dt = t[frame] - t[frame - 1] if frame else 1 / RATE
        weight = frame_weight(features[frame], neutral) if weighted else 1.0
        update(moments, features[frame], weight * frames_in(dt), eta ** (dt * RATE))
    read(moments, ridge, covariance)
    return covariance

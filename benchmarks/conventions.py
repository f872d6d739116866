"""Kinect v1 motion as other trackers would report it. Written from their descriptions, not from our layouts."""

from dataclasses import replace

import numpy as np

from kinecue.layouts import as_layout

HIP_CENTRE, SPINE, SHOULDER_CENTRE, HEAD = range(4)
ARMS, LEGS = (4, 8), (12, 16)  # The first of four joints, on the left and on the right.


def converted(recording, layout):
    points = list(recording.joints.transpose(1, 0, 2))
    return replace(recording, joints=CONVENTIONS[layout](points), layout=as_layout(layout))


def kinect_v2(p):
    fingers = [point for arm in ARMS for point in _hand(p, arm)[:2]]
    neck = _between(p[SHOULDER_CENTRE], p[HEAD], 0.35)
    return np.stack([p[HIP_CENTRE], p[SPINE], neck, *p[3:], p[SHOULDER_CENTRE], *fingers], axis=1)


def azure_kinect(p):
    trunk = [p[HIP_CENTRE], p[SPINE], _between(p[SPINE], p[SHOULDER_CENTRE], 0.5), p[SHOULDER_CENTRE]]
    for arm in ARMS:
        trunk += [_between(p[SHOULDER_CENTRE], p[arm], 0.25), *p[arm : arm + 4], *_hand(p, arm)[:2]]
    nose, eyes, ears = _face(p)
    return np.stack([*trunk, *p[12:20], p[HEAD], nose, eyes[0], ears[0], eyes[1], ears[1]], axis=1) * (-1e3, -1e3, 1e3)


def openni(p):
    torso = (p[4] + p[8] + p[12] + p[16]) / 4
    limbs = [p[joint] for joint in (4, 5, 7, 8, 9, 11, 12, 13, 14, 16, 17, 18)]
    return np.stack([p[HEAD], (p[4] + p[8]) / 2, torso, *limbs], axis=1)


def mediapipe(p):
    """The origin is between the hips in every frame."""
    return (_landmarks(p) - ((p[12] + p[16]) / 2)[:, None]) * (-1, -1, 1)


def mediapipe_image(p):
    return _photographed(_landmarks(p)) / (640, 480, 1)


def coco17(p):
    return _photographed(_landmarks(p)[:, [0, 2, 5, 7, 8, *range(11, 17), *range(23, 29)]])


def openpose25(p):
    return _photographed(_body25(p))


def _body25(p):
    marks = np.concatenate([_landmarks(p), np.stack([p[4] + p[8], p[12] + p[16]], axis=1) / 2], axis=1)
    order = [0, 33, 12, 14, 16, 11, 13, 15, 34, 24, 26, 28, 23, 25, 27, 5, 2, 8, 7, 31, 31, 29, 32, 32, 30]
    return marks[:, order]


def nite2(p):
    return openni(p)[:, [0, 1, 3, 6, 4, 7, 5, 8, 2, 9, 12, 10, 13, 11, 14]] * 1000


def mediapipe_room(p):
    return _landmarks(p)


def coco17_image(p):
    return coco17(p) / (640, 480, 1)


def movenet(p):
    """The picture is padded to a square, and y comes first."""
    return ((coco17(p) + np.array([0, 80, 0])) / (640, 640, 1))[..., [1, 0, 2]]


def openpose18(p):
    return openpose25(p)[:, [*range(8), *range(9, 19)]]


def mocap(p):
    return np.stack([p[joint] for joint in (0, 2, 3, 4, 5, 6, 8, 9, 10, 12, 13, 14, 16, 17, 18)], axis=1)


def opencap(p):
    return _body25(p)[:, 1:15]


CONVENTIONS = {
    convention.__name__: convention
    for convention in (
        *(kinect_v2, azure_kinect, openni, nite2, mediapipe, mediapipe_room, mocap, opencap),
        *(mediapipe_image, coco17, coco17_image, movenet, openpose18, openpose25),
    )
}


def _between(start, end, share):
    return start + share * (end - start)


def _unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9)


def _axes(p):
    """The body's own right, up and forward."""
    right, up = _unit(p[8] - p[4]), _unit(p[HEAD] - p[SHOULDER_CENTRE])
    return right, up, _unit(np.cross(up, right))


def _face(p):
    right, up, forward = _axes(p)
    eyes = [p[HEAD] + 0.08 * forward + 0.02 * up + side * 0.03 * right for side in (-1, 1)]
    ears = [p[HEAD] - 0.01 * up + side * 0.075 * right for side in (-1, 1)]
    return p[HEAD] + 0.1 * forward - 0.02 * up, eyes, ears


def _hand(p, arm):
    """The tip, the thumb, and the knuckles of the little and the index finger."""
    wrist, hand = p[arm + 2], p[arm + 3]
    along, forward = _unit(hand - wrist), _axes(p)[2]
    knuckles = hand + 0.02 * along
    return hand + 0.07 * along, hand + 0.04 * forward, knuckles - 0.03 * forward, knuckles + 0.03 * forward


def _landmarks(p):
    nose, eyes, ears = _face(p)
    right, up, forward = _axes(p)
    marks = [nose]
    for side, eye in zip((-1, 1), eyes, strict=True):
        marks += [eye + side * outwards * right for outwards in (-0.012, 0, 0.012)]
    sides = []
    for side, ear, arm, leg in zip((-1, 1), ears, ARMS, LEGS, strict=True):
        _, thumb, little, index = _hand(p, arm)
        mouth, heel = nose - 0.04 * up + side * 0.025 * right, p[leg + 2] - 0.05 * forward - (0, 0.04, 0)
        toe = _between(p[leg + 2], p[leg + 3], 1.4)
        sides.append([ear, mouth, *p[arm : arm + 3], little, index, thumb, *p[leg : leg + 3], heel, toe])
    return np.stack(marks + [point for pair in zip(*sides, strict=True) for point in pair], axis=1)


def _photographed(points):
    """Pixels of a 640 × 480 camera in the sensor's place, and a confidence."""
    pixels = (320, 240) - 525 * points[..., :2] / points[..., 2:].clip(0.1)
    return np.concatenate([pixels, np.full_like(pixels[..., :1], 0.9)], axis=2)

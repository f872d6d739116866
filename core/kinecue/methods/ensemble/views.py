"""The ways in which two clips are compared. Each is wrong about different clips, so their mean beats any of them."""

from functools import cache
from typing import NamedTuple

import numpy as np

from kinecue.arrays import Floats, Integers
from kinecue.geometry.body import Body
from kinecue.geometry.curves import Gallery, along, shapes_of
from kinecue.geometry.scatter import centred, scatter_function, unit, unit_root
from kinecue.motion import Motion
from kinecue.skeleton import JOINTS, STANDING

POINTS = 32
UNRELATED = float(np.exp(-1))
"""About the similarity of two unrelated actions."""

_SMOOTHING_S = 0.2
# For each view, the distance at which similarity falls to UNRELATED.
_SHAPE_SCALES = (0.76, 0.74)
_VECTOR_SCALES = (1.5, 63.0, 96.0, 1.4, 1.15)
_NOISE = 1e-3  # The variance below which a direction of movement is taken for jitter.
_LANDMARKS = [
    row
    for row, joint in enumerate(JOINTS)
    if joint.endswith(("hips", "head", "shoulder", "elbow", "wrist", "knee", "ankle"))
]
_ARMS = [[JOINTS.index(f"{side}_{joint}") for joint in ("elbow", "wrist", "hand")] for side in ("left", "right")]
_CARRIAGE = [row for row, joint in enumerate(JOINTS) if joint.endswith(("hips", "head", "knee", "ankle"))]


class Views(NamedTuple):
    shapes: list[Floats]
    """Each clips × segments × dimensions, compared after the best warp in time."""
    vectors: list[Floats]
    """Each clips × features, compared by squared distance."""


def body_of(joints: tuple[str, ...]) -> Body:
    """Trackers' feet jitter more than they move, so they are left out."""
    return Body(tuple(joint for joint in joints if not joint.endswith("foot")))


def poses_of(clip: Motion, body: Body) -> Floats:
    return body.steadied(body.aligned(clip, POINTS, _SMOOTHING_S))


def views_of(clips: Floats, body: Body) -> Views:
    """From aligned clips: clips × POINTS × joints × 3."""
    directions = _flat(body.limbs(clips) - body.limbs(STANDING[body.rows]))
    shape = shapes_of(directions)
    landmarks = clips[:, :, np.isin(body.rows, _LANDMARKS)]
    first, second = np.triu_indices(landmarks.shape[2], 1)
    gaps = np.linalg.norm(landmarks[:, :, first] - landmarks[:, :, second], axis=-1)
    # Pose beside velocity: their covariance tells a movement from its reverse.
    phases = np.concatenate([unit(centred(directions[:, 1:])), shape], axis=2)
    matrices = (
        scatter_function(centred(phases), unit_root),
        scatter_function(centred(gaps) / _NOISE**0.5, np.log1p),
        # Not centred, so it holds the posture too: how far each bone is from hanging at rest.
        scatter_function(directions / (POINTS * _NOISE) ** 0.5, np.log1p),
        _dynamics(_flat(clips)),
    )
    return Views([shape, _jointwise(clips)], [*map(_triangles, matrices), _partwise(clips, body)])


class Similarity:
    """Compares clips with a fixed set of examples."""

    def __init__(self, examples: Views) -> None:
        self._galleries = [Gallery(shapes) for shapes in examples.shapes]
        self._vectors = [(vectors, (vectors**2).sum(axis=1)) for vectors in examples.vectors]

    def distances(self, clips: Views) -> Floats:
        """Views × clips × examples, each in units of its view's scale."""
        warped = [
            1 - np.array([gallery.cosines(shape) for shape in shapes])
            for gallery, shapes in zip(self._galleries, clips.shapes, strict=True)
        ]
        straight = [
            (ours**2).sum(axis=1, keepdims=True) + squares - 2 * _products(ours, theirs)
            for (theirs, squares), ours in zip(self._vectors, clips.vectors, strict=True)
        ]
        distances: Floats = np.array(warped + straight).clip(0) / np.reshape(_SHAPE_SCALES + _VECTOR_SCALES, (-1, 1, 1))
        return distances

    def __call__(self, clips: Views) -> Floats:
        """Clips × examples, from 0 to 1."""
        similarity: Floats = np.exp(-self.distances(clips)).mean(axis=0)
        return similarity


def _products(ours: Floats, theirs: Floats) -> Floats:
    """For one clip and its mirror image, a matrix product would spend half of its time on copying `theirs`."""
    products: Floats = ours @ theirs.T if len(ours) > 2 else np.vecdot(theirs[:, None], ours).T
    return products


def _flat(clips: Floats) -> Floats:
    return clips.reshape(*clips.shape[:2], -1)


def _jointwise(clips: Floats) -> Floats:
    """A shape with a square-root velocity for each joint, so that a fast hand does not drown a slow knee."""
    velocity = np.diff(clips, axis=1)
    return unit(_flat(velocity / np.sqrt(np.linalg.norm(velocity, axis=-1, keepdims=True)).clip(1e-6)))


def _dynamics(curves: Floats) -> Floats:
    """The covariance of place, velocity and acceleration, by the distance covered. Order and repeats hardly count."""
    shapes = shapes_of(curves)
    weights = np.linalg.norm(shapes, axis=-1, keepdims=True)
    places = along(shapes, curves)
    places -= weights * (weights.mT @ places)
    turns = 0.7 * unit(np.gradient(shapes, axis=1))
    return scatter_function(np.concatenate([unit(places), shapes, turns], axis=2), unit_root)


def _partwise(clips: Floats, body: Body) -> Floats:
    """The scatter of posture and velocity in each arm and in the rest, each weighed by how far that part ranges."""
    offsets = clips - (STANDING[body.rows] - STANDING[body.rows[0]])
    parts = [offsets[:, :, np.isin(body.rows, arm)] - clips[:, :, :1] for arm in _ARMS]
    parts.append(offsets[:, :, np.isin(body.rows, _CARRIAGE)])
    vectors = []
    for curves in map(_flat, parts):
        shapes = shapes_of(curves)
        scatter = scatter_function(np.concatenate([unit(along(shapes, curves)), shapes], axis=2), unit_root)
        vectors.append(_triangles(scatter) * np.ptp(curves, axis=1).max(axis=1, keepdims=True, initial=0))
    return unit(np.concatenate(vectors, axis=1)[:, None])[:, 0]


def _triangles(matrices: Floats) -> Floats:
    """Symmetric matrices as vectors of half the size, with the same distances between them."""
    cells, weights = _upper_triangle(matrices.shape[1])
    triangles: Floats = matrices.reshape(len(matrices), -1).take(cells, axis=1) * weights
    return triangles


@cache
def _upper_triangle(side: int) -> tuple[Integers, Floats]:
    """Its cells in a flattened matrix, and their weights. Finding them costs more than using them on one clip."""
    rows, columns = np.triu_indices(side)
    return rows * side + columns, np.where(rows == columns, 1, np.sqrt(2)).astype(np.float32)

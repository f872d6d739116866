"""The ways in which two clips are compared. Each is wrong about different clips, so their mean beats any of them."""

from typing import NamedTuple

import numpy as np

from kinecue.arrays import Floats
from kinecue.geometry.body import Body
from kinecue.geometry.curves import Gallery, shapes_of
from kinecue.geometry.scatter import centred, scatter_function, unit, unit_root
from kinecue.skeleton import JOINTS, STANDING

POINTS = 32
SMOOTHING_S = 0.2

# For each view, the distance at which similarity falls to 1 / e. It is about that between two unrelated actions.
_SHAPE_SCALES = (0.76, 0.74)
_VECTOR_SCALES = (1.5, 63.0, 96.0)
_NOISE = 1e-3  # The variance below which a direction of movement is taken for jitter.
_LANDMARKS = [
    row
    for row, joint in enumerate(JOINTS)
    if joint.endswith(("hips", "head", "shoulder", "elbow", "wrist", "knee", "ankle"))
]


class Views(NamedTuple):
    shapes: list[Floats]
    """Each clips × segments × dimensions, compared after the best warp in time."""
    vectors: list[Floats]
    """Each clips × features, compared by squared distance."""


def body_of(joints: tuple[str, ...]) -> Body:
    """Trackers' feet jitter more than they move, so they are left out."""
    return Body(tuple(joint for joint in joints if not joint.endswith("foot")))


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
    )
    return Views([shape, _jointwise(clips)], [_triangles(matrix) for matrix in matrices])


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
            (ours**2).sum(axis=1, keepdims=True) + squares - 2 * ours @ theirs.T
            for (theirs, squares), ours in zip(self._vectors, clips.vectors, strict=True)
        ]
        distances: Floats = np.array(warped + straight).clip(0) / np.reshape(_SHAPE_SCALES + _VECTOR_SCALES, (-1, 1, 1))
        return distances

    def __call__(self, clips: Views) -> Floats:
        """Clips × examples, from 0 to 1."""
        similarity: Floats = np.exp(-self.distances(clips)).mean(axis=0)
        return similarity


def _flat(clips: Floats) -> Floats:
    return clips.reshape(*clips.shape[:2], -1)


def _jointwise(clips: Floats) -> Floats:
    """A shape with a square-root velocity for each joint, so that a fast hand does not drown a slow knee."""
    velocity = np.diff(clips, axis=1)
    return unit(_flat(velocity / np.sqrt(np.linalg.norm(velocity, axis=-1, keepdims=True)).clip(1e-6)))


def _triangles(matrices: Floats) -> Floats:
    """Symmetric matrices as vectors of half the size, with the same distances between them."""
    rows, columns = np.triu_indices(matrices.shape[1])
    triangles: Floats = matrices[:, rows, columns] * np.where(rows == columns, 1, np.sqrt(2)).astype(np.float32)
    return triangles

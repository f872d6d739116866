"""The ways in which two clips are compared. Each is wrong about different clips, so their mean beats any of them."""

from typing import NamedTuple

import numpy as np

from kinecue.arrays import Floats
from kinecue.geometry.body import Body
from kinecue.geometry.curves import Gallery, shapes_of

POINTS = 32
SMOOTHING_S = 0.2

# For each view, the distance at which similarity falls to 1 / e. It is about that between two unrelated actions.
_SHAPE_SCALES = (0.6, 0.6, 0.6)
_VECTOR_SCALES = (60.0, 30.0, 6.0)
_NOISE = 1e-3  # The variance below which a direction of movement is taken for jitter.


class Views(NamedTuple):
    shapes: list[Floats]
    """Each clips × segments × dimensions, compared after the best warp in time."""
    vectors: list[Floats]
    """Each clips × features, compared by squared distance."""


def views_of(clips: Floats, body: Body) -> Views:
    """From aligned clips: clips × POINTS × joints × 3."""
    limbs = body.limbs(clips)
    places, directions = _flat(clips), _flat(limbs)
    shape = shapes_of(places)
    posture = [directions.min(axis=1), directions.max(axis=1), directions.mean(axis=1), 2 * directions.std(axis=1)]
    return Views(
        [shapes_of(directions), _jointwise(clips), _jointwise(limbs)],
        [_log_covariance(directions), _log_covariance(shape), np.concatenate(posture, axis=1)],
    )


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
    roots = _flat(velocity / np.sqrt(np.linalg.norm(velocity, axis=-1, keepdims=True)).clip(1e-6))
    shapes: Floats = roots / np.linalg.norm(roots, axis=(1, 2), keepdims=True).clip(1e-6)
    return shapes


def _log_covariance(curves: Floats) -> Floats:
    """The upper triangle of log(I + covariance / noise), from the smaller matrix of products between frames."""
    centred = (curves - curves.mean(axis=1, keepdims=True)) / np.sqrt(curves.shape[1] * _NOISE)
    values, vectors = np.linalg.eigh(centred @ centred.mT)
    values = values.clip(1e-6)
    factor = (vectors * np.sqrt(np.log1p(values) / values)[:, None]).mT @ centred
    rows, columns = np.triu_indices(curves.shape[2])
    triangle: Floats = (factor.mT @ factor)[:, rows, columns] * np.where(rows == columns, 1, np.sqrt(2))
    return triangle.astype(np.float32)

"""A clip as one curve or four, and the distance between two clips (Devanne et al., sections II-B and IV-C)."""

from typing import NamedTuple

import numpy as np

from kinecue.arrays import Floats, Integers
from kinecue.geometry.body import Body
from kinecue.geometry.curves import Gallery, along, angles, shapes_of
from kinecue.geometry.scatter import unit
from kinecue.methods.elastic.settings import ElasticSettings
from kinecue.motion import Motion
from kinecue.skeleton import JOINTS, LIMBS, STANDING

BODY = Body()

_FEET = [JOINTS.index("left_foot"), JOINTS.index("right_foot")]


class Shapes(NamedTuple):
    curves: Floats
    """Clips × parts × segments × dimensions: the shape of each part's curve."""
    motion: Floats
    """Clips × parts: the metres that the part's joints cover together (Eq. 13)."""

    def at(self, rows: Integers) -> "Shapes":
        return Shapes(self.curves[rows], self.motion[rows])


def parts_of(settings: ElasticSettings) -> Integers:
    """Parts × joints. The limbs come as arms, then legs."""
    return np.arange(len(JOINTS))[None] if settings.parts == "body" else np.array(list(LIMBS.values()))


def poses_of(clip: Motion, settings: ElasticSettings) -> Floats:
    poses = BODY.aligned(clip, settings.points, settings.smoothing, settings.alignment)
    return BODY.steadied(poses) if settings.steady else poses


def shapes_from(poses: Floats, settings: ElasticSettings) -> Shapes:
    """From clips × points × joints × 3."""
    hips = poses[:, :, :1]
    views = np.array([poses - (1 - settings.travel) * hips, poses - hips - STANDING])
    views[..., _FEET, :] *= settings.feet
    views = views[..., parts_of(settings), :].swapaxes(2, 3)
    motion = np.linalg.norm(np.diff(views[0], axis=2), axis=-1).sum(axis=(2, 3))
    course, posture = views.reshape(*views.shape[:4], -1)
    curves = shapes_of(course)
    if settings.posture:
        curves = unit(np.concatenate([curves, settings.posture * unit(along(curves, posture))], axis=-1))
    return Shapes(curves, motion)


class Templates:
    """A part is compared if it moves as much as its threshold in either clip. If none does, all are."""

    def __init__(self, shapes: Shapes, thresholds: Floats, registration: bool) -> None:
        self._parts = shapes.curves.swapaxes(0, 1)
        self._galleries = [Gallery(part) for part in self._parts] if registration else None
        self._thresholds = thresholds
        self._moving = shapes.motion >= thresholds

    def distances(self, clips: Shapes) -> Floats:
        """Clips × templates: the mean geodesic distance of the compared parts, in radians."""
        if self._galleries:
            cosines = np.array([list(map(Gallery.cosines, self._galleries, parts)) for parts in clips.curves]).mT
        else:
            cosines = np.einsum("cpsd,ptsd->ctp", clips.curves, self._parts)
        compared = self._moving | (clips.motion >= self._thresholds)[:, None]
        compared |= ~compared.any(axis=2, keepdims=True)
        distances: Floats = angles(cosines).mean(axis=2, where=compared)
        return distances

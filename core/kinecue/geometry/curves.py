"""The elastic shape of open curves (Devanne et al., sections III and IV-B).

A curve of n + 1 points has a shape of n × dimensions: its square-root velocity on each segment, scaled to norm 1.
Shapes lie on a sphere, so the angle between two of them is their geodesic distance.
"""

import numpy as np

from kinecue.arrays import Floats
from kinecue.compiled import kernel

_LANES = 16  # Shapes are compared this many at a time, with their index innermost, so that the search vectorises.
# A warp is a path of these steps through the grid of segments. In the first two, one of the curves stands still.
_STEPS = np.array([(1, 0), (0, 1), (1, 1), (1, 2), (2, 1), (1, 3), (3, 1), (2, 3), (3, 2)])
_LEAD = 3  # Segments of standstill before each shape, which spare the search every test of the grid's edge.
_ROUNDS = 20
_SETTLED = 1e-2


def shapes_of(curves: Floats) -> Floats:
    """The shapes of curves (... × points × dimensions), by Eq. 4. A curve that stands still has the shape 0."""
    velocity = np.diff(curves, axis=-2)
    speed = np.linalg.norm(velocity, axis=-1, keepdims=True)
    shapes: Floats = velocity / np.sqrt(speed * speed.sum(axis=-2, keepdims=True)).clip(1e-12)
    return shapes.astype(np.float32)


def along(shapes: Floats, values: Floats) -> Floats:
    """Values at the curves' points (... × points × any), for each segment, weighted as its square-root velocity is.

    A warp then acts on them as it does on the shape, and time spent standing still counts for nothing.
    """
    weighted: Floats = (values[..., 1:, :] + values[..., :-1, :]) / 2 * np.linalg.norm(shapes, axis=-1, keepdims=True)
    return weighted


def angles(cosines: Floats) -> Floats:
    """Geodesic distances from inner products (Eq. 8)."""
    radians: Floats = np.arccos(cosines.clip(-1, 1))
    return radians


class Gallery:
    """Shapes (count × segments × dimensions), laid out to be compared with another all at once."""

    def __init__(self, shapes: Floats) -> None:
        self._count, self._side, dimensions = len(shapes), shapes.shape[1] + _LEAD, shapes.shape[2]
        padded = np.pad(shapes.astype(np.float32), ((0, -self._count % _LANES), (_LEAD, 0), (0, 0)))
        self._blocks = padded.reshape(-1, _LANES, self._side, dimensions).transpose(0, 3, 2, 1).copy()

    def cosines(self, shape: Floats) -> Floats:
        """The inner product with each shape, after the best warp (Eq. 10)."""
        products, table = self._grids()
        best = np.empty((len(self._blocks), _LANES), np.float32)
        for block, row in zip(self._blocks, best, strict=True):
            self._match(shape, block, products, table)
            row[:] = table[-1, -1]
        return best.reshape(-1)[: self._count]

    def registered(self, shape: Floats) -> Floats:
        """Every shape of the gallery after the warp that best matches it to this one, averaged over each segment."""
        products, table = self._grids()
        warped = []
        for block in self._blocks:
            self._match(shape, block, products, table)
            warped.append(_warps(products, table)[:, _LEAD:] @ block.T)
        return np.concatenate(warped)[: self._count]

    def _grids(self) -> Floats:
        return np.zeros((2, self._side, self._side, _LANES), np.float32)

    @staticmethod
    def _match(shape: Floats, block: Floats, products: Floats, table: Floats) -> None:
        np.matmul(shape, block.reshape(len(block), -1), out=products[_LEAD:].reshape(len(shape), -1))
        _search(products, table)


def karcher_mean(shapes: Floats, register: bool = True) -> Floats:
    """The shape whose squared distances to these have the least sum (Eq. 12), by descent from the most central one."""
    gallery = Gallery(shapes)
    mean: Floats = shapes[np.tensordot(shapes, shapes.sum(axis=0), 2).argmax()]
    for _ in range(_ROUNDS):
        matched = gallery.registered(mean) if register else shapes
        # The logarithm map stretches a shape by θ / sin θ. The gradient is 0 where their sum points along the mean.
        stretch = 1 / np.sinc(angles(np.tensordot(matched, mean, 2).clip(0)) / np.pi)
        pull = np.tensordot(stretch, matched, 1)
        mean, last = (pull / max(np.linalg.norm(pull), 1e-12)).astype(np.float32), mean
        if np.linalg.norm(mean - last) < _SETTLED:
            break
    return mean


@kernel()
def _reach(products: Floats, table: Floats, cell: int, width: int, rows: int, columns: int) -> float:
    """The inner product gathered by a path whose last step, of `rows` × `columns` segments, ends in `cell`."""
    total = np.float32(0)
    for part in range(rows * columns):  # Unsigned indices cannot wrap around, and so do not stop vectorisation.
        total += products[np.uint64(cell - part // columns * width - part // rows * _LANES)]
    before = table[np.uint64(cell - rows * width - columns * _LANES)]
    reached: float = before + total * np.float32(max(rows * columns, 1) ** -0.5)
    return reached


@kernel("void(f4[:, :, ::1], f4[:, :, ::1])")
def _search(products: Floats, table: Floats) -> None:
    """Fill `table[i, j, lane]` with the greatest inner product, over all warps, of segments up to i and up to j.

    `products[i, j, lane]` is the inner product of the two segments alone.
    """
    flat, best, width = products.ravel(), table.ravel(), len(table) * _LANES
    row = np.zeros(width, np.float32)
    for i in range(_LEAD, len(table)):
        for k in range(_LEAD * _LANES, width):
            cell = i * width + k
            row[np.uint64(k)] = max(
                _reach(flat, best, cell, width, 1, 0),
                _reach(flat, best, cell, width, 1, 1),
                max(_reach(flat, best, cell, width, 1, 2), _reach(flat, best, cell, width, 2, 1)),
                max(_reach(flat, best, cell, width, 1, 3), _reach(flat, best, cell, width, 3, 1)),
                max(_reach(flat, best, cell, width, 2, 3), _reach(flat, best, cell, width, 3, 2)),
            )
        for k in range(_LEAD * _LANES, width):
            row[np.uint64(k)] = max(row[np.uint64(k)], row[np.uint64(k - _LANES)])
        for k in range(width):
            best[np.uint64(i * width + k)] = row[k]


@kernel()
def _warps(products: Floats, table: Floats) -> Floats:
    """For each lane, the best warp as a matrix from the second shape's segments to the first's."""
    flat, best, side = products.ravel(), table.ravel(), len(table)
    warps = np.zeros((_LANES, side, side), np.float32)
    for lane in range(_LANES):
        i = j = side - 1
        while min(i, j) >= _LEAD:
            most, rows, columns = -np.inf, 1, 1
            for down, across in _STEPS:
                reached = _reach(flat, best, (i * side + j) * _LANES + lane, side * _LANES, down, across)
                if reached > most:
                    most, rows, columns = reached, down, across
            for part in range(rows * columns):
                warps[lane, i - part // columns, j - part // rows] += (rows * columns) ** -0.5
            i, j = i - rows, j - columns
    return warps

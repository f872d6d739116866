"""The distance from a covariance to each class: that of its nearest template (Eq. 4).

Templates are measured in blocks of one class, a template in each vector lane. Distances are roots of the Stein
divergence, which obey the triangle inequality. So a block that was far at the last search cannot be near until the
covariance has drifted by the difference, and need not be measured before then.
"""

import numpy as np

from kinecue.arrays import Floats, Integers
from kinecue.compiled import kernel
from kinecue.geometry import spd
from kinecue.methods.weighted_covariance.lanes import WIDTH, load, spread, store
from kinecue.methods.weighted_covariance.settings import Metric

_SLACK = 0.02  # Covers the rounding of float32 in the bounds.
_FAR = 1e6
_LEAST_PIVOT, _GREATEST_PIVOT = 1e-5, 1e9


class Templates:
    """Projected covariances (count × n × n, positive definite) and the class of each."""

    def __init__(self, matrices: Floats, labels: Integers, classes: int, metric: Metric) -> None:
        self.matrices = matrices.astype(np.float64)
        self.labels = labels
        self.classes = classes
        self.metric = metric
        # A block is measured or skipped as a whole, so it holds templates of like size. Spare lanes repeat some.
        log_determinants = spd.log_determinant(self.matrices)
        order = log_determinants.argsort()
        by_class = (order[labels[order] == label] for label in np.unique(labels))
        self._members = np.array(
            [np.resize(own[start : start + WIDTH], WIDTH) for own in by_class for start in range(0, len(own), WIDTH)]
        )
        rows, columns = np.tril_indices(matrices.shape[1])
        blocks = matrices[:, rows, columns][self._members].mT
        self._blocks = _aligned(blocks.size // WIDTH).reshape(blocks.shape)
        self._blocks[:] = blocks
        self._scales = np.exp(-log_determinants[self._members] / 2)
        self._block_labels = labels[self._members[:, 0]]
        self.memory_size = len(blocks) + classes + matrices[0].size + 2
        """The length of what `by_class` remembers between frames. All zeros is a fresh memory."""

    def distances(self, covariance: Floats) -> Floats:
        """To every template."""
        if self.metric == "stein":
            return self._stein_distances(covariance)
        return self._affine_distances(covariance, np.arange(len(self.labels)))

    def by_class(self, covariance: Floats, memory: Floats, horizon: float, distances: Floats) -> None:
        """Write each class's distance, but no more than `horizon` beyond the nearest class's."""
        if self.metric == "stein":
            _search(self._blocks, self._scales, self._block_labels, covariance, memory, horizon, distances)
            return
        # Stein's distance bounds the affine-invariant one from below, and costs far less.
        bounds = self._stein_distances(covariance)
        order = bounds.argsort()
        classes, firsts = np.unique(self.labels[order], return_index=True)
        distances[classes] = self._affine_distances(covariance, order[firsts])
        rivals = np.flatnonzero(bounds - _SLACK < distances.clip(max=distances.min() + horizon)[self.labels])
        np.minimum.at(distances, self.labels[rivals], self._affine_distances(covariance, rivals))
        distances.clip(max=distances.min() + horizon, out=distances)

    def _stein_distances(self, covariance: Floats) -> Floats:
        ratios = _ratios(self._blocks, self._scales, covariance, np.arange(len(self._blocks)))
        squares = np.empty(len(self.labels))
        squares[self._members] = np.log(ratios) - _log_determinant(covariance, covariance) / 2
        np.sqrt(squares.clip(0), out=squares)
        return squares

    def _affine_distances(self, covariance: Floats, chosen: Integers) -> Floats:
        """Scaled to agree with Stein's on matrices that are close."""
        stack, others = np.concatenate([[covariance], self.matrices[chosen]]), np.arange(len(chosen)) + 1
        return np.sqrt(spd.affine_invariant(stack, np.zeros_like(others), others) / 8)


@kernel("f4[:, ::1](i8)")
def _aligned(rows: int) -> Floats:
    """Rows × lanes, with each row in one line of the processor's cache."""
    spare = np.empty((rows + 1) * WIDTH, np.float32)
    start = WIDTH - np.int64(spare.ctypes.data) // 4 % WIDTH
    return spare[start : start + rows * WIDTH].reshape(rows, WIDTH)


@kernel("f8(f8[:, ::1], f8[:, ::1])")
def _log_determinant(first: Floats, second: Floats) -> float:
    """Of the mean of two matrices."""
    work, product, size = first + second, 1.0, np.uint64(len(first))  # Unsigned indices need no test for wrapping.
    for k in range(size):
        pivot = max(work[k, k], _LEAST_PIVOT)
        product *= pivot / 2
        for i in range(k + np.uint64(1), size):
            factor = work[i, k] / pivot
            for j in range(k + np.uint64(1), i + np.uint64(1)):
                work[i, j] -= factor * work[j, k]
    return float(np.log(product))


@kernel()
def _factor(block: Floats, own: Floats, work: Floats, pivots: Floats, place: int) -> None:
    """The pivots of LDLᵀ for the sums of one packed lower triangle and a block of them (entries × lanes)."""
    size = len(pivots)
    reciprocals, factors = len(own), len(own) + size  # Rows of `work`, after those of LD.
    for j in range(size):
        row = other = j * (j + 1) // 2
        for k in range(j):
            store(work, factors + k, load(work, row + k) * load(work, reciprocals + k))
        for i in range(j, size):
            entry = load(block, other + j) + spread(own[other + j])
            for k in range(j):
                entry = entry - load(work, other + k) * load(work, factors + k)
            store(work, other + j, entry)
            other += i + 1
        store(work, reciprocals + j, spread(1.0) / load(work, row + j))
        store(pivots[j], place, load(work, row + j))


@kernel("f8[:, ::1](f4[:, :, ::1], f8[:, ::1], f8[:, ::1], i8[::1])")
def _ratios(blocks: Floats, scales: Floats, covariance: Floats, chosen: Integers) -> Floats:
    """det((C + T) / 2) / √det(T) for each template T of the chosen blocks: chosen × lanes."""
    size = len(covariance)
    own = np.empty(blocks.shape[1], np.float32)
    for i in range(size):
        for j in range(i + 1):
            own[i * (i + 1) // 2 + j] = covariance[i, j]
    work, pivots = _aligned(len(own) + 2 * size), _aligned(size * len(chosen)).reshape(size, len(chosen), WIDTH)
    ratios = np.empty((len(chosen), WIDTH))
    for place, block in enumerate(chosen):
        _factor(blocks[block], own, work, pivots, place)
        for lane in range(WIDTH):
            ratios[place, lane] = scales[block, lane]
    flat = ratios.reshape(-1)
    for row in pivots.reshape(size, len(flat)):
        for lane in range(len(flat)):  # A pivot that rounding has ruined puts its template far away.
            pivot = row[lane] if row[lane] > _LEAST_PIVOT else _GREATEST_PIVOT
            flat[lane] *= 0.5 * (pivot if pivot < _GREATEST_PIVOT else _GREATEST_PIVOT)
    return ratios


@kernel("void(f4[:, :, ::1], f8[:, ::1], i8[::1], f8[:, ::1], f8[::1], f8, f8[::1])")
def _search(
    blocks: Floats,
    scales: Floats,
    labels: Integers,
    covariance: Floats,
    memory: Floats,
    horizon: float,
    distances: Floats,
) -> None:
    """The memory holds a lower bound per block, an upper bound per class, and the last covariance with its
    log-determinant and whether there is one."""
    count, classes = len(labels), len(distances)
    lower, upper = memory[:count], memory[count : count + classes]
    last = memory[count + classes : -2].reshape(covariance.shape)
    own, drift = _log_determinant(covariance, covariance), _FAR
    if memory[-1]:
        drift = np.sqrt(max(_log_determinant(last, covariance) - (memory[-2] + own) / 2, 0.0))
    memory[-2], memory[-1] = own, 1
    for i in range(len(last)):
        for j in range(len(last)):
            last[i, j] = covariance[i, j]
    upper += drift
    lower -= drift
    ceiling, chosen, taken = upper.min() + horizon, np.empty(count, np.int64), 0
    for block in range(count):
        chosen[taken] = block
        taken += lower[block] - _SLACK <= min(upper[labels[block]], ceiling)
    ratios = _ratios(blocks, scales, covariance, chosen[:taken])
    distances[:] = _FAR
    for place, block in enumerate(chosen[:taken]):
        least = ratios[place, 0]
        for lane in range(1, WIDTH):
            least = min(least, ratios[place, lane])
        lower[block] = np.sqrt(min(max(np.log(least) - own / 2, 0.0), _FAR))
        distances[labels[block]] = min(distances[labels[block]], lower[block])
    ceiling = distances.min() + horizon
    for label in range(classes):
        upper[label] = min(upper[label], distances[label])
        distances[label] = min(distances[label], ceiling)

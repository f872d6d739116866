"""The distance from a covariance to each class: that of its nearest template (Eq. 4).

Distances are roots of the Stein divergence, which obey the triangle inequality. So a template that was far at the last
frame cannot be near until the covariance has drifted by the difference, and need not be measured before then.
"""

import numpy as np

from kinecue.arrays import Floats, Integers
from kinecue.compiled import kernel
from kinecue.geometry import spd
from kinecue.methods.weighted_covariance.settings import Metric

_LANES = 64  # Templates that are factored together: enough to fill the vector units, and few enough for the cache.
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
        rows, columns = np.tril_indices(matrices.shape[1])
        self._packed = np.ascontiguousarray(matrices[:, rows, columns], np.float32)
        self._log_determinants = spd.log_determinant(self.matrices)
        self.memory_size = len(labels) + classes + matrices[0].size + 1
        """The length of what `by_class` remembers between frames. All zeros is a fresh memory."""

    def distances(self, covariance: Floats) -> Floats:
        """To every template."""
        if self.metric == "stein":
            return self.stein_distances(covariance)
        return self._affine_distances(covariance, np.arange(len(self.labels)))

    def stein_distances(self, covariance: Floats) -> Floats:
        distances = np.empty(len(self.labels))
        _measure(self._packed, self._log_determinants, covariance, np.arange(len(distances)), distances)
        return distances

    def by_class(self, covariance: Floats, memory: Floats, horizon: float, distances: Floats) -> None:
        """Write each class's distance, but no more than `horizon` beyond the nearest class's."""
        if self.metric == "stein":
            _search(self._packed, self._log_determinants, self.labels, covariance, memory, horizon, distances)
            return
        # Stein's distance bounds the affine-invariant one from below, and costs a hundredth of it.
        bounds = self.stein_distances(covariance)
        order = bounds.argsort()
        distances[:] = _FAR
        classes, firsts = np.unique(self.labels[order], return_index=True)
        distances[classes] = self._affine_distances(covariance, order[firsts])
        rivals = np.flatnonzero(bounds - _SLACK < distances.clip(max=distances.min() + horizon)[self.labels])
        np.minimum.at(distances, self.labels[rivals], self._affine_distances(covariance, rivals))
        distances.clip(max=distances.min() + horizon, out=distances)

    def _affine_distances(self, covariance: Floats, chosen: Integers) -> Floats:
        """Scaled to agree with Stein's on matrices that are close."""
        return np.sqrt(spd.affine_invariant(covariance, self.matrices[chosen]) / 8)


@kernel()
def _log_determinant(first: Floats, second: Floats) -> float:
    """Of the mean of two matrices."""
    work, product = first + second, 1.0
    for k in range(len(work)):
        pivot = max(work[k, k], _LEAST_PIVOT)
        product *= pivot / 2
        for i in range(k + 1, len(work)):
            factor = work[i, k] / pivot
            for j in range(k + 1, i + 1):
                work[i, j] -= factor * work[j, k]
    return float(np.log(product))


@kernel()
def _determinants(work: Floats, size: int, factors: Floats, products: Floats) -> None:
    """Factor packed lower triangles (entries × lanes) as LDLᵀ. The lane is innermost, so every loop vectorises."""
    lanes = work.shape[1]
    products[:] = 1
    for j in range(size):
        row = j * (j + 1) // 2
        for k in range(j):
            for lane in range(lanes):
                factors[k, lane] = work[row + k, lane] * factors[size + k, lane]
        for i in range(j, size):
            other = i * (i + 1) // 2
            target = work[other + j]
            for k in range(0, j - 3, 4):
                a, b, c, d = work[other + k], work[other + k + 1], work[other + k + 2], work[other + k + 3]
                e, f, g, h = factors[k], factors[k + 1], factors[k + 2], factors[k + 3]
                for lane in range(lanes):
                    target[lane] -= a[lane] * e[lane] + b[lane] * f[lane] + c[lane] * g[lane] + d[lane] * h[lane]
            for k in range(j - j % 4, j):
                a, e = work[other + k], factors[k]
                for lane in range(lanes):
                    target[lane] -= a[lane] * e[lane]
        for lane in range(lanes):
            pivot = work[row + j, lane]
            pivot = pivot if pivot > np.float32(_LEAST_PIVOT) else np.float32(_GREATEST_PIVOT)
            factors[size + j, lane] = np.float32(1) / pivot
            products[lane] *= pivot


@kernel("void(f4[:, ::1], f8[::1], f8[:, ::1], i8[::1], f8[::1])")
def _measure(packed: Floats, log_determinants: Floats, covariance: Floats, chosen: Integers, distances: Floats) -> None:
    """Write the distances of the chosen templates, each at its own index."""
    size, entries = len(covariance), packed.shape[1]
    own = np.empty(entries, np.float32)
    for i in range(size):
        for j in range(i + 1):
            own[i * (i + 1) // 2 + j] = covariance[i, j]
    offset = _log_determinant(covariance, covariance) / 2 + size * np.log(2.0)
    work, factors = np.empty((entries, _LANES), np.float32), np.empty((2 * size, _LANES), np.float32)
    products = np.empty(_LANES)
    for start in range(0, len(chosen), _LANES):
        # Spare lanes repeat the last template, so that a template's rounding never depends on its place.
        for lane in range(_LANES):
            template = packed[chosen[min(start + lane, len(chosen) - 1)]]
            for entry in range(entries):
                work[entry, lane] = template[entry] + own[entry]
        _determinants(work, size, factors, products)
        for lane in range(min(_LANES, len(chosen) - start)):
            index = chosen[start + lane]
            square = np.log(products[lane]) - offset - log_determinants[index] / 2
            distances[index] = np.sqrt(min(square, _FAR)) if square > 0 else 0.0


@kernel("void(f4[:, ::1], f8[::1], i8[::1], f8[:, ::1], f8[::1], f8, f8[::1])")
def _search(
    packed: Floats,
    log_determinants: Floats,
    labels: Integers,
    covariance: Floats,
    memory: Floats,
    horizon: float,
    distances: Floats,
) -> None:
    """The memory is a lower bound per template, an upper bound per class, the last covariance, and if that is set."""
    count, classes = len(labels), len(distances)
    lower, upper = memory[:count], memory[count : count + classes]
    last = memory[count + classes : -1].reshape(covariance.shape)
    drift = _FAR
    if memory[-1]:
        ends = _log_determinant(last, last) + _log_determinant(covariance, covariance)
        drift = np.sqrt(max(_log_determinant(last, covariance) - ends / 2, 0.0))
    memory[-1] = 1
    for i in range(len(last)):
        for j in range(len(last)):
            last[i, j] = covariance[i, j]
    upper += drift
    ceiling = upper.min() + horizon
    chosen, taken = np.empty(count, np.int64), 0
    for index in range(count):
        lower[index] -= drift
        chosen[taken] = index
        taken += lower[index] - _SLACK <= min(upper[labels[index]], ceiling)
    _measure(packed, log_determinants, covariance, chosen[:taken], lower)
    distances[:] = _FAR
    for index in chosen[:taken]:
        distances[labels[index]] = min(distances[labels[index]], lower[index])
    ceiling = distances.min() + horizon
    for label in range(classes):
        upper[label] = min(upper[label], distances[label]) if distances[label] == _FAR else distances[label]
        distances[label] = min(distances[label], ceiling)

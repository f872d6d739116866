"""Reading `.npy` from strangers. Unlike `np.load`, it checks what a header claims before it allocates."""

import math
from collections.abc import Callable
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy

from kinecue.arrays import Array

_CHUNK_BYTES = 2**17  # One long read would copy the whole twice, and stall a server's other threads.


def read_array(file: IO[bytes], check: Callable[[np.dtype[Any], int], None]) -> Array:
    """Raises ValueError for a damaged file, and for one that would have to be unpickled.

    `check` is given the type and the number of the values, and raises if they are not wanted.
    """
    read_header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    try:
        shape, fortran_order, dtype = read_header(file)
    except Exception as error:  # The header is parsed as Python source, which can fail in many ways.
        raise ValueError("The header is damaged.") from error
    if min(shape, default=0) < 0:
        raise ValueError("The shape is negative.")
    count = math.prod(shape)
    check(dtype, count)
    data = np.empty(count * dtype.itemsize, np.uint8)
    for start in range(0, len(data), _CHUNK_BYTES):
        part = data[start : start + _CHUNK_BYTES]
        part[:] = np.frombuffer(file.read(len(part)), np.uint8, len(part))
    return np.frombuffer(data, dtype).reshape(shape, order="F" if fortran_order else "C")

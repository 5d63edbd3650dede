"""Users' numbers, in the types that the kernels take."""

import operator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]
DType = np.dtype[Any]

SINGLE: DType = np.dtype(np.float32)
DOUBLE: DType = np.dtype(np.float64)
MOST = 2**31 - 1


def real(numbers: ArrayLike, name: str) -> Array:
    """As an array of booleans, integers, float32 or float64, in the machine's byte order."""
    if hasattr(numbers, "tocoo") or hasattr(numbers, "set_values"):
        raise TypeError(f"{name} is sparse, and must be dense")
    array = np.asarray(numbers)
    kind, size = array.dtype.kind, array.dtype.itemsize
    if kind == "c":
        raise TypeError(f"{name} has complex values, and only real ones are supported")
    if kind == "f" and size not in (4, 8):
        precision = "half" if size < 4 else "extended"
        raise TypeError(f"{name} is in {precision} precision ({array.dtype}); convert it to float32 or float64")
    if kind not in "biuf":
        raise TypeError(f"{name} has the dtype {array.dtype}, and must have real numbers")
    return plain(array) if array.dtype.isnative else array.astype(array.dtype.newbyteorder("="))


def plain(array: Array) -> Array:
    """A view whose dtype does not spell out the machine's byte order, as those from MATLAB's files do."""
    return array if array.dtype.byteorder in "=|" else array.view(array.dtype.newbyteorder("="))


def working(result: DType) -> DType:
    """The precision in which a result of that type is computed."""
    return SINGLE if result == SINGLE else DOUBLE


def is_packed(array: Array) -> bool:
    flags = array.flags
    return flags.aligned and (flags.c_contiguous or flags.f_contiguous)


def packed(array: Array, dtype: DType) -> Array:
    """The array itself, if a kernel can read it in place."""
    return array if array.dtype == dtype and is_packed(array) else np.array(array, dtype=dtype, order="K")


def frozen(array: Array, dtype: DType) -> Array:
    """A flat copy that nobody can change."""
    copy = np.array(array, dtype=dtype, order="C").reshape(-1)
    copy.flags.writeable = False
    return copy


def positive(number: int, name: str) -> int:
    """A count from 1. Any that is past the kernels' range is as good as the largest."""
    if operator.index(number) < 1:
        raise ValueError(f"{name} must be at least 1, and is {number}")
    return min(operator.index(number), 2**62)


def sizes_of(shape: tuple[int, ...], entries: int) -> tuple[int, int]:
    """The rows and columns of a matrix that the kernels can take."""
    if len(shape) != 2:
        raise ValueError(f"the matrix must have two dimensions, and has the shape {shape}")
    rows, cols = (int(size) for size in shape)
    if max(rows, cols, entries) > MOST:
        raise OverflowError(f"a {rows} x {cols} matrix with {entries} entries is past the limit of 2^31 - 1")
    return rows, cols

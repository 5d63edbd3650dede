"""CuPy as a `Library`."""

from contextlib import AbstractContextManager
from typing import Any, cast

import cupy

from ._libraries import Linear, Tensor

# DLPack's number for a consumer that needs no wait.
_NO_STREAM = -1


def compressed_rows(matrix: Any) -> tuple[Tensor, Tensor, Tensor]:
    if not hasattr(matrix, "tocsr"):
        raise TypeError("the matrix must be sparse")
    with matrix.data.device:
        # CuPy's own conversions sum repeats in place.
        rows = matrix if matrix.format == "csr" else matrix.copy().tocsr()
    return rows.indptr, rows.indices, rows.data


def dense(array: Any, name: str) -> Tensor:
    if isinstance(array, cupy.ndarray):
        return array
    if not hasattr(array, "__cuda_array_interface__"):
        raise TypeError(f"{name} must be a dense array on the GPU, where the matrix is")
    return cupy.from_dlpack(array)


def copied(array: Tensor, dtype: str) -> Tensor:
    with array.device:
        return array.astype(dtype, order="C")


def packed(array: Tensor, dtype: str) -> Tensor:
    has_no_gaps = array.flags.c_contiguous or array.flags.f_contiguous
    return array if has_no_gaps and array.dtype == dtype else copied(array, dtype)


def is_by_columns(array: Tensor) -> bool:
    return not array.flags.c_contiguous


def empty(shape: tuple[int, ...], like: Tensor) -> Tensor:
    with like.device:
        return cupy.empty(shape, like.dtype)


def addresses(array: Tensor) -> range:
    return range(array.data.ptr, array.data.ptr + array.nbytes)


def assign(out: Tensor, result: Tensor) -> None:
    if out is not result:
        with out.device:
            out[...] = result


def capsule(array: Tensor) -> object:
    return array.__dlpack__(stream=_NO_STREAM)


def ordinal(array: Tensor) -> int:
    return int(array.device.id)


def beside(array: Tensor) -> AbstractContextManager[object]:
    return cast(AbstractContextManager[object], array.device)


def stream(ordinal: int) -> int:
    return int(cupy.cuda.get_current_stream(ordinal).ptr)


def is_capturing(ordinal: int) -> bool:
    current = cupy.cuda.get_current_stream(ordinal)
    # The default stream is never captured, and to ask it would spoil another's capture.
    return bool(current.ptr and current.is_capturing())


def synchronize(ordinal: int) -> None:
    with cupy.cuda.Device(ordinal):
        cupy.cuda.get_current_stream().synchronize()


def is_tracked(array: Tensor) -> bool:
    return False


def track(function: Linear, x: Tensor) -> Tensor:
    return function[0](x)

"""A private copy of a SciPy matrix."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arrays import DOUBLE, MOST, Array, DType, frozen, real, sizes_of


@dataclass(frozen=True, eq=False)
class Stored:
    """Its entries are in the user's order, and may be unsorted or repeated."""

    format: str
    shape: tuple[int, int]
    # The offsets and indices of "csr" or "csc", or the rows and columns of "coo".
    indices: tuple[Array, Array]
    values: Array
    # Whether it came as one of SciPy's matrices, and not as an array.
    keeps_matrices: bool

    @staticmethod
    def of(matrix: Any) -> Stored:
        if not hasattr(matrix, "tocoo"):
            raise TypeError(
                f"the matrix must be SciPy's, PyTorch's or CuPy's and sparse, not a {type(matrix).__name__}"
            )
        shape = sizes_of(matrix.shape, matrix.nnz)
        form, major, minor, values = _arrays(matrix)
        values = real(values, "the matrix")
        is_matrix = any(kind.__name__ == "spmatrix" for kind in type(matrix).__mro__)
        return Stored(form, shape, (_narrow(major), _narrow(minor)), frozen(values, values.dtype), is_matrix)

    def with_values(self, values: ArrayLike) -> Stored:
        given = real(values, "values")
        if given.size != self.values.size:
            raise ValueError(f"there are {given.size} values for {self.values.size} entries")
        return replace(self, values=self._kept(given))

    def with_matrix(self, matrix: Any) -> Stored:
        """It shares these indices if they are the same."""
        other = Stored.of(matrix)
        if other.shape != self.shape:
            raise ValueError(f"the matrix has the shape {other.shape}, and must have {self.shape}")
        return replace(self if self.has_order_of(matrix) else other, values=self._kept(other.values))

    def _kept(self, values: Array) -> Array:
        """In this matrix's dtype, as after `matrix.data[:] = values`, except that no integer is rounded or wrapped."""
        with np.errstate(invalid="ignore"):
            kept = frozen(values, self.values.dtype)
        if kept.dtype.kind != "f" and not np.array_equal(kept, values.ravel()):
            raise ValueError(f"a value does not fit the matrix's dtype, {kept.dtype}")
        return kept

    def has_order_of(self, matrix: Any) -> bool:
        """Whether that matrix stores the same positions, in the same order."""
        form, major, minor, _ = _arrays(matrix)
        return (form, matrix.shape) == (self.format, self.shape) and all(
            map(np.array_equal, self.indices, (major, minor))
        )

    def native(self, dtype: DType, threads: _native.Threads) -> _native.Matrix:
        return _native.Matrix(self.format, self.shape, self.indices, self.values.astype(dtype, copy=False), threads)

    @cached_property
    def largest_sums(self) -> tuple[float, float]:
        """The most that the magnitudes in a row add up to, and those in a column."""
        major, minor = self.indices
        if self.format != "coo":
            major = np.repeat(np.arange(major.size - 1), major[1:] - major[:-1])
        sizes = np.abs(self.values.astype(DOUBLE))
        first, second = (float(np.bincount(line, weights=sizes).max(initial=0)) for line in (major, minor))
        return (second, first) if self.format == "csc" else (first, second)


def _arrays(matrix: Any) -> tuple[str, Array, Array, Array]:
    if matrix.format in ("csr", "csc"):
        # SciPy may keep spare room after the last entry.
        return matrix.format, matrix.indptr, matrix.indices[: matrix.nnz], matrix.data[: matrix.nnz]
    coordinates = matrix.tocoo()
    return "coo", coordinates.row, coordinates.col, coordinates.data


def _narrow(indices: Array) -> Array:
    if indices.dtype.kind not in "iu" or (indices.size and not 0 <= indices.min() <= indices.max() <= MOST):
        raise ValueError("invalid matrix: an index or an offset is negative, too large or no integer")
    return frozen(indices, np.dtype(np.uint32))

"""The product."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arrays import DOUBLE, Array, DType, positive, real
from ._base import Planned
from ._state import Recipe, State, result
from ._stored import Stored


class Plan(Planned):
    """A matrix that is ready to multiply, made by `plan`. SciPy's solvers take it as a `LinearOperator`."""

    ndim = 2
    # NumPy then leaves `x @ A` to us.
    __array_ufunc__ = None

    def dot(self, x: ArrayLike, out: Array | None = None, *, alpha: float = 1.0, beta: float = 0.0) -> Array:
        """Return `alpha * (A @ x) + beta * out`, in `out` if that is given. With beta = 0, `out` is not read.

        The result has the shape and dtype that SciPy's has, and `out` must have just those. With an alpha or a beta,
        integers give float64.
        """
        array, shape = self._state.operand(x, "x", self._transposed)
        dtype = np.promote_types(self.dtype, array.dtype)
        if dtype.kind != "f" and (alpha, beta) == (1, 0):
            y = result(out, shape, dtype, 0)
            y[...] = self._exactly(array, shape, dtype)
            return y
        y = result(out, shape, dtype if dtype.kind == "f" else DOUBLE, beta)
        self._state.call(self._transposed, alpha, array, beta, y)
        return y

    def _exactly(self, x: Array, shape: tuple[int, ...], dtype: DType) -> Array:
        """A product of integers, which wraps as SciPy's does."""
        numbers, y = x.astype(DOUBLE), np.empty(shape)
        if self._state.stored.largest_sums[self._transposed] * np.abs(numbers).max(initial=0) >= 2**53:
            raise OverflowError("a sum of these integers could pass 2^53 and be rounded; convert x to float64")
        self._state.call(self._transposed, 1.0, numbers, 0.0, y)
        return y.astype(np.int64).astype(dtype)

    def __matmul__(self, x: ArrayLike) -> Array:
        y = self.dot(x)
        return y.view(np.matrix) if self._state.stored.keeps_matrices and isinstance(x, np.matrix) else y

    def __rmatmul__(self, x: ArrayLike) -> Array:
        return (self.T @ (x.T if isinstance(x, np.matrix) else real(x, "x").T)).T

    def matvec(self, x: ArrayLike) -> Array:
        """Return `A @ x`."""
        return self.dot(x)

    def rmatvec(self, x: ArrayLike) -> Array:
        """Return `A.T @ x`."""
        return self.T.dot(x)

    matmat = matvec
    rmatmat = rmatvec


def plan(matrix: Any, *, calls: int = 1000, kernel: str = "cpu-auto", threads: int | None = None) -> Plan:
    """Copy a SciPy sparse matrix or array of any format, to multiply by it.

    The first call with each number of columns, precision and transposition analyses the matrix, as far as the
    expected `calls` pay for that. `kernel` is any id of `spmv list`. By default there is a thread for each core that
    the process may use, or as many as OMP_NUM_THREADS says.
    """
    _native.check_kernel(kernel)
    recipe = Recipe(kernel, positive(calls, "calls"), threads)
    return Plan(State(Stored.of(matrix), recipe, matrix))

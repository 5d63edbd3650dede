"""The product."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._analyses import Recipe
from ._arrays import DOUBLE, Array, DType, positive, real
from ._base import Planned, backend_of, state_of
from ._device import DeviceState
from ._state import State, result


class Plan(Planned):
    """A matrix that is ready to multiply, made by `plan`. SciPy's solvers take it as a `LinearOperator`."""

    ndim = 2
    # NumPy then leaves `x @ A` to us.
    __array_ufunc__ = None

    def dot(self, x: ArrayLike, out: Any = None, *, alpha: float = 1.0, beta: float = 0.0) -> Any:
        """Return `alpha * (A @ x) + beta * out`, in `out` if that is given. With beta = 0, `out` is not read.

        The result has the shape and dtype that SciPy's has, and `out` must have just those. With an alpha or a beta,
        integers give float64.

        On a GPU the call goes on the current stream, and the result is an array of the matrix's library, in the wider
        floating-point type of the two or else in float64. Without `out`, PyTorch can differentiate it in x.
        """
        state = self._state
        if isinstance(state, DeviceState):
            return state.apply(self._transposed, alpha, x, "x", beta, out)
        array, shape = state.operand(x, "x", self._transposed)
        dtype = np.promote_types(state.dtype, array.dtype)
        if dtype.kind != "f" and (alpha, beta) == (1, 0):
            y = result(out, shape, dtype, 0)
            y[...] = self._exactly(state, array, shape, dtype)
            return y
        y = result(out, shape, dtype if dtype.kind == "f" else DOUBLE, beta)
        state.call(self._transposed, alpha, array, beta, y)
        return y

    def _exactly(self, state: State, x: Array, shape: tuple[int, ...], dtype: DType) -> Array:
        """A product of integers, which wraps as SciPy's does."""
        numbers, y = x.astype(DOUBLE), np.empty(shape)
        if state.stored.largest_sums[self._transposed] * np.abs(numbers).max(initial=0) >= 2**53:
            raise OverflowError("a sum of these integers could pass 2^53 and be rounded; convert x to float64")
        state.call(self._transposed, 1.0, numbers, 0.0, y)
        return y.astype(np.int64).astype(dtype)

    def __matmul__(self, x: ArrayLike) -> Any:
        y = self.dot(x)
        keeps_matrix = isinstance(x, np.matrix) and isinstance(self._state, State) and self._state.stored.keeps_matrices
        return y.view(np.matrix) if keeps_matrix else y

    def __rmatmul__(self, x: ArrayLike) -> Any:
        if isinstance(self._state, DeviceState):
            array = self._state.operand(x, "x")
        else:
            array = x if isinstance(x, np.matrix) else real(x, "x")
        return self.T @ array if array.ndim == 1 else (self.T @ array.T).T

    def matvec(self, x: ArrayLike) -> Any:
        """Return `A @ x`."""
        return self.dot(x)

    def rmatvec(self, x: ArrayLike) -> Any:
        """Return `A.T @ x`."""
        return self.T.dot(x)

    matmat = matvec
    rmatmat = rmatvec


def plan(matrix: Any, *, calls: int = 1000, kernel: str | None = None, threads: int | None = None) -> Plan:
    """Copy a sparse matrix of any format, to multiply by it. It is SciPy's, or PyTorch's or CuPy's on a GPU.

    The first call with each number of columns, precision and transposition analyses the matrix, as far as the
    expected `calls` pay for that. `kernel` is any id of `spmv list`, by default "cpu-auto" or "gpu-auto". On the CPU
    there is by default a thread for each core that the process may use, or as many as OMP_NUM_THREADS says.
    """
    recipe = Recipe(kernel or f"{backend_of(matrix)}-auto", positive(calls, "calls"), threads)
    state = state_of(matrix, recipe)
    (_native.check_kernel if isinstance(state, State) else _native.check_gpu_kernel)(recipe.kernel)
    return Plan(state)

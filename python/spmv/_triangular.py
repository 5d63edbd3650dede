"""The triangular solve."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import SINGLE, Array, positive
from ._base import Planned
from ._state import Recipe, State, result
from ._stored import Stored


class TriangularPlan(Planned):
    """A triangle that is ready to solve with, made by `triangular`."""

    def solve(self, b: ArrayLike, out: Array | None = None, *, alpha: float = 1.0, beta: float = 0.0) -> Array:
        """Return `alpha * x + beta * out`, where `T @ x = b`, in `out` if that is given.

        b has one or several columns. The result is float32 if that holds both dtypes, and otherwise float64.
        """
        array, shape = self._state.operand(b, "b", self._transposed)
        x = result(out, shape, np.result_type(self.dtype, array.dtype, SINGLE), beta)
        self._state.call(self._transposed, alpha, array, beta, x)
        return x


def triangular(
    matrix: Any,
    *,
    lower: bool = True,
    unit_diagonal: bool = False,
    calls: int = 1000,
    kernel: str = "cpu-triangular-auto",
    threads: int | None = None,
) -> TriangularPlan:
    """Copy a square SciPy sparse matrix, to solve with its lower or upper triangle. Its other entries are ignored.

    A diagonal entry that is missing or zero raises `SingularError`, unless the diagonal counts as ones. The other
    arguments are those of `plan`.
    """
    recipe = Recipe(kernel, positive(calls, "calls"), threads, (bool(lower), bool(unit_diagonal)))
    return TriangularPlan(State(Stored.of(matrix), recipe, matrix))

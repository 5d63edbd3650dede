"""The triangular solve."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._analyses import Recipe
from ._arrays import SINGLE, positive
from ._base import Planned, backend_of, state_of
from ._device import DeviceState
from ._state import result


class TriangularPlan(Planned):
    """A triangle that is ready to solve with, made by `triangular`."""

    def solve(self, b: ArrayLike, out: Any = None, *, alpha: float = 1.0, beta: float = 0.0) -> Any:
        """Return `alpha * x + beta * out`, where `T @ x = b`, in `out` if that is given.

        b has one or several columns. The result is float32 if that holds both dtypes, and otherwise float64. On a
        GPU it is as for `Plan.dot`.
        """
        if isinstance(self._state, DeviceState):
            return self._state.apply(self._transposed, alpha, b, "b", beta, out)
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
    kernel: str | None = None,
    threads: int | None = None,
) -> TriangularPlan:
    """Copy a square sparse matrix, to solve with its lower or upper triangle. Its other entries are ignored.

    A diagonal entry that is missing or zero raises `SingularError`, unless the diagonal counts as ones. The other
    arguments are those of `plan`.
    """
    kernel = kernel or f"{backend_of(matrix)}-triangular-auto"
    recipe = Recipe(kernel, positive(calls, "calls"), threads, (bool(lower), bool(unit_diagonal)))
    return TriangularPlan(state_of(matrix, recipe))

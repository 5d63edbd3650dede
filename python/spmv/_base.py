"""What the product's plans and the triangular solve's have in common."""

from typing import Any, Self

from ._analyses import Recipe
from ._arrays import DType
from ._device import DeviceRows, DeviceState
from ._libraries import library_of
from ._state import State
from ._stored import Stored


def state_of(matrix: Any, recipe: Recipe) -> State | DeviceState:
    library = library_of(matrix)
    if library is None:
        return State(Stored.of(matrix), recipe, matrix)
    return DeviceState(DeviceRows.of(matrix, library), recipe)


def backend_of(matrix: Any) -> str:
    """How the ids of its kernels start."""
    return "cpu" if library_of(matrix) is None else "gpu"


class Planned:
    """It can be pickled, shared between threads, whose calls take turns, and on the CPU used after a fork."""

    def __init__(self, state: State | DeviceState, transposed: bool = False) -> None:
        self._state = state
        self._transposed = transposed

    @property
    def shape(self) -> tuple[int, int]:
        """The rows and columns."""
        rows, cols = self._state.shape
        return (cols, rows) if self._transposed else (rows, cols)

    @property
    def dtype(self) -> DType:
        """That of the matrix's values."""
        return self._state.dtype

    @property
    def T(self) -> Self:
        """The transpose. It copies nothing, and shares the values."""
        return type(self)(self._state, not self._transposed)

    @property
    def kernel(self) -> str | None:
        """The id of the kernel that made the last call, which can be given as `kernel` to pin it."""
        return self._state.kernel()

    @property
    def threads(self) -> int:
        """The most threads that a call uses."""
        return self._state.threads

    def set_values(self, values: Any) -> None:
        """Take a copy of new values, in the plan's dtype. After an error, the old ones still hold.

        Give a sparse matrix of the planned one's shape: if it stores the same positions, the analysis is kept. Or give
        the values alone, in the order of the planned matrix's `data`, or for DIA, DOK and LIL, of `tocoo().data`. On
        a GPU, that order is the one of the matrix as CSR.
        """
        self._state.set_values(values)

    def __repr__(self) -> str:
        rows, cols = self.shape
        return f"<spmv.{type(self).__name__} of {rows} x {cols} {self.dtype}>"

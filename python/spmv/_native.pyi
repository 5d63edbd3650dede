from collections.abc import Callable
from typing import Any, final

from numpy.typing import NDArray

VERSION: str

@final
class Threads:
    def __new__(cls, count: int) -> Threads: ...

@final
class Matrix:
    def __new__(
        cls,
        format: str,
        shape: tuple[int, int],
        indices: tuple[NDArray[Any], NDArray[Any]],
        values: NDArray[Any],
        threads: Threads,
    ) -> Matrix: ...

@final
class Plan:
    @staticmethod
    def product(
        matrix: Matrix,
        kernel_and_calls: tuple[str, int],
        transposed: bool,
        k_and_fortran_orders: tuple[int, bool, bool],
        threads: Threads,
        /,
    ) -> Plan: ...
    @staticmethod
    def triangular(
        matrix: Matrix,
        kernel_and_calls: tuple[str, int],
        transposed_lower_and_unit: tuple[bool, bool, bool],
        k_and_fortran_orders: tuple[int, bool, bool],
        threads: Threads,
        /,
    ) -> Plan: ...
    def apply(self, alpha: float, x: NDArray[Any], beta: float, y: NDArray[Any]) -> None: ...
    def set_values(self, values: NDArray[Any], threads: Threads) -> None: ...
    @property
    def kernel(self) -> str: ...

def available_threads() -> int: ...
def check_kernel(id: str) -> None: ...
def solve(
    matrix: Matrix,
    b_and_x: tuple[NDArray[Any], NDArray[Any]],
    preconditioner: tuple[str, Callable[[bytearray], NDArray[Any]] | None],
    tolerance_and_limit: tuple[float | None, int | None],
    threads: Threads,
    /,
) -> tuple[int, float, tuple[str, str] | None]: ...

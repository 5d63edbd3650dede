from collections.abc import Callable, Sequence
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

# Only a build with the feature `cuda` has the rest. Each `object` is a DLPack capsule.

@final
class Gpu:
    def __new__(cls, ordinal: int) -> Gpu: ...

@final
class GpuMatrix:
    def __new__(cls, gpu: Gpu, shape: tuple[int, int], arrays: Sequence[object]) -> GpuMatrix: ...

@final
class GpuPlan:
    @staticmethod
    def product(
        matrix: GpuMatrix,
        kernel_and_calls: tuple[str, int],
        transposed: bool,
        k_and_fortran_orders: tuple[int, bool, bool],
        /,
    ) -> GpuPlan: ...
    @staticmethod
    def triangular(
        matrix: GpuMatrix,
        kernel_and_calls: tuple[str, int],
        transposed_lower_and_unit: tuple[bool, bool, bool],
        k_and_fortran_orders: tuple[int, bool, bool],
        /,
    ) -> GpuPlan: ...
    def apply(self, stream: int, x: tuple[float, object], y: tuple[float, object]) -> None: ...
    def set_values(self, values: object) -> None: ...
    @property
    def kernel(self) -> str: ...

def check_gpu_kernel(id: str) -> None: ...
def gpu_solve(
    matrix: GpuMatrix,
    b_and_x: Sequence[object],
    preconditioner: tuple[str, tuple[object, Callable[[], None]] | None],
    tolerance_and_limit: tuple[float | None, int | None],
    /,
) -> tuple[int, float, tuple[str, str] | None]: ...

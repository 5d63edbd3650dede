"""What the package needs of a library whose arrays are on a GPU. It imports one only when it meets its arrays."""

import importlib
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import cache
from typing import Any, Protocol, cast

from ._arrays import DOUBLE, SINGLE, DType

# A dense array of PyTorch's or of CuPy's.
Tensor = Any
# A linear function for an operand that is ready, the same for any array, and its transpose.
Linear = tuple[Callable[[Tensor], Tensor], Callable[[Tensor], Tensor], Callable[[Tensor], Tensor]]


class Library(Protocol):
    """The modules `_torch` and `_cupy` have these functions."""

    def compressed_rows(self, matrix: Any) -> tuple[Tensor, Tensor, Tensor]:
        """The offsets, columns and values."""

    def dense(self, array: Any, name: str) -> Tensor:
        """One of this library's, from any array on a GPU."""

    def copied(self, array: Tensor, dtype: str) -> Tensor:
        """In C's order, and on the same GPU."""

    def packed(self, array: Tensor, dtype: str) -> Tensor:
        """The array itself, if it has that dtype and no gaps."""

    def is_by_columns(self, array: Tensor) -> bool:
        """Of one without gaps."""

    def empty(self, shape: tuple[int, ...], like: Tensor) -> Tensor: ...

    def addresses(self, array: Tensor) -> range:
        """Of one without gaps."""

    def assign(self, out: Tensor, result: Tensor) -> None:
        """Also if they are the same, and a kernel has written it."""

    def capsule(self, array: Tensor) -> object:
        """For DLPack, without any wait."""

    def ordinal(self, array: Tensor) -> int: ...

    def beside(self, array: Tensor) -> AbstractContextManager[object]:
        """Within this, the library computes on the array's GPU."""

    def stream(self, ordinal: int) -> int:
        """The current one."""

    def is_capturing(self, ordinal: int) -> bool:
        """Whether that stream's work goes into a CUDA graph."""

    def synchronize(self, ordinal: int) -> None:
        """Waits for that stream."""

    def is_tracked(self, array: Tensor) -> bool:
        """Whether what is computed from it now must have a gradient."""

    def track(self, function: Linear, x: Tensor) -> Tensor:
        """Its result for x, which can be differentiated."""


def library_of(thing: Any) -> Library | None:
    """None if it is neither PyTorch's nor CuPy's."""
    return _library_of_type(cast(Any, type(thing)))


@cache
def _library_of_type(kind: type) -> Library | None:
    roots = {base.__module__.split(".")[0].removesuffix("x") for base in kind.__mro__} & {"torch", "cupy"}
    return cast(Library, importlib.import_module(f"._{roots.pop()}", __package__)) if roots else None


def dtype_name(array: Tensor, name: str) -> str:
    """As NumPy spells it. It refuses numbers that the kernels would have to round or cut."""
    dtype = str(array.dtype).removeprefix("torch.")
    if dtype.startswith("complex"):
        raise TypeError(f"{name} has complex values, and only real ones are supported")
    if "float" in dtype and dtype not in ("float32", "float64"):
        raise TypeError(f"{name} is in half precision or less ({dtype}); convert it to float32 or float64")
    return dtype


def working(*dtypes: str) -> DType:
    """The wider of the floating-point types among them, or else float64."""
    return SINGLE if "float32" in dtypes and "float64" not in dtypes else DOUBLE

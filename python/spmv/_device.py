"""What a plan on a GPU shares with its transpose."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from . import _native
from ._analyses import Analyses, Recipe
from ._arrays import MOST, DType, sizes_of
from ._libraries import Library, Tensor, dtype_name, library_of, working


@dataclass(frozen=True, eq=False)
class DeviceRows:
    """A private copy of a matrix's compressed rows, which may be unsorted or repeat a column."""

    shape: tuple[int, int]
    offsets: Tensor
    columns: Tensor
    values: Tensor

    @staticmethod
    def of(matrix: Any, library: Library) -> DeviceRows:
        require_cuda()
        shape = sizes_of(tuple(matrix.shape), 0)
        dtype = dtype_name(matrix, "the matrix")
        offsets, columns, values = library.compressed_rows(matrix)
        sizes_of(shape, len(values))
        with library.beside(values):
            # An index that does not fit stays out of range.
            offsets, columns = (library.copied(indices.clip(-1, MOST), "int32") for indices in (offsets, columns))
        return DeviceRows(shape, offsets, columns, library.copied(values, dtype))

    def has_pattern_of(self, other: DeviceRows) -> bool:
        pairs = (self.offsets, other.offsets), (self.columns, other.columns)
        return all(own.shape == theirs.shape and bool((own == theirs).all()) for own, theirs in pairs)


def require_cuda() -> None:
    if not hasattr(_native, "Gpu"):
        raise RuntimeError("this build of spmv has no GPU kernels; the manual's Python page tells how to make one")


@cache
def _gpu(ordinal: int) -> _native.Gpu:
    return _native.Gpu(ordinal)


class DeviceState(Analyses["_native.GpuMatrix", "_native.GpuPlan"]):
    threads = 1

    def __init__(self, rows: DeviceRows, recipe: Recipe) -> None:
        require_cuda()
        library = library_of(rows.values)
        assert library is not None
        if recipe.threads is not None:
            raise ValueError("threads are for a matrix on the CPU")
        self.rows, self.library, self.ordinal = rows, library, library.ordinal(rows.values)
        self.dtype: DType = np.dtype(dtype_name(rows.values, "the matrix"))
        self._dtype_name = self.dtype.name
        # How often the values have been set.
        self._version = 0
        # A CUDA graph reads these at any later time, so they are neither freed nor changed.
        self._captured: set[_native.GpuPlan] = set()
        super().__init__(rows.shape, recipe, working(self._dtype_name))

    def __reduce__(self) -> tuple[Any, ...]:
        return DeviceState, (self.rows, self.recipe)

    def settled(self, *arrays: Tensor) -> tuple[object, ...]:
        """Their capsules, once the current stream has written them."""
        self.library.synchronize(self.ordinal)
        return tuple(map(self.library.capsule, arrays))

    def _assemble(self, dtype: DType) -> _native.GpuMatrix:
        arrays = self.rows.offsets, self.rows.columns, self.library.packed(self.rows.values, dtype.name)
        return _native.GpuMatrix(_gpu(self.ordinal), self.shape, self.settled(*arrays))

    def _prepare(
        self, matrix: _native.GpuMatrix, transposed: bool, operands: tuple[int, bool, bool]
    ) -> _native.GpuPlan:
        wishes = self.recipe.kernel, self.recipe.calls
        if self.recipe.triangle is None:
            return _native.GpuPlan.product(matrix, wishes, transposed, operands)
        return _native.GpuPlan.triangular(matrix, wishes, (transposed, *self.recipe.triangle), operands)

    def operand(self, x: Any, name: str) -> Tensor:
        """On the matrix's GPU, without gaps, and in the precision of its result."""
        array = self.library.dense(x, name)
        if self.library.ordinal(array) != self.ordinal:
            raise ValueError(f"{name} is on GPU {self.library.ordinal(array)}, and the matrix on GPU {self.ordinal}")
        if array.ndim not in (1, 2):
            raise ValueError(f"{name} has the shape {tuple(array.shape)}, and must have one or two dimensions")
        return self.library.packed(array, working(self._dtype_name, dtype_name(array, name)).name)

    def set_values(self, values: Any) -> None:
        with self._lock, self.library.beside(self.rows.values):
            new = self._with_values(values)
            fitting = self._plans if new.columns is self.rows.columns else {}
            kept = {key: plan for key, plan in fitting.items() if plan not in self._captured}
            # If this fails or is interrupted, later calls plan the old values again.
            self._plans, self._matrices = {}, {}
            for (dtype, _, _), plan in kept.items():
                plan.set_values(*self.settled(self.library.packed(new.values, dtype.name)))
            if not kept:
                checked = DeviceState(new, self.recipe)
                kept, self._matrices = checked._plans, checked._matrices
            self.rows, self._plans, self._version = new, kept, self._version + 1

    def _with_values(self, given: Any) -> DeviceRows:
        rows, library = self.rows, self.library
        if library_of(given) is library and (hasattr(given, "tocsr") or "sparse" in str(getattr(given, "layout", ""))):
            other = DeviceRows.of(given, library)
            if (other.shape, library.ordinal(other.values)) != (self.shape, self.ordinal):
                raise ValueError(f"the matrix must have the shape {self.shape}, and be on GPU {self.ordinal}")
            rows, given = rows if rows.has_pattern_of(other) else other, other.values
        values = self.operand(given, "values").reshape(-1)
        if library.is_tracked(values):
            raise ValueError("the values require a gradient, and a plan gives one only for X; detach them")
        if len(values) != len(rows.columns):
            raise ValueError(f"there are {len(values)} values for {len(rows.columns)} entries")
        kept = library.copied(values, self._dtype_name)
        if self.dtype.kind != "f" and not bool((kept == values).all()):
            raise ValueError(f"a value does not fit the matrix's dtype, {self.dtype}")
        return replace(rows, values=kept)

    def apply(self, transposed: bool, alpha: float, x: Any, name: str, beta: float, out: Tensor | None) -> Tensor:
        """Return `alpha f(A) x + beta out`, in `out` if that is given."""
        array, library, version = self.operand(x, name), self.library, self._version
        shape = self.result_shape(tuple(array.shape), name, transposed)
        if out is not None:
            return self._into(transposed, (alpha, array), (beta, out), shape)
        if beta != 0:
            raise ValueError("beta scales out, so it needs one")

        def forward(x: Tensor) -> Tensor:
            return self._call(transposed, (alpha, x), (0.0, library.empty(shape, x)))

        def tangent(direction: Tensor) -> Tensor:
            return self.apply(transposed, alpha, direction, "the tangent", 0.0, None)

        def backward(gradient: Tensor) -> Tensor:
            if self._version != version:
                raise RuntimeError("the plan's values have been set since the forward pass")
            return self.apply(not transposed, alpha, gradient, "the gradient", 0.0, None)

        return library.track((forward, tangent, backward), array) if library.is_tracked(array) else forward(array)

    def _into(
        self, transposed: bool, x: tuple[float, Tensor], y: tuple[float, Tensor], shape: tuple[int, ...]
    ) -> Tensor:
        (beta, out), library, dtype = y, self.library, dtype_name(x[1], "x")
        if library_of(out) is not library or dtype_name(library.dense(out, "out"), "out") != dtype:
            raise TypeError(f"out must be an array of {dtype}, from the matrix's library")
        if tuple(out.shape) != shape:
            raise ValueError(f"out must have the shape {shape}, and has {tuple(out.shape)}")
        if library.is_tracked(x[1]) or library.is_tracked(out):
            raise ValueError("a call with out has no gradient")
        result = library.packed(out, dtype)
        read, written = library.addresses(x[1]), library.addresses(result)
        if max(read.start, written.start) < min(read.stop, written.stop):
            result = library.copied(out, dtype)
        library.assign(out, self._call(transposed, x, (beta, result)))
        return out

    def _call(self, transposed: bool, x: tuple[float, Tensor], y: tuple[float, Tensor]) -> Tensor:
        """On the current stream. Both arrays have no gaps, and the same precision."""
        (alpha, given), (beta, result), library = x, y, self.library
        k = 1 if given.ndim == 1 else given.shape[1]
        if k:
            operands = k, library.is_by_columns(given), library.is_by_columns(result)
            with self._lock:
                plan = self._plan((working(dtype_name(given, "x")), transposed, operands))
                if library.is_capturing(self.ordinal):
                    self._captured.add(plan)
                plan.apply(
                    library.stream(self.ordinal), (alpha, library.capsule(given)), (beta, library.capsule(result))
                )
        return result

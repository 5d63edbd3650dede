"""What a plan on the CPU shares with its transpose."""

from __future__ import annotations

import weakref
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _native, _threads
from ._analyses import Analyses, Recipe
from ._arrays import Array, DType, is_packed, packed, plain, real, working
from ._stored import Stored


class State(Analyses[_native.Matrix, _native.Plan]):
    def __init__(self, stored: Stored, recipe: Recipe, source: Any = None) -> None:
        self.stored = stored
        self.dtype: DType = stored.values.dtype
        self.threads = _threads.count(recipe.threads)
        super().__init__(stored.shape, recipe, working(self.dtype))
        self._source = _watch(source)

    def __reduce__(self) -> tuple[Any, ...]:
        return State, (self.stored, self.recipe)

    def _assemble(self, dtype: DType) -> _native.Matrix:
        return self.stored.native(dtype, _threads.pool(self.threads))

    def _prepare(self, matrix: _native.Matrix, transposed: bool, operands: tuple[int, bool, bool]) -> _native.Plan:
        wishes, pool = (self.recipe.kernel, self.recipe.calls), _threads.pool(self.threads)
        if self.recipe.triangle is None:
            return _native.Plan.product(matrix, wishes, transposed, operands, pool)
        return _native.Plan.triangular(matrix, wishes, (transposed, *self.recipe.triangle), operands, pool)

    def set_values(self, values: Any) -> None:
        with self._lock:
            old, source = self.stored, self._source and self._source()
            if hasattr(values, "tocoo"):
                new, source = old.with_matrix(values), values
            elif source is not None and not old.has_order_of(source):
                raise ValueError(
                    "the matrix's entries have been reordered since it was planned; give the matrix itself"
                )
            else:
                new = old.with_values(values)
            kept = self._plans if new.indices is old.indices else {}
            # If this fails or is interrupted, later calls plan the old values again.
            self._plans, self._matrices = {}, {}
            for (dtype, _, _), plan in kept.items():
                plan.set_values(new.values.astype(dtype, copy=False), _threads.pool(self.threads))
            if not kept:
                checked = State(new, self.recipe)
                kept, self._matrices = checked._plans, checked._matrices
            self.stored, self._plans = new, kept
            self._source = _watch(source) if source is values else self._source

    def operand(self, x: ArrayLike, name: str, transposed: bool) -> tuple[Array, tuple[int, ...]]:
        """The operand as an array, and the shape of its result."""
        array = real(x, name)
        return array, self.result_shape(array.shape, name, transposed)

    def call(self, transposed: bool, alpha: float, x: Array, beta: float, y: Array) -> None:
        """Sets y = alpha f(A) x + beta y, in the precision of y, which is writable and has the right shape."""
        x = packed(x, y.dtype)
        if not is_packed(y) or np.may_share_memory(x, y):
            copy = np.array(y, order="C")
            self.call(transposed, alpha, x, beta, copy)
            y[...] = copy
            return
        k = 1 if x.ndim == 1 else x.shape[1]
        if k:
            key = (y.dtype, transposed, (k, not x.flags.c_contiguous, not y.flags.c_contiguous))
            with self._lock:
                self._plan(key).apply(alpha, x, beta, plain(y))


def _watch(matrix: Any) -> weakref.ref[Any] | None:
    """SciPy sorts an untidy matrix in place, as in `abs` or `spsolve`, and its `data` then has another order."""
    return None if getattr(matrix, "has_canonical_format", True) else weakref.ref(matrix)


def result(out: Array | None, shape: tuple[int, ...], dtype: DType, beta: float) -> Array:
    """A new array, or the user's own if it is just what would be returned."""
    if out is None:
        if beta != 0:
            raise ValueError("beta scales out, so it needs one")
        return np.empty(shape, dtype)
    if not isinstance(out, np.ndarray) or out.dtype != dtype:
        raise TypeError(f"out must be an array of {dtype}, and is {getattr(out, 'dtype', type(out).__name__)}")
    if out.shape != shape or not out.flags.writeable:
        raise ValueError(f"out must be writable and have the shape {shape}, and has {out.shape}")
    return out

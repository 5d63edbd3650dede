"""What a plan shares with its transpose: the matrix, and the native plans that calls have needed so far."""

from __future__ import annotations

import os
import threading
import weakref
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _native, _threads
from ._arrays import Array, DType, is_packed, packed, plain, real, working
from ._stored import Stored

# Each can be as large as the matrix. The one that was used longest ago makes room.
MOST_PLANS = 6

# The precision, the transposition, the columns, and whether X and Y are in Fortran's order.
Key = tuple[DType, bool, tuple[int, bool, bool]]


@dataclass(frozen=True)
class Recipe:
    kernel: str
    calls: int
    threads: int | None
    # For a solve: whether it is with the lower triangle, and whether that has a unit diagonal.
    triangle: tuple[bool, bool] | None = None


class State:
    def __init__(self, stored: Stored, recipe: Recipe, source: Any = None) -> None:
        self.stored = stored
        self.recipe = recipe
        self.threads = _threads.count(recipe.threads)
        self._start_afresh()
        _states.add(self)
        # These refuse bad indices and a bad diagonal now, and not in the first call.
        self._matrix(working(stored.values.dtype))
        if recipe.triangle is not None:
            self._plan((working(stored.values.dtype), False, (1, False, False)))
        self._source = _watch(source)

    def __reduce__(self) -> tuple[Any, ...]:
        return State, (self.stored, self.recipe)

    def _start_afresh(self) -> None:
        self._lock = threading.Lock()
        self._matrices: dict[DType, _native.Matrix] = {}
        self._plans: dict[Key, _native.Plan] = {}

    def matrix(self, dtype: DType) -> _native.Matrix:
        with self._lock:
            return self._matrix(dtype)

    def _matrix(self, dtype: DType) -> _native.Matrix:
        if dtype not in self._matrices:
            self._matrices[dtype] = self.stored.native(dtype, _threads.pool(self.threads))
        return self._matrices[dtype]

    def _plan(self, key: Key) -> _native.Plan:
        plan = self._plans.pop(key, None)
        if plan is None:
            (dtype, transposed, operands), recipe = key, self.recipe
            matrix, wishes, pool = self._matrix(dtype), (recipe.kernel, recipe.calls), _threads.pool(self.threads)
            if recipe.triangle is None:
                plan = _native.Plan.product(matrix, wishes, transposed, operands, pool)
            else:
                plan = _native.Plan.triangular(matrix, wishes, (transposed, *recipe.triangle), operands, pool)
            if len(self._plans) == MOST_PLANS:
                del self._plans[next(iter(self._plans))]
        self._plans[key] = plan
        return plan

    def kernel(self) -> str | None:
        with self._lock:
            return next(reversed(self._plans.values())).kernel if self._plans else None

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
        rows, cols = self.stored.shape[::-1] if transposed else self.stored.shape
        if array.ndim not in (1, 2) or array.shape[0] != cols:
            raise ValueError(f"{name} has the shape {array.shape}, and must have ({cols},) or ({cols}, k)")
        return array, (rows, *array.shape[1:])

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


_states: weakref.WeakSet[State] = weakref.WeakSet()


def _abandon_busy_plans() -> None:
    """The thread that was using one when the process forked will never finish in the child."""
    for state in _states:
        if state._lock.locked():
            _threads.abandoned.append(state._plans)
            state._start_afresh()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_abandon_busy_plans)

"""The native plans that a plan's calls have needed so far, on either backend."""

from __future__ import annotations

import os
import threading
import weakref
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar

from . import _threads
from ._arrays import DType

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


class NativePlan(Protocol):
    @property
    def kernel(self) -> str: ...


MatrixT = TypeVar("MatrixT")
PlanT = TypeVar("PlanT", bound=NativePlan)


class Analyses(ABC, Generic[MatrixT, PlanT]):
    def __init__(self, shape: tuple[int, int], recipe: Recipe, dtype: DType) -> None:
        self.shape = shape
        self.recipe = recipe
        self._start_afresh()
        _living.add(self)
        # These refuse bad indices and a bad diagonal now, and not in the first call.
        self._matrix(dtype)
        if recipe.triangle is not None:
            self._plan((dtype, False, (1, False, False)))

    @abstractmethod
    def _assemble(self, dtype: DType) -> MatrixT: ...

    @abstractmethod
    def _prepare(self, matrix: MatrixT, transposed: bool, operands: tuple[int, bool, bool]) -> PlanT: ...

    def _start_afresh(self) -> None:
        self._lock = threading.Lock()
        self._matrices: dict[DType, MatrixT] = {}
        self._plans: dict[Key, PlanT] = {}

    def matrix(self, dtype: DType) -> MatrixT:
        with self._lock:
            return self._matrix(dtype)

    def _matrix(self, dtype: DType) -> MatrixT:
        if dtype not in self._matrices:
            self._matrices[dtype] = self._assemble(dtype)
        return self._matrices[dtype]

    def _plan(self, key: Key) -> PlanT:
        plan = self._plans.pop(key, None)
        if plan is None:
            plan = self._prepare(self._matrix(key[0]), key[1], key[2])
            if len(self._plans) == MOST_PLANS:
                del self._plans[next(iter(self._plans))]
        self._plans[key] = plan
        return plan

    def kernel(self) -> str | None:
        with self._lock:
            return next(reversed(self._plans.values())).kernel if self._plans else None

    def result_shape(self, operand: tuple[int, ...], name: str, transposed: bool) -> tuple[int, ...]:
        rows, cols = self.shape[::-1] if transposed else self.shape
        if len(operand) not in (1, 2) or operand[0] != cols:
            raise ValueError(f"{name} has the shape {operand}, and must have ({cols},) or ({cols}, k)")
        return rows, *operand[1:]


_living: weakref.WeakSet[Analyses[Any, Any]] = weakref.WeakSet()


def _abandon_busy_plans() -> None:
    """The thread that was using one when the process forked will never finish in the child."""
    for analyses in _living:
        if analyses._lock.locked():
            _threads.abandoned.append(analyses._plans)
            analyses._start_afresh()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_abandon_busy_plans)

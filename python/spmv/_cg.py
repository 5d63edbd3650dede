"""Conjugate gradients."""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from . import _native, _threads
from ._arrays import Array, DType, packed, positive, real, working
from ._errors import NotSolvedError, Solution
from ._product import Plan
from ._stored import Stored

Preconditioner = Literal["none", "jacobi", "sgs", "ic0"] | Callable[[Array], ArrayLike] | Any


def cg(
    matrix: Any,
    b: ArrayLike,
    x0: ArrayLike | None = None,
    *,
    rtol: float | None = None,
    maxiter: int | None = None,
    preconditioner: Preconditioner = "jacobi",
    threads: int | None = None,
) -> Solution:
    """Solve `A @ x = b` for a symmetric positive definite SciPy matrix, or a `Plan` of one.

    It returns when the true relative residual is at most `rtol`, by default 1e-8, or 1e-4 if both A and b are float32.
    Otherwise it raises `NotSolvedError`, at the latest after `maxiter` iterations, by default ten for each row.

    The preconditioner is Jacobi, symmetric Gauss-Seidel, incomplete Cholesky, none, or your own inv(M): a
    function of r, a matrix, a `Plan` or a `LinearOperator`.
    """
    if isinstance(matrix, Plan) and matrix._transposed:
        raise ValueError("give the plan itself, and not its transpose")
    state = matrix._state if isinstance(matrix, Plan) else None
    stored = state.stored if state else Stored.of(matrix)
    usual = state.threads if state else None
    pool = _threads.pool(_threads.count(usual if threads is None else threads))
    right = _vector(b, "b", stored.shape[0])
    dtype = working(np.promote_types(stored.values.dtype, right.dtype))
    x = np.zeros(right.size, dtype) if x0 is None else _vector(x0, "x0", right.size).astype(dtype)
    if hasattr(preconditioner, "shape"):
        preconditioner = partial(operator.matmul, preconditioner)
    hook = ("none", _on_bytes(preconditioner, dtype)) if callable(preconditioner) else (preconditioner or "none", None)
    limits = (rtol, None if maxiter is None else positive(maxiter, "maxiter"))
    native = state.matrix(dtype) if state else stored.native(dtype, pool)
    iterations, residual, failure = _native.solve(native, (packed(right, dtype), x), hook, limits, pool)
    solution = Solution(x, iterations, residual)
    if failure:
        raise NotSolvedError(failure[1], failure[0], solution)
    return solution


def _vector(numbers: ArrayLike, name: str, rows: int) -> Array:
    array = real(numbers, name)
    if array.shape not in ((rows,), (rows, 1)):
        raise ValueError(f"{name} has the shape {array.shape}, and must have ({rows},) or ({rows}, 1)")
    return array.reshape(-1)


def _on_bytes(precondition: Callable[[Array], ArrayLike], dtype: DType) -> Callable[[bytearray], Array]:
    return lambda r: packed(real(precondition(np.frombuffer(r, dtype)), "the preconditioner's result"), dtype)

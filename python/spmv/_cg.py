"""Conjugate gradients."""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from . import _native, _threads
from ._analyses import Recipe
from ._arrays import Array, DType, packed, positive, real, working
from ._base import state_of
from ._device import DeviceState
from ._errors import NotSolvedError, Solution
from ._libraries import Tensor, dtype_name, library_of
from ._libraries import working as working_on_gpu
from ._product import Plan
from ._state import State
from ._stored import Stored

Limits = tuple[float | None, int | None]
# x, the iterations, the residual, and if the solve failed, the cause and the message.
Ending = tuple[Any, int, float, tuple[str, str] | None]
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
    """Solve `A @ x = b` for a symmetric positive definite matrix that `plan` takes, or a `Plan` of one.

    It returns when the true relative residual is at most `rtol`, by default 1e-8, or 1e-4 if both A and b are float32.
    Otherwise it raises `NotSolvedError`, at the latest after `maxiter` iterations, by default ten for each row.

    The preconditioner is Jacobi, symmetric Gauss-Seidel, incomplete Cholesky, none, or your own inv(M): a
    function of r, a matrix, a `Plan` or a `LinearOperator`.
    """
    if isinstance(matrix, Plan) and matrix._transposed:
        raise ValueError("give the plan itself, and not its transpose")
    state = matrix._state if isinstance(matrix, Plan) else None
    if hasattr(preconditioner, "shape"):
        preconditioner = partial(operator.matmul, preconditioner)
    limits = (rtol, None if maxiter is None else positive(maxiter, "maxiter"))
    if library_of(matrix):
        state = state_of(matrix, Recipe("gpu-auto", 1, threads))
    if isinstance(state, DeviceState):
        with state.library.beside(state.rows.values):
            x, iterations, residual, failure = _on_gpu(state, b, x0, preconditioner, limits)
    else:
        x, iterations, residual, failure = _on_cpu(state or Stored.of(matrix), b, x0, preconditioner, limits, threads)
    solution = Solution(x, iterations, residual)
    if failure:
        raise NotSolvedError(failure[1], failure[0], solution)
    return solution


def _on_cpu(
    matrix: State | Stored, b: ArrayLike, x0: ArrayLike | None, own: Any, limits: Limits, threads: int | None
) -> Ending:
    stored, usual = (matrix.stored, matrix.threads) if isinstance(matrix, State) else (matrix, None)
    pool = _threads.pool(_threads.count(usual if threads is None else threads))
    right = _vector(real(b, "b"), "b", stored.shape[0])
    dtype = working(np.promote_types(stored.values.dtype, right.dtype))
    x = np.zeros(right.size, dtype) if x0 is None else _vector(real(x0, "x0"), "x0", right.size).astype(dtype)
    hook = ("none", _on_bytes(own, dtype)) if callable(own) else (own or "none", None)
    native = matrix.matrix(dtype) if isinstance(matrix, State) else stored.native(dtype, pool)
    return x, *_native.solve(native, (packed(right, dtype), x), hook, limits, pool)


def _on_gpu(state: DeviceState, b: Any, x0: Any, own: Any, limits: Limits) -> Ending:
    library, rows = state.library, state.shape[0]
    right = _vector(state.operand(b, "b"), "b", rows)
    dtype = dtype_name(right, "b")
    x, shared = library.empty((rows,), right), library.empty((rows,), right)
    guess = 0 if x0 is None else _vector(state.operand(x0, "x0"), "x0", rows)
    if library.is_tracked(right) or (x0 is not None and library.is_tracked(guess)):
        raise ValueError("cg has no gradient; detach b and x0")
    x[...] = guess

    def precondition() -> None:
        z = state.operand(own(library.copied(shared, dtype)), "the preconditioner's result")
        shared[...] = _vector(z, "the preconditioner's result", rows)
        library.synchronize(state.ordinal)

    native, (*vectors, room) = state.matrix(working_on_gpu(dtype)), state.settled(right, x, shared)
    hook = ("none", (room, precondition)) if callable(own) else (own or "none", None)
    return x, *_native.gpu_solve(native, vectors, hook, limits)


def _vector(array: Array | Tensor, name: str, rows: int) -> Any:
    if tuple(array.shape) not in ((rows,), (rows, 1)):
        raise ValueError(f"{name} has the shape {tuple(array.shape)}, and must have ({rows},) or ({rows}, 1)")
    return array.reshape(-1)


def _on_bytes(precondition: Callable[[Array], ArrayLike], dtype: DType) -> Callable[[bytearray], Array]:
    return lambda r: packed(real(precondition(np.frombuffer(r, dtype)), "the preconditioner's result"), dtype)

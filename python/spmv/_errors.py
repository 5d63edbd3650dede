"""How a solve can end."""

from typing import Any, NamedTuple

import numpy as np


class Solution(NamedTuple):
    """The vector x, the iterations that it took, and its true relative residual |b - A x| / |b|."""

    x: Any
    iterations: int
    residual: float


class SingularError(np.linalg.LinAlgError):
    """A solve or a preconditioner cannot use the diagonal entry of `row`."""

    def __init__(self, message: str, row: int) -> None:
        super().__init__(message, row)
        self.row = row

    def __str__(self) -> str:
        return str(self.args[0])


class NotSolvedError(np.linalg.LinAlgError):
    """Conjugate gradients did not reach their tolerance. `last` is how far they came.

    `cause` is "Limit", "Stagnation", "Indefinite", "IndefinitePreconditioner", "NotSymmetric" or "Breakdown".
    """

    def __init__(self, message: str, cause: str, last: Solution) -> None:
        super().__init__(message, cause, last)
        self.cause = cause
        self.last = last

    def __str__(self) -> str:
        return str(self.args[0])

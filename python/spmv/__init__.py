"""Sparse matrix products, triangular solves and conjugate gradients for SciPy, and on a GPU for PyTorch and CuPy.

A = spmv.plan(matrix)
y = A @ x
"""

from ._cg import cg
from ._errors import NotSolvedError, SingularError, Solution
from ._native import VERSION
from ._product import Plan, plan
from ._triangular import TriangularPlan, triangular

__version__: str = VERSION
__all__ = ["NotSolvedError", "Plan", "SingularError", "Solution", "TriangularPlan", "cg", "plan", "triangular"]

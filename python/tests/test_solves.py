"""The triangular solve and conjugate gradients against SciPy's."""

import os
import pickle
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
import scipy.sparse.linalg as sla

import spmv


def dominant(pattern, seed):
    """Symmetric and positive definite, with random weights on that pattern."""
    weights = sp.triu(pattern, 1, format="csr").astype(float)
    weights.data = np.random.default_rng(seed).uniform(-1, 1, weights.nnz)
    weights = weights + weights.T
    return sp.csr_array(weights + sp.diags_array(np.ravel(abs(weights).sum(axis=1)) + 0.1))


def assert_triangles_agree(matrix, rng):
    b = rng.standard_normal((matrix.shape[0], 3))
    for lower in (True, False):
        triangle = sp.csr_array((sp.tril if lower else sp.triu)(matrix))
        planned = spmv.triangular(matrix, lower=lower, calls=rng.choice([1, 1000]))
        for found, wanted in [
            (planned.solve(b), sla.spsolve_triangular(triangle, b, lower=lower)),
            (planned.T.solve(b[:, 0]), sla.spsolve_triangular(triangle.T.tocsr(), b[:, 0], lower=not lower)),
        ]:
            np.testing.assert_allclose(found, wanted, rtol=0, atol=1e-10 * abs(wanted).max(), strict=True)


@pytest.mark.parametrize("form", ["csr", "csc", "coo"])
def test_triangles_of_random_matrices(form):
    rng = np.random.default_rng(3)
    for rows in rng.integers(1, 80, 15):
        matrix = sp.random_array((rows, rows), density=0.1, rng=rng) + 3 * sp.eye_array(rows)
        assert_triangles_agree(matrix.asformat(form), rng)


def test_a_unit_diagonal_integers_and_new_values():
    matrix = sp.csr_array([[0, 7], [2, 4]])
    assert spmv.triangular(matrix, unit_diagonal=True).solve([1, 3]).tolist() == [1.0, 1.0]
    with pytest.raises(spmv.SingularError, match="row 0, counted from 0, is missing") as caught:
        spmv.triangular(matrix)
    assert pickle.loads(pickle.dumps(caught.value)).row == 0
    planned = spmv.triangular(sp.csr_array([[1.0, 0.0], [2.0, 4.0]]))
    planned.set_values([2.0, 2.0, 2.0])
    for _ in range(2):
        with pytest.raises(spmv.SingularError, match="row 1"):
            planned.set_values([1.0, 1.0, 0.0])
    b = np.array([2.0, 6.0])
    assert planned.solve(b, b).tolist() == [1.0, 2.0]


@pytest.mark.parametrize("preconditioner", [None, "jacobi", "sgs", "ic0"])
def test_cg_agrees_with_a_direct_solve(preconditioner):
    for seed in range(5):
        matrix, b = dominant(sp.random_array((200, 200), density=0.05, rng=seed), seed), np.arange(200)
        x, _, residual = spmv.cg(spmv.plan(matrix) if seed else matrix.tocoo(), b, preconditioner=preconditioner)
        np.testing.assert_allclose(x, sla.spsolve(matrix, b), atol=1e-4)
        assert residual == pytest.approx(np.linalg.norm(b - matrix @ x) / np.linalg.norm(b), rel=1e-4)
        assert residual <= 1e-8


def test_cg_takes_scipys_iterations_a_guess_and_a_function():
    matrix, b, steps = dominant(sp.random_array((200, 200), density=0.05, rng=9), 9), np.ones(200), []
    jacobi = sla.aslinearoperator(sp.diags_array(1 / matrix.diagonal()))
    sla.cg(matrix, b, rtol=1e-8, M=jacobi, callback=steps.append)
    solution = spmv.cg(matrix, b)
    assert solution.iterations == spmv.cg(matrix, b, preconditioner=jacobi).iterations == len(steps)
    assert spmv.cg(matrix, b, preconditioner=sp.diags_array(1 / matrix.diagonal())).iterations == len(steps)
    assert spmv.cg(matrix, b, solution.x).iterations == 0
    assert spmv.cg(matrix.astype(np.float32), b.astype(np.float32)).x.dtype == np.float32
    with pytest.raises(ZeroDivisionError):
        spmv.cg(matrix, b, preconditioner=lambda r: 1 / 0)
    with pytest.raises(ValueError, match="gave 3 elements"):
        spmv.cg(matrix, b, preconditioner=lambda r: r[:3])
    with pytest.raises(spmv.NotSolvedError, match="no convergence") as caught:
        spmv.cg(matrix, b, maxiter=2)
    failure = pickle.loads(pickle.dumps(caught.value))
    assert (failure.cause, failure.last.iterations) == ("Limit", 2)


@pytest.mark.skipif("SPMV_TEST_DATA" not in os.environ, reason="needs SPMV_TEST_DATA")
@pytest.mark.parametrize("name", ["Trefethen_2000", "bodyy6", "bcsstk28"])
def test_real_matrices_with_their_own_values(name):
    matrix = sp.csr_array(scipy.io.mmread(Path(os.environ["SPMV_TEST_DATA"], "real", f"{name}.mtx.gz"), spmatrix=False))
    rng = np.random.default_rng(5)
    assert_triangles_agree(matrix, rng)
    b = matrix @ rng.standard_normal(matrix.shape[0])
    wanted = sla.spsolve(matrix.tocsc(), b)
    for preconditioner in ("jacobi", "sgs", "ic0"):
        found = spmv.cg(matrix, b, rtol=1e-13, preconditioner=preconditioner).x
        assert np.linalg.norm(found - wanted) <= 1e-5 * np.linalg.norm(wanted)

"""PyTorch's and CuPy's arrays on a GPU, against SciPy. Each test is skipped without its library and a GPU."""

import pickle
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse as sp
import scipy.sparse.linalg as sla

import spmv

pytestmark = pytest.mark.filterwarnings("ignore:Sparse .* tensor support is in beta", "ignore:Sparse invariant checks")


class Torch:
    def __init__(self):
        self.module = pytest.importorskip("torch")
        if not self.module.cuda.is_available():
            pytest.skip("needs a GPU")

    def array(self, numbers):
        return self.module.as_tensor(numbers).cuda()

    def sparse(self, csr):
        arrays = map(self.array, (csr.indptr.astype(np.int64), csr.indices.astype(np.int64), csr.data))
        return self.module.sparse_csr_tensor(*arrays, size=csr.shape, check_invariants=False)

    def other_formats(self, matrix):
        return [matrix.to_sparse_coo(), matrix.to_sparse_csc()]

    def host(self, array):
        return array.detach().cpu().numpy()

    def side_stream(self):
        return self.module.cuda.stream(self.module.cuda.Stream())

    def delay(self):
        self.module.cuda._sleep(50_000_000)


class CuPy:
    def __init__(self):
        self.module = pytest.importorskip("cupy")
        if not self.module.cuda.is_available():
            pytest.skip("needs a GPU")

    def array(self, numbers):
        return self.module.asarray(numbers)

    def sparse(self, csr):
        matrix = pytest.importorskip("cupyx.scipy.sparse").csr_matrix(csr.shape, dtype=csr.dtype)
        matrix.indptr, matrix.indices, matrix.data = map(self.array, (csr.indptr, csr.indices, csr.data))
        return matrix

    def other_formats(self, matrix):
        return [matrix.tocoo(), matrix.tocsc()]

    def host(self, array):
        return array.get()

    def side_stream(self):
        return self.module.cuda.Stream(non_blocking=True)

    def delay(self):
        code = 'extern "C" __global__ void nap() { for (int i = 0; i < 30; ++i) __nanosleep(1000000); }'
        self.module.RawKernel(code, "nap")((1,), (1,), ())


@pytest.fixture(params=[Torch, CuPy])
def gpu(request):
    return request.param()


def random(rows, cols, dtype=np.float64, seed=0):
    return sp.random_array((rows, cols), density=0.1, format="csr", dtype=dtype, rng=seed)


def poisson(side):
    line = sp.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(side, side))
    return sp.csr_array(sp.kronsum(line, line))


def assert_near(gpu, found, wanted):
    assert gpu.host(found).dtype == wanted.dtype
    tolerance = 1e-4 if wanted.dtype == np.float32 else 1e-10
    np.testing.assert_allclose(gpu.host(found), wanted, rtol=tolerance, atol=tolerance, strict=True)


@pytest.mark.parametrize("seed", range(12))
def test_products_agree_with_scipy(gpu, seed):
    rng = np.random.default_rng(seed)
    rows, cols = rng.integers(1, 300, 2)
    own, other = rng.choice([np.float32, np.float64], 2)
    matrix = random(rows, cols, own, seed)
    A = spmv.plan(gpu.sparse(matrix))
    assert (A.shape, A.dtype) == (matrix.shape, matrix.dtype)
    for columns in [(), (0,), (1,), (int(rng.integers(2, 70)),)]:
        x, z = (rng.standard_normal((size, *columns)).astype(other) for size in (cols, rows))
        assert_near(gpu, A @ gpu.array(x), matrix @ x)
        assert_near(gpu, A.T @ gpu.array(z), matrix.T @ z)
        assert_near(gpu, gpu.array(z.T.copy()) @ A, z.T @ matrix)
        assert_near(gpu, A @ gpu.array(np.repeat(x, 2, axis=0))[::2], matrix @ x)
    assert A.kernel.startswith("gpu-")


def test_any_format_order_and_repeats(gpu):
    matrix, x = random(40, 30), np.arange(30.0)
    for other in gpu.other_formats(gpu.sparse(matrix)):
        assert_near(gpu, spmv.plan(other) @ gpu.array(x), matrix @ x)
    untidy = sp.csr_array(([1.0, 2.0, 4.0, 3.0], [2, 0, 2, 1], [0, 3, 4]), shape=(2, 3))
    A, x = spmv.plan(gpu.sparse(untidy)), gpu.array(np.array([1, 10, 100]))
    assert_near(gpu, A @ x, np.array([502.0, 30.0]))
    A.set_values(gpu.array(np.array([1.0, 0.0, 0.0, 0.0])))
    assert_near(gpu, A @ x, np.array([100.0, 0.0]))
    assert_near(gpu, spmv.plan(gpu.sparse(sp.csr_array((2, 3)))) @ x, np.zeros(2))


def test_out_alpha_and_beta(gpu):
    matrix, x = random(50, 50), np.arange(150.0).reshape(50, 3)
    A = spmv.plan(gpu.sparse(matrix), kernel="gpu-merge-path")
    for out in gpu.array(x), gpu.array(x.T.copy()).T, gpu.array(np.repeat(x, 2, axis=1))[:, ::2]:
        assert A.dot(gpu.array(x), out, alpha=2.0, beta=-1.0) is out
        assert_near(gpu, out, 2 * matrix @ x - x)
    both = gpu.array(x)
    assert_near(gpu, A.dot(both, out=both), matrix @ x)
    assert A.kernel == "gpu-merge-path"


def test_new_values_and_a_private_copy(gpu):
    matrix, x = random(60, 40), np.arange(40.0)
    given = gpu.sparse(matrix)
    A = spmv.plan(given)
    (given.indices if isinstance(gpu, CuPy) else given.col_indices())[...] = 10**9
    assert_near(gpu, A @ gpu.array(x), matrix @ x)
    A.set_values(gpu.array(2 * matrix.data))
    assert_near(gpu, A @ gpu.array(x), 2 * matrix @ x)
    for other in 3 * matrix, random(60, 40, seed=1):
        A.set_values(gpu.sparse(other))
        assert_near(gpu, A @ gpu.array(x), other @ x)
        assert_near(gpu, pickle.loads(pickle.dumps(A.T)) @ gpu.array(np.ones(60)), other.T @ np.ones(60))


def test_mistakes_name_their_cause(gpu):
    matrix = random(6, 5)
    A, x = spmv.plan(gpu.sparse(matrix)), gpu.array(np.ones(5))
    outside = sp.csr_array(([1.0], [0], [0, 1]), shape=(1, 1))
    outside.indices[0] = -1
    for error, cause, mistake in [
        (TypeError, "on the GPU", lambda: A @ np.ones(5)[::-1]),
        (TypeError, "half", lambda: A @ gpu.array(np.ones(5, np.float16))),
        (TypeError, "complex", lambda: spmv.plan(gpu.sparse(matrix * 1j))),
        (TypeError, "sparse", lambda: spmv.plan(gpu.array(np.eye(2)))),
        (TypeError, "float64", lambda: A.dot(x, gpu.array(np.ones(6, np.float32)))),
        (ValueError, "must have", lambda: A.T @ x),
        (ValueError, "row 0", lambda: spmv.plan(gpu.sparse(outside))),
        (ValueError, "unknown kernel", lambda: spmv.plan(gpu.sparse(matrix), kernel="cpu-auto")),
        (ValueError, "entries", lambda: A.set_values(gpu.array(np.ones(99)))),
        (spmv.SingularError, "row 0", lambda: spmv.triangular(gpu.sparse(sp.csr_array((2, 2))))),
    ]:
        with pytest.raises(error, match=cause):
            mistake()
    assert_near(gpu, A @ x, matrix @ np.ones(5))


def test_calls_take_their_place_on_the_current_stream_of_any_thread(gpu):
    matrix = random(200, 200)
    A = spmv.plan(gpu.sparse(matrix))
    A @ gpu.array(np.ones(200))

    def multiply(factor):
        with gpu.side_stream():
            x = gpu.array(np.zeros(200))
            gpu.delay()
            x += factor
            assert_near(gpu, A @ x, matrix @ np.full(200, float(factor)))

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(multiply, range(1, 7)))


def test_solves_agree_with_scipy(gpu):
    matrix, b = poisson(30), np.random.default_rng(0).standard_normal((900, 3))
    given, wanted = gpu.sparse(matrix), sla.spsolve(matrix.tocsc(), b[:, 0])
    L = spmv.triangular(given)
    assert_near(gpu, L.solve(gpu.array(b)), sla.spsolve_triangular(sp.tril(matrix, format="csr"), b))
    assert_near(gpu, L.T.solve(gpu.array(b)), sla.spsolve_triangular(sp.triu(matrix, format="csr"), b, lower=False))
    for preconditioner in None, "jacobi", "sgs", "ic0", lambda r: r / 4:
        x, _, residual = spmv.cg(given, gpu.array(b[:, 0].copy()), rtol=1e-13, preconditioner=preconditioner)
        assert residual <= 1e-13
        assert_near(gpu, x, wanted)
    assert spmv.cg(spmv.plan(given), gpu.array(b[:, 0].copy()), x0=x).iterations == 0
    with pytest.raises(spmv.NotSolvedError) as failure:
        spmv.cg(given, x, maxiter=3)
    assert (failure.value.cause, failure.value.last.iterations) == ("Limit", 3)
    with pytest.raises(ZeroDivisionError):
        spmv.cg(given, x, preconditioner=lambda r: 1 // 0)


def test_pytorch_differentiates_in_x():
    gpu = Torch()
    torch, matrix = gpu.module, random(12, 9)
    A, L = spmv.plan(gpu.sparse(matrix)), spmv.triangular(gpu.sparse(poisson(3)))
    x = gpu.array(np.random.default_rng(0).standard_normal((9, 2))).requires_grad_()
    for function in A.__matmul__, L.solve, lambda x: x.T @ A.T, lambda x: A.dot(x[:, 0], alpha=3.0):
        assert torch.autograd.gradcheck(function, x, check_forward_ad=True)
        assert torch.autograd.gradgradcheck(function, x)
    # This gradient is a tensor of zeros without memory.
    (A @ x).sgn().sum().backward()
    (A @ x.float()).sum().backward()
    np.testing.assert_allclose(gpu.host(x.grad), matrix.T @ np.ones((12, 2)), rtol=1e-6)

    loss = (A @ x).sum()
    A.set_values(gpu.array(matrix.data))
    with pytest.raises(RuntimeError, match="since the forward pass"):
        loss.backward()
    for mistake in (
        lambda: spmv.plan(gpu.sparse(matrix).requires_grad_()),
        lambda: A.set_values(gpu.array(matrix.data).requires_grad_()),
        lambda: A.dot(x, out=x.new_empty((12, 2))),
        lambda: spmv.cg(gpu.sparse(poisson(3)), x[:, 0]),
    ):
        with pytest.raises(ValueError, match="gradient"):
            mistake()


def test_a_captured_call_outlasts_other_analyses_and_new_values():
    gpu = Torch()
    matrix, x, graph = random(80, 80), gpu.array(np.zeros((80, 4))), gpu.module.cuda.CUDAGraph()
    A = spmv.plan(gpu.sparse(matrix))
    A @ x
    with gpu.module.cuda.graph(graph):
        y = A @ x
    A.set_values(gpu.array(2 * matrix.data))
    for k in range(4, 12):
        assert_near(gpu, A @ gpu.array(np.ones((80, k))), 2 * matrix @ np.ones((80, k)))
    x += 1
    graph.replay()
    assert_near(gpu, y, matrix @ np.ones((80, 4)))


def test_one_librarys_plan_takes_the_others_arrays():
    matrix, libraries = random(7, 7), [Torch(), CuPy()]
    for own, other in libraries, libraries[::-1]:
        assert_near(own, spmv.plan(own.sparse(matrix)) @ other.array(np.ones(7)), matrix @ np.ones(7))
    reversed_x = libraries[1].array(np.arange(7.0))[::-1]
    assert_near(libraries[0], spmv.plan(libraries[0].sparse(matrix)) @ reversed_x, matrix @ np.arange(7.0)[::-1])


def test_the_manuals_program_runs():
    Torch()
    page = Path(__file__).parents[2].joinpath("docs", "python.md").read_text(encoding="utf-8")
    [program] = re.findall(r"```python\n(import torch.*?)```", page, re.DOTALL)
    exec(program, {})

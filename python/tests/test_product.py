"""The product against SciPy's, on what users really have."""

import numpy as np
import pytest
import scipy.sparse as sp
import scipy.sparse.linalg as sla

import spmv

DTYPES = [np.float64, np.float32, np.int64, np.int32, np.uint8, np.int8, np.bool_]
FORMATS = ["csr", "csc", "coo", "bsr", "dia", "dok", "lil"]


def untidy(rng, form, dtype):
    """With 64-bit indices half of the time, and with unsorted and repeated entries where the format allows them."""
    shape, count = rng.integers(1, 30, 2), rng.integers(0, 90)
    rows, cols = (rng.integers(0, size, count) for size in shape)
    values = rng.integers(0, 5, count).astype(dtype)
    kind = "array" if rng.random() < 0.5 else "matrix"
    if form in ("csr", "csc"):
        major, minor, lines = (rows, cols, shape[0]) if form == "csr" else (cols, rows, shape[1])
        offsets = np.searchsorted(np.sort(major), np.arange(lines + 1))
        matrix = getattr(sp, f"{form}_{kind}")((values, minor, offsets), shape=tuple(shape))
        width = rng.choice([np.int32, np.int64])
        matrix.indices, matrix.indptr = matrix.indices.astype(width), matrix.indptr.astype(width)
        return matrix
    return getattr(sp, f"coo_{kind}")((values, (rows, cols)), shape=tuple(shape)).asformat(form)


def operand(rng, rows):
    dtype, k = rng.choice(DTYPES), rng.choice([0, 1, 2, 9])
    whole = rng.integers(0, 100, (2 * rows, 2 * k + 1)).astype(dtype)
    ways = [whole[:rows, :k].copy(), np.asfortranarray(whole[:rows, :k]), whole[::-2, 1::2], whole[::2, 0]]
    ways += [whole[:rows, 0].tolist(), np.broadcast_to(whole[0, 0], rows), whole[:rows, 0].astype(">f8")]
    return ways[rng.integers(len(ways))]


def assert_same(found, wanted):
    assert (type(found), found.shape, found.dtype) == (type(wanted), wanted.shape, wanted.dtype)
    np.testing.assert_array_equal(found, wanted)


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.filterwarnings("ignore:overflow encountered in scalar")  # SciPy says so where its DOK wraps.
def test_shapes_dtypes_and_values_are_scipys(form):
    rng = np.random.default_rng(FORMATS.index(form))
    for dtype in DTYPES * 6:
        matrix = untidy(rng, form, dtype)
        planned = spmv.plan(matrix, calls=rng.choice([1, 1000]))
        assert (planned.shape, planned.T.shape, planned.dtype) == (matrix.shape, matrix.T.shape, matrix.dtype)
        for _ in range(4):
            x, y = operand(rng, matrix.shape[1]), operand(rng, matrix.shape[0])
            assert_same(planned @ x, matrix @ np.asarray(x))
            assert_same(planned.T @ y, matrix.T @ np.asarray(y))
            assert_same(np.asarray(y).T @ planned, np.asarray(y).T @ matrix)


@pytest.mark.parametrize("shape", [(0, 0), (0, 3), (3, 0), (1, 1)])
def test_empty_matrices(shape):
    matrix = sp.csr_array(shape)
    for x in [np.ones(shape[1]), np.ones((shape[1], 2), order="F"), np.ones(shape[1], int)]:
        assert_same(spmv.plan(matrix) @ x, matrix @ x)


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
@pytest.mark.parametrize("kind", [sp.csr_matrix, sp.csr_array])
def test_numpys_matrices(kind):
    matrix, x = kind(np.eye(2)), np.matrix([[1.0, 2.0], [3.0, 4.0]])
    assert_same(spmv.plan(matrix) @ x, matrix @ x)


def test_the_input_is_neither_changed_nor_kept():
    matrix = sp.csr_array((np.array([1.0, 2.0, 4.0]), np.array([1, 0, 1]), np.array([0, 3, 3])), shape=(2, 2))
    planned = spmv.plan(matrix)
    assert (matrix.indices.tolist(), matrix.data.tolist()) == ([1, 0, 1], [1, 2, 4])
    matrix.indices[:], matrix.indptr[:], matrix.data[:] = 10**9, -5, np.nan
    assert (planned @ [1.0, 10.0]).tolist() == [52, 0]
    assert (planned.T @ np.ones(2, np.float32)).tolist() == [2, 5]


def test_out_alpha_and_beta():
    matrix = sp.random_array((40, 40), density=0.2, rng=1)
    planned, x = spmv.plan(matrix), np.arange(120.0).reshape(40, 3)
    for out in [np.ones((40, 3)), np.ones((40, 3), order="F"), np.ones((80, 6))[::2, ::-2]]:
        assert planned.dot(x, out, alpha=2, beta=-1) is out
        np.testing.assert_allclose(out, 2 * (matrix @ x) - 1)
        out[...] = np.nan
        np.testing.assert_allclose(planned.dot(x, out), matrix @ x)
    wanted = matrix @ x + x
    np.testing.assert_allclose(planned.dot(x, x, beta=1), wanted)
    assert_same(spmv.plan(sp.eye_array(2, dtype=int)).dot([1, 2], alpha=0.5), np.array([0.5, 1.0]))


@pytest.mark.parametrize("form", FORMATS)
def test_new_values_reach_plans_old_and_new(form):
    rng = np.random.default_rng(7)
    matrix = untidy(rng, form, np.float32)
    planned, x, y = spmv.plan(matrix), np.ones(matrix.shape[1], np.float32), np.ones(matrix.shape[0])
    transposed, before = planned.T, planned @ x
    other = matrix.copy() if form in ("csr", "csc", "coo", "bsr") else matrix.tocoo()
    other.data = rng.integers(1, 9, other.data.shape).astype(np.float32)
    with pytest.raises(ValueError, match="values for"):
        planned.set_values(np.ones(other.data.size + 1))
    assert_same(planned @ x, before)
    planned.set_values(other.data)
    assert_same(planned @ x, other @ x)
    assert_same(transposed @ y, other.T @ y)


def test_new_values_after_scipy_has_sorted_the_matrix():
    matrix = sp.csr_array((np.array([1.0, 2.0]), np.array([1, 0]), np.array([0, 2])), shape=(1, 2))
    planned = spmv.plan(matrix)
    matrix.sum_duplicates()
    with pytest.raises(ValueError, match="reordered"):
        planned.set_values(2 * matrix.data)
    planned.set_values(2 * matrix)
    assert (planned @ [1.0, 10.0]).tolist() == [24]
    planned.set_values(matrix.data)
    assert (planned @ [1.0, 10.0]).tolist() == [12]


def test_new_values_keep_the_dtype():
    single, whole = (spmv.plan(sp.eye_array(2, dtype=dtype, format="csr")) for dtype in (np.float32, np.int8))
    single.set_values([0.5, 2])
    assert_same(single @ np.ones(2, np.float32), np.array([0.5, 2], np.float32))
    for values in ([0.5, 1], [300, 1], [np.nan, 1]):
        with pytest.raises(ValueError, match="does not fit"):
            whole.set_values(values)


def test_a_dtype_that_spells_out_the_byte_order():
    spelled = np.dtype("f8").newbyteorder(">").newbyteorder()
    matrix = sp.eye_array(2, format="csr")
    matrix.data = matrix.data.view(spelled)
    assert spmv.plan(matrix).dot(np.ones(2, spelled), np.ones(2, spelled), beta=1).tolist() == [2, 2]


def test_a_kernel_can_be_pinned_and_the_calls_change_the_choice():
    matrix, x = sp.eye_array(100, format="csr"), np.ones(100)
    for wishes, kernel in [({"kernel": "cpu-sell"}, "cpu-sell"), ({"calls": 1}, "cpu-merge-path"), ({}, "cpu-packed")]:
        planned = spmv.plan(matrix, **wishes)
        assert ((planned @ x).sum(), planned.kernel) == (100, kernel)


def broken(field, place, value):
    matrix = sp.eye_array(3, format="csr")
    setattr(matrix, field, getattr(matrix, field).astype(np.int64))
    getattr(matrix, field)[place] = value
    return matrix


EYE = sp.eye_array(3, format="csr")


@pytest.mark.parametrize(
    ("call", "error", "cause"),
    [
        (lambda: spmv.plan(EYE.astype(complex)), TypeError, "complex"),
        (lambda: spmv.plan(EYE.astype(np.longdouble)), TypeError, "extended precision"),
        (lambda: spmv.plan(EYE) @ np.ones(3, complex), TypeError, "complex"),
        (lambda: spmv.plan(EYE) @ np.ones(3, np.float16), TypeError, "half precision"),
        (lambda: spmv.plan(EYE) @ ["a", "b", "c"], TypeError, "real numbers"),
        (lambda: spmv.plan(EYE) @ EYE, TypeError, "must be dense"),
        (lambda: spmv.plan(EYE) @ np.ones(4), ValueError, r"\(3,\) or \(3, k\)"),
        (lambda: spmv.plan(EYE) @ 2.0, ValueError, "shape"),
        (lambda: spmv.plan(EYE.astype(int)) @ np.full(3, 2**53 + 1), OverflowError, r"2\^53"),
        (lambda: spmv.plan(np.eye(3)), TypeError, "and sparse, not a ndarray"),
        (lambda: spmv.plan(sp.coo_array([1.0, 2.0])), ValueError, "two dimensions"),
        (lambda: spmv.plan(sp.coo_array((2, 2**31))), OverflowError, r"2\^31 - 1"),
        (lambda: spmv.plan(broken("indptr", 3, 2**31)), OverflowError, "2147483648 entries"),
        (lambda: spmv.plan(broken("indices", 1, 2**32 + 1)), ValueError, "too large"),
        (lambda: spmv.plan(broken("indices", 1, 3)), ValueError, "column 3"),
        (lambda: spmv.plan(broken("indptr", 1, 3)), ValueError, "ends before it starts"),
        (lambda: spmv.plan(EYE, kernel="cpu-atuo"), ValueError, "did you mean `cpu-auto`"),
        (lambda: spmv.plan(EYE, threads=0), ValueError, "at least 1"),
        (lambda: spmv.plan(EYE).dot(np.ones(3), np.ones(3, np.float32)), TypeError, "float64"),
        (lambda: spmv.plan(EYE).dot(np.ones(3), np.ones(2)), ValueError, "shape"),
        (lambda: spmv.plan(EYE).dot(np.ones(3), np.broadcast_to(1.0, 3)), ValueError, "writable"),
        (lambda: spmv.plan(EYE).dot(np.ones(3), beta=1), ValueError, "needs one"),
    ],
)
def test_bad_input_names_its_cause(call, error, cause):
    with pytest.raises(error, match=cause):
        call()


def test_scipys_solvers_take_a_plan():
    oblong = sp.random_array((90, 60), density=0.2, rng=2, format="csr")
    square, b = (oblong.T @ oblong + sp.eye_array(60)).tocsr(), np.ones(60)
    x, info = sla.cg(spmv.plan(square), b, rtol=1e-10)
    assert info == 0
    np.testing.assert_allclose(square @ x, b, rtol=1e-7)
    for solve, matrix in [
        (lambda a: sla.lsqr(a, np.ones(90), atol=1e-12, btol=1e-12)[0], oblong),
        (lambda a: sla.eigsh(a, 3, v0=b)[0], square),
        (lambda a: sla.svds(a, 3, rng=0)[1], oblong),
    ]:
        np.testing.assert_allclose(solve(spmv.plan(matrix)), solve(matrix), rtol=1e-6)

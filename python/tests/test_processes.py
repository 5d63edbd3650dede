"""Threads, pickles, forks and signals."""

import multiprocessing
import os
import pickle
import re
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse as sp

import spmv

ROWS = 60_000
MATRIX = sp.diags_array([-1.0, -1.0, 4.5, -1.0, -1.0], offsets=[-300, -1, 0, 1, 300], shape=(ROWS, ROWS)).tocsr()
X = np.arange(ROWS) % 17.0


def test_threads_share_a_plan_while_its_values_change():
    planned, wanted = spmv.plan(MATRIX), MATRIX @ X

    def task(number):
        if number % 10 == 0:
            planned.set_values(MATRIX.data * (1 + number // 10 % 2))
        found = (planned.T if number % 2 else planned) @ X
        return np.array_equal(found, wanted) or np.array_equal(found, 2 * wanted)

    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(task, range(100)))


def test_other_threads_run_during_a_call():
    planned, x, ran = spmv.plan(MATRIX), np.ones((ROWS, 16)), threading.Event()
    out, interval, go = planned @ x, sys.getswitchinterval(), threading.Event()
    other = threading.Thread(target=lambda: go.wait() and ran.set())
    other.start()
    # With this interval, only a call that releases the GIL lets the other thread in.
    sys.setswitchinterval(1000)
    try:
        go.set()
        assert any(planned.dot(x, out) is out and ran.is_set() for _ in range(500))
    finally:
        sys.setswitchinterval(interval)
        other.join()


def test_a_pickle_keeps_the_values_the_transpose_and_the_wishes():
    planned = spmv.plan(sp.csc_array([[1.0, 2.0, 0.0]]), kernel="cpu-sell", threads=1)
    planned.set_values([3.0, 4.0])
    copy, solver = pickle.loads(pickle.dumps((planned.T, spmv.triangular(sp.csr_array([[2.0]])))))
    assert ((copy @ [1.0]).tolist(), copy.kernel, copy.threads) == ([3, 4, 0], "cpu-sell", 1)
    assert solver.solve([4.0]).tolist() == [2]


def in_child(planned):
    assert np.array_equal(planned @ X, MATRIX @ X)
    assert np.array_equal(spmv.plan(MATRIX.tocoo()).T @ X, MATRIX @ X)
    planned.set_values(MATRIX.data)
    assert spmv.cg(MATRIX, X, preconditioner="ic0", rtol=1e-3).residual <= 1e-3


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_child_that_is_forked_in_the_middle_of_calls_does_not_hang():
    planned, stop = spmv.plan(MATRIX), threading.Event()

    def keep_busy():
        while not stop.is_set():
            planned @ X

    busy = threading.Thread(target=keep_busy)
    busy.start()
    children = [multiprocessing.get_context("fork").Process(target=in_child, args=(planned,)) for _ in range(4)]
    try:
        for child in children:
            child.start()
    finally:
        stop.set()
        busy.join()
    for child in children:
        child.join(120)
        child.kill()
    assert [child.exitcode for child in children] == [0] * 4


def test_ctrl_c_ends_a_long_solve():
    chain = sp.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(10**6, 10**6), format="csr")
    planned, b = spmv.plan(chain), np.ones(10**6)
    # A shell's background job starts with the signal ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(2, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        spmv.cg(planned, b)


def run(code, **variables):
    environment = {name: value for name, value in os.environ.items() if name != "OMP_NUM_THREADS"} | variables
    return subprocess.run(
        [sys.executable, "-c", code], env=environment, check=True, capture_output=True, text=True
    ).stdout


def test_the_threads_follow_the_processs_limits():
    count = "import scipy.sparse, spmv; print(spmv.plan(scipy.sparse.eye_array(2), threads={}).threads)"
    assert run(count.format(None), OMP_NUM_THREADS="1") == "1\n"
    assert run("import os; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]);" + count.format(8)) == "1\n"


def test_it_imports_without_scipy():
    assert run("import sys; sys.modules['scipy'] = None; import spmv; print(spmv.plan.__name__)") == "plan\n"


def test_the_manuals_page_runs():
    page = Path(__file__).parents[2].joinpath("docs", "python.md").read_text(encoding="utf-8")
    blocks = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    assert len(blocks) >= 3
    run("\n".join(block for block in blocks if "torch" not in block))

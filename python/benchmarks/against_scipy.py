"""Time the package beside SciPy and sparse_dot_mkl, in turns, and print the manual's tables.

Usage: python against_scipy.py FOLDER_OF_NPZ_FILES
"""

import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any

import numpy as np
import scipy.sparse as sp
import scipy.sparse.linalg as sla
from sparse_dot_mkl import dot_product_mkl
from tables import row

import spmv

ROUNDS = 7
TURN = 0.02
# Long enough for one library's threads to fall asleep before the next one's turn, with KMP_BLOCKTIME=20.
PAUSE = 0.03


def in_turns(calls: list[Callable[[], Any]], rounds: int = ROUNDS) -> list[float]:
    """The median seconds of each call, over rounds in rotating order."""
    times: list[list[float]] = [[] for _ in calls]
    for shift in range(rounds):
        for place in np.roll(range(len(calls)), shift):
            time.sleep(PAUSE)
            calls[place]()
            start, count = time.perf_counter(), 0
            while (elapsed := time.perf_counter() - start) < TURN or count == 0:
                calls[place]()
                count += 1
            times[place].append(elapsed / count)
    return [median(own) for own in times]


def speed_ups(matrix: Any, k: int) -> list[float]:
    """Over SciPy, and over sparse_dot_mkl. Each side returns a new array."""
    x = np.random.default_rng(k).standard_normal((matrix.shape[1], k) if k > 1 else matrix.shape[1])
    calls: list[Callable[[], Any]] = [
        partial(spmv.plan(matrix).__matmul__, x),
        partial(matrix.__matmul__, x),
        partial(dot_product_mkl, matrix, x),
    ]
    for call in calls:
        np.testing.assert_allclose(call(), matrix @ x, atol=1e-9)
    ours, *theirs = in_turns(calls)
    return [other / ours for other in theirs]


def svds_speed_up(matrix: Any) -> float:
    """For the eight largest singular values, with the planning."""
    start = time.perf_counter()
    ours = sla.svds(spmv.plan(matrix), 8, rng=0)[1]
    middle = time.perf_counter()
    theirs = sla.svds(matrix, 8, rng=0)[1]
    end = time.perf_counter()
    np.testing.assert_allclose(ours, theirs, rtol=1e-8)
    return (end - middle) / (middle - start)


def main(folder: Path) -> None:
    print("| Matrix | SciPy, k = 1 | sparse_dot_mkl, k = 1 | SciPy, k = 32 | sparse_dot_mkl, k = 32 | `svds` |")
    print("|---|--:|--:|--:|--:|--:|")
    table = []
    for path in sorted(folder.glob("*.npz")):
        matrix = sp.csr_matrix(sp.load_npz(path), dtype=np.float64)
        matrix.data = np.random.default_rng(0).uniform(-1, 1, matrix.nnz)
        table.append([*speed_ups(matrix, 1), *speed_ups(matrix, 32), svds_speed_up(matrix)])
        print(row(path.stem, table[-1]), flush=True)
    print(row("Geometric mean", [geometric_mean(column) for column in zip(*table, strict=True)]))
    tiny, x = sp.eye_array(10, format="csr"), np.ones(10)
    ours, theirs = in_turns([partial(spmv.plan(tiny).__matmul__, x), partial(tiny.__matmul__, x)])
    print(f"\nA call on 10 entries takes {ours * 1e6:.1f} us, and SciPy's {theirs * 1e6:.1f} us.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))

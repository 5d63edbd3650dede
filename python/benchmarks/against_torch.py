"""Time the package beside torch.sparse on a GPU, in turns, and print the manual's table.

Usage: python against_torch.py FOLDER_OF_NPZ_FILES
"""

import sys
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any

import numpy as np
import scipy.sparse as sp
import torch
from tables import row

import spmv

FEATURES = 128
CLASSES = 16
EPOCHS = 100
ROUNDS = 7
CALLS = 10


def seconds(work: Callable[[], Any], calls: int = 1) -> float:
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(calls):
        work()
    torch.cuda.synchronize()
    return time.perf_counter() - start


def speed_up(step: Callable[[Any], Any], ours: Any, theirs: list[Any]) -> float:
    """Over the quicker of PyTorch's matrices, from the medians of rounds in turns."""
    for matrix in theirs:
        torch.testing.assert_close(step(ours), step(matrix), rtol=1e-3, atol=1e-3)
    rounds = [[seconds(partial(step, matrix), CALLS) for matrix in (ours, *theirs)] for _ in range(ROUNDS)]
    own, *others = map(median, zip(*rounds, strict=True))
    return float(min(others) / own)


def train(make: Callable[[], Any], features: Any, labels: Any, epochs: int) -> float:
    """A graph network of two layers (Kipf and Welling, 2017), from making its matrix to its last loss."""
    matrix = make()
    torch.manual_seed(0)
    first, second = (torch.nn.Linear(FEATURES, width, device="cuda") for width in (FEATURES, CLASSES))
    optimiser = torch.optim.Adam([*first.parameters(), *second.parameters()], lr=0.01)
    for _ in range(epochs):
        optimiser.zero_grad()
        loss = torch.nn.functional.cross_entropy(matrix @ second(torch.relu(matrix @ first(features))), labels)
        loss.backward()
        optimiser.step()
    return float(loss.item())


def figures(host: Any) -> list[float]:
    # PyTorch is tried with both widths of index.
    theirs = [
        torch.sparse_csr_tensor(
            *(torch.as_tensor(array) for array in (host.indptr.astype(index), host.indices.astype(index), host.data)),
            size=host.shape,
        ).cuda()
        for index in (np.int32, np.int64)
    ]
    x, gradient = (torch.randn(host.shape[0], FEATURES, device="cuda") for _ in range(2))
    tracked, labels = x.clone().requires_grad_(), torch.randint(CLASSES, host.shape[:1], device="cuda")
    ours = spmv.plan(theirs[0])
    forward = speed_up(lambda matrix: matrix @ x, ours, theirs)
    both = speed_up(lambda matrix: torch.autograd.grad(matrix @ tracked, tracked, gradient)[0], ours, theirs)

    makers = [partial(spmv.plan, theirs[0]), *(matrix.detach for matrix in theirs)]
    losses = [train(make, x, labels, 3) for make in makers]
    np.testing.assert_allclose(losses, losses[0], rtol=1e-2)
    own, *others = (seconds(partial(train, make, x, labels, EPOCHS)) for make in makers)
    return [forward, both, min(others) / own]


def main(folder: Path) -> None:
    warnings.filterwarnings("ignore", "Sparse ")
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}\n")
    print("| Matrix | Forward | Forward and backward | Graph network |")
    print("|---|--:|--:|--:|")
    table = []
    for path in sorted(folder.glob("*.npz")):
        matrix = sp.csr_matrix(sp.load_npz(path), dtype=np.float32)
        matrix.data = np.random.default_rng(0).uniform(-1, 1, matrix.nnz).astype(np.float32)
        table.append(figures(matrix))
        print(row(path.stem, table[-1]), flush=True)
    print(row("Geometric mean", [geometric_mean(column) for column in zip(*table, strict=True)]))


if __name__ == "__main__":
    main(Path(sys.argv[1]))

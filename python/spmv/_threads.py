"""How many threads a plan takes, and each process's pools."""

import os

from . import _native
from ._arrays import positive

_pools: dict[int, _native.Threads] = {}
# What a forked child has inherited in the middle of its use. Freeing it could wait for a thread that is not there.
abandoned: list[object] = []


def count(wanted: int | None) -> int:
    """At most what the process may use. joblib limits its workers through OMP_NUM_THREADS."""
    available, wanted = _native.available_threads(), None if wanted is None else positive(wanted, "threads")
    outer = os.environ.get("OMP_NUM_THREADS", "").split(",")[0].strip()
    usual = int(outer) if outer.isdecimal() else 0
    return min(available, wanted or usual or available)


def pool(threads: int) -> _native.Threads:
    if threads not in _pools:
        _pools[threads] = _native.Threads(threads)
    return _pools[threads]


def _forget_pools() -> None:
    abandoned.extend(_pools.values())
    _pools.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_pools)

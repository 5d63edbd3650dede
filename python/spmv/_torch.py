"""PyTorch as a `Library`."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
import torch.utils.dlpack
from torch.autograd.forward_ad import unpack_dual

from ._libraries import Linear, Tensor


def compressed_rows(matrix: Any) -> tuple[Tensor, Tensor, Tensor]:
    if not matrix.is_cuda:
        raise TypeError("a PyTorch matrix must be on an NVIDIA GPU; on the CPU, give one of SciPy's")
    if matrix.layout == torch.strided or matrix.dense_dim():
        raise TypeError("the matrix must be sparse in both dimensions")
    if matrix.requires_grad:
        raise ValueError("the matrix's values require a gradient, and a plan gives one only for X; detach them")
    if matrix.layout in (torch.sparse_bsr, torch.sparse_bsc):
        matrix = matrix.to_sparse_coo()
    rows = matrix.to_sparse_csr()
    return rows.crow_indices(), rows.col_indices(), rows.values()


def dense(array: Any, name: str) -> Tensor:
    if not isinstance(array, torch.Tensor) and hasattr(array, "__cuda_array_interface__"):
        # PyTorch ends the process on a negative stride.
        is_reversed = any(stride < 0 for stride in getattr(array, "strides", ()))
        array = torch.from_dlpack(array.copy() if is_reversed else array)
    if not isinstance(array, torch.Tensor) or not array.is_cuda or array.layout != torch.strided:
        raise TypeError(f"{name} must be a dense array on the GPU, where the matrix is")
    return array


def copied(array: Tensor, dtype: str) -> Tensor:
    return array.to(getattr(torch, dtype), memory_format=torch.contiguous_format, copy=True)


def packed(array: Tensor, dtype: str) -> Tensor:
    # A view may leave its negation to whoever reads it, and a gradient of zeros may have no memory.
    is_stored = not array.is_neg() and not array._is_zerotensor()
    has_no_gaps = is_stored and (array.is_contiguous() or array.t().is_contiguous())
    return array if has_no_gaps and array.dtype == getattr(torch, dtype) else copied(array, dtype)


def is_by_columns(array: Tensor) -> bool:
    return not array.is_contiguous()


def empty(shape: tuple[int, ...], like: Tensor) -> Tensor:
    return like.new_empty(shape)


def addresses(array: Tensor) -> range:
    return range(array.data_ptr(), array.data_ptr() + array.nbytes)


def assign(out: Tensor, result: Tensor) -> None:
    if out is result:
        # A backward pass that had saved it must notice.
        torch.autograd.graph.increment_version(out)
    else:
        out.copy_(result)


def capsule(array: Tensor) -> object:
    return torch.utils.dlpack.to_dlpack(array)


def ordinal(array: Tensor) -> int:
    return int(array.get_device())


def beside(array: Tensor) -> AbstractContextManager[object]:
    return nullcontext()


def stream(ordinal: int) -> int:
    return int(torch.cuda.current_stream(ordinal).cuda_stream)


def is_capturing(ordinal: int) -> bool:
    return bool(torch.cuda.is_current_stream_capturing())


def synchronize(ordinal: int) -> None:
    torch.cuda.current_stream(ordinal).synchronize()


def is_tracked(array: Tensor) -> bool:
    return bool(array.requires_grad and torch.is_grad_enabled()) or unpack_dual(array).tangent is not None


class _Linear(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(context: Any, x: Tensor, function: Linear) -> Tensor:
        forward, context.tangent, context.transposed = function
        return forward(x)

    @staticmethod
    def jvp(context: Any, direction: Tensor, _: None) -> Tensor:
        return context.tangent(direction)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return context.transposed(gradient), None


def track(function: Linear, x: Tensor) -> Tensor:
    return _Linear.apply(x, function)

// Takes one column of the operands to and from the order of the levels.
#include "product/shared/product.cuh"
#include "triangular/operands.cuh"

template <typename T>
struct Sorting {
  Operands<T> operands;
  const unsigned* order;
  T* sorted;
  unsigned column;
};

#define SORT(T, SUFFIX, ...)                                                                              \
  extern "C" __global__ void sort_in_##SUFFIX(const Sorting<T> job) {                                     \
    const unsigned place = blockIdx.x * blockDim.x + threadIdx.x;                                         \
    if (place < job.operands.rows) job.sorted[place] = job.operands.given(job.order[place], job.column);  \
  }                                                                                                       \
  extern "C" __global__ void sort_out_##SUFFIX(const Sorting<T> job) {                                    \
    const unsigned place = blockIdx.x * blockDim.x + threadIdx.x;                                         \
    if (place < job.operands.rows) job.operands.finish(job.order[place], job.column, job.sorted[place]);  \
  }

EACH_PRECISION(SORT)

// Solves a range of levels of a triangle whose diagonal is stored. If that is more than one, a column has one block.
#include "product/shared/product.cuh"
#include "triangular/operands.cuh"

template <typename T>
struct Sweeping {
  Operands<T> operands;
  const unsigned* offsets;
  const unsigned* columns;
  const T* values;
  const unsigned* order;
  const unsigned* starts;
  T* known;  // the solution, column by column
  unsigned first_level, end_level, lanes, is_upper;
};

template <typename T>
__device__ void sweep(const Sweeping<T>& job) {
  const unsigned column = blockIdx.x % job.operands.k, part = threadIdx.x % job.lanes;
  const unsigned index = blockIdx.x / job.operands.k * (blockDim.x / job.lanes) + threadIdx.x / job.lanes;
  T* const known = job.known + size_t{column} * job.operands.rows;
  await_earlier_launch();
  for (unsigned level = job.first_level; level < job.end_level; ++level) {
    const unsigned place = job.starts[level] + index;
    const bool exists = place < job.starts[level + 1];
    const unsigned row = exists ? job.order[place] : 0;
    const unsigned first = job.offsets[row] + job.is_upper, end = job.offsets[row + 1] - 1 + job.is_upper;
    T sum = 0;
#pragma unroll 4
    for (unsigned entry = first + part; exists && entry < end; entry += job.lanes) sum += job.values[entry] * known[job.columns[entry]];
    sum = sum_over_lanes(sum, 1, job.lanes);
    if (exists && part == 0) {
      known[row] = (job.operands.given(row, column) - sum) / job.values[job.is_upper ? first - 1 : end];
      job.operands.finish(row, column, known[row]);
    }
    __syncthreads();
  }
}

#define SWEEP(T, SUFFIX, ...) \
  extern "C" __global__ void __launch_bounds__(1024) sweep_##SUFFIX(const Sweeping<T> job) { sweep(job); }

EACH_PRECISION(SWEEP)

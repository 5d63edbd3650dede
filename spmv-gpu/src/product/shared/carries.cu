// Adds what tiles have left of the rows that they cut. The order is fixed, so the bits never vary.
#include "product/shared/cut_list.cuh"

template <typename T>
struct Joining {
  Product<T> product;
  const CutRow* cut_rows;
  const T* carries;
  unsigned long_count;        // the long rows come first
  unsigned first_short, end;  // and the short ones last
  unsigned lanes;             // across the columns

  // The sum of one column's carries, from the row's tile `first` on and `stride` apart.
  __device__ T sum(const CutRow& cut, unsigned column, unsigned first, unsigned stride) const {
    T sum = 0;
#pragma unroll 8
    for (unsigned tile = first; tile < cut.tiles; tile += stride) {
      sum += carries[size_t{cut.first_tile + tile} * product.k + column];
    }
    return sum;
  }
};

// A whole block shares the carries of a long row.
template <typename T>
__device__ void join_long_row(const Joining<T>& job, const CutRow cut) {
  __shared__ T sums[1024];
  const unsigned k = job.product.k, group = threadIdx.x / job.lanes;

  for (unsigned first = 0; first < k; first += job.lanes) {
    const unsigned column = first + threadIdx.x % job.lanes;
    T sum = column < k ? job.sum(cut, column, group, blockDim.x / job.lanes) : T(0);
    for (unsigned half = blockDim.x / 2; half >= job.lanes; half /= 2) {
      if (threadIdx.x >= half && threadIdx.x < 2 * half) sums[threadIdx.x] = sum;
      __syncthreads();
      if (threadIdx.x < half) sum += sums[threadIdx.x + half];
    }
    if (group == 0 && column < k) *job.product.y_at(cut.row, column) += job.product.alpha * sum;
    __syncthreads();
  }
}

// In the blocks after those, each group of lanes takes a row of its own.
template <typename T>
__device__ void add_carries(const Joining<T>& job) {
  await_earlier_launch();
  if (blockIdx.x < job.long_count) return join_long_row(job, job.cut_rows[blockIdx.x]);
  const unsigned index = job.first_short + (blockIdx.x - job.long_count) * (blockDim.x / job.lanes) + threadIdx.x / job.lanes;
  if (index >= job.end) return;
  const CutRow cut = job.cut_rows[index];
  for (unsigned column = threadIdx.x % job.lanes; column < job.product.k; column += job.lanes) {
    T* element = job.product.y_at(cut.row, column);
    const T before = *element;
    *element = before + job.product.alpha * job.sum(cut, column, 0, 1);
  }
}

#define ADD_CARRIES(T, SUFFIX, ...) \
  extern "C" __global__ void __launch_bounds__(1024) add_carries_##SUFFIX(const Joining<T> job) { add_carries(job); }

EACH_PRECISION(ADD_CARRIES)

// SpMV with a fixed number of lanes for each row (Bell and Garland, SC09).
#include "product/product.cuh"

// Entries that a lane loads before it uses any, to cover the latency of memory.
constexpr unsigned BATCH = 4;

template <typename T, unsigned LANES>
__device__ void multiply(const Product<T>& product) {
  const unsigned row = blockIdx.x * (blockDim.x / LANES) + threadIdx.x / LANES;
  const unsigned lane = threadIdx.x % LANES;

  // Lanes past the last row stay, because the shuffles need the whole warp.
  T sum = 0;
  if (row < product.rows) {
    const unsigned end = __ldg(product.offsets + row + 1);
    for (unsigned first = __ldg(product.offsets + row) + lane; first < end; first += BATCH * LANES) {
      unsigned columns[BATCH];
      T values[BATCH], xs[BATCH];
#pragma unroll
      for (unsigned i = 0; i < BATCH; ++i) {
        const unsigned entry = first + i * LANES;
        columns[i] = entry < end ? __ldg(product.columns + entry) : 0;
        values[i] = entry < end ? __ldg(product.values + entry) : T(0);
      }
#pragma unroll
      for (unsigned i = 0; i < BATCH; ++i) xs[i] = first + i * LANES < end ? __ldg(product.x_row(columns[i])) : T(0);
#pragma unroll
      for (unsigned i = 0; i < BATCH; ++i) sum += values[i] * xs[i];
    }
  }
  sum = sum_over_lanes(sum, 1, LANES);
  if (row < product.rows && lane == 0) product.finish(row, 0, sum);
}

#define CSR(T, SUFFIX, LANES) \
  extern "C" __global__ void csr_##SUFFIX##_##LANES(const Product<T> product) { multiply<T, LANES>(product); }

EACH_PRECISION(CSR, 1)
EACH_PRECISION(CSR, 2)
EACH_PRECISION(CSR, 4)
EACH_PRECISION(CSR, 8)
EACH_PRECISION(CSR, 16)
EACH_PRECISION(CSR, 32)

// Row-split SpMM (Yang, Buluç and Owens, Euro-Par 2018). A team of lanes takes each row: groups that lie across
// a panel of the k columns, and take the row's entries in turn. The grid's y dimension counts the panels.
#include "product/shared/pack.cuh"

// Rows of X that a lane loads before it uses any, to cover the latency of memory.
constexpr unsigned BATCH = 4;

template <typename T>
struct RowSplit {
  Product<T> product;
  unsigned lane_bits, team_bits;  // a group and a team have 2^these lanes
};

template <typename T, unsigned WIDTH>
__device__ void multiply(const RowSplit<T>& job) {
  using Sums = Pack<T, WIDTH>;
  await_earlier_launch();
  const Product<T>& product = job.product;
  const unsigned lanes = 1u << job.lane_bits, groups = 1u << (job.team_bits - job.lane_bits);
  const unsigned row = blockIdx.x * (blockDim.x >> job.team_bits) + (threadIdx.x >> job.team_bits);
  const unsigned group = (threadIdx.x >> job.lane_bits) & (groups - 1);
  const unsigned column = (blockIdx.y * lanes + (threadIdx.x & (lanes - 1))) * WIDTH;

  // Lanes past the last row stay, because the shuffles need the whole warp.
  const unsigned start = __ldg(product.offsets + min(row, product.rows));
  const unsigned end = __ldg(product.offsets + min(row + 1, product.rows));
  Sums sums{};
  for (unsigned first = start + group; first < end; first += BATCH * groups) {
    unsigned columns[BATCH];
    T values[BATCH];
    Sums xs[BATCH];
#pragma unroll
    for (unsigned i = 0, entry = first; i < BATCH; ++i, entry += groups) {
      columns[i] = entry < end ? __ldg(product.columns + entry) : PADDING;
      values[i] = entry < end ? __ldg(product.values + entry) : T(0);
    }
#pragma unroll
    for (unsigned i = 0; i < BATCH; ++i) xs[i] = columns[i] == PADDING ? Sums{} : Sums::of_x(product, columns[i], column);
#pragma unroll
    for (unsigned i = 0; i < BATCH; ++i) sums.add(values[i], xs[i]);
  }
  sums.each([&](T& sum, unsigned) { sum = sum_over_lanes(sum, lanes, lanes * groups); });
  if (row < product.rows && group == 0) sums.finish(product, row, column);
}

#define ROW_SPLIT(T, NAME, WIDTH, ...) \
  extern "C" __global__ void NAME(const RowSplit<T> job) { multiply<T, WIDTH>(job); }
#define BOTH_WIDTHS(T, SUFFIX, ...) EACH_WIDTH(ROW_SPLIT, T, row_split_##SUFFIX)

EACH_PRECISION(BOTH_WIDTHS)

// Row-split with teams to suit the rows, up to a whole block, so that no row is cut and one launch does all. Each
// block takes rows of one bin. The grid's y dimension counts the panels.
#include "product/shared/pack.cuh"

// As in row_bins.rs.
constexpr unsigned BINS = 10, MOST_THREADS = 512;
// With more, too few warps fit.
constexpr unsigned BATCH = 4;

struct Row {
  unsigned number, start, end;
};

struct Bin {
  unsigned first_block, first_row, end_row;
  unsigned team_bits;  // a row has 2^these lanes
};

template <typename T>
struct BinnedProduct {
  Product<T> product;
  const Row* rows;
  Bin bins[BINS];
  unsigned lane_bits;  // 2^these lanes lie across a panel
};

// The terms of the entries from `first` to `end`, `stride` apart, in the columns of X from `column` on. A round uses
// only what the round before has loaded, so however the compiler orders it, the lane waits once for BATCH rows of X.
template <typename Sums, typename T>
__device__ Sums sum_of_entries(const Product<T>& product, unsigned first, unsigned end, unsigned stride, unsigned column) {
  const T* const x = Sums::start(product, column);
  unsigned columns[BATCH];
  T values[BATCH] = {};
  Sums xs[BATCH] = {}, sums{};
  const auto load_columns = [&](unsigned entry) {
#pragma unroll
    for (unsigned i = 0; i < BATCH; ++i, entry += stride) columns[i] = entry < end ? __ldg(product.columns + entry) : PADDING;
  };
  const auto add_terms = [&] {
#pragma unroll
    for (unsigned i = 0; i < BATCH; ++i) sums.add(values[i], xs[i]);
  };

  load_columns(first);
#pragma unroll 1
  for (; first < end; first += BATCH * stride) {
    add_terms();
#pragma unroll
    for (unsigned i = 0; i < BATCH; ++i) {
      values[i] = columns[i] == PADDING ? T(0) : __ldg(product.values + (first + i * stride));
      xs[i] = columns[i] == PADDING ? Sums{} : Sums::load(x + size_t{columns[i]} * product.x_row_step);
    }
    load_columns(first + BATCH * stride);
  }
  add_terms();
  return sums;
}

template <typename T, unsigned WIDTH>
__device__ void multiply(const BinnedProduct<T>& job) {
  using Sums = Pack<T, WIDTH>;
  __shared__ Sums warp_sums[MOST_THREADS];
  unsigned index = 0;
#pragma unroll
  for (unsigned later = 1; later < BINS; ++later) index += blockIdx.x >= job.bins[later].first_block;
  const Bin bin = job.bins[index];
  const unsigned lanes = 1u << job.lane_bits, team = 1u << bin.team_bits, member = threadIdx.x & (team - 1);
  const unsigned place = bin.first_row + (blockIdx.x - bin.first_block) * (blockDim.x >> bin.team_bits) + (threadIdx.x >> bin.team_bits);
  const unsigned column = (blockIdx.y * lanes + (threadIdx.x & (lanes - 1))) * WIDTH;

  // Lanes past the bin's last row stay, because the shuffles need the whole warp.
  const Row row = place < bin.end_row ? job.rows[place] : Row{PADDING, 0, 0};
  Sums sums = sum_of_entries<Sums>(job.product, row.start + (member >> job.lane_bits), row.end, team >> job.lane_bits, column);
  sums.each([&](T& sum, unsigned) { sum = sum_over_lanes(sum, lanes, min(team, WARP)); });
  if (team > WARP) {
    if (threadIdx.x % WARP < lanes) warp_sums[threadIdx.x] = sums;
    __syncthreads();
    for (unsigned other = WARP; member < lanes && other < team; other += WARP) sums.add(T(1), warp_sums[threadIdx.x + other]);
  }
  if (row.number != PADDING && member < lanes) sums.finish(job.product, row.number, column);
}

#define BINNED(T, NAME, WIDTH, ...)                                                                               \
  extern "C" __global__ void __launch_bounds__(MOST_THREADS) NAME(const __grid_constant__ BinnedProduct<T> job) { \
    multiply<T, WIDTH>(job);                                                                                      \
  }
#define BOTH_WIDTHS(T, SUFFIX, ...) EACH_WIDTH(BINNED, T, row_bins_##SUFFIX)

EACH_PRECISION(BOTH_WIDTHS)

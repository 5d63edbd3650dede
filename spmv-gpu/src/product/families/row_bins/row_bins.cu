// Row-split with teams to suit the rows, up to a whole block, so that only a very long row is cut. Each
// block takes rows of one bin. The grid's y dimension counts the panels.
#include "product/families/row_bins/row_bins.cuh"
#include "product/shared/pack.cuh"

// As in mod.rs.
constexpr unsigned MOST_THREADS = 512, QUAD = 4;

struct Bin {
  unsigned first_block, first_row, end_row;
  unsigned team_bits;  // a row has 2^these lanes
};

template <typename T>
struct BinnedProduct {
  Product<T> product;
  const Row* rows;
  T* carries;
  Bin bins[BINS];
  unsigned lane_bits;  // 2^these lanes lie across a panel
  unsigned x_column_step;
};

// A lane's WIDTH columns from `column` on, where the rows of X are contiguous.
template <typename T, unsigned WIDTH>
struct Adjacent {
  using Sums = Pack<T, WIDTH>;
  // The entries that a lane loads at once. With more, too few warps fit.
  static constexpr unsigned BATCH = 4, MOST_LANES = WARP;

  const BinnedProduct<T>& job;
  const unsigned column;

  __device__ Sums x_of(unsigned row) const {
    return Sums::load(Sums::start(job.product, column) + size_t{row} * job.product.x_row_step);
  }

  __device__ void finish(unsigned row, Sums sums) const { sums.finish(job.product, row, column); }
};

// The same in any layout. A lane takes a whole panel, so that neighbouring lanes are neighbours in a column.
template <typename T, unsigned WIDTH>
struct Strided {
  using Sums = Pack<T, WIDTH>;
  static constexpr unsigned BATCH = 16 / WIDTH, MOST_LANES = 1;

  const BinnedProduct<T>& job;
  const unsigned column;

  __device__ Sums x_of(unsigned row) const {
    const T* const first = job.product.x_row(row) + size_t{column} * job.x_column_step;
    Sums xs;
    xs.each([&](T& x, unsigned i) { x = column + i < job.product.k ? __ldg(first + size_t{i} * job.x_column_step) : T(0); });
    return xs;
  }

  __device__ void finish(unsigned row, Sums sums) const {
    sums.each([&](T& sum, unsigned i) {
      if (column + i < job.product.k) job.product.finish(row, column + i, sum);
    });
  }
};

// The terms of the entries from `first` to `end`, `stride` apart. A round uses only what the round before has loaded,
// so however the compiler orders it, the lane waits once.
template <typename T, typename Lane>
__device__ typename Lane::Sums sum_of_entries(const Product<T>& product, const Lane& lane, unsigned first, unsigned end, unsigned stride) {
  using Sums = typename Lane::Sums;
  constexpr unsigned BATCH = Lane::BATCH;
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
      xs[i] = columns[i] == PADDING ? Sums{} : lane.x_of(columns[i]);
    }
    load_columns(first + BATCH * stride);
  }
  add_terms();
  return sums;
}

// The same for one of a row's `shares`, if that has whole quads of lanes. A quad loads four adjacent entries at once
// and passes them round, which takes a quarter of the cache's cycles. The whole warp must call it.
template <typename T, typename Lane>
__device__ typename Lane::Sums sum_by_quads(const Product<T>& product, const Lane& lane, const Row& row, unsigned share, unsigned share_bits) {
  using Sums = typename Lane::Sums;
  const unsigned stride = QUAD << share_bits;
  unsigned entry = row.start + share * QUAD + threadIdx.x % QUAD;
  const auto load_column = [&] { return entry < row.end ? __ldg(product.columns + entry) : PADDING; };
  unsigned column = load_column();
  T value = 0;
  Sums xs[QUAD] = {}, sums{};
  const auto add_terms = [&] {
#pragma unroll
    for (unsigned i = 0; i < QUAD; ++i) sums.add(__shfl_sync(ALL_LANES, value, i, QUAD), xs[i]);
  };

#pragma unroll 1
  for (unsigned rounds = max_over_lanes(row.end - row.start + stride - 1) / QUAD >> share_bits; rounds != 0; --rounds) {
    add_terms();
#pragma unroll
    for (unsigned i = 0; i < QUAD; ++i) {
      const unsigned passed = __shfl_sync(ALL_LANES, column, i, QUAD);
      xs[i] = passed == PADDING ? Sums{} : lane.x_of(passed);
    }
    value = entry < row.end ? __ldg(product.values + entry) : T(0);
    entry += stride;
    column = load_column();
  }
  add_terms();
  return sums;
}

template <typename T, unsigned WIDTH, typename Lane>
__device__ void multiply(const BinnedProduct<T>& job) {
  using Sums = typename Lane::Sums;
  __shared__ Sums warp_sums[MOST_THREADS / WARP][Lane::MOST_LANES];
  await_earlier_launch();
  unsigned index = 0;
#pragma unroll
  for (unsigned later = 1; later < BINS; ++later) index += blockIdx.x >= job.bins[later].first_block;
  const Bin bin = job.bins[index];
  const unsigned lanes = 1u << job.lane_bits, team = 1u << bin.team_bits, member = threadIdx.x & (team - 1);
  const unsigned place = bin.first_row + (blockIdx.x - bin.first_block) * (blockDim.x >> bin.team_bits) + (threadIdx.x >> bin.team_bits);
  const Lane lane{job, (blockIdx.y * lanes + (threadIdx.x & (lanes - 1))) * WIDTH};

  // Lanes past the bin's last row stay, because the shuffles need the whole warp.
  const Row row = place < bin.end_row ? job.rows[place] : Row{PADDING, 0, 0};
  const unsigned share = member >> job.lane_bits, share_bits = bin.team_bits - job.lane_bits;
  Sums sums = Lane::MOST_LANES >= QUAD && lanes >= QUAD ? sum_by_quads(job.product, lane, row, share, share_bits)
                                                        : sum_of_entries(job.product, lane, row.start + share, row.end, 1u << share_bits);
  sums.each([&](T& sum, unsigned) { sum = sum_over_lanes(sum, lanes, min(team, WARP)); });
  if (team > WARP) {
    const unsigned warp = threadIdx.x / WARP;
    if (threadIdx.x % WARP < lanes) warp_sums[warp][threadIdx.x % WARP] = sums;
    __syncthreads();
    for (unsigned other = 1; member < lanes && other < team / WARP; ++other) sums.add(T(1), warp_sums[warp + other][member]);
  }
  if (row.number == PADDING || member >= lanes) return;
  if (row.number < CARRY) return lane.finish(row.number, sums);
  T* const carry = job.carries + size_t{row.number - CARRY} * job.product.k;
  sums.each([&](T& sum, unsigned i) {
    if (lane.column + i < job.product.k) carry[lane.column + i] = sum;
  });
}

#define BINNED(T, NAME, WIDTH, LANE)                                                                              \
  extern "C" __global__ void __launch_bounds__(MOST_THREADS) NAME(const __grid_constant__ BinnedProduct<T> job) { \
    multiply<T, WIDTH, LANE<T, WIDTH>>(job);                                                                      \
  }
#define EACH_FORM(T, SUFFIX, ...)                    \
  EACH_WIDTH(BINNED, T, row_bins_##SUFFIX, Adjacent) \
  BINNED(T, strided_##SUFFIX##_4, 4, Strided)        \
  BINNED(T, strided_##SUFFIX##_8, 8, Strided)

EACH_PRECISION(EACH_FORM)

// Merge-path and nonzero-split SpMM. A block stages its tile's entries in shared memory. Groups of lanes, which lie
// across a panel of the k columns, then gather rows of X for them. The grid's y dimension counts the panels.
#include "product/families/tiled/tiles.cuh"
#include "product/shared/generation.cuh"
#include "product/shared/pack.cuh"

// Matches mod.rs.
constexpr unsigned THREADS = 256;
// Groups take whole rows while none of them gets more than this many even shares of a tile.
constexpr unsigned MOST_SHARES = 2;
// Rows of X that a lane loads before it uses any, to cover the latency of memory.
constexpr unsigned BATCH = 5;
// Caps the registers so that this many blocks share a multiprocessor. Turing has threads for only four.
#if SINCE_AMPERE
constexpr unsigned RESIDENT_BLOCKS = 5;
#else
constexpr unsigned RESIDENT_BLOCKS = 4;
#endif

// ON_PATH says that rows count as steps too. Otherwise a tile can have any number of them, and they are not staged.
template <typename T, unsigned WIDTH, unsigned STEPS, bool ON_PATH>
struct Block {
  using Sums = Pack<T, WIDTH>;
  static constexpr unsigned CAPACITY = THREADS * STEPS;

  struct Staging {
    T values[CAPACITY];
    // The tile's columns, and behind them where its rows end.
    unsigned columns[CAPACITY];
  };

  const TiledProduct<T>& job;
  const Tile tile;
  Staging& staged;
  const unsigned lane_bits;
  // This lane's first column.
  const unsigned column;

  __device__ unsigned short* ends() const { return reinterpret_cast<unsigned short*>(staged.columns + tile.entries); }

  __device__ unsigned end_of(unsigned row) const {
    if (row >= tile.rows) return tile.entries;
    return ON_PATH ? ends()[row] : __ldg(job.product.offsets + tile.first_row + row + 1) - tile.first_entry;
  }

  __device__ unsigned steps() const { return ON_PATH * tile.rows + tile.entries; }

  // The steps in one group's even share of the tile.
  __device__ unsigned share() const { return ((steps() << lane_bits) + THREADS - 1) / THREADS; }

  // The first row that is unfinished after `steps` steps.
  __device__ unsigned row_after(unsigned steps) const {
    if (ON_PATH) return tile.row_after(ends(), steps);
    return first_where(0, tile.rows, [&](unsigned row) { return end_of(row) > steps; });
  }

  __device__ void stage() const {
#pragma unroll
    for (unsigned i = threadIdx.x, step = 0; step < STEPS; i += THREADS, ++step) {
      if (i < tile.entries) {
        staged.columns[i] = __ldcs(job.product.columns + tile.first_entry + i);
        staged.values[i] = __ldcs(job.product.values + tile.first_entry + i);
      }
      if (ON_PATH && i < tile.rows) ends()[i] = __ldcs(job.product.offsets + tile.first_row + i + 1) - tile.first_entry;
    }
    __syncthreads();
  }

  __device__ Sums x_of(unsigned entry) const { return Sums::of_x(job.product, staged.columns[entry], column); }
  __device__ void finish(unsigned row, Sums sums) const { sums.finish(job.product, tile.first_row + row, column); }

  __device__ void carry(Sums sums) const {
    if (column >= job.product.k) return;
    sums.each([&](T& sum, unsigned i) { job.carries[size_t{blockIdx.x} * job.product.k + column + i] = sum; });
  }

  // If no row is long: `split` groups take each row. Neighbouring rows run side by side, and so find each
  // other's rows of X in the cache.
  __device__ void sum_by_rows(unsigned split) const {
    const unsigned team_bits = lane_bits + __ffs(split) - 1, member = (threadIdx.x >> lane_bits) & (split - 1);
    for (unsigned done = 0; done < tile.rows + tile.carries; done += THREADS >> team_bits) {
      const unsigned row = done + (threadIdx.x >> team_bits), end = end_of(row);
      Sums sums{};
      for (unsigned first = (row == 0 ? 0 : end_of(row - 1)) + member; first < end; first += BATCH * split) {
        Sums xs[BATCH];
#pragma unroll
        for (unsigned i = 0; i < BATCH; ++i) {
          if (first + i * split < end) xs[i] = x_of(first + i * split);
        }
#pragma unroll
        for (unsigned i = 0; i < BATCH; ++i) {
          if (first + i * split < end) sums.add(staged.values[first + i * split], xs[i]);
        }
      }
      sums.each([&](T& sum, unsigned) { sum = sum_over_lanes(sum, job.lanes, job.lanes * split); });
      if (member == 0 && row < tile.rows) finish(row, sums);
      if (member == 0 && row == tile.rows && tile.carries) carry(sums);
    }
  }

  // Otherwise: each group walks an equal stretch of the steps, however the rows fall.
  __device__ void sum_by_stretches() const {
    const unsigned group = threadIdx.x >> lane_bits, from = min(group * share(), steps()), to = min(from + share(), steps());
    const unsigned first_row = group == 0 ? 0 : row_after(from), last_row = row_after(to);
    const unsigned last_entry = to - ON_PATH * last_row;

    unsigned row = first_row, end = end_of(row);
    Sums sums{}, first_sums{};
    const auto next_row = [&] {
      // The first row must wait for what earlier groups have of it.
      if (row == first_row) {
        first_sums = sums;
      } else {
        finish(row, sums);
      }
      sums = Sums{};
      end = end_of(++row);
    };
    for (unsigned first = from - ON_PATH * first_row; first < last_entry; first += BATCH) {
      Sums xs[BATCH];
#pragma unroll
      for (unsigned i = 0; i < BATCH; ++i) {
        if (first + i < last_entry) xs[i] = x_of(first + i);
      }
#pragma unroll
      for (unsigned i = 0; i < BATCH; ++i) {
        if (first + i < last_entry) {
          while (first + i >= end) next_row();
          sums.add(staged.values[first + i], xs[i]);
        }
      }
    }
    while (row < last_row) next_row();
    join_groups(first_row, first_sums, row != first_row, sums);
  }

  // Hands each group's open sums on to the group that finishes that row, or to the tile's carry.
  __device__ void join_groups(unsigned first_row, Sums first_sums, bool finished_a_row, Sums open_sums) const {
    // The staged entries are used up, and their space is reused.
    static_assert(sizeof(Staging) >= THREADS * (sizeof(Sums) + sizeof(bool)));
    Sums* left_open = reinterpret_cast<Sums*>(&staged);
    bool* finished = reinterpret_cast<bool*>(left_open + THREADS);
    __syncthreads();
    left_open[threadIdx.x] = open_sums, finished[threadIdx.x] = finished_a_row;
    __syncthreads();

    const bool carries = tile.carries && threadIdx.x + job.lanes >= THREADS;
    if (!finished_a_row && !carries) return;
    Sums sums = finished_a_row ? first_sums : open_sums;
    for (unsigned thread = threadIdx.x; thread >= job.lanes;) {
      thread -= job.lanes;
      sums.add(T(1), left_open[thread]);
      if (finished[thread]) break;
    }
    if (finished_a_row) finish(first_row, sums);
    if (carries) carry(finished_a_row ? open_sums : sums);
  }
};

template <typename T, unsigned WIDTH, unsigned STEPS, bool ON_PATH>
__device__ void multiply(const TiledProduct<T>& job) {
  using ThisBlock = Block<T, WIDTH, STEPS, ON_PATH>;
  alignas(16) __shared__ typename ThisBlock::Staging staged;
  await_earlier_launch();
  const unsigned column = (blockIdx.y * job.lanes + (threadIdx.x & (job.lanes - 1))) * WIDTH;
  const ThisBlock block{job, Tile(job.boundaries), staged, unsigned(__ffs(job.lanes) - 1), column};
  block.stage();
  const unsigned split = block.tile.workers_per_row(THREADS >> block.lane_bits, WARP >> block.lane_bits);
  // In a small tile, a few batches cost less than searching and joining.
  if (ON_PATH && block.tile.longest <= max(MOST_SHARES * block.share(), 4 * BATCH) * split) {
    block.sum_by_rows(split);
  } else {
    block.sum_by_stretches();
  }
}

#define SPMM(T, NAME, WIDTH, STEPS, ON_PATH)                                                                                  \
  extern "C" __global__ void __launch_bounds__(THREADS, RESIDENT_BLOCKS) NAME(const __grid_constant__ TiledProduct<T> job) { \
    multiply<T, WIDTH, STEPS, ON_PATH>(job);                                                                                 \
  }
#define BOTH_MEASURES(T, SUFFIX, STEPS)                       \
  EACH_WIDTH(SPMM, T, merge_##SUFFIX##_##STEPS, STEPS, true) \
  EACH_WIDTH(SPMM, T, nonzero_##SUFFIX##_##STEPS, STEPS, false)

EACH_PRECISION(BOTH_MEASURES, 3)
EACH_PRECISION(BOTH_MEASURES, 5)
EACH_PRECISION(BOTH_MEASURES, 7)

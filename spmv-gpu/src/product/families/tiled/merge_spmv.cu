// Merge-path SpMV. A block loads its tile's entries coalesced, leaves their products in shared memory, and
// sums those row by row.
#include "product/families/tiled/tiles.cuh"

// Matches mod.rs.
constexpr unsigned THREADS = 128;
// Lanes take whole rows while none of them gets more than this many even shares of a tile.
constexpr unsigned MOST_SHARES = 4;

// If no row is long: a few lanes take each row, and nothing is searched for.
template <typename T>
__device__ void sum_by_rows(const TiledProduct<T>& job, const Tile& tile, const T* terms, unsigned lanes) {
  const unsigned* offsets = job.product.offsets;
  const unsigned shift = __ffs(lanes) - 1, lane = threadIdx.x & (lanes - 1), stride = THREADS >> shift;
  unsigned row = threadIdx.x >> shift;
  unsigned start = tile.start_of(offsets, row), end = tile.start_of(offsets, row + 1);
  __syncthreads();

  for (unsigned done = 0; done < tile.rows + tile.carries; done += stride, row += stride) {
    const unsigned next_start = tile.start_of(offsets, row + stride), next_end = tile.start_of(offsets, row + stride + 1);
    T sum = 0;
    for (unsigned entry = start + lane; entry < end; entry += lanes) sum += terms[entry];
    sum = sum_over_lanes(sum, 1, lanes);
    if (lane == 0 && row < tile.rows) job.product.finish(tile.first_row + row, 0, sum);
    if (lane == 0 && row == tile.rows && tile.carries) job.carries[blockIdx.x] = sum;
    start = next_start, end = next_end;
  }
}

// Given each thread's sum since the last row that it finished, returns the sum that the threads before it
// leave for its first row.
template <typename T>
__device__ T inherited_sum(T open_sum, bool finished_a_row) {
  __shared__ T warp_sums[THREADS / WARP];
  __shared__ bool warp_finished[THREADS / WARP];
  const unsigned lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;

  // A scan within the warp, which stops at the nearest lane that finished a row.
  const unsigned finishers = __ballot_sync(ALL_LANES, finished_a_row);
  open_sum = scan_segments(open_sum, finishers);
  if (lane == WARP - 1) warp_sums[warp] = open_sum, warp_finished[warp] = finishers != 0;
  const T before = __shfl_up_sync(ALL_LANES, open_sum, 1);
  __syncthreads();

  // Lanes with no finisher before them also inherit from earlier warps.
  T inherited = lane == 0 ? T(0) : before;
  if ((finishers & ((1u << lane) - 1)) == 0) {
    for (unsigned earlier = warp; earlier-- > 0;) {
      inherited += warp_sums[earlier];
      if (warp_finished[earlier]) break;
    }
  }
  return inherited;
}

// Otherwise: each thread walks STEPS steps of the merge path, however the rows fall.
template <typename T, unsigned STEPS>
__device__ void sum_by_path(const TiledProduct<T>& job, const Tile& tile, T* terms) {
  // Rows and entries together fit the tile, so the rows' ends fit behind the terms.
  unsigned short* ends = reinterpret_cast<unsigned short*>(terms + tile.entries);
  for (unsigned row = threadIdx.x; row < tile.rows; row += THREADS) ends[row] = tile.start_of(job.product.offsets, row + 1);
  __syncthreads();

  const unsigned steps = min(threadIdx.x * STEPS, tile.rows + tile.entries);
  const unsigned first_row = tile.row_after(ends, steps);
  unsigned row = first_row, entry = steps - row, end = row < tile.rows ? ends[row] : tile.entries;
  T sum = 0, first_sum = 0;
#pragma unroll
  for (unsigned step = 0; step < STEPS; ++step) {
    if (entry < end) {
      sum += terms[entry++];
    } else if (row < tile.rows) {
      // The first row must wait for what earlier threads have of it.
      if (row == first_row) {
        first_sum = sum;
      } else {
        job.product.finish(tile.first_row + row, 0, sum);
      }
      sum = 0;
      end = ++row < tile.rows ? ends[row] : tile.entries;
    }
  }

  const bool finished_a_row = row != first_row;
  const T inherited = inherited_sum(sum, finished_a_row);
  if (finished_a_row) job.product.finish(tile.first_row + first_row, 0, inherited + first_sum);
  if (threadIdx.x == THREADS - 1 && tile.carries) job.carries[blockIdx.x] = finished_a_row ? sum : inherited + sum;
}

template <typename T, unsigned STEPS>
__device__ void multiply(const TiledProduct<T>& job) {
  __shared__ T terms[THREADS * STEPS];
  await_earlier_launch();
  const Tile tile(job.boundaries);

  // The matrix is read once, so it is marked to leave the caches first, and x stays.
  unsigned columns[STEPS];
  T values[STEPS];
  const unsigned* my_columns = job.product.columns + tile.first_entry + threadIdx.x;
  const T* my_values = job.product.values + tile.first_entry + threadIdx.x;
#pragma unroll
  for (unsigned i = 0; i < STEPS; ++i) {
    if (threadIdx.x + i * THREADS < tile.entries) {
      columns[i] = __ldcs(my_columns + i * THREADS);
      values[i] = __ldcs(my_values + i * THREADS);
    }
  }
  // The offsets are needed last, but should not be asked for last.
  for (unsigned row = threadIdx.x * 8; row <= tile.rows; row += THREADS * 8) {
    prefetch_to_l1(job.product.offsets + tile.first_row + row);
  }
  T xs[STEPS];
#pragma unroll
  for (unsigned i = 0; i < STEPS; ++i) {
    if (threadIdx.x + i * THREADS < tile.entries) xs[i] = __ldg(job.product.x_row(columns[i]));
  }
#pragma unroll
  for (unsigned i = 0; i < STEPS; ++i) {
    if (threadIdx.x + i * THREADS < tile.entries) terms[threadIdx.x + i * THREADS] = values[i] * xs[i];
  }

  const unsigned lanes = tile.workers_per_row(THREADS, WARP);
  if (tile.longest <= MOST_SHARES * STEPS * lanes) {
    sum_by_rows(job, tile, terms, lanes);
  } else {
    sum_by_path<T, STEPS>(job, tile, terms);
  }
}

#define SPMV(T, SUFFIX, STEPS)                                                                            \
  extern "C" __global__ void __launch_bounds__(THREADS) spmv_##SUFFIX##_##STEPS(const TiledProduct<T> job) { \
    multiply<T, STEPS>(job);                                                                              \
  }

// Odd, so that threads walking side by side use different banks.
EACH_PRECISION(SPMV, 3)
EACH_PRECISION(SPMV, 5)
EACH_PRECISION(SPMV, 7)

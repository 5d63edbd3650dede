// Finds the tiles once, and after each product joins the rows that they cut.
#include "product/merge_path/tiles.cuh"

struct Tiling {
  const unsigned* offsets;
  Boundary* boundaries;
  unsigned rows, tiles;
  unsigned steps;  // between boundaries, before they move
  unsigned slack;  // how far a boundary may move back to the start of its row
};

// A thread for each boundary. Moving it spares short rows a cut, so most matrices need no second launch.
extern "C" __global__ void find_boundaries(const Tiling job) {
  const unsigned tile = blockIdx.x * blockDim.x + threadIdx.x;
  if (tile > job.tiles) return;
  const unsigned base = job.offsets[0], total = job.rows + (job.offsets[job.rows] - base);
  const unsigned steps = min(size_t{tile} * job.steps, size_t{total});
  const unsigned row = row_after(steps, 0, job.rows, [&](unsigned row) { return job.offsets[row + 1] - base; });
  const unsigned entry = base + steps - row;
  const bool cuts = entry - job.offsets[row] > job.slack;
  job.boundaries[tile] = {row, cuts ? entry : job.offsets[row], cuts, 0};
}

// A block of one warp for each tile.
extern "C" __global__ void find_longest_rows(const Tiling job) {
  Boundary* start = job.boundaries + blockIdx.x;
  const unsigned first_entry = start->entry, last_row = start[1].row, last_entry = start[1].entry;
  unsigned longest = 0;
  for (unsigned row = start->row + threadIdx.x; row <= last_row; row += WARP) {
    const unsigned end = row < last_row ? job.offsets[row + 1] : last_entry;
    longest = max(longest, end - max(job.offsets[row], first_entry));
  }
  for (unsigned distance = 1; distance < WARP; distance *= 2) {
    longest = max(longest, __shfl_xor_sync(ALL_LANES, longest, distance));
  }
  if (threadIdx.x == 0) start->longest = longest;
}

// A row that `tiles` consecutive tiles hold a carry for.
struct CutRow {
  unsigned row, first_tile, tiles;
};

template <typename T>
struct Joining {
  Product<T> product;
  const CutRow* cut_rows;
  const T* carries;
  unsigned lanes;  // across the columns; the block's other threads share the tiles
};

// A block for each cut row adds its carries in a fixed order, so the bits never vary.
template <typename T>
__device__ void add_carries(const Joining<T>& job) {
  __shared__ T sums[1024];
  const CutRow cut = job.cut_rows[blockIdx.x];
  const unsigned k = job.product.k, slice = threadIdx.x / job.lanes, slices = blockDim.x / job.lanes;

  for (unsigned first = 0; first < k; first += job.lanes) {
    const unsigned column = first + threadIdx.x % job.lanes;
    T sum = 0;
    if (column < k) {
#pragma unroll 8
      for (unsigned tile = slice; tile < cut.tiles; tile += slices) {
        sum += job.carries[size_t{cut.first_tile + tile} * k + column];
      }
    }
    for (unsigned half = blockDim.x / 2; half >= job.lanes; half /= 2) {
      if (threadIdx.x >= half && threadIdx.x < 2 * half) sums[threadIdx.x] = sum;
      __syncthreads();
      if (threadIdx.x < half) sum += sums[threadIdx.x + half];
    }
    if (slice == 0 && column < k) *job.product.y_at(cut.row, column) += job.product.alpha * sum;
    __syncthreads();
  }
}

#define ADD_CARRIES(T, SUFFIX, ...) \
  extern "C" __global__ void __launch_bounds__(1024) add_carries_##SUFFIX(const Joining<T> job) { add_carries(job); }

EACH_PRECISION(ADD_CARRIES)

// The passes between the sorts that put a triangle's rows into tiles, and the cutting of tiles into slices.
#include "triangular/side.cuh"
#include "triangular/sync_free/tiles.cuh"

// Each pass uses some of these arrays.
struct Ordering {
  Side side;
  const unsigned* levels;
  const unsigned* level_starts;
  unsigned* keys;
  unsigned* order;
  unsigned* of_rows;       // the lanes before each row in the levels' order, then each row's tile, then its place
  unsigned* first_slices;  // each tile's slices, and then those before it
  unsigned* first_steps;   // the same for its steps
  Slice* slices;           // null while they are only counted
  unsigned band_lanes, band_levels, tile_lanes, tiles;
};

// Enough for DEPTH entries in each, and then as many as leave room in a warp for no more such rows.
__device__ unsigned lanes_for(unsigned count) { return WARP / (WARP / min(max((count + DEPTH - 1) / DEPTH, 1u), WARP)); }

#define FOR_EACH_ROW(NAME, WORK)                                  \
  extern "C" __global__ void NAME(const Ordering job) {           \
    const unsigned index = blockIdx.x * blockDim.x + threadIdx.x; \
    if (index < job.side.pattern.rows) WORK;                      \
  }

__device__ void name_band(const Ordering& job, unsigned step) {
  const unsigned row = job.order[step] = job.side.row_at(step), level = job.levels[row];
  job.keys[step] = job.of_rows[job.level_starts[level]] / job.band_lanes + level / job.band_levels;
}

FOR_EACH_ROW(order_bands, name_band(job, index))
FOR_EACH_ROW(order_lanes, job.keys[index] = lanes_for(job.side.counts[job.order[index]]))
FOR_EACH_ROW(order_tiles, job.of_rows[job.order[index]] = job.keys[index] / job.tile_lanes)
FOR_EACH_ROW(order_keys, job.keys[index] = job.of_rows[job.order[index]])

// A warp for each tile, and one for the end. A slice takes the next rows for as long as their lanes fit.
extern "C" __global__ void order_slices(const Ordering job) {
  const unsigned tile = uniform_warp_index(), lane = threadIdx.x % WARP, rows = job.side.pattern.rows;
  if (tile > job.tiles) return;
  const unsigned start = first_where(0, rows, [&](unsigned place) { return job.keys[place] >= tile + lane % 2; });
  const unsigned end = __shfl_sync(ALL_LANES, start, 1);
  const bool writes = job.slices != nullptr && lane == 0;
  unsigned slice = writes ? job.first_slices[tile] : 0, step = writes ? job.first_steps[tile] : 0;
  for (unsigned first = __shfl_sync(ALL_LANES, start, 0); first < end; ++slice) {
    const unsigned row = first + lane < end ? job.order[first + lane] : PADDING;
    const unsigned count = row == PADDING ? 0 : job.side.counts[row], lanes = lanes_for(count);
    const unsigned reached = scan_segments(lanes, 0);
    const bool fits = row != PADDING && reached <= WARP;
    const unsigned ends = sum_over_lanes(fits ? 1u << (reached - 1) : 0, 1, WARP);
    if (fits) job.of_rows[row] = first + lane;
    if (writes) job.slices[slice] = {step, first, ends, PADDING};
    step += max_over_lanes(fits ? (count + lanes - 1) / lanes : 0), first += __popc(ends);
  }
  if (writes && tile == job.tiles) job.slices[slice] = {step, rows, 0, PADDING};
  if (job.slices == nullptr && lane == 0) job.first_slices[tile] = slice, job.first_steps[tile] = step;
}

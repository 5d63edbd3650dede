// Finds the tiles, once.
#include "product/families/tiled/tiles.cuh"
#include "product/shared/cut_list.cuh"

struct Tiling {
  const unsigned* offsets;
  Boundary* boundaries;
  CutList cuts;
  unsigned rows, tiles;
  unsigned row_steps;  // what a row counts for beside its entries: 1 on the merge path, or 0
  unsigned steps;      // between boundaries, before they move
  unsigned slack;      // how far a boundary may move back to the start of its row
};

// A thread for each row, and one for the end, places the boundaries that fall in it. Moving one spares a short row a
// cut, so most matrices need no second launch.
extern "C" __global__ void find_boundaries(const Tiling job) {
  const unsigned own = blockIdx.x * blockDim.x + threadIdx.x, lane = threadIdx.x % WARP;
  const unsigned base = job.offsets[0], start = job.offsets[min(own, job.rows)], end = job.offsets[min(own + 1, job.rows)];
  // The first tile takes any empty rows before the first entry.
  if (own == 0) job.boundaries[0] = {0, base, false, 0};
  if (own == job.rows) job.boundaries[job.tiles] = {own, start, false, 0};
  const auto next_tile = [&](unsigned row, unsigned entry) { return (max(entry - base + job.row_steps * row, 1u) - 1) / job.steps + 1; };
  const unsigned first = next_tile(own, start), last = own < job.rows ? next_tile(own + 1, end) : first;
  // The warp shares each row's boundaries, of which a long one has many.
  for (unsigned holders = __ballot_sync(ALL_LANES, first < last); holders != 0; holders &= holders - 1) {
    const auto held = [&](unsigned value) { return __shfl_sync(ALL_LANES, value, __ffs(holders) - 1); };
    const unsigned row = held(own), row_start = held(start), limit = held(last);
    for (unsigned tile = held(first) + lane; tile < limit; tile += WARP) {
      const unsigned entry = base + tile * job.steps - job.row_steps * row;
      const bool cuts = entry - row_start > job.slack;
      job.boundaries[tile] = {row, cuts ? entry : row_start, cuts, 0};
    }
  }
}

// A warp for each tile. The last tile that leaves a carry for a row also lists that row.
extern "C" __global__ void describe_tiles(const Tiling job) {
  const unsigned tile = warp_index(), lane = threadIdx.x % WARP;
  if (tile >= job.tiles) return;
  Boundary* start = job.boundaries + tile;
  const unsigned first_entry = start->entry, last_row = start[1].row, last_entry = start[1].entry;
  unsigned longest = 0;
  for (unsigned row = start->row + lane; row <= last_row; row += WARP) {
    const unsigned end = row < last_row ? job.offsets[row + 1] : last_entry;
    longest = max(longest, end - max(job.offsets[row], first_entry));
  }
  longest = max_over_lanes(longest);
  if (lane != 0) return;
  start->longest = longest;
  // The last boundary cuts nothing, so one that does has another after it.
  if (!start[1].cuts || (start[2].cuts && start[2].row == last_row)) return;
  const auto carries_it = [&](unsigned other) { return job.boundaries[other + 1].cuts && job.boundaries[other + 1].row == last_row; };
  const unsigned first = tile > 0 && carries_it(tile - 1) ? first_where(0, tile, carries_it) : tile;
  job.cuts.append({last_row, first, tile + 1 - first});
}

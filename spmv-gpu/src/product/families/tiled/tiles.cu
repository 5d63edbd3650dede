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

// A thread for each boundary. Moving it spares short rows a cut, so most matrices need no second launch.
extern "C" __global__ void find_boundaries(const Tiling job) {
  const unsigned tile = blockIdx.x * blockDim.x + threadIdx.x;
  if (tile > job.tiles) return;
  const unsigned base = job.offsets[0], total = job.row_steps * job.rows + (job.offsets[job.rows] - base);
  const unsigned steps = min(size_t{tile} * job.steps, size_t{total});
  const auto is_unfinished = [&](unsigned row) { return job.offsets[row + 1] - base + job.row_steps * (row + 1) > steps; };
  // The first tile takes any empty rows before the first entry.
  const unsigned row = tile == 0 ? 0 : first_where(0, job.rows, is_unfinished);
  const unsigned entry = base + steps - job.row_steps * row;
  const bool cuts = entry - job.offsets[row] > job.slack;
  job.boundaries[tile] = {row, cuts ? entry : job.offsets[row], cuts, 0};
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

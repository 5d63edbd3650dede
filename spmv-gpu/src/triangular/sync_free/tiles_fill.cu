// Fills the slots of the slices, a warp for each.
#include "triangular/side.cuh"
#include "triangular/sync_free/tiles.cuh"

template <typename T>
struct Filling {
  Side side;
  Tiles<T> tiles;
  const T* from;
  const unsigned* places;  // of each row; null if only the values are wanted
  const unsigned* parents;
  unsigned slices, lead;
};

// A row's nearest entries, which tend to be solved last, are in the last step.
template <typename T>
__device__ void fill(const Filling<T>& job) {
  const unsigned index = warp_index(), lane = threadIdx.x % WARP;
  if (index >= job.slices) return;
  const Slice slice = job.tiles.slices[index];
  const unsigned end = job.tiles.slices[index + 1].first_step, to_last = __ffs(slice.ends >> lane), place = slice.place_of(lane);
  const Run run = to_last == 0 ? Run{} : job.side.run_of(job.tiles.rows[place]);
  const unsigned lanes = lane + to_last - slice.first_lane_of(lane);
  if (to_last == 1) job.tiles.inverses[place] = T(1) / job.side.diagonal(job.from, run);
#pragma unroll 4
  for (unsigned step = slice.first_step; step < end; ++step) {
    const unsigned back = (end - 1 - step) * lanes + to_last;
    const unsigned entry = to_last != 0 && back <= run.count ? run[run.count - back] : PADDING;
    const size_t slot = size_t{step} * WARP + lane;
    job.tiles.values[slot] = entry == PADDING ? T(0) : job.from[entry];
    if (job.places != nullptr) job.tiles.inputs[slot] = entry == PADDING ? PADDING : job.places[job.side.pattern.columns[entry]];
  }
  __syncwarp();
  if (job.places == nullptr || lane != 0) return;
  unsigned ancestor = job.tiles.rows[place];
  for (unsigned level = 0; level < job.lead && ancestor != PADDING; ++level) ancestor = job.parents[ancestor];
  if (ancestor != PADDING) job.tiles.slices[index].gate = job.places[ancestor];
}

#define FILL(T, SUFFIX, ...) \
  extern "C" __global__ void fill_##SUFFIX(const Filling<T> job) { fill(job); }

EACH_PRECISION(FILL)

// Cuts a matrix into the slices of the packed format, with a warp for each stretch of rows.
#include "product/families/packed/packed.cuh"

// What starting and finishing a slice costs, in steps.
constexpr unsigned OVERHEAD = 8;

struct Cutting {
  const unsigned* offsets;
  unsigned* firsts;  // each stretch's number of slices, and in the second pass its first slice
  Slice* slices;     // null in the first pass
  Cut* cuts;
  unsigned rows, stretch;
  unsigned depth, lone_depth;  // the most entries for a lane, and the same for a row that has a slice to itself
};

// How many of the next `count` rows to take, and at what depth, to get the most work out of a step. Each lane has the
// length of one.
__device__ uint2 fullest(unsigned length, unsigned count, unsigned most_depth) {
  const unsigned longest = max(max_over_lanes(length), 1u), work = scan_segments(length + 1, 0);
  const unsigned total = __shfl_sync(ALL_LANES, work, WARP - 1) - WARP;
  // Even rows keep a lane each, which also keeps their patterns alike.
  if (longest <= most_depth && 2 * longest * count <= 3 * total) return {count, longest};
  uint2 best{};
  float best_rate = 0;
  const auto fit = [&](unsigned depth) {
    const unsigned lanes = scan_segments(min(max((length + depth - 1) / depth, 1u), WARP + 1), 0);
    const unsigned taken = min(__popc(__ballot_sync(ALL_LANES, lanes <= WARP)), count);
    // Writing y counts like an entry.
    const float rate = float(__shfl_sync(ALL_LANES, work, max(taken, 1u) - 1)) / float(depth + OVERHEAD);
    if (taken != 0 && rate > best_rate) best = {taken, depth}, best_rate = rate;
  };
  const unsigned deepest = min(longest, most_depth);
  fit(deepest);
#pragma unroll
  for (unsigned power = 4; power <= 64; power *= 2) {
    if (power < deepest) fit(power);
    if (power * 3 / 2 < deepest) fit(power * 3 / 2);
  }
  return best;
}

extern "C" __global__ void cut_slices(const Cutting job) {
  const unsigned index = warp_index(), lane = threadIdx.x % WARP, stretches = (job.rows + job.stretch - 1) / job.stretch;
  if (index > stretches) return;
  const bool writes = job.slices != nullptr;
  const unsigned end = min(job.rows, (index + 1) * job.stretch);
  unsigned next = writes ? job.firsts[index] : 0;
  for (unsigned row = index * job.stretch; row < end;) {
    const unsigned start = job.offsets[min(row + lane, end)], length = job.offsets[min(row + lane + 1, end)] - start;
    const unsigned entry = __shfl_sync(ALL_LANES, start, 0) - job.offsets[0], first_length = __shfl_sync(ALL_LANES, length, 0);
    if (first_length <= WARP * job.depth) {
      const uint2 taken = fullest(length, min(end - row, WARP), job.depth);
      if (writes && lane == 0) job.slices[next] = {row, entry, 0, taken.y};
      row += taken.x, ++next;
      continue;
    }
    const unsigned pieces = (first_length - 1) / (WARP * job.lone_depth) + 1, depth = (first_length - 1) / (WARP * pieces) + 1;
    for (unsigned piece = lane; writes && piece < pieces; piece += WARP) {
      job.slices[next + piece] = {row, entry + piece * WARP * depth, 0, pieces == 1 ? depth : Slice::PIECE};
      job.cuts[next + piece] = {row, next, pieces};
    }
    ++row, next += pieces;
  }
  if (lane != 0) return;
  if (!writes) job.firsts[index] = next;
  if (writes && index == stretches) job.slices[next] = {job.rows, job.offsets[job.rows] - job.offsets[0], 0, 0};
}

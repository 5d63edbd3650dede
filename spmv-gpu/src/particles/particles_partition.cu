// A stable partition by label. A tally has the stopped particles in its low half and those that left in its high half.
#include "particles/beam.cuh"

// As in partition.rs. A warp takes ITEMS * WARP adjacent particles.
constexpr u32 WARP = 32, WARPS = 8, ITEMS = 8, SCAN_WARPS = 32, ALL_LANES = 0xffffffffu;
constexpr u64 IS_DISORDERED = 1ull << 63;

struct Arguments {
  Beam from, to;
  // Each tile's own, and after the scan that of the tiles before it.
  u64* tallies;
  u64* total;
  u32 count, tiles;
};

__device__ inline u32 first_particle() { return (blockIdx.x * WARPS + threadIdx.x / WARP) * ITEMS * WARP + threadIdx.x % WARP; }

// The tally of the `lanes` of a whole warp.
__device__ inline u64 tally_of(int label, u32 lanes) {
  const u32 stopped = __ballot_sync(ALL_LANES, label == STOPPED), left = __ballot_sync(ALL_LANES, label == LEFT);
  return u64(__popc(left & lanes)) << 32 | __popc(stopped & lanes);
}

// Loads a thread's labels, and leaves each warp's tally in `warp_tallies` for after a barrier.
__device__ inline void tally_warps(const Arguments& a, int (&labels)[ITEMS], u64* warp_tallies) {
#pragma unroll
  for (u32 item = 0; item < ITEMS; ++item) {
    const u32 at = first_particle() + item * WARP;
    labels[item] = at < a.count ? a.from.labels[at] : IN_FLIGHT;
  }
  u64 tally = 0;
#pragma unroll
  for (u32 item = 0; item < ITEMS; ++item) tally += tally_of(labels[item], ALL_LANES);
  if (threadIdx.x % WARP == 0) warp_tallies[threadIdx.x / WARP] = tally;
}

extern "C" __global__ void count_labels(const Arguments a) {
  __shared__ u64 warp_tallies[WARPS];
  int labels[ITEMS];
  tally_warps(a, labels, warp_tallies);
  bool is_disordered = false;
#pragma unroll
  for (u32 item = 0; item < ITEMS; ++item) {
    const u32 next = first_particle() + item * WARP + 1;
    is_disordered |= labels[item] != IN_FLIGHT && next < a.count && a.from.labels[next] > labels[item];
  }
  u64 tally = __syncthreads_or(is_disordered) ? IS_DISORDERED : 0;
  if (threadIdx.x == 0) {
    for (u32 warp = 0; warp < WARPS; ++warp) tally += warp_tallies[warp];
    a.tallies[blockIdx.x] = tally;
  }
}

// One block, in which each thread takes some adjacent tiles.
extern "C" __global__ void __launch_bounds__(SCAN_WARPS * WARP) scan_tallies(const Arguments a) {
  __shared__ u64 warp_sums[SCAN_WARPS];
  const u32 share = (a.tiles + blockDim.x - 1) / blockDim.x, lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;
  const u32 first = min(threadIdx.x * share, a.tiles), end = min(first + share, a.tiles);
  u64 own = 0, flags = 0;
  for (u32 tile = first; tile < end; ++tile) {
    own += a.tallies[tile] & ~IS_DISORDERED;
    flags |= a.tallies[tile];
  }
  u64 sum = own;
  for (u32 step = 1; step < WARP; step *= 2) {
    const u64 below = __shfl_up_sync(ALL_LANES, sum, step);
    if (lane >= step) sum += below;
  }
  if (lane == WARP - 1) warp_sums[warp] = sum;
  const bool is_disordered = __syncthreads_or(flags >= IS_DISORDERED);
  sum -= own;
  for (u32 other = 0; other < warp; ++other) sum += warp_sums[other];
  for (u32 tile = first; tile < end; ++tile) {
    const u64 tally = a.tallies[tile] & ~IS_DISORDERED;
    a.tallies[tile] = sum;
    sum += tally;
  }
  if (threadIdx.x == blockDim.x - 1) *a.total = sum | (is_disordered ? IS_DISORDERED : 0);
}

extern "C" __global__ void move_particles(const Arguments a) {
  __shared__ u64 warp_tallies[WARPS];
  int labels[ITEMS];
  tally_warps(a, labels, warp_tallies);
  __syncthreads();
  const u64 total = *a.total & ~IS_DISORDERED;
  const u32 left_start = a.count - u32(total >> 32), stopped_start = left_start - u32(total);
  u64 before_item = a.tallies[blockIdx.x];
  for (u32 warp = 0; warp < threadIdx.x / WARP; ++warp) before_item += warp_tallies[warp];
#pragma unroll
  for (u32 item = 0; item < ITEMS; ++item) {
    const int label = labels[item];
    const u64 before = before_item + tally_of(label, (1u << threadIdx.x % WARP) - 1);
    before_item += tally_of(label, ALL_LANES);
    const u32 at = first_particle() + item * WARP, stopped = u32(before), left = u32(before >> 32);
    if (at >= a.count) continue;
    const u32 to = label == STOPPED ? stopped_start + stopped : label == LEFT ? left_start + left : at - stopped - left;
    // All loads first, since the compiler cannot know that the stores go elsewhere.
    const u32 id = __ldg(a.from.ids + at);
    double reals[6];
#pragma unroll
    for (u32 array = 0; array < 6; ++array) reals[array] = __ldg(a.from.reals[array] + at);
    a.to.labels[to] = label;
    a.to.ids[to] = id;
#pragma unroll
    for (u32 array = 0; array < 6; ++array) a.to.reals[array][to] = reals[array];
  }
}

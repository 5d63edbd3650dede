// Finds each row's level, by a substitution in the caller's order in which a row waits for its own inputs only.
#include "triangular/polling.cuh"
#include "triangular/side.cuh"

// As in depths.rs.
constexpr unsigned THREADS = 512;
constexpr unsigned BATCH = 4;
// A row with more entries than this for each of its lanes is read by the whole warp.
constexpr unsigned LONG = 32;

struct Levelling {
  Side side;
  unsigned* levels;    // of each row, absent at first
  unsigned* parents;   // an input of the level before, or PADDING
  unsigned* keys;      // the level at each step
  unsigned* order;     // the row at each step
  unsigned* starts;    // of each level, among the sorted keys
  unsigned* counters;  // the tickets, and the number of levels
  unsigned lanes;      // for each row
};

// The level after an input's in the high word, and the input in the low one.
using Claim = unsigned long long;

__device__ Claim strongest(Claim claim, unsigned lanes) {
  for (unsigned distance = 1; distance < lanes; distance *= 2) claim = max(claim, __shfl_xor_sync(ALL_LANES, claim, distance));
  return claim;
}

struct Reader {
  const Levelling& job;
  unsigned* near;  // the levels of the block's own steps
  unsigned first_step;

  // Looks at up to `most` entries `stride` apart from `next` on, and returns the first whose level is still absent.
  __device__ unsigned advance(Run run, unsigned next, unsigned stride, unsigned most, Claim& claim) const {
    unsigned inputs[BATCH], levels[BATCH];
#pragma unroll
    for (unsigned i = 0; i < BATCH; ++i) {
      inputs[i] = i < most && next + i * stride < run.count ? __ldg(job.side.pattern.columns + run[next + i * stride]) : PADDING;
    }
#pragma unroll
    for (unsigned i = 0; i < BATCH; ++i) {
      const unsigned step = job.side.row_at(inputs[i]);
      levels[i] = inputs[i] == PADDING ? PADDING : step >= first_step ? peek_near(near + (step - first_step)) : peek(job.levels + inputs[i]);
    }
#pragma unroll
    for (unsigned i = 0; i < BATCH; ++i) {
      if (is_absent(levels[i])) break;
      claim = max(claim, Claim{levels[i] + 1} << 32 | inputs[i]), next += stride;
    }
    return next;
  }

  // The same by the whole warp, in whole batches and as far as it can.
  __device__ unsigned advance_together(Run run, unsigned next, Claim& claim) const {
    for (; next < run.count; next += BATCH * WARP) {
      const unsigned reached = advance(run, next + threadIdx.x % WARP, WARP, BATCH, claim);
      if (!__all_sync(ALL_LANES, reached >= min(run.count, next + BATCH * WARP))) break;
    }
    claim = strongest(claim, WARP);
    return next;
  }
};

extern "C" __global__ void __launch_bounds__(THREADS, 3) levels_find(const Levelling job) {
  __shared__ unsigned near[THREADS], count;
  near[threadIdx.x] = PADDING;
  if (threadIdx.x == 0) count = 0;
  const Reader reader{job, near, take_ticket(job.counters) * (THREADS / job.lanes)};
  const unsigned lane = threadIdx.x % WARP, part = lane % job.lanes, step = reader.first_step + threadIdx.x / job.lanes;
  const unsigned own_lanes = ALL_LANES >> (WARP - job.lanes) << (lane - part), row = job.side.row_at(step);
  const bool exists = step < job.side.pattern.rows;
  const Run run = exists ? job.side.run_of(row) : Run{};
  const bool is_long = run.count > LONG * job.lanes;
  unsigned next = is_long ? 0 : part, most = BATCH;
  Claim claim = PADDING;
  for (bool is_waiting = exists; __any_sync(ALL_LANES, is_waiting);) {
    if (!is_long && next < run.count) {
      const unsigned reached = reader.advance(run, next, job.lanes, most, claim);
      // A lane that is held up asks for one level only, or the waiting lanes would swamp the cache.
      most = reached == next ? 1 : BATCH, next = reached;
    }
    for (unsigned owners = __ballot_sync(ALL_LANES, is_long && next < run.count && part == 0); owners != 0; owners &= owners - 1) {
      const unsigned owner = __ffs(owners) - 1;
      const Run theirs{__shfl_sync(ALL_LANES, run.edge, owner), __shfl_sync(ALL_LANES, run.count, owner), __shfl_sync(ALL_LANES, run.way, owner)};
      Claim found = 0;
      const unsigned reached = reader.advance_together(theirs, __shfl_sync(ALL_LANES, next, owner), found);
      if (lane - part == owner) claim = max(claim, found), next = reached;
    }
    const bool is_ready = (__ballot_sync(ALL_LANES, next < run.count) & own_lanes) == 0 && is_waiting;
    if (!__any_sync(ALL_LANES, is_ready)) continue;
    claim = strongest(claim, job.lanes);
    if (is_ready && part == 0) post_near(near + threadIdx.x / job.lanes, unsigned(claim >> 32)), post(job.levels + row, unsigned(claim >> 32));
    is_waiting &= !is_ready;
  }
  const unsigned level = claim >> 32, deepest = max_over_lanes(level);
  if (exists && part == 0) job.parents[row] = unsigned(claim), job.keys[step] = level, job.order[step] = row;
  if (lane == 0) atomicMax(&count, deepest + 1);
  __syncthreads();
  if (threadIdx.x == 0) atomicMax(job.counters + 1, count);
}

// A thread for each level, and one for the end.
extern "C" __global__ void levels_locate(const Levelling job) {
  const unsigned level = blockIdx.x * blockDim.x + threadIdx.x;
  if (level > job.counters[1]) return;
  job.starts[level] = first_where(0, job.side.pattern.rows, [&](unsigned place) { return job.keys[place] >= level; });
}

// Puts a matrix's rows into bins by length. The order within a bin changes no sum.
#include "product/families/row_bins/row_bins.cuh"
#include "product/shared/cut_list.cuh"

// As in bins.rs.
constexpr unsigned GRADES = 32, CLASSES = BINS * GRADES;

struct Binning {
  const unsigned* offsets;
  unsigned* taken;  // how many places of each class, and then how many carries
  Row* binned;      // null in the pass that only counts
  CutList cuts;
  unsigned starts[CLASSES];
  unsigned rows, depth;
  unsigned grades;  // how many of each bin's are used

  // The first of `count` free places in a class.
  __device__ unsigned take(unsigned index, unsigned count) const { return starts[index] + atomicAdd(taken + index, count); }

  // The bin is that of the fewest shares which have at most `depth` entries each, or else of the most. Within it,
  // longer rows have earlier grades.
  __device__ unsigned class_of(unsigned length) const {
    const unsigned shares = max((length + depth - 1) / depth, 1u), bits = min(32u - __clz(shares - 1), BINS - 1), room = depth << bits;
    return (BINS - 1 - bits) * GRADES + (room - min(length, room)) * grades / (room + 1);
  }
};

// A thread for each row, in blocks of over CLASSES. A block's rows stay together in their classes, and a warp's stay in order.
extern "C" __global__ void bin_rows(const __grid_constant__ Binning job) {
  __shared__ unsigned places[CLASSES + 1];
  const unsigned row = blockIdx.x * blockDim.x + threadIdx.x, lane = threadIdx.x % WARP;
  if (threadIdx.x <= CLASSES) places[threadIdx.x] = 0;
  const unsigned first = job.offsets[min(row, job.rows)], end = job.offsets[min(row + 1, job.rows)];
  const unsigned carries = end == first ? 0 : (end - first - 1) / PIECE, start = first + carries * PIECE;
  if (carries != 0) {
    const unsigned place = job.take(job.class_of(PIECE), carries), carry = atomicAdd(job.taken + CLASSES, carries);
    for (unsigned i = 0; job.binned != nullptr && i < carries; ++i) job.binned[place + i] = {CARRY + carry + i, first + i * PIECE, first + (i + 1) * PIECE};
    if (job.binned != nullptr) job.cuts.append({row, carry, carries});
  }
  __syncthreads();
  const unsigned own = row < job.rows ? job.class_of(end - start) : CLASSES, alike = __match_any_sync(ALL_LANES, own), leader = __ffs(alike) - 1;
  const unsigned in_block = __shfl_sync(ALL_LANES, lane == leader ? atomicAdd(places + own, __popc(alike)) : 0, leader);
  __syncthreads();
  if (threadIdx.x < CLASSES && places[threadIdx.x] != 0) places[threadIdx.x] = job.take(threadIdx.x, places[threadIdx.x]);
  __syncthreads();
  if (job.binned != nullptr && row < job.rows) job.binned[places[own] + in_block + __popc(alike & lanes_before(lane))] = {row, start, end};
}

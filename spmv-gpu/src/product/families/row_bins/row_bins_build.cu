// Puts a matrix's rows into bins by length. The order within a bin changes no sum.
#include "product/families/row_bins/row_bins.cuh"
#include "product/shared/cut_list.cuh"

struct Binning {
  const unsigned* offsets;
  unsigned* next;  // for each bin, its next free place; and then the next free carry
  Row* binned;     // null in the pass that only counts
  CutList cuts;
  unsigned rows, depth;

  // That of the fewest shares which have at most `depth` entries each, or else of the most.
  __device__ unsigned bin_of(unsigned length) const {
    const unsigned shares = max((length + depth - 1) / depth, 1u);
    return BINS - 1 - min(32u - __clz(shares - 1), BINS - 1);
  }
};

// A thread for each row. A block's rows stay together in their bins, and a warp's stay in order.
extern "C" __global__ void bin_rows(const Binning job) {
  __shared__ unsigned places[BINS + 1];
  const unsigned row = blockIdx.x * blockDim.x + threadIdx.x, lane = threadIdx.x % WARP;
  if (threadIdx.x <= BINS) places[threadIdx.x] = 0;
  const unsigned first = job.offsets[min(row, job.rows)], end = job.offsets[min(row + 1, job.rows)];
  const unsigned carries = end == first ? 0 : (end - first - 1) / PIECE, start = first + carries * PIECE;
  if (carries != 0) {
    const unsigned place = atomicAdd(job.next + job.bin_of(PIECE), carries), carry = atomicAdd(job.next + BINS, carries);
    for (unsigned i = 0; job.binned != nullptr && i < carries; ++i) job.binned[place + i] = {CARRY + carry + i, first + i * PIECE, first + (i + 1) * PIECE};
    if (job.binned != nullptr) job.cuts.append({row, carry, carries});
  }
  __syncthreads();
  const unsigned bin = row < job.rows ? job.bin_of(end - start) : BINS, alike = __match_any_sync(ALL_LANES, bin), leader = __ffs(alike) - 1;
  const unsigned in_block = __shfl_sync(ALL_LANES, lane == leader ? atomicAdd(places + bin, __popc(alike)) : 0, leader);
  __syncthreads();
  if (threadIdx.x < BINS && places[threadIdx.x] != 0) places[threadIdx.x] = atomicAdd(job.next + threadIdx.x, places[threadIdx.x]);
  __syncthreads();
  if (job.binned != nullptr && row < job.rows) job.binned[places[bin] + in_block + __popc(alike & lanes_before(lane))] = {row, start, end};
}

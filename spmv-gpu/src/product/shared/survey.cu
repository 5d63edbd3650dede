// What the chooser knows of a matrix: its longest and its empty rows, and how alike the rows are around sampled entries.
#include "product/shared/pattern.cuh"

// As in survey.rs.
constexpr unsigned SAMPLES = 1024, WHOLE = 1 << 16;
enum Finding { LONGEST, EMPTY, AMONG_8, AMONG_32, LINES, COLUMNS };

struct Surveying {
  Pattern pattern;
  const unsigned* order;   // the row in each place, or null if the rows keep theirs
  const unsigned* places;  // the place of each row
  unsigned* findings;      // and then the column of each sample
  unsigned line;           // the elements of x in a cache line
};

// An entry that shares something with n others counts for 1 / (n + 1) of it, so the mean over entries is the number of
// such things for each entry.
__device__ void sample(const Surveying& job, unsigned index) {
  const Pattern& pattern = job.pattern;
  const unsigned entry = size_t{scramble(index)} * pattern.entries >> 32, column = pattern.columns[entry];
  const unsigned row = pattern.row_of(entry), place = job.order == nullptr ? row : job.places[row];
  const unsigned other = place - place % WARP + threadIdx.x % WARP;
  const unsigned neighbour = job.order != nullptr && other < pattern.rows ? job.order[other] : other;
  const unsigned end = pattern.start_of(neighbour + 1), line = column - column % job.line;
  const unsigned from = pattern.entry_from(pattern.start_of(neighbour), end, line);
  const unsigned to = pattern.entry_from(from, min(end, from + job.line), line + job.line), at = pattern.entry_from(from, to, column);
  const unsigned sharers = __ballot_sync(ALL_LANES, at < to && pattern.columns[at] == column);
  const unsigned in_line = sum_over_lanes(to - from, 1, WARP);
  if (threadIdx.x % WARP != 0) return;
  atomicAdd(job.findings + AMONG_8, WHOLE / __popc(sharers >> (place % WARP / 8 * 8) & 0xff));
  atomicAdd(job.findings + AMONG_32, WHOLE / __popc(sharers));
  atomicAdd(job.findings + LINES, WHOLE / in_line);
  job.findings[COLUMNS + index] = column;
}

// A warp for each sample, which also takes its share of the rows. The matrix has entries.
extern "C" __global__ void survey(const Surveying job) {
  sample(job, warp_index());
  unsigned longest = 0, empty = 0;
#pragma unroll 8
  for (unsigned row = blockIdx.x * blockDim.x + threadIdx.x; row < job.pattern.rows; row += SAMPLES * WARP) {
    const unsigned length = job.pattern.offsets[row + 1] - job.pattern.offsets[row];
    longest = max(longest, length), empty += length == 0;
  }
  longest = max_over_lanes(longest), empty = sum_over_lanes(empty, 1, WARP);
  if (threadIdx.x % WARP == 0) atomicMax(job.findings + LONGEST, longest), atomicAdd(job.findings + EMPTY, empty);
}

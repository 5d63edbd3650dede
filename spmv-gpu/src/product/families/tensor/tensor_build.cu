// Makes the tensor kernel's format from a CSR.
#include "product/families/tensor/tensor.cuh"
#include "product/shared/pattern.cuh"

// The groups whose pieces are interleaved. A block of warps then works on the same rows of X.
constexpr unsigned NEIGHBOURS = 8;

// One of the pieces of a group, which have equal entry counts to within a column.
struct Share {
  unsigned row, number, count, first_slot;
};

struct Sharing {
  Pattern pattern;
  unsigned* firsts;       // each group's number of pieces, later its first piece; then those of the end; then all slots
  unsigned* first_slots;  // of each group that is cut
  Share* shares;
  Cut* cuts;
  unsigned groups, columns;  // the latter is about how many different ones a piece has
};

// A thread for each group, and one for the end. It guesses the group's different columns from its lengths.
extern "C" __global__ void share_count(const Sharing job) {
  const unsigned group = blockIdx.x * blockDim.x + threadIdx.x, row = group * HEIGHT;
  if (group >= job.groups) return;
  unsigned likely = max((job.pattern.start_of(row + HEIGHT) - job.pattern.start_of(row)) / 4, 1u);
  for (unsigned i = 0; i < HEIGHT; ++i) likely = max(likely, job.pattern.start_of(row + i + 1) - job.pattern.start_of(row + i));
  const unsigned count = job.firsts[group] = (likely - 1) / job.columns + 1;
  job.first_slots[group] = count > 1 ? atomicAdd(job.firsts + job.groups + 1, count) : 0;
}

// Among neighbouring groups, all first pieces come before all second ones, and so on.
extern "C" __global__ void share_out(const Sharing job) {
  const unsigned group = blockIdx.x * blockDim.x + threadIdx.x, first = group - group % NEIGHBOURS;
  if (group >= job.groups) return;
  unsigned counts[NEIGHBOURS];
#pragma unroll
  for (unsigned i = 0; i < NEIGHBOURS; ++i) counts[i] = job.firsts[min(first + i + 1, job.groups)] - job.firsts[min(first + i, job.groups)];
  const unsigned count = job.firsts[group + 1] - job.firsts[group], first_slot = job.first_slots[group], start = job.firsts[first];
  for (unsigned number = 0; number < count; ++number) {
    unsigned place = start;
#pragma unroll
    for (unsigned i = 0; i < NEIGHBOURS; ++i) place += min(counts[i], number + (first + i < group));
    job.shares[place] = {group * HEIGHT, number, count, first_slot};
    if (count > 1) job.cuts[first_slot + number] = {group * HEIGHT, first_slot, count};
  }
}

template <typename T>
struct Merging {
  Blocks<T> blocks;
  Pattern pattern;
  const Share* shares;
  unsigned* steps;  // of each piece, and in the second pass its first step
  const T* values;

  // Where the group's piece `number` starts in this lane's row, which has the entries from `first` to `end`. The whole
  // warp must call it.
  __device__ unsigned piece_start(const Share& share, unsigned number, unsigned first, unsigned end) const {
    const unsigned wanted = size_t{sum_over_lanes(end - first, 1, HEIGHT)} * number / share.count;
    // The first column with enough entries before it lies between these two, and this row's entry for it between those.
    unsigned least = 0, most = number == 0 || number == share.count ? 0 : pattern.cols, low = first, high = end;
    while (__any_sync(ALL_LANES, least < most)) {
      const unsigned middle = least + (most - least) / 2, entry = least < most ? pattern.entry_from(low, high, middle) : high;
      const bool is_enough = sum_over_lanes(entry - first, 1, HEIGHT) >= wanted;
      if (least < most && is_enough) most = middle, high = entry;
      if (least < most && !is_enough) least = middle + 1, low = entry;
    }
    return number == 0 ? first : high;
  }
};

// A lane for each row of a piece merges the rows' columns. The first pass, without `masks`, only counts the steps.
template <typename T>
__device__ void merge(const Merging<T>& job) {
  const unsigned index = blockIdx.x * (blockDim.x / HEIGHT) + threadIdx.x / HEIGHT, member = threadIdx.x % HEIGHT;
  const bool exists = index < job.blocks.count, writes = exists && job.blocks.masks != nullptr;
  const Share share = exists ? job.shares[index] : Share{job.pattern.rows, 0, 1, 0};
  const unsigned row_first = job.pattern.start_of(share.row + member), row_end = job.pattern.start_of(share.row + member + 1);
  unsigned entry = job.piece_start(share, share.number, row_first, row_end);
  const unsigned end = job.piece_start(share, share.number + 1, row_first, row_end);
  const unsigned first_value = job.pattern.start_of(share.row) + sum_over_lanes(entry - row_first, 1, HEIGHT);
  const unsigned first_step = writes ? job.steps[index] : 0;

  const auto column_at = [&](unsigned entry) { return entry < end ? job.pattern.columns[entry] : PADDING; };
  unsigned head = column_at(entry), next = column_at(entry + 1), steps = 0;
  while (__any_sync(ALL_LANES, head != PADDING)) {
    if (entry + 16 < end) prefetch_to_l1(job.pattern.columns + entry + 16);
    unsigned columns[BREADTH], mask = 0;
#pragma unroll
    for (unsigned j = 0; j < BREADTH; ++j) {
      columns[j] = min_over_lanes(head, HEIGHT);
      const bool has_it = head == columns[j] && head != PADDING;
      mask |= (__ballot_sync(ALL_LANES, has_it) >> (threadIdx.x % WARP - member) & 0xff) << j * HEIGHT;
      if (has_it) head = next, next = column_at(++entry + 1);
      if (columns[j] == PADDING) columns[j] = columns[0];
    }
    if (writes && member == 0 && mask != 0) {
      job.blocks.masks[first_step + steps] = mask;
      reinterpret_cast<uint4*>(job.blocks.columns)[first_step + steps] = {columns[0], columns[1], columns[2], columns[3]};
    }
    steps += mask != 0;
  }
  if (!exists || member != 0) return;
  // A matrix without entries has no masks in either pass, so both write this.
  job.blocks.pieces[index] = {share.count == 1 ? share.row : Piece::IS_CUT | (share.first_slot + share.number), first_value, first_step, steps};
  if (!writes) job.steps[index] = steps;
}

// A warp for each piece copies its values, with a lane for each entry of a block.
template <typename T>
__device__ void fill(const Merging<T>& job) {
  if (warp_index() >= job.blocks.count) return;
  const Piece piece = job.blocks.pieces[warp_index()];
  if (piece.steps == 0) return;
  const unsigned row_in_group = threadIdx.x % HEIGHT, bit = entry_bit(row_in_group, threadIdx.x % WARP / HEIGHT);
  const unsigned row = job.blocks.first_row(piece) + row_in_group;
  unsigned entry = job.pattern.start_of(row), slot = piece.first_value;
  if (piece.is_cut()) entry = job.pattern.entry_from(entry, job.pattern.start_of(row + 1), job.blocks.columns[size_t{piece.first_step} * BREADTH]);
#pragma unroll 4
  for (unsigned step = 0; step < piece.steps; ++step) {
    const unsigned mask = __ldg(job.blocks.masks + piece.first_step + step), own = mask & 0x01010101u << row_in_group;
    if (mask & bit) job.blocks.values[slot + __popc(mask & (bit - 1))] = __ldg(job.values + entry + __popc(own & (bit - 1)));
    slot += __popc(mask), entry += __popc(own);
  }
}

#define BUILD(T, SUFFIX, ...)                                                     \
  extern "C" __global__ void merge_##SUFFIX(const Merging<T> job) { merge(job); } \
  extern "C" __global__ void fill_##SUFFIX(const Merging<T> job) { fill(job); }

EACH_PRECISION(BUILD)

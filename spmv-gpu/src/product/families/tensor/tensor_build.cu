// Makes the tensor kernel's format from a CSR.
#include "product/families/tensor/tensor.cuh"

// spmv-core's `GroupPiece`.
struct Share {
  unsigned row, number, count, first_carry;
};

template <typename T>
struct Merging {
  Blocks<T> blocks;
  const Share* shares;  // null if only the values are wanted
  const unsigned* offsets;
  const unsigned* columns;
  const T* values;
  unsigned rows;

  __device__ unsigned start_of(unsigned row) const { return offsets[min(row, rows)] - offsets[0]; }

  // The first entry of `row` whose column is at least `column`, or else the row's end.
  __device__ unsigned entry_from(unsigned row, unsigned column) const {
    return first_where(start_of(row), start_of(row + 1), [&](unsigned entry) { return columns[entry] >= column; });
  }

  // Where in each row the group's piece `number` starts. The pieces have equal entry counts, to within a column.
  __device__ void find_piece(const Share& share, unsigned number, unsigned (&entries)[HEIGHT]) const {
    const bool is_cut = number != 0 && number != share.count;
    const unsigned wanted = size_t{start_of(share.row + HEIGHT) - start_of(share.row)} * number / share.count;
    const unsigned column = first_where(0, is_cut ? 1u << 31 : 0, [&](unsigned column) {
      unsigned before = 0;
      for (unsigned row = share.row; row < share.row + HEIGHT; ++row) before += entry_from(row, column) - start_of(row);
      return before >= wanted;
    });
#pragma unroll
    for (unsigned i = 0; i < HEIGHT; ++i) entries[i] = is_cut ? entry_from(share.row + i, column) : start_of(share.row + i + (number != 0));
  }
};

// A thread for each piece merges its rows' columns. The first launch, without `masks`, only counts the steps.
template <typename T>
__device__ void merge(const Merging<T>& job) {
  const unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index >= job.blocks.count) return;
  const Share share = job.shares[index];
  unsigned entries[HEIGHT], ends[HEIGHT], heads[HEIGHT];
  job.find_piece(share, share.number, entries);
  job.find_piece(share, share.number + 1, ends);
  const auto head_of = [&](unsigned i) { return entries[i] < ends[i] ? job.columns[entries[i]] : PADDING; };
  unsigned first_value = job.start_of(share.row);
#pragma unroll
  for (unsigned i = 0; i < HEIGHT; ++i) heads[i] = head_of(i), first_value += entries[i] - job.start_of(share.row + i);

  const unsigned first_step = job.blocks.masks == nullptr ? 0 : job.blocks.pieces[index].first_step;
  for (unsigned step = first_step;; ++step) {
    unsigned columns[BREADTH], mask = 0;
#pragma unroll
    for (unsigned j = 0; j < BREADTH; ++j) {
      columns[j] = PADDING;
#pragma unroll
      for (unsigned i = 0; i < HEIGHT; ++i) columns[j] = min(columns[j], heads[i]);
#pragma unroll
      for (unsigned i = 0; i < HEIGHT; ++i) {
        if (columns[j] != PADDING && heads[i] == columns[j]) mask |= entry_bit(i, j), ++entries[i], heads[i] = head_of(i);
      }
      if (columns[j] == PADDING) columns[j] = columns[0];
    }
    if (mask == 0) {
      const unsigned target = share.number + 1 == share.count ? share.row : Piece::CARRIES | share.first_carry;
      job.blocks.pieces[index] = Piece{target, first_value, first_step, step - first_step};
      return;
    }
    if (job.blocks.masks == nullptr) continue;
    job.blocks.masks[step] = mask;
    reinterpret_cast<uint4*>(job.blocks.columns)[step] = {columns[0], columns[1], columns[2], columns[3]};
  }
}

// A warp for each piece copies its values, with a lane for each entry of a block.
template <typename T>
__device__ void fill(const Merging<T>& job) {
  if (warp_index() >= job.blocks.count) return;
  const Piece piece = job.blocks.pieces[warp_index()];
  if (piece.steps == 0) return;
  const unsigned row_in_group = threadIdx.x % HEIGHT, bit = entry_bit(row_in_group, threadIdx.x % WARP / HEIGHT);
  // A group's values lie where the CSR has them, so a piece's first one tells its group.
  const auto is_past_value = [&](unsigned group) { return job.start_of((group + 1) * HEIGHT) > piece.first_value; };
  const unsigned first_row = piece.target & Piece::CARRIES ? HEIGHT * first_where(0, job.rows / HEIGHT, is_past_value) : piece.target;
  unsigned entry = job.entry_from(first_row + row_in_group, job.blocks.columns[size_t{piece.first_step} * BREADTH]);
  unsigned slot = piece.first_value;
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

// The format of the tensor kernel. mod.rs has the host's side.
//
// A warp takes a group of eight adjacent rows, or a piece of one. Each step has the next four columns that any of the
// rows uses, and a bit for each entry of that 8 x 4 block, column by column. Only the entries' values are stored.
#pragma once
#include "product/shared/joints.cuh"

constexpr unsigned HEIGHT = 8, BREADTH = 4;
// The steps whose columns one load of the warp fetches.
constexpr unsigned CHUNK = WARP / BREADTH;

struct alignas(16) Piece {
  static constexpr unsigned IS_CUT = 1u << 31;

  unsigned target;  // the first row; or IS_CUT, and the piece's slot
  unsigned first_value, first_step, steps;

  __device__ bool is_cut() const { return target >= IS_CUT; }
  __device__ unsigned slot() const { return target - IS_CUT; }
};

__device__ inline Piece load_piece(const Piece* piece) {
  const uint4 words = __ldg(reinterpret_cast<const uint4*>(piece));
  return {words.x, words.y, words.z, words.w};
}

template <typename T>
struct Blocks {
  Piece* pieces;
  unsigned* columns;
  unsigned* masks;
  T* values;
  Joints<T> joints;
  unsigned count;

  __device__ unsigned first_row(const Piece& piece) const { return piece.is_cut() ? joints.cuts[piece.slot()].row : piece.target; }

  // For each four lanes, the mask of one of the steps from `first` on; and for each of them, one of its columns.
  __device__ uint2 chunk_of(const Piece& piece, unsigned first) const {
    const unsigned own = first + threadIdx.x % WARP / BREADTH;
    if (own >= piece.steps) return {0, 0};
    const size_t step = size_t{piece.first_step} + own;
    return {__ldcs(masks + step), __ldcs(columns + step * BREADTH + threadIdx.x % BREADTH)};
  }
};

template <typename T>
struct TensorProduct {
  Product<T> product;
  Blocks<T> blocks;
  const unsigned* order;  // the row of Y for each of the format's, or null if they are the same
  unsigned lead;          // in pieces, of the prefetching; 0 for none

  __device__ unsigned target_of(unsigned row) const { return order == nullptr ? row : __ldg(order + row); }
};

// The bit of a step's mask for the entry in this row and column of its block.
__device__ inline unsigned entry_bit(unsigned row, unsigned column) { return 1u << (column * HEIGHT + row); }

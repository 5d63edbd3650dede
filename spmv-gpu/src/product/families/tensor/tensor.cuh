// The format of the tensor kernel. mod.rs has the host's side.
//
// A warp takes a group of eight adjacent rows, or a piece of one. Each step has the next four columns that any of the
// rows uses, and a bit for each entry of that 8 x 4 block, column by column. Only the entries' values are stored.
#pragma once
#include "product/shared/product.cuh"

constexpr unsigned HEIGHT = 8, BREADTH = 4;

struct alignas(16) Piece {
  static constexpr unsigned CARRIES = 1u << 31;

  unsigned target;  // the first row; or CARRIES, and where the first row's sums go
  unsigned first_value, first_step, steps;
};

template <typename T>
struct Blocks {
  Piece* pieces;
  unsigned* columns;
  unsigned* masks;
  T* values;
  unsigned count;
};

// The bit of a step's mask for the entry in this row and column of its block.
__device__ inline unsigned entry_bit(unsigned row, unsigned column) { return 1u << (column * HEIGHT + row); }

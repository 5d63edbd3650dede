// The rows that tiles have cut, as set-up lists them for carries.cu. Their order changes no sum.
#pragma once
#include "product/shared/product.cuh"

// As in carries.rs.
constexpr unsigned MOST_FOR_A_THREAD = 16;

// A row that `tiles` tiles hold a carry for.
struct CutRow {
  unsigned row, first_tile, tiles;
};

// Long rows are listed from the start, and short ones from the end.
struct CutList {
  CutRow* rows;
  unsigned* counts;  // of long rows and of short rows, and the most tiles of any
  unsigned room;

  __device__ void append(CutRow cut) const {
    const bool is_long = cut.tiles > MOST_FOR_A_THREAD;
    const unsigned before = atomicAdd(counts + !is_long, 1u);
    rows[is_long ? before : room - 1 - before] = cut;
    if (is_long) atomicMax(counts + 2, cut.tiles);
  }
};

// A triangle in tiles of slices. format.rs describes it, and has the host's side.
#pragma once
#include "product/shared/product.cuh"

// The entries that a lane holds while it waits.
constexpr unsigned DEPTH = 4;

// What one warp solves at a time. The next slice tells where it ends.
struct alignas(16) Slice {
  unsigned first_step;   // a step is a slot for each lane
  unsigned first_place;  // of its rows
  unsigned ends;         // a bit for the last lane of each row
  unsigned gate;         // the place of a row that it needs, a few levels before it, or PADDING

  __device__ unsigned place_of(unsigned lane) const { return first_place + __popc(ends & lanes_before(lane)); }

  __device__ unsigned first_lane_of(unsigned lane) const { return WARP - __clz(ends & lanes_before(lane)); }
};

template <typename T>
struct Tiles {
  const unsigned* first_slices;  // of each tile, and the end
  Slice* slices;
  unsigned* inputs;  // the place of each slot's column, or PADDING
  T* values;
  const unsigned* rows;  // at each place
  T* inverses;           // of their diagonal entries
};

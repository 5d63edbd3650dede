// The packed format. mod.rs has the host's side.
//
// A warp takes a slice of adjacent rows. A row has one or more adjacent positions, which take its entries in turn.
// The lanes hold the positions longest first, so each step stores values for the first few lanes only, and nothing is
// padded. Lanes with the same pattern of columns are adjacent, and only the first of them stores indices.
//
// An index has 16 bits and counts from the slice's base, unless the columns lie far apart. Then it has 32 bits, or,
// if a few pages cover them, again 16: a page's number and a place in it. The pages' starts come before the indices.
//
// If the matrix has few different values, an entry has a byte that names its value in a table, or nothing at all.
#pragma once
#include "product/shared/joints.cuh"

constexpr unsigned PAGE = 0x10000 / WARP;

struct alignas(16) Slice {
  // In place of a depth, until the base is known: the slice has one of the pieces of a row, and a slot in the joints.
  static constexpr unsigned PIECE = 1u << 31;

  unsigned row, first_value;
  unsigned first_index;  // in words of 32 bits
  unsigned base;         // what the indices count from; in a far slice, the number of pages
};

struct Lane {
  static constexpr unsigned LEADS = 1 << 5;     // it stores indices, for itself and the lanes up to the next that leads
  static constexpr unsigned ENDS_ROW = 1 << 6;  // of the position with this lane's number, not of its own
  static constexpr unsigned FAR = 1 << 7;       // the slice's columns lie far apart
  static constexpr unsigned SHIFTED = 1 << 8;   // the slice's indices also count from each lane's position
  static constexpr unsigned LENGTH_SHIFT = 9;

  unsigned bits;

  __device__ bool has(unsigned flag) const { return (bits & flag) != 0; }
  __device__ unsigned position() const { return bits % WARP; }
  __device__ unsigned length() const { return bits >> LENGTH_SHIFT; }
  __device__ unsigned base(const Slice& slice) const { return (has(FAR) ? 0 : slice.base) + (has(SHIFTED) ? position() : 0); }
};

template <typename T>
struct Packed {
  Slice* slices;  // and then the end of the matrix
  unsigned short* lanes;
  unsigned* indices;
  T* values;             // or the table
  unsigned char* codes;  // null unless the table has several values
  Joints<T> joints;
  unsigned count;

  __device__ Lane lane_of(unsigned slice) const { return {__ldcs(lanes + size_t{slice} * WARP + threadIdx.x % WARP)}; }
};

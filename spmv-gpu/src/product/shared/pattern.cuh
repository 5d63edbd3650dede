// A CSR's pattern as set-up reads it. pattern.rs has the host's side.
#pragma once
#include "product/shared/product.cuh"

// The entries that one warp takes in `for_each_entry`.
constexpr unsigned WARP_ENTRIES = 8 * WARP;

// Entries count from 0, wherever the offsets start.
struct Pattern {
  const unsigned* offsets;
  const unsigned* columns;
  unsigned rows, cols, entries;

  // Past the last row, the end of the matrix.
  __device__ unsigned start_of(unsigned row) const { return offsets[min(row, rows)] - offsets[0]; }

  // The first entry from `first` below `end` whose column is at least `column`, or else `end`.
  __device__ unsigned entry_from(unsigned first, unsigned end, unsigned column) const {
    return first_where(first, end, [&](unsigned entry) { return columns[entry] >= column; });
  }

  // The whole warp must call it, with the same entry.
  __device__ unsigned row_of(unsigned entry) const {
    unsigned low = 0;
    for (unsigned high = rows; high - low > 1;) {
      const unsigned step = (high - low + WARP - 1) / WARP, probe = low + threadIdx.x % WARP * step;
      low += (__popc(__ballot_sync(ALL_LANES, probe < high && start_of(probe) <= entry)) - 1) * step;
      high = min(high, low + step);
    }
    return low;
  }

  // Calls `work(row, entry)` for this warp's entries, however long the rows are.
  template <typename Work>
  __device__ void for_each_entry(Work work) const {
    const unsigned first = warp_index() * WARP_ENTRIES, end = min(first + WARP_ENTRIES, entries);
    if (first >= entries) return;
    const unsigned first_row = row_of(first), last_row = row_of(end - 1);
#pragma unroll 4
    for (unsigned entry = first + threadIdx.x % WARP; entry < end; entry += WARP) {
      work(first_where(first_row, last_row, [&](unsigned row) { return start_of(row + 1) > entry; }), entry);
    }
  }
};

// Scatters numbers without joining any two. The factors are odd, and digits of the golden ratio and of pi.
__device__ inline unsigned scramble(unsigned number) {
  number = (number ^ number >> 16) * 0x9e3779b9u + 1;
  number = (number ^ number >> 15) * 0x243f6a89u;
  return number ^ number >> 16;
}

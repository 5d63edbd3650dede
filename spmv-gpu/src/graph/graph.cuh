// What the graph kernels share.
#pragma once

using u32 = unsigned int;
using u64 = unsigned long long;

constexpr u32 WARP = 32;
constexpr u32 ALL_LANES = 0xffffffffu;

// Zero at the start of a call. Once `is_invalid` is set, no launch writes to a pattern.
struct Status {
  u64 entries;
  u64 is_invalid;
  u64 stray;
  u64 tickets;
};

// Below 2^32 in every launch here.
__device__ inline u32 thread_number() { return blockIdx.x * blockDim.x + threadIdx.x; }

__device__ inline void check_edge(u64 edge, u32 vertices, Status* status) {
  if (max(u32(edge >> 32), u32(edge)) >= vertices) {
    atomicMax(&status->is_invalid, 1ull);
    atomicMax(&status->stray, edge);
  }
}

// The first index in [low, high) whose element is at least `bound`, or else `high`.
template <class T>
__device__ inline u32 lower_bound(const T* __restrict__ sorted, u32 low, u32 high, T bound) {
  while (low < high) {
    const u32 middle = low + (high - low) / 2;
    if (sorted[middle] < bound) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

// What the baseline needs besides the vendor's calls.
#include "graph/graph.cuh"

// As in baseline.rs.
constexpr u32 ITEMS = 4;

struct Split {
  const u64* keys;
  u32* rows;
  u32* columns;
  Status* status;
  u32 count, vertices;
};

extern "C" __global__ void check_edges(const Split a) {
  for (u32 item = 0, at = blockIdx.x * blockDim.x * ITEMS + threadIdx.x; item < ITEMS; ++item, at += blockDim.x) {
    if (at < a.count) check_edge(a.keys[at], a.vertices, a.status);
  }
}

// Only the distinct keys, whose number is on the device.
extern "C" __global__ void split_keys(const Split a) {
  const u32 first = blockIdx.x * blockDim.x * ITEMS + threadIdx.x, count = u32(a.status->entries);
  if (first >= count) return;
  u64 keys[ITEMS];
#pragma unroll
  for (u32 item = 0; item < ITEMS; ++item) keys[item] = a.keys[min(first + item * blockDim.x, count - 1)];
#pragma unroll
  for (u32 item = 0; item < ITEMS; ++item) {
    const u32 at = first + item * blockDim.x;
    if (at < count) {
      a.rows[at] = u32(keys[item] >> 32);
      a.columns[at] = u32(keys[item]);
    }
  }
}

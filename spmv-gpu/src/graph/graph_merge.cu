// Merges sorted changes into a pattern. A key's lowest bit marks an insertion, so that sorts after a deletion.
#include "graph/graph.cuh"

// As in merge.rs. A warp moves a chunk of the old entries, or of the offsets.
constexpr u32 ITEMS = 8, CHUNK = ITEMS * WARP;

struct Merge {
  const u64* keys;
  const u32* old_offsets;
  const u32* old_columns;
  u32* offsets;
  u32* columns;
  // For each change, the old entry that it names or goes before.
  u32* places;
  // For each change and one more: its effect on the number of entries, and after the scan that of all before it.
  int* shifts;
  // For each chunk of entries and one more: the first change whose place is not before it.
  u32* firsts;
  // The same for each chunk of offsets, by the changes' rows.
  u32* row_firsts;
  Status* status;
  u32 changes, entries, vertices, bits;
};

__device__ inline u32 target_of(const Merge& a, u64 key) { return u32(key >> 1) & ((1u << a.bits) - 1); }

__device__ inline u64 first_key_of(const Merge& a, u32 row) { return u64(row) << (a.bits + 1); }

// A thread for each change, and one more.
extern "C" __global__ void locate_changes(const Merge a) {
  const u32 change = thread_number();
  if (change > a.changes) return;
  int effect = 0;
  if (change < a.changes && !a.status->is_invalid) {
    const u64 key = a.keys[change];
    const u32 row = u32(key >> (a.bits + 1)), target = target_of(a, key), end = a.old_offsets[row + 1];
    const u32 place = lower_bound(a.old_columns, a.old_offsets[row], end, target);
    // Of an edge's changes, only the last counts.
    if (change + 1 == a.changes || a.keys[change + 1] >> 1 != key >> 1) {
      effect = int(key & 1) - int(place < end && a.old_columns[place] == target);
    }
    a.places[change] = place;
  }
  a.shifts[change] = effect;
}

// A thread for each of `firsts`, and then for each of `row_firsts`.
extern "C" __global__ void find_firsts(const Merge a) {
  if (a.status->is_invalid) return;
  const u32 chunk = thread_number(), chunks = (a.entries + CHUNK - 1) / CHUNK, row_chunk = chunk - chunks - 1;
  if (chunk <= chunks) {
    a.firsts[chunk] = lower_bound(a.places, 0, a.changes, chunk * CHUNK);
  } else if (row_chunk <= a.vertices / CHUNK + 1) {
    a.row_firsts[row_chunk] = lower_bound(a.keys, 0, a.changes, first_key_of(a, row_chunk * CHUNK));
  }
}

// `lower_bound` for each item. The searches go in step, so that their loads overlap.
template <class T, class Bound>
__device__ void lower_bounds(const T* sorted, u32 low, u32 high, u32 (&found)[ITEMS], Bound bound_of) {
#pragma unroll
  for (u32 item = 0; item < ITEMS; ++item) found[item] = low;
#pragma unroll 1
  for (u32 left = high - low; left > 0; left /= 2) {
#pragma unroll
    for (u32 item = 0; item < ITEMS; ++item) {
      if (__ldg(sorted + (found[item] + (left - 1) / 2)) < bound_of(item)) found[item] += (left + 1) / 2;
    }
  }
}

// A warp for each chunk of offsets.
extern "C" __global__ void shift_offsets(const Merge a) {
  const u32 chunk = thread_number() / WARP, first = chunk * CHUNK + threadIdx.x % WARP;
  if (first > a.vertices || a.status->is_invalid) return;
  u32 offsets[ITEMS], next[ITEMS];
#pragma unroll
  for (u32 item = 0; item < ITEMS; ++item) offsets[item] = __ldcs(a.old_offsets + min(first + item * WARP, a.vertices));
  lower_bounds(a.keys, a.row_firsts[chunk], a.row_firsts[chunk + 1], next, [&](u32 item) { return first_key_of(a, first + item * WARP); });
#pragma unroll
  for (u32 item = 0; item < ITEMS; ++item) offsets[item] += __ldg(a.shifts + next[item]);
#pragma unroll
  for (u32 item = 0; item < ITEMS; ++item) {
    if (first + item * WARP <= a.vertices) a.offsets[first + item * WARP] = offsets[item];
    if (first + item * WARP == a.vertices) a.status->entries = offsets[item];
  }
}

// Writes the column of `change`, if that adds an entry.
__device__ inline void insert(const Merge& a, u32 change) {
  const int shift = __ldg(a.shifts + change);
  const u32 place = __ldg(a.places + change), target = target_of(a, __ldg(a.keys + change));
  if (__ldg(a.shifts + change + 1) > shift) a.columns[place + shift] = target;
}

// A warp for each chunk of entries. It also makes a lane's worth of the insertions, while their neighbours are in the cache.
extern "C" __global__ void move_columns(const Merge a) {
  const u32 chunk = thread_number() / WARP, lane = threadIdx.x % WARP, first = chunk * CHUNK + lane;
  if (chunk * CHUNK >= a.entries) return;
  u32 columns[ITEMS], next[ITEMS];
#pragma unroll
  for (u32 item = 0; item < ITEMS; ++item) columns[item] = __ldcs(a.old_columns + min(first + item * WARP, a.entries - 1));
  const u32 low = a.firsts[chunk], high = a.status->is_invalid ? low : a.firsts[chunk + 1];
  const u32 end = a.status->is_invalid ? 0 : a.entries;
  if (lane < high - low) insert(a, low + lane);
  lower_bounds(a.places, low, high, next, [&](u32 item) { return first + item * WARP + 1; });
#pragma unroll
  for (u32 item = 0; item < ITEMS; ++item) {
    const u32 entry = first + item * WARP;
    if (entry >= end) break;
    // The last change at an entry's place is the only one that can delete it.
    const int shift = __ldg(a.shifts + next[item]);
    const bool is_deleted = next[item] > low && __ldg(a.places + next[item] - 1) == entry && shift < __ldg(a.shifts + next[item] - 1);
    if (!is_deleted) a.columns[entry + shift] = columns[item];
  }
}

// A thread for each change. It makes the insertions that `move_columns` has left.
extern "C" __global__ void insert_columns(const Merge a) {
  const u32 change = thread_number();
  if (change >= a.changes || a.status->is_invalid) return;
  const u32 chunk = a.places[change] / CHUNK;
  if (chunk * CHUNK >= a.entries || change - a.firsts[chunk] >= WARP) insert(a, change);
}

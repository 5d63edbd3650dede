// Merges sorted changes into a pattern. A key's lowest bit marks an insertion, so that sorts after a deletion.
#include "graph/graph.cuh"

// As in merge.rs. A warp moves a chunk of the old entries.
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
  // For each chunk and one more: the first change whose place is not before it.
  u32* firsts;
  Status* status;
  u32 changes, entries, vertices, bits;
};

__device__ inline u32 target_of(const Merge& a, u64 key) { return u32(key >> 1) & ((1u << a.bits) - 1); }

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

// A thread for each offset, and for each of `firsts`.
extern "C" __global__ void shift_offsets(const Merge a) {
  if (a.status->is_invalid) return;
  const u32 at = thread_number();
  if (at <= (a.entries + CHUNK - 1) / CHUNK) a.firsts[at] = lower_bound(a.places, 0, a.changes, at * CHUNK);
  if (at <= a.vertices) {
    const u32 offset = a.old_offsets[at] + a.shifts[lower_bound(a.keys, 0, a.changes, u64(at) << (a.bits + 1))];
    a.offsets[at] = offset;
    if (at == a.vertices) a.status->entries = offset;
  }
}

// A warp for each chunk.
extern "C" __global__ void move_columns(const Merge a) {
  const u32 chunk = thread_number() / WARP, first = chunk * CHUNK + threadIdx.x % WARP;
  if (first >= a.entries) return;
  u32 columns[ITEMS];
#pragma unroll
  for (u32 item = 0; item < ITEMS; ++item) columns[item] = __ldcs(a.old_columns + min(first + item * WARP, a.entries - 1));
  const u32 low = a.firsts[chunk], high = a.firsts[chunk + 1];
  if (a.status->is_invalid) return;
  u32 next = low;
#pragma unroll
  for (u32 item = 0; item < ITEMS; ++item) {
    const u32 entry = first + item * WARP;
    if (entry >= a.entries) break;
    // The last change at an entry's place is the only one that can delete it.
    next = lower_bound(a.places, next, high, entry + 1);
    const int shift = __ldg(a.shifts + next);
    const bool is_deleted = next > low && __ldg(a.places + next - 1) == entry && shift < __ldg(a.shifts + next - 1);
    if (!is_deleted) a.columns[entry + shift] = columns[item];
  }
}

// A thread for each change.
extern "C" __global__ void insert_columns(const Merge a) {
  const u32 change = thread_number();
  if (change >= a.changes || a.status->is_invalid) return;
  const int shift = a.shifts[change];
  if (a.shifts[change + 1] > shift) a.columns[a.places[change] + shift] = target_of(a, a.keys[change]);
}

// Narrow keys for the sort, and a pattern from the sorted keys.
#include "graph/graph.cuh"

// As in sorter.rs.
constexpr u32 PACK_ITEMS = 4;

// Whole keys, or else their low 32 bits and, in an array of their own, the next 16.
struct Keys {
  u64* whole;
  unsigned short* high;

  __device__ u32* low() const { return reinterpret_cast<u32*>(whole); }

  __device__ void set(u32 at, u64 key) const {
    if (high == nullptr) {
      whole[at] = key;
    } else {
      low()[at] = u32(key), high[at] = key >> 32;
    }
  }

  // The keys at `place_of(item)`. It asks for their form once, so that all the loads overlap.
  template <u32 COUNT, class Place>
  __device__ void get(u64 (&keys)[COUNT], Place place_of) const {
    if (high == nullptr) {
#pragma unroll
      for (u32 item = 0; item < COUNT; ++item) keys[item] = whole[place_of(item)];
    } else {
#pragma unroll
      for (u32 item = 0; item < COUNT; ++item) keys[item] = u64(high[place_of(item)]) << 32 | low()[place_of(item)];
    }
  }

  __device__ u64 operator[](u32 at) const {
    u64 key[1];
    get(key, [&](u32) { return at; });
    return key[0];
  }
};

struct Pack {
  const u64* inserted;
  const u64* deleted;
  Keys keys;
  Status* status;
  u32 insertions, deletions, vertices, bits;
  // 1 if a key's lowest bit marks an insertion.
  u32 tag_bits;
};

extern "C" __global__ void pack_keys(const Pack a) {
  const u32 first = blockIdx.x * blockDim.x * PACK_ITEMS + threadIdx.x, count = a.insertions + a.deletions;
  u64 edges[PACK_ITEMS];
#pragma unroll
  for (u32 item = 0; item < PACK_ITEMS; ++item) {
    const u32 at = first + item * blockDim.x;
    if (at < count) edges[item] = at < a.insertions ? a.inserted[at] : a.deleted[at - a.insertions];
  }
#pragma unroll
  for (u32 item = 0; item < PACK_ITEMS; ++item) {
    const u32 at = first + item * blockDim.x;
    if (at >= count) break;
    check_edge(edges[item], a.vertices, a.status);
    const u64 key = (edges[item] >> 32) << a.bits | u32(edges[item]);
    a.keys.set(at, key << a.tag_bits | (at < a.insertions ? a.tag_bits : 0));
  }
}

// As in rebuild.rs.
constexpr u32 WARPS = 16, ITEMS = 16;
// A tile's state has one of these, and a count of distinct keys: the tile's own, or those up to its end.
constexpr u64 OWN = 1ull << 32, TOTAL = 2ull << 32;
// A lane fills this many empty rows alone.
constexpr u32 SHORT_GAP = 8;

struct Write {
  Keys keys;
  u32* offsets;
  u32* columns;
  // Zero at the start.
  u64* states;
  Status* status;
  u32 count, vertices, bits;
};

// The distinct keys before `tile`, by the decoupled look-back of Merrill and Garland (2016). A whole warp calls it.
__device__ u32 look_back(volatile u64* states, u32 tile, u32 own) {
  const u32 lane = threadIdx.x % WARP;
  if (lane == 0) states[tile] = OWN | own;
  u32 before = 0;
  for (int nearest = int(tile) - 1;; nearest -= WARP) {
    const int other = nearest - int(lane);
    u64 state = other < 0 ? TOTAL : 0;
    while (__any_sync(ALL_LANES, state == 0)) {
      if (state == 0) state = states[other];
    }
    const u32 totals = __ballot_sync(ALL_LANES, state >= TOTAL);
    u32 sum = totals == 0 || lane < __ffs(totals) ? u32(state) : 0;
    for (u32 step = WARP / 2; step > 0; step /= 2) sum += __shfl_xor_sync(ALL_LANES, sum, step);
    before += sum;
    if (totals != 0) break;
  }
  if (lane == 0) states[tile] = TOTAL | (before + own);
  return before;
}

// Sets offsets[first..end) to `value`, for each lane of a whole warp.
__device__ void fill_rows(u32* offsets, u32 first, u32 end, u32 value) {
  const bool is_long = end - first > SHORT_GAP;
  for (u32 row = first; !is_long && row < end; ++row) offsets[row] = value;
  for (u32 lanes = __ballot_sync(ALL_LANES, is_long); lanes != 0; lanes &= lanes - 1) {
    const int owner = __ffs(lanes) - 1;
    const u32 its_first = __shfl_sync(ALL_LANES, first, owner), its_end = __shfl_sync(ALL_LANES, end, owner);
    const u32 its_value = __shfl_sync(ALL_LANES, value, owner);
    for (u32 row = its_first + threadIdx.x % WARP; row < its_end; row += WARP) offsets[row] = its_value;
  }
}

// Joins repeats, and writes the columns and the offsets of the rows after the first key's, up to the last key's.
extern "C" __global__ void __launch_bounds__(WARPS * WARP, 2) write_pattern(const Write a) {
  __shared__ u32 tile, tile_start, warp_counts[WARPS];
  if (a.status->is_invalid) return;
  // Tiles go by ticket, so that each waits only for blocks that are running.
  if (threadIdx.x == 0) tile = u32(atomicAdd(&a.status->tickets, 1ull));
  __syncthreads();
  const u32 lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;
  const u32 first = (tile * WARPS + warp) * WARP * ITEMS;

  // Past the end the last key repeats, and so adds nothing. The extra item is the key before the warp's.
  u64 keys[ITEMS + 1];
  a.keys.get(keys, [&](u32 item) { return min(item == ITEMS ? max(first, 1u) - 1 : first + item * WARP + lane, a.count - 1); });
  const auto key_before = [&](u32 item) {
    const u64 wrapped = keys[item == 0 ? ITEMS : item - 1];
    return __shfl_sync(ALL_LANES, lane == WARP - 1 ? wrapped : keys[item], (lane + WARP - 1) % WARP);
  };
  const auto is_new = [&](u32 item, u64 previous) { return keys[item] != previous || first + item + lane == 0; };

  u32 count = 0;
#pragma unroll
  for (u32 item = 0; item < ITEMS; ++item) count += __popc(__ballot_sync(ALL_LANES, is_new(item, key_before(item))));
  if (lane == 0) warp_counts[warp] = count;
  __syncthreads();
  if (warp == 0) {
    u32 own = 0;
    for (u32 other = 0; other < WARPS; ++other) own += warp_counts[other];
    const u32 before = look_back(a.states, tile, own);
    if (lane == 0) tile_start = before;
    if (lane == 0 && tile == gridDim.x - 1) a.status->entries = before + own;
  }
  __syncthreads();

  u32 start = tile_start;
  for (u32 other = 0; other < warp; ++other) start += warp_counts[other];
#pragma unroll
  for (u32 item = 0; item < ITEMS; ++item) {
    const u64 previous = key_before(item);
    const u32 kept = __ballot_sync(ALL_LANES, is_new(item, previous));
    const u32 entry = start + __popc(kept & ((1u << lane) - 1));
    if (kept >> lane & 1) a.columns[entry] = u32(keys[item]) & ((1u << a.bits) - 1);
    fill_rows(a.offsets, u32(previous >> a.bits) + 1, u32(keys[item] >> a.bits) + 1, entry);
    start += __popc(kept);
  }
}

// The offsets up to the first key's row, and after the last key's. Any grid will do.
extern "C" __global__ void write_margins(const Write a) {
  if (a.status->is_invalid) return;
  const u32 stride = gridDim.x * blockDim.x, entries = u32(a.status->entries);
  const u32 first_row = a.count == 0 ? a.vertices : u32(a.keys[0] >> a.bits);
  const u32 last_row = a.count == 0 ? a.vertices : u32(a.keys[a.count - 1] >> a.bits);
  for (u32 row = thread_number(); row <= first_row; row += stride) a.offsets[row] = 0;
  for (u32 row = last_row + 1 + thread_number(); row <= a.vertices; row += stride) a.offsets[row] = entries;
}

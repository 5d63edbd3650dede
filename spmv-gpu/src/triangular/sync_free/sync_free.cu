// A block solves a tile for one column. Each row waits for its own inputs only: for those of its tile in the shared
// memory, and for the others in the device's.
#include "product/shared/generation.cuh"
#include "triangular/operands.cuh"
#include "triangular/polling.cuh"
#include "triangular/sync_free/tiles.cuh"

// As in mod.rs. A tile has at most as many rows as its block has threads.
constexpr unsigned MOST_THREADS = 512;
constexpr unsigned NAP_NANOSECONDS = 32;

template <typename T>
struct Solving {
  Operands<T> operands;
  Tiles<T> tiles;
  T* known;  // two solutions by place, column by column. Calls take turns in them, and each clears the other.
  unsigned* tickets;
};

// Where the solution appears: that of the block's own tile, from `first_near` on, also in its shared memory.
template <typename T>
struct Places {
  T* near;
  T* known;
  unsigned first_near;

  __device__ T look(unsigned place) const { return place >= first_near ? peek_near(near + (place - first_near)) : peek(known + place); }

  __device__ void publish(unsigned place, T solution) const { post(known + place, solution), post_near(near + (place - first_near), solution); }
};

// A lane's terms in DEPTH steps up to `end`, as far as they are from `first` on.
template <typename T>
struct Terms {
  unsigned inputs[DEPTH];
  T values[DEPTH], xs[DEPTH];

  __device__ Terms(const Tiles<T>& tiles, unsigned first, unsigned end) {
    const size_t last = size_t{end} * WARP + threadIdx.x % WARP;
#pragma unroll
    for (unsigned i = 0; i < DEPTH; ++i) {
      const bool exists = end - first >= DEPTH - i;
      inputs[i] = exists ? __ldcs(tiles.inputs + last - (DEPTH - i) * WARP) : PADDING;
      values[i] = exists ? __ldcs(tiles.values + last - (DEPTH - i) * WARP) : T(0);
    }
  }

  // Apart from the loading, because it waits for that.
  __device__ void expect() {
#pragma unroll
    for (unsigned i = 0; i < DEPTH; ++i) xs[i] = inputs[i] == PADDING ? T(0) : absent<T>();
  }

  // Looks once for each input that it lacks, and tells whether it lacks any still. All loads are under way together.
  __device__ bool look(const Places<T>& places) {
    T far[DEPTH], near[DEPTH];
#pragma unroll
    for (unsigned i = 0; i < DEPTH; ++i) far[i] = is_absent(xs[i]) && inputs[i] < places.first_near ? peek(places.known + inputs[i]) : xs[i];
#pragma unroll
    for (unsigned i = 0; i < DEPTH; ++i) {
      near[i] = is_absent(xs[i]) && inputs[i] >= places.first_near ? peek_near(places.near + (inputs[i] - places.first_near)) : xs[i];
    }
    bool lacks = false;
#pragma unroll
    for (unsigned i = 0; i < DEPTH; ++i) xs[i] = inputs[i] < places.first_near ? far[i] : near[i], lacks |= is_absent(xs[i]);
    return lacks;
  }

  __device__ T taken_from(T rest) const {
#pragma unroll
    for (unsigned i = 0; i < DEPTH; ++i) rest -= values[i] * xs[i];
    return rest;
  }
};

// Minus the sum of a long row's terms in these steps. It has its slice to itself, so it holds up no row that it needs.
template <typename T>
__device__ T take_early_terms(const Tiles<T>& tiles, const Places<T>& places, unsigned first, unsigned end) {
  for (unsigned step = first + threadIdx.x % WARP; step < end; step += WARP) {
    prefetch_to_l2(tiles.inputs + size_t{step} * WARP, tiles.inputs + size_t{step + 1} * WARP);
    prefetch_to_l2(tiles.values + size_t{step} * WARP, tiles.values + size_t{step + 1} * WARP);
  }
  T rest = 0;
  for (unsigned reached = first + (end - first - 1) % DEPTH + 1; reached <= end; reached += DEPTH) {
    Terms<T> terms(tiles, first, reached);
    terms.expect();
    while (__any_sync(ALL_LANES, terms.look(places))) {}
    rest = terms.taken_from(rest);
  }
  return rest;
}

template <typename T>
__device__ void solve_slice(const Solving<T>& job, const Places<T>& places, T* stale, unsigned column, unsigned index) {
  const Slice slice = job.tiles.slices[index];
  const unsigned end = job.tiles.slices[index + 1].first_step, lane = threadIdx.x % WARP, place = slice.place_of(lane);
  const bool is_last = slice.ends >> lane & 1;
  const unsigned row = is_last ? __ldcs(job.tiles.rows + place) : 0;
  const T inverse = is_last ? __ldcs(job.tiles.inverses + place) : T(0);
  T rest = end - slice.first_step > DEPTH ? take_early_terms(job.tiles, places, slice.first_step, end - DEPTH) : T(0);
  Terms<T> terms(job.tiles, slice.first_step, end);
  if (is_last) rest += job.operands.given(row, column);
  const unsigned reach = slice.ends >> lane == 0 ? 0 : lane - slice.first_lane_of(lane), widest = max_over_lanes(reach);
  const unsigned own_lanes = lanes_before(reach) << (lane - reach) | 1u << lane;
  terms.expect();

  // Until the front is near, one lane watches one place, or the waiting warps would swamp the cache.
  while (__any_sync(ALL_LANES, lane == 0 && slice.gate != PADDING && is_absent(places.look(slice.gate)))) __nanosleep(NAP_NANOSECONDS);

  // Rows of one slice may need each other.
  T solution = 0;
  for (unsigned waiting = slice.ends; waiting != 0;) {
    const bool is_ready = (__ballot_sync(ALL_LANES, terms.look(places)) & own_lanes) == 0 && waiting >> lane & 1;
    const unsigned ready = __ballot_sync(ALL_LANES, is_ready);
    if (ready == 0) continue;
    T sum = terms.taken_from(rest);
    for (unsigned distance = 1; distance <= widest; distance *= 2) {
      const T earlier = __shfl_up_sync(ALL_LANES, sum, distance);
      if (distance <= reach) sum += earlier;
    }
    if (is_ready) places.publish(place, solution = present(sum * inverse));
    waiting &= ~ready;
  }
  if (!is_last) return;
  job.operands.finish(row, column, solution);
  stale[place] = absent<T>();
}

// A warp takes its slices in order, so the first unsolved slice of the first unsolved tile is always under way.
template <typename T>
__device__ void solve(const Solving<T>& job) {
  __shared__ T near[MOST_THREADS];
  near[threadIdx.x] = absent<T>();
  await_earlier_launch();
  const unsigned ticket = take_ticket(job.tickets, 2 * gridDim.x - 1), turn = ticket >= gridDim.x;
  const unsigned tile = (ticket - turn * gridDim.x) / job.operands.k, column = (ticket - turn * gridDim.x) % job.operands.k;
  const auto solution = [&](unsigned which) { return job.known + (size_t{column} * 2 + which) * job.operands.rows; };
  const unsigned first = job.tiles.first_slices[tile], end = job.tiles.first_slices[tile + 1];
  const Places<T> places{near, solution(turn), job.tiles.slices[first].first_place};
  for (unsigned index = first + __shfl_sync(ALL_LANES, threadIdx.x / WARP, 0); index < end; index += blockDim.x / WARP) {
    solve_slice(job, places, solution(1 - turn), column, index);
  }
}

#define SOLVE(T, SUFFIX, ...) \
  extern "C" __global__ void __launch_bounds__(MOST_THREADS, 2) solve_##SUFFIX(const Solving<T> job) { solve(job); }

EACH_PRECISION(SOLVE)

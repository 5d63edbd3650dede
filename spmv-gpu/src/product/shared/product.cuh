// What every product kernel shares. arguments.rs has the host's side.
#pragma once

constexpr unsigned WARP = 32;
constexpr unsigned ALL_LANES = 0xffffffffu;
// The column, row or source of a slot that holds no entry.
constexpr unsigned PADDING = 0xffffffffu;

// Y = alpha A X + beta Y. The rows of X are contiguous, unless a kernel takes their step besides. `columns` and
// `values` are shifted so that the offsets index them directly, even if those do not start at 0.
template <typename T>
struct Product {
  const unsigned* offsets;
  const unsigned* columns;
  const T* values;
  const T* x;
  T* y;
  T alpha, beta;
  unsigned rows, k;
  unsigned x_row_step, y_row_step, y_column_step;

  __device__ const T* x_row(unsigned row) const { return x + size_t{row} * x_row_step; }

  __device__ T* y_at(unsigned row, unsigned column) const {
    return y + size_t{row} * y_row_step + size_t{column} * y_column_step;
  }

  // beta times an element of Y, which is not read if beta is 0.
  __device__ T kept(unsigned row, unsigned column) const { return beta == T(0) ? T(0) : beta * *y_at(row, column); }

  // Writes a finished sum, and reads Y only if beta is not 0.
  __device__ void finish(unsigned row, unsigned column, T sum) const {
    T* element = y_at(row, column);
    *element = beta == T(0) ? alpha * sum : alpha * sum + beta * *element;
  }

  // `finish` for SpMV on scattered rows. With beta = 1 the cache does the adding, so the thread does not wait for y.
  // A launch adds once to each row, so the bits never vary. In float, that addition would flush subnormals.
  __device__ void finish_scattered(unsigned row, T sum) const {
    if (sizeof(T) == sizeof(double) && beta == T(1)) {
      atomicAdd(y_at(row, 0), alpha * sum);
    } else {
      finish(row, 0, sum);
    }
  }
};

// Sums `value` over the lanes `from`, 2 `from`, ... apart within aligned groups of `to` lanes; both are
// powers of two. The whole warp must call it.
template <typename T>
__device__ T sum_over_lanes(T value, unsigned from, unsigned to) {
  for (unsigned distance = from; distance < to; distance *= 2) {
    value += __shfl_xor_sync(ALL_LANES, value, distance);
  }
  return value;
}

// The least `value` within aligned groups of `lanes`, a power of two. The whole warp must call it.
__device__ inline unsigned min_over_lanes(unsigned value, unsigned lanes = WARP) {
#if __CUDA_ARCH__ >= 800
  if (lanes == WARP) return __reduce_min_sync(ALL_LANES, value);
#endif
  for (unsigned distance = 1; distance < lanes; distance *= 2) value = min(value, __shfl_xor_sync(ALL_LANES, value, distance));
  return value;
}

__device__ inline unsigned max_over_lanes(unsigned value) { return ~min_over_lanes(~value); }

// The bits of the lanes before `lane`.
__device__ inline unsigned lanes_before(unsigned lane) { return (1u << lane) - 1; }

// The sum of `value` over the lanes from the start of this lane's segment up to itself. A segment starts at lane 0
// and at each lane whose bit is set in `starts`. The whole warp must call it.
template <typename T>
__device__ T scan_segments(T value, unsigned starts) {
  const unsigned lane = threadIdx.x % WARP, reach = min(lane, unsigned(__clz(starts << (WARP - 1 - lane))));
  for (unsigned distance = 1; distance < WARP; distance *= 2) {
    const T earlier = __shfl_up_sync(ALL_LANES, value, distance);
    if (distance <= reach) value += earlier;
  }
  return value;
}

__device__ inline void prefetch_to_l1(const void* address) { asm volatile("prefetch.global.L1 [%0];" ::"l"(address)); }

// A function that the host launches as `overlapping` calls this before it touches what an earlier launch may write.
__device__ inline void await_earlier_launch() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

// Lets the blocks of an overlapping launch after this one take their places, and wait there.
__device__ inline void admit_later_launch() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

__device__ inline unsigned warp_index() { return blockIdx.x * (blockDim.x / WARP) + threadIdx.x / WARP; }

// The same, but the compiler knows that the lanes agree, and guards no vote or shuffle against their divergence.
__device__ inline unsigned uniform_warp_index() { return __shfl_sync(ALL_LANES, warp_index(), 0); }

// The first number from `low` below `high` for which `holds`, or else `high`. Once it holds, it must for all later ones.
template <typename Test>
__device__ unsigned first_where(unsigned low, unsigned high, Test holds) {
  while (low < high) {
    const unsigned middle = low + (high - low) / 2;
    if (holds(middle)) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return low;
}

// Expands `ENTRY(type, suffix, ...)` for each precision. The suffix is Rust's name for the type.
#define EACH_PRECISION(ENTRY, ...) \
  ENTRY(float, f32, ##__VA_ARGS__) \
  ENTRY(double, f64, ##__VA_ARGS__)

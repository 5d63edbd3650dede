// SpMV on the packed format.
#include "product/families/packed/packed.cuh"
#include "product/shared/generation.cuh"

// Those of mod.rs and hot.rs.
constexpr unsigned THREADS = 128, HOT_THREADS = 1024;

template <typename T>
struct PackedProduct {
  Product<T> product;
  Packed<T> packed;
  const unsigned* order;  // the row of y for each of the format's, or null if they are the same

  __device__ void finish(unsigned row, T sum) const { product.finish(order == nullptr ? row : __ldg(order + row), 0, sum); }
};

// The ways to hold values. `fetch` starts the load of what a slot holds, which `decode` later turns into its value. An
// idle lane decodes a 0, and multiplies that by 0.
template <typename T>
struct Whole {
  using Held = T;
  const Packed<T>& packed;

  __device__ Held fetch(unsigned slot) const { return __ldcs(packed.values + slot); }
  __device__ T decode(Held held) const { return held; }
};

template <typename T>
struct Coded {
  using Held = unsigned;
  const Packed<T>& packed;

  __device__ Held fetch(unsigned slot) const { return __ldcs(packed.codes + slot); }
  __device__ T decode(Held held) const { return __ldg(packed.values + held); }
};

template <typename T>
struct Same {
  using Held = bool;
  const Packed<T>& packed;
  const T value = __ldg(packed.values);

  __device__ Held fetch(unsigned) const { return false; }
  __device__ T decode(Held) const { return value; }
};

// The sum of this lane's terms. A round of the loop uses only what the round before has loaded, so however the compiler
// orders it, the warp waits for memory once.
template <typename Index, bool IS_PAGED, unsigned BATCH, typename Values, typename T, typename Load>
__device__ T sum_lane(const PackedProduct<T>& job, const Slice& slice, Lane lane, Load x_of) {
  const unsigned leaders = __ballot_sync(ALL_LANES, lane.has(Lane::LEADS)), base = lane.base(slice);
  const Index* indices = reinterpret_cast<const Index*>(job.packed.indices);
  unsigned value_slot = slice.first_value + threadIdx.x % WARP;
  const unsigned pages = IS_PAGED ? slice.base : 0;
  const unsigned page = IS_PAGED && threadIdx.x % WARP < slice.base ? __ldcs(job.packed.indices + slice.first_index + threadIdx.x % WARP) : 0;
  unsigned index_slot = (slice.first_index + pages) * unsigned(4 / sizeof(Index)) + __popc(leaders << (WARP - 1 - threadIdx.x % WARP)) - 1;
  unsigned offsets[BATCH];
  const Values coding{job.packed};
  typename Values::Held values[BATCH] = {};
  T xs[BATCH] = {}, sum = 0;
  // The matrix is read once, so it is marked to leave the caches first, and x stays.
  const auto load_offsets = [&](int left) {
#pragma unroll
    for (int i = 0; i < int{BATCH}; ++i) {
      offsets[i] = i < left ? __ldcs(indices + index_slot) : 0;
      index_slot += __popc(__ballot_sync(ALL_LANES, i < left) & leaders);
    }
  };
  const auto add_terms = [&] {
#pragma unroll
    for (unsigned i = 0; i < BATCH; ++i) sum += coding.decode(values[i]) * xs[i];
  };

  int left = lane.length();
  load_offsets(left);
#pragma unroll 1
  for (bool goes_on = true; goes_on;) {
    add_terms();
#pragma unroll
    for (int i = 0; i < int{BATCH}; ++i) {
      values[i] = i < left ? coding.fetch(value_slot) : 0;
      const unsigned column = IS_PAGED ? __shfl_sync(ALL_LANES, page, offsets[i] / PAGE) + offsets[i] % PAGE : base + offsets[i];
      xs[i] = i < left ? x_of(column) : T(0);
      value_slot += __popc(__ballot_sync(ALL_LANES, i < left));
    }
    left -= BATCH;
    goes_on = __any_sync(ALL_LANES, left > 0);
    if (goes_on) load_offsets(left);
  }
  add_terms();
  return sum;
}

// The sum of the position that has this lane's number.
template <typename T>
__device__ T in_order_of_positions(T sum, Lane lane) {
  unsigned holder = ALL_LANES;
#pragma unroll
  for (unsigned bit = 1; bit < WARP; bit *= 2) {
    const unsigned set = __ballot_sync(ALL_LANES, lane.has(bit));
    holder &= threadIdx.x & bit ? set : ~set;
  }
  return __shfl_sync(ALL_LANES, sum, __ffs(holder) - 1);
}

template <unsigned BATCH, typename Values, typename T, typename Load>
__device__ void multiply_slice(const PackedProduct<T>& job, unsigned index, const Slice& slice, Lane lane, Load x_of) {
  T sum = !__any_sync(ALL_LANES, lane.has(Lane::FAR)) ? sum_lane<unsigned short, false, BATCH, Values>(job, slice, lane, x_of)
                : __any_sync(ALL_LANES, slice.base != 0)    ? sum_lane<unsigned short, true, BATCH, Values>(job, slice, lane, x_of)
                                                            : sum_lane<unsigned, false, BATCH, Values>(job, slice, lane, x_of);
  const unsigned ends = __ballot_sync(ALL_LANES, lane.has(Lane::ENDS_ROW));
  if (ends == ALL_LANES) return job.finish(slice.row + lane.position(), sum);
  if (ends == 0) {
    sum = sum_over_lanes(sum, 1, WARP);
    if (job.packed.joints.join_one(index, sum) && threadIdx.x % WARP == 0) job.finish(slice.row, sum);
    return;
  }

  const T row_sum = scan_segments(in_order_of_positions(sum, lane), ends << 1);
  if (lane.has(Lane::ENDS_ROW)) job.finish(slice.row + __popc(ends & lanes_before(threadIdx.x % WARP)), row_sum);
}

__device__ inline Slice load_slice(const Slice* slice) {
  const uint4 words = __ldg(reinterpret_cast<const uint4*>(slice));
  return {words.x, words.y, words.z, words.w};
}

// A warp for each slice.
template <unsigned BATCH, typename Values, typename T>
__device__ void multiply(const PackedProduct<T>& job) {
  // A warp can start no other load before it has its slice's description, so an earlier block fetches that.
  constexpr unsigned LEAD = 4000, WARPS = THREADS / WARP;
  const unsigned index = uniform_warp_index(), later = index + LEAD;
  if (index >= job.packed.count) return;
  const Slice slice = load_slice(job.packed.slices + index);
  const Lane lane = job.packed.lane_of(index);
  if (threadIdx.x == 0 && later + WARPS <= job.packed.count) {
    prefetch_to_l2(job.packed.lanes + size_t{later} * WARP, job.packed.lanes + size_t{later + WARPS} * WARP);
    prefetch_to_l2(job.packed.slices + later, job.packed.slices + later + WARPS);
  }
  if (job.order != nullptr) prefetch_to_l1(job.order + slice.row);
  await_earlier_launch();
  multiply_slice<BATCH, Values>(job, index, slice, lane, [&](unsigned column) { return __ldg(job.product.x_row(column)); });
}

template <typename T>
struct HotProduct {
  PackedProduct<T> job;  // whose columns count through the copy, and then through x
  const T* copy;
  unsigned copied, shared;
};

// A block for each multiprocessor, which loads the hot elements once. Its warps take its slices as they come free.
template <typename Values, typename T>
__device__ void multiply_hot(const HotProduct<T>& hot) {
  // The most that the registers of so large a block hold.
  constexpr unsigned BATCH = 6;
  extern __shared__ double room[];
  __shared__ unsigned taken;
  await_earlier_launch();
  T* const near = reinterpret_cast<T*>(room);
  const PackedProduct<T>& job = hot.job;
  for (unsigned i = threadIdx.x; i < hot.shared; i += HOT_THREADS) near[i] = hot.copy[i];
  if (threadIdx.x == 0) taken = 0;
  __syncthreads();

  const auto take = [&] {
    return __shfl_sync(ALL_LANES, threadIdx.x % WARP == 0 ? atomicAdd(&taken, 1u) : 0, 0) * gridDim.x + blockIdx.x;
  };
  const auto x_of = [&](unsigned column) {
    const T* far = column < hot.copied ? hot.copy + column : job.product.x_row(column - hot.copied);
    return *(column < hot.shared ? near + column : far);
  };
  unsigned index = take();
  if (index >= job.packed.count) return;
  Slice slice = load_slice(job.packed.slices + index);
  Lane lane = job.packed.lane_of(index);
  while (index < job.packed.count) {
    const unsigned next = take(), loaded = min(next, job.packed.count - 1);
    const Slice next_slice = load_slice(job.packed.slices + loaded);
    const Lane next_lane = job.packed.lane_of(loaded);
    multiply_slice<BATCH, Values>(job, index, slice, lane, x_of);
    index = next, slice = next_slice, lane = next_lane;
  }
}

// The bounds leave each batch the registers that it needs, and no more.
#define SPMV(T, NAME, VALUES, BATCH, WARPS)                                               \
  extern "C" __global__ void __launch_bounds__(THREADS, resident_blocks(WARPS, THREADS)) \
      packed_##NAME##_##BATCH(const __grid_constant__ PackedProduct<T> job) {            \
    multiply<BATCH, VALUES<T>>(job);                                                     \
  }
#define EACH_FORM(T, SUFFIX, CODING, VALUES)                                                                                         \
  SPMV(T, SUFFIX##_##CODING, VALUES, 3, 64)                                                                                          \
  SPMV(T, SUFFIX##_##CODING, VALUES, 5, 48)                                                                                          \
  SPMV(T, SUFFIX##_##CODING, VALUES, 8, 32)                                                                                          \
  extern "C" __global__ void __launch_bounds__(HOT_THREADS, 1) hot_##SUFFIX##_##CODING(const __grid_constant__ HotProduct<T> job) { \
    multiply_hot<VALUES<T>>(job);                                                                                                    \
  }

EACH_PRECISION(EACH_FORM, whole, Whole)
EACH_PRECISION(EACH_FORM, coded, Coded)
EACH_PRECISION(EACH_FORM, same, Same)

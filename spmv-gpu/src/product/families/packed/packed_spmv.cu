// SpMV on the packed format.
#include "product/families/packed/packed.cuh"

template <typename T>
struct PackedProduct {
  Product<T> product;
  Packed<T> packed;
  T* carries;
  unsigned ahead;
};

// The sum of this lane's terms. A round of the loop uses only what the round before has loaded, so however the compiler
// orders it, the warp waits for memory once.
template <typename Index, unsigned BATCH, typename T>
__device__ T sum_lane(const PackedProduct<T>& job, const Slice& slice, Lane lane) {
  const unsigned leaders = __ballot_sync(ALL_LANES, lane.has(Lane::LEADS)), base = lane.base(slice);
  const Index* indices = reinterpret_cast<const Index*>(job.packed.indices);
  unsigned value_slot = slice.first_value + threadIdx.x % WARP;
  unsigned index_slot = slice.first_index * unsigned(4 / sizeof(Index)) + __popc(leaders << (WARP - 1 - threadIdx.x % WARP)) - 1;
  unsigned offsets[BATCH];
  T values[BATCH] = {}, xs[BATCH] = {}, sum = 0;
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
    for (unsigned i = 0; i < BATCH; ++i) sum += values[i] * xs[i];
  };

  int left = lane.length();
  load_offsets(left);
#pragma unroll 1
  for (bool goes_on = true; goes_on;) {
    add_terms();
#pragma unroll
    for (int i = 0; i < int{BATCH}; ++i) {
      values[i] = i < left ? __ldcs(job.packed.values + value_slot) : T(0);
      xs[i] = i < left ? __ldg(job.product.x_row(base + offsets[i])) : T(0);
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

template <unsigned BATCH, typename T>
__device__ void multiply_slice(const PackedProduct<T>& job, unsigned index, const Slice& slice, Lane lane) {
  const T sum = __any_sync(ALL_LANES, lane.has(Lane::WIDE)) ? sum_lane<unsigned, BATCH>(job, slice, lane) : sum_lane<unsigned short, BATCH>(job, slice, lane);
  const unsigned ends = __ballot_sync(ALL_LANES, lane.has(Lane::ENDS_ROW));
  if (ends == ALL_LANES) return job.product.finish(slice.row + lane.position(), 0, sum);

  const T row_sum = scan_segments(in_order_of_positions(sum, lane), ends << 1);
  if (lane.has(Lane::ENDS_ROW)) job.product.finish(slice.row + __popc(ends & lanes_before(threadIdx.x % WARP)), 0, row_sum);
  if (ends == 0 && threadIdx.x % WARP == WARP - 1) job.carries[index] = row_sum;
}

__device__ inline Slice load_slice(const Slice* slice) {
  const uint4 words = __ldg(reinterpret_cast<const uint4*>(slice));
  return {words.x, words.y, words.z, words.w};
}

template <typename T, unsigned BATCH, bool LOOP>
__device__ void multiply(const PackedProduct<T>& job) {
  unsigned index = uniform_warp_index();
  if (index >= job.packed.count) return;
  Slice slice = load_slice(job.packed.slices + index);
  Lane lane = job.packed.lane_of(index);
  if constexpr (LOOP) {
    const unsigned warps = gridDim.x * (blockDim.x / WARP);
    for (; index < job.packed.count; index += warps) {
      const unsigned next = index + warps < job.packed.count ? index + warps : index;
      const Slice next_slice = load_slice(job.packed.slices + next);
      const Lane next_lane = job.packed.lane_of(next);
      multiply_slice<BATCH>(job, index, slice, lane);
      slice = next_slice, lane = next_lane;
    }
  } else {
    const unsigned warps = blockDim.x / WARP, first = index + (job.ahead & ~1u) * warps;
    if (job.ahead != 0 && threadIdx.x == 0 && first + warps <= job.packed.count) {
      prefetch_to_l2(job.packed.lanes + size_t{first} * WARP, job.packed.lanes + size_t{first + warps} * WARP);
      if (job.ahead & 1) {
        prefetch_to_l2(job.packed.slices + first, job.packed.slices + first + warps);
      } else {
        if (first + job.ahead * warps + warps <= job.packed.count)
          prefetch_to_l2(job.packed.slices + first + job.ahead * warps, job.packed.slices + first + job.ahead * warps + warps);
        const Slice from = load_slice(job.packed.slices + first), to = load_slice(job.packed.slices + first + warps);
        prefetch_to_l2(job.packed.indices + from.first_index, job.packed.indices + to.first_index);
        prefetch_to_l2(job.packed.values + from.first_value, job.packed.values + min(to.first_value, from.first_value + 512 * warps));
      }
    }
    multiply_slice<BATCH>(job, index, slice, lane);
  }
}

#if __CUDA_ARCH__ < 800
#define BLOCKS(B) 4
#else
#define BLOCKS(B) B
#endif
#define SPMV(T, SUFFIX, V, BATCH, B, LOOP) \
  extern "C" __global__ void __launch_bounds__(256, BLOCKS(B)) packed_##SUFFIX##_##V(const PackedProduct<T> job) { multiply<T, BATCH, LOOP>(job); }

EACH_PRECISION(SPMV, 0, 5, 6, false)
EACH_PRECISION(SPMV, 1, 6, 5, false)
EACH_PRECISION(SPMV, 2, 3, 8, false)
EACH_PRECISION(SPMV, 3, 8, 4, false)
EACH_PRECISION(SPMV, 4, 12, 3, false)
EACH_PRECISION(SPMV, 5, 5, 5, true)
EACH_PRECISION(SPMV, 6, 8, 4, true)
EACH_PRECISION(SPMV, 7, 3, 6, true)

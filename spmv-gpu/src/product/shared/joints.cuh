// Joins the pieces of a long row, or of a group of rows, within the launch that sums them. joints.rs has the host's side.
//
// Each piece has a slot. A warp leaves its sums there, and the last of a few neighbours to arrive adds them up and goes
// on with the total, as in a tree. No warp waits for another, and the order of the terms is fixed.
#pragma once
#include "product/shared/product.cuh"

// The slots of one row or group are consecutive.
struct Cut {
  unsigned row, first, count;
};

template <typename T>
struct Joints {
  Cut* cuts;           // for each slot
  unsigned* arrivals;  // for each slot and panel; 0 between launches
  T* sums;

  // Whether this warp now has the total. `leave(slot)` stores its sums, and `collect(first, stride, count)` replaces
  // them by those of these slots. The whole warp must call it.
  template <unsigned FAN, typename Leave, typename Collect>
  __device__ bool join(unsigned slot, Leave leave, Collect collect) const {
    const Cut cut = cuts[slot];
    for (unsigned own = slot - cut.first, stride = 1; stride < cut.count; stride *= FAN) {
      const unsigned base = own - own % (stride * FAN), members = min(FAN, (cut.count - base + stride - 1) / stride);
      if (members > 1) {
        leave(cut.first + own);
        __syncwarp();
        // No other node of the tree has the same second member.
        unsigned* const counter = arrivals + size_t{cut.first + base + stride} * gridDim.y + blockIdx.y;
        unsigned before = 0;
        // A full fence would also empty the multiprocessor's cache of X.
        if (threadIdx.x % WARP == 0) asm volatile("atom.release.gpu.global.inc.u32 %0, [%1], %2;" : "=r"(before) : "l"(counter), "r"(members - 1) : "memory");
        if (__shfl_sync(ALL_LANES, before, 0) != members - 1) return false;
        if (threadIdx.x % WARP == 0) asm volatile("fence.acq_rel.gpu;" ::: "memory");
        __syncwarp();
        collect(cut.first + base, stride, members);
      }
      own = base;
    }
    return true;
  }

  // For one sum, which every lane has.
  __device__ bool join_one(unsigned slot, T& sum) const {
    const unsigned lane = threadIdx.x % WARP;
    const auto leave = [&](unsigned own) {
      if (lane == 0) __stcg(sums + own, sum);
    };
    return join<WARP>(slot, leave, [&](unsigned first, unsigned stride, unsigned count) {
      sum = sum_over_lanes(lane < count ? __ldcg(sums + first + lane * stride) : T(0), 1, WARP);
    });
  }

  // For COUNT sums in each lane.
  template <typename Sum, unsigned COUNT>
  __device__ bool join_each(unsigned slot, Sum (&own)[COUNT]) const {
    const auto place = [&](unsigned slot) { return sums + (size_t{slot} * gridDim.y + blockIdx.y) * COUNT * WARP + threadIdx.x % WARP; };
    const auto leave = [&](unsigned slot) {
#pragma unroll
      for (unsigned i = 0; i < COUNT; ++i) __stcg(place(slot) + i * WARP, T(own[i]));
    };
    return join<8>(slot, leave, [&](unsigned first, unsigned stride, unsigned count) {
#pragma unroll
      for (unsigned i = 0; i < COUNT; ++i) own[i] = 0;
#pragma unroll 2
      for (unsigned member = 0; member < count; ++member) {
#pragma unroll
        for (unsigned i = 0; i < COUNT; ++i) own[i] += __ldcg(place(first + member * stride) + i * WARP);
      }
    });
  }
};

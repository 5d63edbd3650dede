// Numbers that are their own flags: a place holds all ones until its number has been posted, so no fence is needed.
#pragma once
#include "product/shared/product.cuh"

template <typename T>
__device__ T absent();
template <>
__device__ inline float absent() { return __int_as_float(-1); }
template <>
__device__ inline double absent() { return __longlong_as_double(-1); }

__device__ inline bool is_absent(unsigned number) { return number == PADDING; }
__device__ inline bool is_absent(float number) { return __float_as_int(number) == -1; }
__device__ inline bool is_absent(double number) { return __double2hiint(number) == -1; }

// A NaN of the caller's may have just those bits, and must become another.
template <typename T>
__device__ T present(T number) { return is_absent(number) ? T(NAN) : number; }

// In the device's memory.
#define POLLING(T, SUFFIX, REGISTER)                                                               \
  __device__ inline T peek(const T* place) {                                                       \
    T number;                                                                                      \
    asm volatile("ld.relaxed.gpu.global." SUFFIX " %0, [%1];" : "=" REGISTER(number) : "l"(place));       \
    return number;                                                                                 \
  }                                                                                                \
  __device__ inline void post(T* place, T number) {                                                \
    asm volatile("st.relaxed.gpu.global." SUFFIX " [%0], %1;" ::"l"(place), REGISTER(number) : "memory"); \
  }

POLLING(unsigned, "u32", "r")
POLLING(float, "f32", "f")
POLLING(double, "f64", "d")

// The same in a block's shared memory. Relaxed loads and stores would make a solve about a sixth faster, but there they
// compile to plain ones, which compute-sanitizer reports as races.
__device__ inline unsigned peek_near(unsigned* place) { return atomicOr(place, 0); }
__device__ inline float peek_near(float* place) { return __uint_as_float(peek_near(reinterpret_cast<unsigned*>(place))); }
__device__ inline double peek_near(double* place) {
  return __longlong_as_double(atomicCAS(reinterpret_cast<unsigned long long*>(place), ~0ull, ~0ull));
}

template <typename T>
__device__ void post_near(T* place, T number) { atomicExch(place, number); }
template <>
__device__ inline void post_near(double* place, double number) {
  atomicExch(reinterpret_cast<unsigned long long*>(place), __double_as_longlong(number));
}

template <typename T>
__device__ T wait_for(const T* place) {
  T number = peek(place);
  while (is_absent(number)) number = peek(place);
  return number;
}

// Numbers the blocks in the order in which they start, and after `last` from 0 again. A block that waits only for
// lower numbers waits only for blocks that are running, however the device schedules them. It is also a barrier.
__device__ inline unsigned take_ticket(unsigned* counter, unsigned last = ~0u) {
  __shared__ unsigned ticket;
  if (threadIdx.x == 0) ticket = atomicInc(counter, last);
  __syncthreads();
  return ticket;
}

// A Krylov method's passes over its vectors. vectors.rs says what each computes, and passes.rs launches them.
#include "cg/course.cuh"
#include "product/shared/product.cuh"

// As in passes.rs.
constexpr unsigned THREADS = 256, EACH = 4;

struct Number {
  double times;
  const double* numerator;  // either may be null
  const double* denominator;

  __device__ double operator*() const {
    const double upper = numerator == nullptr ? times : times * *numerator;
    return denominator == nullptr ? upper : upper / *denominator;
  }
};

// Where a pass's sums go: to `sums`, or if that is null, to the course.
struct Target {
  double* sums;
  Course* course;
  unsigned events;
};

template <typename T>
struct Passing {
  Target target;
  double2* partials;  // of each block
  unsigned* arrivals;
  Number factors[2];
  const T* read[2];
  T* written[2];
  unsigned len;
};

// All loads of a thread's elements are under way before any is used. It goes from the end, since a product goes from
// the start, and the cache still has what the launch before touched last.
template <typename Load, typename Work>
__device__ void for_each(unsigned len, Load load, Work work) {
  const unsigned chunks = (len + THREADS * EACH - 1) / (THREADS * EACH);
  for (unsigned chunk = blockIdx.x; chunk < chunks; chunk += gridDim.x) {
    const unsigned first = (chunks - 1 - chunk) * THREADS * EACH + threadIdx.x;
    decltype(load(0)) loaded[EACH];
#pragma unroll
    for (unsigned i = 0; i < EACH; ++i) {
      if (first + i * THREADS < len) loaded[i] = load(first + i * THREADS);
    }
#pragma unroll
    for (unsigned i = 0; i < EACH; ++i) {
      if (first + i * THREADS < len) work(first + i * THREADS, loaded[i]);
    }
  }
}

// Only the first warp gets the sums.
__device__ double2 sum_over_block(double2 own) {
  __shared__ double2 of_warps[THREADS / WARP];
  own = {sum_over_lanes(own.x, 1, WARP), sum_over_lanes(own.y, 1, WARP)};
  if (threadIdx.x % WARP == 0) of_warps[threadIdx.x / WARP] = own;
  __syncthreads();
  own = of_warps[threadIdx.x % (THREADS / WARP)];
  return {sum_over_lanes(own.x, 1, THREADS / WARP), sum_over_lanes(own.y, 1, THREADS / WARP)};
}

// The last block to arrive adds those of all blocks in a fixed order, so the bits never vary.
template <unsigned COUNT, typename T>
__device__ void deliver(const Passing<T>& job, double2 own) {
  own = sum_over_block(own);
  bool is_last = false;
  if (threadIdx.x == 0) {
    job.partials[blockIdx.x] = own;
    __threadfence();
    is_last = atomicInc(job.arrivals, gridDim.x - 1) == gridDim.x - 1;
    __threadfence();
  }
  if (!__syncthreads_or(is_last)) return;
  own = {};
  for (unsigned block = threadIdx.x; block < gridDim.x; block += THREADS) {
    const double2 partial = __ldcg(job.partials + block);
    own.x += partial.x, own.y += partial.y;
  }
  own = sum_over_block(own);
  if (threadIdx.x != 0) return;
  if (job.target.sums == nullptr) return job.target.course->take(job.target.events, own.x, COUNT == 2 ? own.y : own.x);
  job.target.sums[0] = own.x;
  if (COUNT == 2) job.target.sums[1] = own.y;
}

template <typename T>
struct Elements {
  T first, second, third, weight;
};

// Without a second vector, it is the sum of the first.
template <typename T>
__device__ void dot(const Passing<T>& job) {
  double sum = 0;
  for_each(
      job.len, [&](unsigned at) { return Elements<T>{job.read[0][at], job.read[1] == nullptr ? T(1) : job.read[1][at]}; },
      [&](unsigned, Elements<T> own) { sum += double(own.first) * own.second; });
  deliver<1>(job, {sum, 0});
}

template <typename T>
__device__ void descend(const Passing<T>& job) {
  const T *const q = job.read[0], *const weights = job.read[1], step = *job.factors[0];
  T* const r = job.written[0];
  double2 sums{};
  for_each(
      job.len, [&](unsigned at) { return Elements<T>{r[at], __ldcs(q + at), 0, weights == nullptr ? T(1) : weights[at]}; },
      [&](unsigned at, Elements<T> own) {
        const double left = r[at] = step == T(0) ? own.first : own.first - step * own.second;
        sums.x += left * left, sums.y += left * (own.weight * left);
      });
  deliver<2>(job, sums);
}

template <typename T>
__device__ void advance(const Passing<T>& job) {
  const T *const z = job.read[0], *const weights = job.read[1], step = *job.factors[0], turn = *job.factors[1];
  T *const x = job.written[0], *const p = job.written[1];
  for_each(
      job.len, [&](unsigned at) { return Elements<T>{__ldcs(x + at), p[at], z[at], weights == nullptr ? T(1) : weights[at]}; },
      [&](unsigned at, Elements<T> own) {
        if (step != T(0)) __stcs(x + at, own.first + step * own.second);
        p[at] = own.weight * own.third + (turn == T(0) ? T(0) : turn * own.second);
      });
}

// By the factor, or else by each element of a second vector.
template <typename T>
__device__ void scale(const Passing<T>& job) {
  const T factor = *job.factors[0];
  for_each(
      job.len, [&](unsigned at) { return Elements<T>{job.read[0][at], job.read[1] == nullptr ? factor : job.read[1][at]}; },
      [&](unsigned at, Elements<T> own) { job.written[0][at] = own.second * own.first; });
}

// The bits of magnitudes are in their order, with NaN last. The sum starts as 0.
template <typename T>
__device__ void largest(const Passing<T>& job) {
  unsigned long long most = 0;
  for_each(job.len, [&](unsigned at) { return job.read[0][at]; }, [&](unsigned, T own) { most = max(most, __double_as_longlong(own) & ~0ull >> 1); });
  for (unsigned distance = 1; distance < WARP; distance *= 2) most = max(most, __shfl_xor_sync(ALL_LANES, most, distance));
  if (threadIdx.x % WARP == 0) atomicMax(reinterpret_cast<unsigned long long*>(job.target.sums), most);
}

#define PASS(T, SUFFIX, NAME)                                                                             \
  extern "C" __global__ void __launch_bounds__(THREADS, 4) pass_##NAME##_##SUFFIX(const Passing<T> job) { \
    await_earlier_launch();                                                                               \
    admit_later_launch();                                                                                 \
    NAME(job);                                                                                            \
  }

EACH_PRECISION(PASS, dot)
EACH_PRECISION(PASS, descend)
EACH_PRECISION(PASS, advance)
EACH_PRECISION(PASS, scale)
EACH_PRECISION(PASS, largest)

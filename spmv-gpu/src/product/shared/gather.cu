// Moves elements by an index. gather.rs has the host's side.
#include "product/shared/product.cuh"

template <typename T>
struct Moving {
  const unsigned* index;
  const T* from;
  T* to;
  size_t count, from_step, to_step;
};

#define MOVE(T, SUFFIX, ...)                                                             \
  extern "C" __global__ void gather_##SUFFIX(const Moving<T> job) {                      \
    admit_later_launch();                                                                \
    await_earlier_launch();                                                              \
    const size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x;                      \
    if (i >= job.count) return;                                                          \
    const unsigned source = job.index[i];                                                \
    job.to[i * job.to_step] = source == PADDING ? T(0) : job.from[source * job.from_step]; \
  }                                                                                      \
  extern "C" __global__ void spread_##SUFFIX(const Moving<T> job) {                      \
    const size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x;                      \
    if (i < job.count) job.to[job.index[i] * job.to_step] = job.from[i * job.from_step]; \
  }

EACH_PRECISION(MOVE)

// Lists a matrix's different values, if they are few.
#include "product/families/packed/dictionary.cuh"

template <typename T>
struct Listing {
  Dictionary dictionary;
  const T* values;
  T* table;
  unsigned count, stride;
};

// An idle lane multiplies 0 by a value of the table, so that must be finite.
template <typename T>
__device__ void list(const Listing<T>& job) {
  if (job.dictionary.has_given_up()) return;
#pragma unroll 4
  for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < job.count; i += gridDim.x * blockDim.x) {
    const T value = job.values[i * job.stride];
    if (!isfinite(value)) return job.dictionary.give_up();
    job.dictionary.insert(key_of(value), [&](unsigned number) { job.table[number] = value; });
  }
}

#define LIST(T, SUFFIX, ...) \
  extern "C" __global__ void list_values_##SUFFIX(const Listing<T> job) { list(job); }

EACH_PRECISION(LIST)

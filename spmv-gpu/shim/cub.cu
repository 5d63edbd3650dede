// CUB's and Thrust's device-wide algorithms, which only C++ can launch. Each returns a cudaError_t. As in CUB, a
// call with null `scratch` only sets `bytes`.
#include <thrust/execution_policy.h>
#include <thrust/sort.h>

#include <algorithm>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>
#include <new>

using u32 = unsigned int;
using u64 = unsigned long long;

// Sorts on the low `bits`. Afterwards `buffers[0]` has the keys, and `buffers[1]` is the other one.
extern "C" int spmv_cub_sort(void* scratch, size_t* bytes, u64** buffers, u32 count, int bits, cudaStream_t stream) {
  cub::DoubleBuffer<u64> keys(buffers[0], buffers[1]);
  const cudaError_t status = cub::DeviceRadixSort::SortKeys(scratch, *bytes, keys, count, 0, bits, stream);
  buffers[0] = keys.Current();
  buffers[1] = keys.Alternate();
  return status;
}

// The same for keys whose low 32 bits come first in a buffer, and whose next 16 start at its word `high_at`. Each part
// carries the other through its passes.
extern "C" int spmv_cub_sort_split(void* scratch, size_t* bytes, u64** buffers, u32 count, int bits, u32 high_at,
                                   cudaStream_t stream) {
  using u16 = unsigned short;
  cub::DoubleBuffer<u32> low(reinterpret_cast<u32*>(buffers[0]), reinterpret_cast<u32*>(buffers[1]));
  cub::DoubleBuffer<u16> high(reinterpret_cast<u16*>(buffers[0] + high_at), reinterpret_cast<u16*>(buffers[1] + high_at));
  size_t low_bytes = *bytes, high_bytes = *bytes;
  cudaError_t status = cub::DeviceRadixSort::SortPairs(scratch, low_bytes, low, high, count, 0, std::min(bits, 32), stream);
  if (status == cudaSuccess && bits > 32) {
    status = cub::DeviceRadixSort::SortPairs(scratch, high_bytes, high, low, count, 0, bits - 32, stream);
  }
  *bytes = std::max(low_bytes, high_bytes);
  if (low.selector == 1) std::swap(buffers[0], buffers[1]);
  return status;
}

// The buffers are the keys, as much room again, the values and room for those. Afterwards the first has the keys; the
// values have moved to their other buffer if the keys have.
extern "C" int spmv_cub_sort_pairs(void* scratch, size_t* bytes, u32** buffers, u32 count, int bits, cudaStream_t stream) {
  cub::DoubleBuffer<u32> keys(buffers[0], buffers[1]), values(buffers[2], buffers[3]);
  const cudaError_t status = cub::DeviceRadixSort::SortPairs(scratch, *bytes, keys, values, count, 0, bits, stream);
  buffers[0] = keys.Current();
  return status;
}

extern "C" int spmv_cub_unique(void* scratch, size_t* bytes, const u64* keys, u64* distinct, u64* kept, u32 count,
                               cudaStream_t stream) {
  return cub::DeviceSelect::Unique(scratch, *bytes, keys, distinct, kept, count, stream);
}

extern "C" int spmv_cub_exclusive_sum(void* scratch, size_t* bytes, int* terms, u32 count, cudaStream_t stream) {
  return cub::DeviceScan::ExclusiveSum(scratch, *bytes, terms, terms, count, stream);
}

namespace {
// Hands out memory that is already there, so that Thrust allocates nothing inside its time.
struct Arena {
  using value_type = char;
  char* next;
  size_t left;

  char* allocate(std::ptrdiff_t wanted) {
    const size_t bytes = (size_t(wanted) + 255) / 256 * 256;
    if (bytes > left) throw std::bad_alloc();
    next += bytes;
    left -= bytes;
    return next - bytes;
  }
  void deallocate(char*, size_t) {}
};
}  // namespace

// In place. `scratch` has room for the keys, and for what CUB's sort needs.
extern "C" int spmv_thrust_sort(void* scratch, size_t bytes, u64* keys, u32 count, cudaStream_t stream) try {
  Arena arena{static_cast<char*>(scratch), bytes};
  thrust::sort(thrust::cuda::par_nosync(arena).on(stream), keys, keys + count);
  return cudaSuccess;
} catch (const thrust::system_error& error) {
  return error.code().value();
} catch (...) {
  return cudaErrorMemoryAllocation;
}

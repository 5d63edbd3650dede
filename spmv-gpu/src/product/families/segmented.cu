// Segmented SpMV (after Baxter's ModernGPU). A warp takes a tile, and each lane consecutive entries of it.
#include "product/shared/slots.cuh"

// Matches segmented.rs.
constexpr unsigned THREADS = 128;

template <typename T>
struct Segments {
  Product<T> product;              // whose columns and values are the slots
  const unsigned short* row_ends;  // a bit for each entry of each lane
  const unsigned* first_rows;      // of each tile, counting only rows that have entries
  const unsigned* filled_rows;     // those rows' numbers, or null if no row is empty
  T* carries;
  unsigned tiles;
};

template <typename T, unsigned VALUES>
__device__ void multiply(const Segments<T>& job) {
  __shared__ T all_sums[THREADS / WARP][WARP * VALUES];
  const unsigned tile = warp_index(), lane = threadIdx.x % WARP;
  if (tile >= job.tiles) return;
  const unsigned ends = __ldcs(job.row_ends + tile * WARP + lane), first_row = __ldg(job.first_rows + tile);
  const Terms<T, VALUES> terms(job.product, size_t{tile} * WARP * VALUES + lane, WARP, VALUES);

  // Each lane sums its entries, and lists each row that it finishes after those of the lanes before it.
  const unsigned finished = scan_segments(unsigned(__popc(ends)), 0);
  T* const sums = all_sums[threadIdx.x / WARP];
  T* const own_sums = sums + finished - __popc(ends);
  T* next = own_sums;
  T sum = 0;
#pragma unroll
  for (unsigned i = 0; i < VALUES; ++i) {
    sum += terms[i];
    if (ends >> i & 1) *next++ = sum, sum = 0;
  }

  // A lane's first row also gets what the lanes before it left open.
  const T open_sum = scan_segments(sum, __ballot_sync(ALL_LANES, ends != 0));
  const T inherited = __shfl_up_sync(ALL_LANES, open_sum, 1);
  if (ends != 0 && lane > 0) *own_sums += inherited;
  if (lane == WARP - 1 && job.carries != nullptr) job.carries[tile] = open_sum;
  __syncwarp();

  // Adjacent lanes write adjacent rows.
  const unsigned rows = __shfl_sync(ALL_LANES, finished, WARP - 1);
  for (unsigned i = lane; i < rows; i += WARP) {
    const unsigned row = job.filled_rows == nullptr ? first_row + i : __ldcs(job.filled_rows + first_row + i);
    job.product.finish_scattered(row, sums[i]);
  }
}

template <typename T>
struct Filling {
  Copying<T> copying;
  unsigned entries, values;
};

// A thread for each slot. A tile is stored transposed, so that the lanes' loads coalesce.
template <typename T>
__device__ void fill(const Filling<T>& job) {
  const unsigned slot = blockIdx.x * blockDim.x + threadIdx.x, within = slot % (WARP * job.values);
  if (slot - within >= job.entries) return;
  const unsigned entry = slot - within + within % WARP * job.values + within / WARP;
  job.copying.put(slot, entry < job.entries ? entry : PADDING);
}

#define FILL(T, SUFFIX, ...) \
  extern "C" __global__ void fill_##SUFFIX(const Filling<T> job) { fill(job); }
#define SEGMENTED(T, SUFFIX, VALUES)                                                                     \
  extern "C" __global__ void __launch_bounds__(THREADS) segmented_##SUFFIX##_##VALUES(const Segments<T> job) { \
    multiply<T, VALUES>(job);                                                                            \
  }

EACH_PRECISION(FILL)
EACH_PRECISION(SEGMENTED, 4)
EACH_PRECISION(SEGMENTED, 6)
EACH_PRECISION(SEGMENTED, 8)
EACH_PRECISION(SEGMENTED, 10)
EACH_PRECISION(SEGMENTED, 12)
EACH_PRECISION(SEGMENTED, 16)

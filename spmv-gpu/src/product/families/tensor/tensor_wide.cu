// SpMM in f32 on the tensor kernel's format, for wide X. The tensor cores would need f64 to be lossless, so here the
// lanes lie across the columns, and each keeps sums for all eight rows.
#include "product/families/tensor/tensor.cuh"
#include "product/shared/pack.cuh"

// As in mod.rs.
constexpr unsigned THREADS = 128;

template <typename T, unsigned WIDTH>
__device__ void multiply(const TensorProduct<T>& job) {
  using Columns = Pack<T, WIDTH>;
  // A step's block of the matrix, from which one load gives every lane four values.
  __shared__ Pack<T, 4> all_blocks[THREADS / WARP][WARP / 4];
  await_earlier_launch();
  const unsigned index = uniform_warp_index(), lane = threadIdx.x % WARP, column = (blockIdx.y * WARP + lane) * WIDTH;
  if (index >= job.blocks.count) return;
  const Piece piece = load_piece(job.blocks.pieces + index);
  const T* const x = Columns::start(job.product, column);
  Pack<T, 4>* const block = all_blocks[threadIdx.x / WARP];

  struct Step {
    unsigned mask;
    T value;
    Columns xs[BREADTH];
  };
  unsigned slot = piece.first_value;
  uint2 chunk = job.blocks.chunk_of(piece, 0), next_chunk = job.blocks.chunk_of(piece, CHUNK);
  const auto load = [&](unsigned number, Step& step) {
    step.mask = __shfl_sync(ALL_LANES, chunk.x, number * BREADTH);
    step.value = step.mask >> lane & 1 ? __ldcs(job.blocks.values + (slot + __popc(step.mask & lanes_before(lane)))) : T(0);
    slot += __popc(step.mask);
#pragma unroll
    for (unsigned j = 0; j < BREADTH; ++j) {
      const unsigned row = __shfl_sync(ALL_LANES, chunk.y, number * BREADTH + j);
      if (step.mask >> j * HEIGHT) step.xs[j] = Columns::load(x + size_t{row} * job.product.x_row_step);
    }
  };
  T sums[HEIGHT * WIDTH] = {};
  const auto add = [&](const Step& step) {
    if (step.mask == 0) return;
    __syncwarp();
    block[lane / 4].at[lane % 4] = step.value;
    __syncwarp();
#pragma unroll
    for (unsigned quarter = 0; quarter < WARP / 4; ++quarter) {
      if ((step.mask >> 4 * quarter & 0xf) == 0) continue;
      const Pack<T, 4> values = block[quarter];
#pragma unroll
      for (unsigned bit = 4 * quarter; bit < 4 * quarter + 4; ++bit) {
#pragma unroll
        for (unsigned i = 0; i < WIDTH; ++i) {
          if (step.mask >> bit & 1) sums[bit % HEIGHT * WIDTH + i] += values.at[bit % 4] * step.xs[bit / HEIGHT].at[i];
        }
      }
    }
  };

  Step even{}, odd{};
  load(0, even);
#pragma unroll 1
  for (unsigned number = 0; number < piece.steps; number += 2) {
    load(number + 1, odd);
    add(even);
    if ((number + 2) % CHUNK == 0) chunk = next_chunk, next_chunk = job.blocks.chunk_of(piece, number + 2 + CHUNK);
    load(number + 2, even);
    add(odd);
  }

  if (piece.is_cut() && !job.blocks.joints.join_each(piece.slot(), sums)) return;
  const unsigned first_row = job.blocks.first_row(piece);
#pragma unroll
  for (unsigned row = 0; row < HEIGHT; ++row) {
    Columns pack;
    pack.each([&](T& sum, unsigned i) { sum = sums[row * WIDTH + i]; });
    if (first_row + row < job.product.rows) pack.finish(job.product, job.target_of(first_row + row), column);
  }
}

#define WIDE(T, NAME, WIDTH, ...) \
  extern "C" __global__ void __launch_bounds__(THREADS, 5) NAME(const __grid_constant__ TensorProduct<T> job) { multiply<T, WIDTH>(job); }

EACH_WIDTH(WIDE, float, wide_f32)

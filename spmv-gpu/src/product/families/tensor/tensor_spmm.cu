// SpMM on the f64 tensor cores. Each step multiplies four rows of X, transposed, by a block of the matrix, so
// that a warp loads a row of X once for eight rows of Y and broadcasts nothing. The grid's y dimension counts the
// panels of columns.
#include "product/families/tensor/tensor.cuh"
#include "product/shared/generation.cuh"
#include "product/shared/pack.cuh"

#if SINCE_AMPERE
// The PTX manual's fragments for `mma` in f64 give lane 4 g + t these elements. Of X: row t of the four, in column g of
// each tile. Of the block: row g, column t. Of the sums: rows 2 t and 2 t + 1, in column g of each tile.
template <unsigned TILES>
__device__ void multiply_block(double (&sums)[TILES][2], const double (&xs)[TILES], double value) {
  // Only Hopper and later take two tiles at once.
  if constexpr (TILES == 1 || !SINCE_HOPPER) {
#pragma unroll
    for (unsigned i = 0; i < TILES; ++i) {
      asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
          : "+d"(sums[i][0]), "+d"(sums[i][1])
          : "d"(xs[i]), "d"(value));
    }
  } else {
#pragma unroll
    for (unsigned i = 0; i < TILES; i += 2) {
      asm("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
          : "+d"(sums[i][0]), "+d"(sums[i][1]), "+d"(sums[i + 1][0]), "+d"(sums[i + 1][1])
          : "d"(xs[i]), "d"(xs[i + 1]), "d"(value));
    }
  }
}
#endif

// One lane's part of a panel with TILES tiles of eight columns. It loads WIDTH columns at once.
template <typename T, unsigned TILES, unsigned WIDTH, unsigned BATCH>
struct Panel {
  using Columns = Pack<T, WIDTH>;
  // Wide loads go a quarter of the warp at a time, so those lanes load one row of X, and pass it to where it belongs.
  static constexpr bool PASSES = WIDTH > 1;
  static constexpr unsigned PACKS = TILES / WIDTH;

  const TensorProduct<T>& job;
  const Piece piece;
  const unsigned quad = threadIdx.x % WARP / BREADTH, member = threadIdx.x % BREADTH;
  double sums[TILES][2] = {};

  __device__ unsigned column_of(unsigned pack, unsigned quad) const { return (blockIdx.y * TILES + pack * WIDTH) * HEIGHT + quad * WIDTH; }

#if SINCE_AMPERE
  __device__ uint2 load_chunk(unsigned first) const { return job.blocks.chunk_of(piece, first); }

  // Also multiplies X by the zeros of each block.
  __device__ void sum_blocks() {
    const unsigned bit = entry_bit(quad, member), lane = threadIdx.x % WARP;
    const T* starts[PACKS];
#pragma unroll
    for (unsigned j = 0; j < PACKS; ++j) starts[j] = Columns::start(job.product, column_of(j, PASSES ? lane % 8 : quad));
    const unsigned below = bit - 1;
    unsigned slot = piece.first_value;
    uint2 chunk = load_chunk(0), next = load_chunk(CHUNK);
    T values[BATCH] = {};
    Columns xs[BATCH][PACKS] = {};
    const auto load_batch = [&](unsigned step) {
#pragma unroll
      for (unsigned i = 0; i < BATCH; ++i) {
        const unsigned holder = (step + i) * BREADTH, mask = __shfl_sync(ALL_LANES, chunk.x, holder);
        const unsigned row = __shfl_sync(ALL_LANES, chunk.y, holder + (PASSES ? lane / 8 : member));
        values[i] = mask & bit ? __ldcs(job.blocks.values + (slot + __popc(mask & below))) : T(0);
        slot += __popc(mask);
#pragma unroll
        for (unsigned j = 0; j < PACKS; ++j) xs[i][j] = Columns::load(starts[j] + size_t{row} * job.product.x_row_step);
      }
    };
    const auto add_batch = [&] {
#pragma unroll
      for (unsigned i = 0; i < BATCH; ++i) {
        double wide[TILES];
#pragma unroll
        for (unsigned tile = 0; tile < TILES; ++tile) {
          const T x = xs[i][tile / WIDTH].at[tile % WIDTH];
          wide[tile] = PASSES ? __shfl_sync(ALL_LANES, x, member * 8 + quad) : x;
        }
        multiply_block(sums, wide, values[i]);
      }
    };

    // A round uses only what the round before has loaded, so however the compiler orders it, the warp waits once.
#pragma unroll 1
    for (unsigned step = 0; step < piece.steps; step += BATCH) {
      add_batch();
      load_batch(step);
      if ((step + BATCH) % CHUNK == 0) chunk = next, next = load_chunk(step + BATCH + CHUNK);
    }
    add_batch();
  }
#endif

  // Multiplies only the stored entries, without the tensor cores.
  __device__ void sum_entries() {
#pragma unroll
    for (unsigned tile = 0; tile < TILES; ++tile) sums[tile][0] = sums[tile][1] = 0;
    unsigned slot = piece.first_value;
#pragma unroll 1
    for (size_t column = size_t{piece.first_step} * BREADTH; column < (size_t{piece.first_step} + piece.steps) * BREADTH; ++column) {
      const unsigned rows = job.blocks.masks[column / BREADTH] >> column % BREADTH * HEIGHT & 0xff;
#pragma unroll
      for (unsigned half = 0; half < 2; ++half) {
        const unsigned bit = entry_bit(2 * member + half, 0);
        if ((rows & bit) == 0) continue;
        const double value = job.blocks.values[slot + __popc(rows & (bit - 1))];
#pragma unroll
        for (unsigned j = 0; j < PACKS; ++j) {
          Columns::of_x(job.product, job.blocks.columns[column], column_of(j, quad)).each([&](T x, unsigned i) { sums[j * WIDTH + i][half] += value * x; });
        }
      }
      slot += __popc(rows);
    }
  }

  __device__ void sum() {
#if SINCE_AMPERE
    // A zero times anything in X that is not finite leaves a NaN, which the entries alone might not.
    sum_blocks();
    bool has_nan = false;
#pragma unroll
    for (unsigned tile = 0; tile < TILES; ++tile) has_nan |= isnan(sums[tile][0]) | isnan(sums[tile][1]);
    if (!has_nan) return;
#endif
    sum_entries();
  }

  __device__ void finish() {
    if (piece.is_cut() && !job.blocks.joints.join_each(piece.slot(), reinterpret_cast<double(&)[2 * TILES]>(sums))) return;
    const unsigned first_row = job.blocks.first_row(piece) + 2 * member;
#pragma unroll
    for (unsigned half = 0; half < 2; ++half) {
      if (first_row + half >= job.product.rows) return;
      const unsigned target = job.target_of(first_row + half);
#pragma unroll
      for (unsigned j = 0; j < PACKS; ++j) {
        Columns pack;
        pack.each([&](T& sum, unsigned i) { sum = T(sums[j * WIDTH + i][half]); });
        pack.finish(job.product, target, column_of(j, quad));
      }
    }
  }
};

// Fetches what a later block needs of the matrix. A warp with a few steps would spend most of its life waiting for it.
template <typename T>
__device__ void prefetch(const Blocks<T>& blocks, unsigned index, unsigned lead) {
  constexpr unsigned MOST_STEPS = 64, MOST_VALUES = 768;
  const unsigned warps = blockDim.x / WARP, first = index + lead;
  if (first + lead + warps >= blocks.count) return;
  prefetch_to_l2(blocks.pieces + first + lead, blocks.pieces + first + lead + warps);
  const Piece from = load_piece(blocks.pieces + first), to = load_piece(blocks.pieces + first + warps);
  const size_t end = min(to.first_step, from.first_step + MOST_STEPS * warps);
  prefetch_to_l2(blocks.masks + from.first_step, blocks.masks + end);
  prefetch_to_l2(blocks.columns + size_t{from.first_step} * BREADTH, blocks.columns + end * BREADTH);
  prefetch_to_l2(blocks.values + from.first_value, blocks.values + min(to.first_value, from.first_value + MOST_VALUES * warps));
}

template <typename T, unsigned TILES, unsigned WIDTH, unsigned BATCH>
__device__ void multiply(const TensorProduct<T>& job) {
  const unsigned index = uniform_warp_index();
  if (index >= job.blocks.count) return;
  Panel<T, TILES, WIDTH, BATCH> panel{job, load_piece(job.blocks.pieces + index)};
  if (job.lead != 0 && threadIdx.x == 0) prefetch(job.blocks, index, job.lead);
  if (job.order != nullptr && !panel.piece.is_cut()) prefetch_to_l1(job.order + panel.piece.target);
  await_earlier_launch();
  panel.sum();
  __syncwarp();
  panel.finish();
}

// The bounds leave each form the registers that it needs, and no more.
#define SPMM(T, NAME, WIDTH, TILES, BATCH, WARPS)                                      \
  extern "C" __global__ void __launch_bounds__(256, resident_blocks(WARPS, 256))       \
      NAME(const __grid_constant__ TensorProduct<T> job) {                             \
    multiply<T, TILES, (WIDTH) <= TILES ? (WIDTH) : 1, BATCH>(job);                    \
  }
#define BOTH_WIDTHS(T, SUFFIX, TILES, BATCH, WARPS) EACH_WIDTH(SPMM, T, tensor_##SUFFIX##_##TILES##_##BATCH, TILES, BATCH, WARPS)

EACH_PRECISION(BOTH_WIDTHS, 1, 4, 48)
EACH_PRECISION(BOTH_WIDTHS, 1, 8, 32)
EACH_PRECISION(BOTH_WIDTHS, 2, 4, 32)
EACH_PRECISION(BOTH_WIDTHS, 4, 4, 24)

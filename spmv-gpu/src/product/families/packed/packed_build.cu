// Makes the packed format from a CSR, with a warp for each slice.
#include "product/families/packed/dictionary.cuh"
#include "product/families/packed/packed.cuh"

// The columns of a CSR from `first_column` on.
struct Band {
  const unsigned* offsets;
  const unsigned* columns;
  unsigned first_column;

  // The first entry of `row` whose column is at least `column`, or else the row's end.
  __device__ unsigned entry_from(unsigned row, unsigned column) const {
    const unsigned first = offsets[row] - offsets[0], end = offsets[row + 1] - offsets[0];
    return column == 0 ? first : first_where(first, end, [&](unsigned entry) { return columns[entry] >= column; });
  }
};

struct Measuring {
  Band band;
  unsigned* lengths;
  unsigned rows, end_column;
};

// Counts the entries that each row has in a band.
extern "C" __global__ void measure_band(const Measuring job) {
  const unsigned row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row < job.rows) job.lengths[row] = job.band.entry_from(row, job.end_column) - job.band.entry_from(row, job.band.first_column);
}

template <typename T>
struct Packing {
  Packed<T> packed;
  Band band;
  const unsigned* offsets;      // that the band would have as a CSR
  const unsigned* new_columns;  // what each column becomes, or null if it stays
  const T* values;
  Dictionary dictionary;  // with null keys if the values stay whole
  unsigned* words;        // that each slice's indices need, and then its first; null if only the values are wanted

  __device__ unsigned column_of(unsigned entry) const {
    return new_columns == nullptr ? band.columns[entry] : new_columns[band.columns[entry]];
  }

  // The matrix's entries in a slice's row number `index`, as far as the slice has them.
  __device__ uint2 entries(unsigned slice, unsigned index) const {
    const unsigned row = packed.slices[slice].row + index, first = offsets[row] - offsets[0];
    const unsigned shift = band.entry_from(row, band.first_column) - first;
    return {max(first, packed.slices[slice].first_value) + shift,
            min(offsets[row + 1] - offsets[0], packed.slices[slice + 1].first_value) + shift};
  }
};

// The entries that one position takes.
struct Share {
  unsigned first = 0, stride = 1, length = 0;

  // `ends` has a bit for the last position of each row. Without any, all positions share a piece of one row.
  template <typename T>
  __device__ Share(const Packing<T>& job, unsigned slice, unsigned ends, unsigned position) {
    const unsigned earlier = ends & lanes_before(position), later = (ends == 0 ? 1u << (WARP - 1) : ends) >> position;
    if (later == 0) return;
    const unsigned turn = position - (WARP - __clz(earlier));
    const uint2 entries = job.entries(slice, __popc(earlier));
    first = entries.x + turn, stride = turn + __ffs(later);
    length = (entries.y - entries.x + stride - 1 - turn) / stride;
  }
};

// The positions that end a row, if none has more than `depth` entries.
template <typename T>
__device__ unsigned row_ends(const Packing<T>& job, unsigned slice, unsigned depth) {
  if (depth == Slice::PIECE) return 0;
  const unsigned index = threadIdx.x % WARP;
  const bool is_row = index < job.packed.slices[slice + 1].row - job.packed.slices[slice].row;
  const uint2 entries = job.entries(slice, is_row ? index : 0);
  const unsigned used = scan_segments(is_row ? max((entries.y - entries.x + depth - 1) / depth, 1u) : 0, 0);
  // No two rows end in one position, so this sum has no carries.
  return sum_over_lanes(is_row ? 1u << (used - 1) : 0, 1, WARP);
}

// The fewest pages that cover a slice's columns. Each lane holds the start of one.
struct Pages {
  unsigned count = 0, start = 0;  // past WARP, it stops counting

  template <typename T>
  __device__ Pages(const Packing<T>& job, const Share& share) {
    // If most lanes start in a page of their own, further entries will not fit, and looking would take long.
    const unsigned alike = __match_any_sync(ALL_LANES, share.length > 1 ? job.column_of(share.first) / PAGE : PADDING);
    if (__popc(__ballot_sync(ALL_LANES, __popc(alike) == 1)) > WARP / 2) count = WARP + 1;
    for (unsigned uncovered = 0; count <= WARP; ++count) {
      unsigned least = PADDING;
      for (unsigned step = 0; step < share.length; ++step) {
        const unsigned column = job.column_of(share.first + step * share.stride);
        if (column >= uncovered) least = min(least, column);
      }
      least = min_over_lanes(least);
      if (least == PADDING) break;
      if (threadIdx.x % WARP == count) start = least;
      uncovered = least + PAGE;
    }
  }

  Pages() = default;

  // The whole warp must call it. Without pages, a column is its own index.
  __device__ unsigned index_of(unsigned column) const {
    unsigned index = column;
    for (unsigned page = 0; page < count; ++page) {
      const unsigned first = __shfl_sync(ALL_LANES, start, page);
      if (column >= first) index = page * PAGE + (column - first);
    }
    return index;
  }
};

// One way to count a slice's indices, and what it costs.
struct Counting {
  unsigned leader, base, words, flags;

  template <typename T>
  __device__ Counting(const Packing<T>& job, const Share& share, bool is_shifted) {
    const unsigned position = threadIdx.x % WARP, depth = max_over_lanes(share.length);
    // The added WARP keeps the shifted columns from wrapping.
    const unsigned shift = WARP - (is_shifted ? position : 0);
    unsigned alike = ALL_LANES, least = PADDING, most = 0;
    for (unsigned step = 0; step < depth; ++step) {
      const unsigned index = step < share.length ? job.column_of(share.first + step * share.stride) + shift : PADDING;
      alike &= __match_any_sync(ALL_LANES, index);
      if (step < share.length) least = min(least, index), most = max(most, index);
    }
    least = min_over_lanes(least), most = max_over_lanes(most);
    const bool is_far = most - least > 0xffff;
    leader = __ffs(alike) - 1, base = is_far ? 0 : least - WARP;
    const unsigned indices = sum_over_lanes(leader == position ? share.length : 0, 1, WARP);
    words = is_far ? indices : (indices + 1) / 2;
    flags = (is_far ? Lane::FAR : 0) | (is_shifted ? Lane::SHIFTED : 0);
    if (!is_far || is_shifted) return;
    const unsigned pages = Pages(job, share).count, paged_words = pages + (indices + 1) / 2;
    if (pages <= WARP && paged_words < words) base = pages, words = paged_words;
  }
};

// Is given each slice's depth in place of its base. Writes the lanes, the base and the words.
template <typename T>
__device__ void survey(const Packing<T>& job) {
  const unsigned slice = warp_index(), position = threadIdx.x % WARP;
  if (slice >= job.packed.count) return;
  const unsigned ends = row_ends(job, slice, job.packed.slices[slice].base);
  const Share share(job, slice, ends, position);
  const Counting plain(job, share, false), shifted(job, share, true);
  const Counting best = shifted.words < plain.words ? shifted : plain;

  const unsigned key = (~share.length * WARP + best.leader) * WARP + position;
  unsigned lane = 0;
  for (unsigned other = 0; other < WARP; ++other) lane += __shfl_sync(ALL_LANES, key, other) < key;
  job.packed.lanes[size_t{slice} * WARP + lane] = position | (best.leader == position ? Lane::LEADS : 0) |
                                                  (ends >> lane & 1 ? Lane::ENDS_ROW : 0) | best.flags |
                                                  share.length << Lane::LENGTH_SHIFT;
  if (position == 0) job.words[slice] = best.words, job.packed.slices[slice].base = best.base;
}

template <typename T>
__device__ void fill(const Packing<T>& job) {
  if (warp_index() >= job.packed.count) return;
  Slice slice = job.packed.slices[warp_index()];
  const bool writes_indices = job.words != nullptr;
  __syncwarp();
  if (writes_indices) slice.first_index = job.words[warp_index()];
  if (writes_indices && threadIdx.x % WARP == 0) job.packed.slices[warp_index()].first_index = slice.first_index;
  const Lane lane = job.packed.lane_of(warp_index());
  const Share share(job, warp_index(), __ballot_sync(ALL_LANES, lane.has(Lane::ENDS_ROW)), lane.position());
  const unsigned leaders = __ballot_sync(ALL_LANES, lane.has(Lane::LEADS));
  const bool is_paged = lane.has(Lane::FAR) && slice.base != 0;
  const Pages pages = writes_indices && is_paged ? Pages(job, share) : Pages();
  if (threadIdx.x % WARP < pages.count) job.packed.indices[slice.first_index + threadIdx.x % WARP] = pages.start;
  unsigned value_slot = slice.first_value + threadIdx.x % WARP, index_slot = __popc(leaders & lanes_before(threadIdx.x % WARP));
  for (unsigned step = 0, active; (active = __ballot_sync(ALL_LANES, step < share.length)) != 0; ++step) {
    const unsigned entry = share.first + step * share.stride;
    if (step < share.length && job.dictionary.keys == nullptr) job.packed.values[value_slot] = job.values[entry];
    if (step < share.length && job.packed.codes != nullptr) job.packed.codes[value_slot] = job.dictionary.number_of(key_of(job.values[entry]));
    const bool writes_index = writes_indices && step < share.length && lane.has(Lane::LEADS);
    const unsigned index = pages.index_of(writes_index ? job.column_of(entry) - lane.base(slice) : 0);
    if (writes_index) {
      unsigned* indices = job.packed.indices + slice.first_index + pages.count;
      if (lane.has(Lane::FAR) && !is_paged) {
        indices[index_slot] = index;
      } else {
        reinterpret_cast<unsigned short*>(indices)[index_slot] = index;
      }
    }
    value_slot += __popc(active), index_slot += __popc(active & leaders);
  }
}

#define BUILD(T, SUFFIX, ...)                                                       \
  extern "C" __global__ void survey_##SUFFIX(const Packing<T> job) { survey(job); } \
  extern "C" __global__ void fill_##SUFFIX(const Packing<T> job) { fill(job); }

EACH_PRECISION(BUILD)

// A hash table that numbers a few different keys, and gives up on more. dictionary.rs has the host's side.
//
// Which number a key gets depends on the threads' timing, but whether the table gives up does not.
#pragma once
#include "product/shared/pattern.cuh"

// As in dictionary.rs.
constexpr unsigned MOST_KEYS = 256, SLOTS = 1024;

// No key is 0.
using Key = unsigned long long;

struct Dictionary {
  Key* keys;
  unsigned* numbers;  // for each slot; and then how many keys there are

  __device__ static unsigned first_slot(Key key) { return scramble(unsigned(key) ^ scramble(key >> 32)) % SLOTS; }

  __device__ void give_up() const { numbers[SLOTS] = 2 * MOST_KEYS; }
  __device__ bool has_given_up() const { return __ldcv(numbers + SLOTS) > MOST_KEYS; }

  // Calls `on_new(number)` if this thread is the one that adds the key.
  template <typename OnNew>
  __device__ void insert(Key key, OnNew on_new) const {
    for (unsigned slot = first_slot(key), tries = 0; tries < SLOTS; slot = (slot + 1) % SLOTS, ++tries) {
      // A slot's key never changes, so a cached one is right.
      Key found = __ldca(keys + slot);
      if (found == 0) {
        if (has_given_up()) return;
        found = __ldcv(keys + slot);
      }
      if (found == 0 && (found = atomicCAS(keys + slot, 0, key)) == 0) {
        const unsigned number = numbers[slot] = atomicAdd(numbers + SLOTS, 1u);
        if (number < MOST_KEYS) on_new(number);
        return;
      }
      if (found == key) return;
    }
  }

  // An earlier launch has inserted the key.
  __device__ unsigned number_of(Key key) const {
    unsigned slot = first_slot(key);
    while (keys[slot] != key) slot = (slot + 1) % SLOTS;
    return numbers[slot];
  }
};

// It is 0 only for a NaN.
template <typename T>
__device__ Key key_of(T value) {
  return ~__double_as_longlong(value);
}

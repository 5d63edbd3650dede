// Rows in bins by length, from the bin of the longest down. bins.rs has the host's side.
#pragma once
#include "product/shared/product.cuh"

// As in bins.rs.
constexpr unsigned BINS = 10, PIECE = 4096, CARRY = 1u << 31;

// Or a piece of one, whose number is then CARRY plus that of its carry, unless it is the last.
struct Row {
  unsigned number, start, end;
};

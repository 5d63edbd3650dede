// The operands of a solve. operands.rs has the host's side.
#pragma once

template <typename T>
struct Operands {
  const T* x;
  T* y;
  T alpha, beta;
  unsigned rows, k;
  unsigned x_row_step, x_column_step, y_row_step, y_column_step;

  __device__ T given(unsigned row, unsigned column) const { return x[size_t{row} * x_row_step + size_t{column} * x_column_step]; }

  // Reads Y only if beta is not 0.
  __device__ void finish(unsigned row, unsigned column, T solution) const {
    T* element = y + size_t{row} * y_row_step + size_t{column} * y_column_step;
    *element = beta == T(0) ? alpha * solution : alpha * solution + beta * *element;
  }
};

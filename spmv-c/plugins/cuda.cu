// The textbook CUDA kernel: a few lanes of a warp share each row.
#include <cstdio>

#include "spmv_plugin.h"

namespace {

constexpr int BLOCK = 256;

template <typename T>
__global__ void by_rows(int rows, int lanes, const int32_t *offsets, const int32_t *columns, const T *values, T alpha,
                        const T *x, T beta, T *y) {
    const int64_t thread = int64_t{BLOCK} * blockIdx.x + threadIdx.x, row = thread >> (__ffs(lanes) - 1);
    const int lane = threadIdx.x & (lanes - 1);
    T sum = 0;
    if (row < rows) {
        for (unsigned at = offsets[row] + lane, end = offsets[row + 1]; at < end; at += lanes) sum += values[at] * x[columns[at]];
    }
    for (int apart = lanes / 2; apart > 0; apart /= 2) sum += __shfl_down_sync(~0u, sum, apart, lanes);
    if (row < rows && lane == 0) y[row] = beta == 0 ? alpha * sum : alpha * sum + beta * y[row];
}

template <typename T> void launch(const spmv_problem &p, int lanes, double alpha, const void *x, double beta, void *y) {
    const unsigned blocks = static_cast<unsigned>(int64_t{p.rows} * lanes / BLOCK + 1);
    by_rows<T><<<blocks, BLOCK, 0, static_cast<cudaStream_t>(p.stream)>>>(
        p.rows, lanes, p.offsets, p.columns, static_cast<const T *>(p.values), static_cast<T>(alpha),
        static_cast<const T *>(x), static_cast<T>(beta), static_cast<T *>(y));
}

// With lanes=0, a lane gets two to four entries of a row of the mean length.
int lanes_for(const spmv_problem &p) {
    int lanes = 1;
    while (lanes < 32 && int64_t{4} * lanes * p.rows < p.entries) lanes *= 2;
    return p.parameters[0] ? static_cast<int>(p.parameters[0]) : lanes;
}

int apply(const spmv_problem *p, spmv_plan *plan, double alpha, const void *x, double beta, void *y) {
    (p->precision == SPMV_F64 ? launch<double> : launch<float>)(*p, lanes_for(*p), alpha, x, beta, y);
    const cudaError_t error = cudaGetLastError();
    if (error == cudaSuccess) return SPMV_OK;
    std::snprintf(plan->message, sizeof plan->message, "%s", cudaGetErrorString(error));
    return SPMV_FAILED;
}

const int64_t lane_counts[] = {0, 1, 2, 4, 8, 16, 32};
const spmv_parameter lanes = {"lanes", lane_counts, sizeof lane_counts / sizeof *lane_counts};
const uint32_t abilities = SPMV_CUDA | SPMV_F64 | SPMV_F32 | SPMV_ALPHA_BETA;
const spmv_kernel kernel = {nullptr, "A few lanes for each row", abilities, nullptr, apply, nullptr, &lanes, 1};
const spmv_plugin plugin = {SPMV_PLUGIN_VERSION, nullptr, &kernel, 1};

} // namespace

const spmv_plugin *spmv_describe() { return &plugin; }

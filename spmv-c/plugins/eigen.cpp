// Eigen's product of a row-major sparse matrix, which it threads with OpenMP. It reads the CSR where it lies.
#include <Eigen/SparseCore>

#include "spmv_plugin.h"

namespace {

template <typename T, int Columns, int Order>
void multiply(const spmv_problem &p, T alpha, const void *x, T beta, void *y) {
    using Dense = Eigen::Matrix<T, Eigen::Dynamic, Columns, Order>;
    const Eigen::Map<const Eigen::SparseMatrix<T, Eigen::RowMajor, int32_t>> a(
        p.rows, p.cols, p.entries, p.offsets, p.columns, static_cast<const T *>(p.values));
    const Eigen::Map<const Dense> in(static_cast<const T *>(x), p.transpose ? p.rows : p.cols, p.k);
    Eigen::Map<Dense> out(static_cast<T *>(y), p.transpose ? p.cols : p.rows, p.k);
    if (beta == 0) {
        out.setZero();
    } else if (beta != 1) {
        out *= beta;
    }
    if (p.transpose) {
        out.noalias() += alpha * (a.transpose() * in);
    } else {
        out.noalias() += alpha * (a * in);
    }
}

template <typename T> void in_precision(const spmv_problem &p, T alpha, const void *x, T beta, void *y) {
    if (p.k == 1) {
        multiply<T, 1, Eigen::ColMajor>(p, alpha, x, beta, y);
    } else if (p.x_layout == SPMV_ROW_MAJOR) {
        multiply<T, Eigen::Dynamic, Eigen::RowMajor>(p, alpha, x, beta, y);
    } else {
        multiply<T, Eigen::Dynamic, Eigen::ColMajor>(p, alpha, x, beta, y);
    }
}

int apply(const spmv_problem *p, spmv_plan *, double alpha, const void *x, double beta, void *y) {
    if (p->precision == SPMV_F64) {
        in_precision<double>(*p, alpha, x, beta, y);
    } else {
        in_precision<float>(*p, static_cast<float>(alpha), x, static_cast<float>(beta), y);
    }
    return SPMV_OK;
}

const uint32_t abilities = SPMV_F64 | SPMV_F32 | SPMV_ROW_MAJOR | SPMV_COLUMN_MAJOR | SPMV_ALPHA_BETA | SPMV_TRANSPOSE;
const spmv_kernel kernel = {nullptr, "Eigen's sparse product", abilities, nullptr, apply, nullptr, nullptr, 0};
const spmv_plugin plugin = {SPMV_PLUGIN_VERSION, "Eigen " EIGEN_VERSION_STRING, &kernel, 1};

} // namespace

const spmv_plugin *spmv_describe() { return &plugin; }

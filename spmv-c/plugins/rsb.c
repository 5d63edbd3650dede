/* librsb's recursive sparse blocks (M. Martone). With tune=1, its set-up also searches for a better blocking. */
#include <rsb.h>

#include "spmv_plugin.h"

static int status(rsb_err_t error, spmv_plan *plan) {
    if (error == RSB_ERR_NO_ERROR) return SPMV_OK;
    rsb_strerror_r(error, plan->message, sizeof plan->message);
    return SPMV_FAILED;
}

static rsb_trans_t operation(const spmv_problem *p) {
    return p->transpose ? RSB_TRANSPOSITION_T : RSB_TRANSPOSITION_N;
}

static rsb_flags_t order(const spmv_problem *p) {
    return p->x_layout == SPMV_ROW_MAJOR && p->k > 1 ? RSB_FLAG_WANT_ROW_MAJOR_ORDER : RSB_FLAG_WANT_COLUMN_MAJOR_ORDER;
}

static int prepare(const spmv_problem *p, spmv_plan *plan) {
    rsb_err_t error = RSB_ERR_NO_ERROR;
    const rsb_flags_t flags = RSB_FLAG_DEFAULT_RSB_MATRIX_FLAGS | RSB_FLAG_SORTED_INPUT;
    struct rsb_mtx_t *matrix = rsb_mtx_alloc_from_csr_const(p->values, p->offsets, p->columns, p->entries,
                                                            RSB_NUMERICAL_TYPE_DOUBLE, p->rows, p->cols, 1, 1, flags, &error);
    if (matrix && p->parameters[0]) {
        /* With zeros and nulls, it makes its own operands and chooses its own effort. */
        error = rsb_tune_spmm(&matrix, NULL, NULL, 0, 0, operation(p), NULL, NULL, p->k, order(p), NULL, 0, NULL, NULL, 0);
    }
    if (error == RSB_ERR_NO_ERROR) error = rsb_mtx_get_info(matrix, RSB_MIF_TOTAL_SIZE__TO__SIZE_T, &plan->bytes);
    plan->state = error == RSB_ERR_NO_ERROR ? matrix : rsb_mtx_free(matrix);
    return status(error, plan);
}

static int apply(const spmv_problem *p, spmv_plan *plan, double alpha, const void *x, double beta, void *y) {
    if (p->k == 1) return status(rsb_spmv(operation(p), &alpha, plan->state, x, 1, &beta, y, 1), plan);
    const int by_rows = p->x_layout == SPMV_ROW_MAJOR;
    const int x_stride = by_rows ? p->k : p->transpose ? p->rows : p->cols;
    const int y_stride = by_rows ? p->k : p->transpose ? p->cols : p->rows;
    return status(rsb_spmm(operation(p), &alpha, plan->state, p->k, order(p), x, x_stride, &beta, y, y_stride), plan);
}

static void release(spmv_plan *plan) { rsb_mtx_free(plan->state); }

static const int64_t off_or_on[] = {0, 1};
static const spmv_parameter tune = {"tune", off_or_on, 2};
static const spmv_kernel kernel = {
    .summary = "librsb's recursive sparse blocks",
    .abilities = SPMV_F64 | SPMV_ROW_MAJOR | SPMV_COLUMN_MAJOR | SPMV_ALPHA_BETA | SPMV_TRANSPOSE,
    .prepare = prepare,
    .apply = apply,
    .release = release,
    .parameters = &tune,
    .parameter_count = 1,
};
static const spmv_plugin plugin = {SPMV_PLUGIN_VERSION, "librsb " RSB_LIBRSB_VER_STRING, &kernel, 1};

const spmv_plugin *spmv_describe(void) { return rsb_lib_init(RSB_NULL_INIT_OPTIONS) == RSB_ERR_NO_ERROR ? &plugin : NULL; }

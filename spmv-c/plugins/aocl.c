/* AMD's AOCL-Sparse, with and without its hints and analysis. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "spmv_plugin.h"

/* AMD's wheel has the library, with 32-bit indices, but no headers. Each function returns 0 or a status. */
enum { PLAIN = 111, TRANSPOSED = 112, BY_ROWS = 0, BY_COLUMNS = 1, NOT_IMPLEMENTED = 1 };
const char *aoclsparse_get_version(void);
int aoclsparse_create_mat_descr(void **description);
int aoclsparse_destroy_mat_descr(void *description);
int aoclsparse_create_dcsr(void **matrix, int base, int rows, int cols, int entries, const int32_t *offsets,
                           const int32_t *columns, const double *values);
int aoclsparse_destroy(void **matrix);
int aoclsparse_set_mv_hint(void *matrix, int operation, void *description, int calls);
int aoclsparse_set_mm_hint(void *matrix, int operation, void *description, int calls);
int aoclsparse_optimize(void *matrix);
int aoclsparse_dmv(int operation, const double *alpha, void *matrix, void *description, const double *x,
                   const double *beta, double *y);
int aoclsparse_dcsrmm(int operation, double alpha, void *matrix, void *description, int order, const double *x, int k,
                      int x_stride, double beta, double *y, int y_stride);

typedef struct {
    void *matrix, *description;
} handles;

static int status(int code, spmv_plan *plan) {
    if (code == 0) return SPMV_OK;
    snprintf(plan->message, sizeof plan->message, "AOCL-Sparse gave the status %d", code);
    return code == NOT_IMPLEMENTED ? SPMV_DECLINED : SPMV_FAILED;
}

static void release(spmv_plan *plan) {
    handles *own = plan->state;
    aoclsparse_destroy(&own->matrix);
    aoclsparse_destroy_mat_descr(own->description);
    free(own);
}

static int set_up(const spmv_problem *p, spmv_plan *plan, int optimizes) {
    handles *own = plan->state = calloc(1, sizeof *own);
    if (!own) return SPMV_FAILED;
    const int operation = p->transpose ? TRANSPOSED : PLAIN;
    const int calls = p->expected_calls < INT32_MAX ? (int)p->expected_calls : INT32_MAX;
    int code = aoclsparse_create_mat_descr(&own->description);
    if (!code) code = aoclsparse_create_dcsr(&own->matrix, 0, p->rows, p->cols, p->entries, p->offsets, p->columns, p->values);
    if (!code && optimizes) {
        code = (p->k == 1 ? aoclsparse_set_mv_hint : aoclsparse_set_mm_hint)(own->matrix, operation, own->description, calls);
        if (!code) code = aoclsparse_optimize(own->matrix);
    }
    if (code) release(plan);
    return status(code, plan);
}

static int prepare_plain(const spmv_problem *p, spmv_plan *plan) { return set_up(p, plan, 0); }

static int prepare_optimized(const spmv_problem *p, spmv_plan *plan) { return set_up(p, plan, 1); }

static int apply(const spmv_problem *p, spmv_plan *plan, double alpha, const void *x, double beta, void *y) {
    const handles *own = plan->state;
    const int operation = p->transpose ? TRANSPOSED : PLAIN, by_rows = p->x_layout == SPMV_ROW_MAJOR;
    const int x_rows = p->transpose ? p->rows : p->cols, y_rows = p->transpose ? p->cols : p->rows;
    if (p->k == 1) return status(aoclsparse_dmv(operation, &alpha, own->matrix, own->description, x, &beta, y), plan);
    if (beta == 0) {
        /* Its SpMM multiplies Y by beta even then, which would keep a NaN. */
#pragma omp parallel for
        for (int row = 0; row < y_rows; row++) memset((double *)y + (size_t)row * p->k, 0, p->k * sizeof(double));
    }
    return status(aoclsparse_dcsrmm(operation, alpha, own->matrix, own->description, by_rows ? BY_ROWS : BY_COLUMNS, x, p->k,
                                    by_rows ? p->k : x_rows, beta, y, by_rows ? p->k : y_rows),
                  plan);
}

enum { ABILITIES = SPMV_F64 | SPMV_ROW_MAJOR | SPMV_COLUMN_MAJOR | SPMV_ALPHA_BETA | SPMV_TRANSPOSE };
static const spmv_kernel kernels[] = {
    {"plain", "AOCL-Sparse on the CSR", ABILITIES, prepare_plain, apply, release, NULL, 0},
    {"optimized", "AOCL-Sparse after a hint and its analysis", ABILITIES, prepare_optimized, apply, release, NULL, 0},
};

const spmv_plugin *spmv_describe(void) {
    static spmv_plugin plugin = {SPMV_PLUGIN_VERSION, NULL, kernels, 2};
    plugin.library = aoclsparse_get_version();
    return &plugin;
}

/* SuiteSparse:GraphBLAS (T. A. Davis). X and Y are lent to it for each call, so that neither is copied. */
#include <GraphBLAS.h>

#include "spmv_plugin.h"

#define TEXT(words) #words
#define VERSION(major, minor, patch) TEXT(major) "." TEXT(minor) "." TEXT(patch)

/* A is always op(A), which for the transposed product is a copy made at set-up. */
typedef struct {
    GrB_Matrix a, x, y;
} objects;

static int status(GrB_Info info, spmv_plan *plan) {
    if (info == GrB_SUCCESS) return SPMV_OK;
    snprintf(plan->message, sizeof plan->message, "GraphBLAS gave the status %d", info);
    return SPMV_FAILED;
}

static void release(spmv_plan *plan) {
    objects *own = plan->state;
    GrB_Matrix_free(&own->a);
    GrB_Matrix_free(&own->x);
    GrB_Matrix_free(&own->y);
    free(own);
}

/* Its indices have 64 bits. The result is never empty, which GraphBLAS would take for a failure. */
static GrB_Index *widened(const int32_t *indices, size_t count) {
    GrB_Index *wide = malloc((count + 1) * sizeof *wide);
#pragma omp parallel for if (wide)
    for (size_t at = 0; at < (wide ? count : 0); at++) wide[at] = (GrB_Index)indices[at];
    return wide;
}

static int prepare(const spmv_problem *p, spmv_plan *plan) {
    objects *own = plan->state = calloc(1, sizeof *own);
    if (!own) return SPMV_FAILED;
    const GrB_Index rows = p->transpose ? p->cols : p->rows, cols = p->transpose ? p->rows : p->cols;
    GrB_Index *offsets = widened(p->offsets, (size_t)p->rows + 1), *columns = widened(p->columns, p->entries);
    /* The CSR of A is the CSC of its transpose. */
    GrB_Info info = GrB_Matrix_import_FP64(&own->a, GrB_FP64, rows, cols, offsets, columns, p->values, (GrB_Index)p->rows + 1,
                                           p->entries, p->entries, p->transpose ? GrB_CSC_FORMAT : GrB_CSR_FORMAT);
    free(offsets);
    free(columns);
    if (!info) info = GrB_Matrix_set_INT32(own->a, GrB_ROWMAJOR, GrB_STORAGE_ORIENTATION_HINT);
    if (!info) info = GrB_Matrix_wait(own->a, GrB_MATERIALIZE);
    if (!info) info = GxB_Matrix_memoryUsage(&plan->bytes, own->a);
    if (!info) info = GrB_Matrix_new(&own->x, GrB_FP64, cols, p->k);
    if (!info) info = GrB_Matrix_new(&own->y, GrB_FP64, rows, p->k);
    if (info) release(plan);
    return status(info, plan);
}

static int apply(const spmv_problem *p, spmv_plan *plan, double alpha, const void *x, double beta, void *y) {
    (void)alpha, (void)beta;
    const objects *own = plan->state;
    const size_t rows = p->transpose ? p->cols : p->rows, cols = p->transpose ? p->rows : p->cols;
    GrB_Index x_bytes = cols * p->k * sizeof(double), y_bytes = rows * p->k * sizeof(double);
    void *lent_x = (void *)x, *lent_y = y;
    const bool by_rows = p->k > 1 && p->x_layout == SPMV_ROW_MAJOR;
    /* Adding to a full Y is the form that it computes in place. */
#pragma omp parallel for
    for (size_t at = 0; at < rows * p->k; at++) ((double *)y)[at] = 0;
    GrB_Info info = (by_rows ? GxB_Matrix_pack_FullR : GxB_Matrix_pack_FullC)(own->x, &lent_x, x_bytes, false, NULL);
    if (!info) info = (by_rows ? GxB_Matrix_pack_FullR : GxB_Matrix_pack_FullC)(own->y, &lent_y, y_bytes, false, NULL);
    if (!info) info = GrB_mxm(own->y, NULL, GrB_PLUS_FP64, GrB_PLUS_TIMES_SEMIRING_FP64, own->a, own->x, NULL);
    if (!info) info = (by_rows ? GxB_Matrix_unpack_FullR : GxB_Matrix_unpack_FullC)(own->x, &lent_x, &x_bytes, NULL, NULL);
    if (!info) info = (by_rows ? GxB_Matrix_unpack_FullR : GxB_Matrix_unpack_FullC)(own->y, &lent_y, &y_bytes, NULL, NULL);
    return status(info, plan);
}

static const spmv_kernel kernel = {
    .summary = "GraphBLAS's product over plus and times",
    .abilities = SPMV_F64 | SPMV_ROW_MAJOR | SPMV_COLUMN_MAJOR | SPMV_TRANSPOSE,
    .prepare = prepare,
    .apply = apply,
    .release = release,
};
static const spmv_plugin plugin = {
    SPMV_PLUGIN_VERSION,
    "SuiteSparse:GraphBLAS " VERSION(GxB_IMPLEMENTATION_MAJOR, GxB_IMPLEMENTATION_MINOR, GxB_IMPLEMENTATION_SUB),
    &kernel,
    1,
};

const spmv_plugin *spmv_describe(void) { return GrB_init(GrB_NONBLOCKING) == GrB_SUCCESS ? &plugin : NULL; }

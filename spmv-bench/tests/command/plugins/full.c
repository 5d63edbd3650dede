/* A plugin in the full form. Its first kernel takes everything, and each of the others misbehaves in one way. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "spmv_plugin.h"

static double get(const spmv_problem *p, const void *array, size_t at) {
    return p->precision == SPMV_F64 ? ((const double *)array)[at] : ((const float *)array)[at];
}

static void put(const spmv_problem *p, void *array, size_t at, double value) {
    if (p->precision == SPMV_F64) ((double *)array)[at] = value; else ((float *)array)[at] = (float)value;
}

static size_t place(const spmv_problem *p, int layout, size_t rows, size_t row, size_t column) {
    return layout == SPMV_ROW_MAJOR ? row * p->k + column : column * rows + row;
}

static int right(const spmv_problem *p, spmv_plan *plan, double alpha, const void *x, double beta, void *y) {
    const size_t x_rows = p->transpose ? p->rows : p->cols, y_rows = p->transpose ? p->cols : p->rows;
    (void)plan;
    for (size_t at = 0; at < y_rows * p->k; at++) put(p, y, at, beta == 0 ? 0 : beta * get(p, y, at));
    for (int row = 0; row < p->rows; row++)
        for (int at = p->offsets[row]; at < p->offsets[row + 1]; at++)
            for (int column = 0; column < p->k; column++) {
                const size_t from = place(p, p->x_layout, x_rows, p->transpose ? row : p->columns[at], column);
                const size_t to = place(p, p->y_layout, y_rows, p->transpose ? p->columns[at] : row, column);
                put(p, y, to, get(p, y, to) + alpha * get(p, p->values, at) * get(p, x, from));
            }
    return SPMV_OK;
}

/* The report then shows what it was told. */
static int tell(const spmv_problem *p, spmv_plan *plan) {
    plan->bytes = 1000000 * p->threads + 1000 * p->expected_calls + p->parameters[0];
    return p->offsets[p->rows] == p->entries && !p->stream ? SPMV_OK : SPMV_FAILED;
}

static int decline(const spmv_problem *p, spmv_plan *plan) {
    snprintf(plan->message, sizeof plan->message, "needs more than %d rows", p->rows);
    return SPMV_DECLINED;
}

#define AFTER_THE_PRODUCT(name, deed)                                                                        \
    static int name(const spmv_problem *p, spmv_plan *plan, double alpha, const void *x, double beta, void *y) { \
        right(p, plan, alpha, x, beta, y);                                                                   \
        deed;                                                                                                \
        return SPMV_OK;                                                                                      \
    }

static int calls;
AFTER_THE_PRODUCT(wrong, ((double *)y)[0] += 1)
AFTER_THE_PRODUCT(crash, *(volatile int *)0 = 1)
AFTER_THE_PRODUCT(quit, exit(0))
AFTER_THE_PRODUCT(hang, pause())
AFTER_THE_PRODUCT(write_x, ((double *)x)[0] = 0.125)
AFTER_THE_PRODUCT(write_late, if (++calls == 5) ((double *)p->values)[0] = 0.125)
AFTER_THE_PRODUCT(fail, strcpy(plan->message, "out of patience"); return SPMV_FAILED)
AFTER_THE_PRODUCT(chatter, if (calls++ == 0) { puts("hello"); fflush(stdout); getchar(); })

static void crash_on_release(spmv_plan *plan) { *(int *)plan->state = 1; }

static const int64_t sizes[] = {7, 9};
static const spmv_parameter size = {"size", sizes, 2};
static const spmv_kernel kernels[] = {
    {NULL, "Takes everything",
     SPMV_F64 | SPMV_F32 | SPMV_ROW_MAJOR | SPMV_COLUMN_MAJOR | SPMV_MIXED_LAYOUTS | SPMV_ALPHA_BETA | SPMV_TRANSPOSE,
     tell, right, NULL, &size, 1},
    {.name = "picky", .abilities = SPMV_F64, .prepare = decline, .apply = right},
    {.name = "chatter", .abilities = SPMV_F64 | SPMV_SERIAL, .apply = chatter},
    {.name = "wrong", .abilities = SPMV_F64, .apply = wrong},
    {.name = "crash", .abilities = SPMV_F64, .apply = crash},
    {.name = "quit", .abilities = SPMV_F64, .apply = quit},
    {.name = "hang", .abilities = SPMV_F64, .apply = hang},
    {.name = "write", .abilities = SPMV_F64, .apply = write_x},
    {.name = "late", .abilities = SPMV_F64, .apply = write_late},
    {.name = "fail", .abilities = SPMV_F64, .apply = fail},
    {.name = "release", .abilities = SPMV_F64, .apply = right, .release = crash_on_release},
};

const spmv_plugin *spmv_describe(void) {
    static const spmv_plugin plugin = {SPMV_PLUGIN_VERSION, "Test 1.0", kernels, sizeof kernels / sizeof *kernels};
    return &plugin;
}

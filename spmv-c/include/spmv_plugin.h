/* A kernel in C, C++ or CUDA, for `spmv bench --plugin`. docs/plugins.md explains it. */
#ifndef SPMV_PLUGIN_H
#define SPMV_PLUGIN_H

#include <stddef.h>

#include "spmv.h"

#ifdef __cplusplus
extern "C" {
#endif

#define SPMV_EXPORT __attribute__((visibility("default")))

/* The short form: export either or both. They compute y = A x, and need no header. */
SPMV_EXPORT void spmv_csr_f64(int32_t rows, int32_t cols, const int32_t *offsets, const int32_t *columns,
                              const double *values, const double *x, double *y);
SPMV_EXPORT void spmv_csr_f32(int32_t rows, int32_t cols, const int32_t *offsets, const int32_t *columns,
                              const float *values, const float *x, float *y);

/* The full form: export spmv_describe. A release goes on loading all earlier versions. */
#define SPMV_PLUGIN_VERSION 1

/* What a kernel takes besides y = A x on the CPU: these, each spmv_precision, and each spmv_layout that X and Y may
 * both have for k > 1. A case that needs more is skipped. */
enum spmv_ability {
    SPMV_MIXED_LAYOUTS = 16, /* k > 1, with one by rows and the other by columns */
    SPMV_ALPHA_BETA = 32,    /* alpha other than 1, and beta other than 0 */
    SPMV_TRANSPOSE = 64,
    SPMV_CUDA = 128,         /* every array is on the device, and work goes on the problem's stream */
    SPMV_SERIAL = 256        /* it uses one thread, however many it is offered */
};

/* A kernel's spmv_problem has every field filled in, and stays valid and unchanged until the plan is released. Its
 * columns increase within a row, and its layouts are SPMV_ROW_MAJOR if k is 1. */

/* It starts as zeros, and is the kernel's to fill in. */
typedef struct spmv_plan {
    void *state;
    size_t bytes;      /* the memory that the state holds, for the report */
    char message[256]; /* the reason, for any status but SPMV_OK */
} spmv_plan;

/* A number that an id can set, as in plugin-mine:chunk=64, and that --sweep tries. */
typedef struct spmv_parameter {
    const char *name;
    const int64_t *values; /* none negative; the first is the default */
    size_t value_count;
} spmv_parameter;

typedef struct spmv_kernel {
    const char *name;    /* for the id plugin-FILE-NAME, or NULL for plugin-FILE */
    const char *summary; /* or NULL */
    uint32_t abilities;
    /* The set-up, or NULL. It frees what it has made unless it returns SPMV_OK. */
    int (*prepare)(const spmv_problem *problem, spmv_plan *plan);
    /* One call. It writes all of Y, and does not read Y if beta is 0. */
    int (*apply)(const spmv_problem *problem, spmv_plan *plan, double alpha, const void *x, double beta, void *y);
    void (*release)(spmv_plan *plan); /* or NULL */
    const spmv_parameter *parameters;
    size_t parameter_count;
} spmv_kernel;

typedef struct spmv_plugin {
    uint32_t version;    /* SPMV_PLUGIN_VERSION */
    const char *library; /* a name and version for the run's record, or NULL */
    const spmv_kernel *kernels;
    size_t kernel_count;
} spmv_plugin;

SPMV_EXPORT const spmv_plugin *spmv_describe(void);

#ifdef __cplusplus
}
#endif

#endif

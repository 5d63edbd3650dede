/* Sparse matrix products for C, C++, Fortran and Julia. docs/c.md explains them. */
#ifndef SPMV_H
#define SPMV_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum spmv_precision { SPMV_F64 = 1, SPMV_F32 = 2 };

enum spmv_layout { SPMV_ROW_MAJOR = 4, SPMV_COLUMN_MAJOR = 8 };

enum spmv_status {
    SPMV_OK = 0,
    SPMV_DECLINED = 1, /* the kernel does not apply to this problem */
    SPMV_FAILED = 2,
    SPMV_INVALID = 3,  /* an argument or the matrix is wrong */
    SPMV_OUT_OF_MEMORY = 4
};

/* Y = alpha op(A) X + beta Y. For spmv_prepare, a field from k on may be 0, which gives its default. */
typedef struct spmv_problem {
    int32_t rows, cols, entries; /* of A as it is stored, also for the transposed product */
    int32_t precision;           /* SPMV_F64 or SPMV_F32 */
    const int32_t *offsets;      /* rows + 1 of them, from 0 to entries */
    const int32_t *columns;      /* from 0 */
    const void *values;
    int32_t k;                   /* the columns of X and Y, which have no gaps; by default 1 */
    int32_t x_layout, y_layout;  /* SPMV_ROW_MAJOR, the default, or SPMV_COLUMN_MAJOR */
    int32_t transpose;           /* whether op(A) is the transpose */
    int32_t threads;             /* at most, and by default, one for each core that the process has been given */
    int64_t expected_calls;      /* by default 1000 */
    const int64_t *parameters;   /* for a plugin, a value for each of its kernel's parameters; otherwise NULL */
    void *stream;                /* on the GPU, a cudaStream_t; on the CPU, NULL */
} spmv_problem;

/* A product that is ready to run. Threads can share one, and their calls take turns. */
typedef struct spmv_product spmv_product;

/* Each of these three returns an spmv_status. */

/* Copies the matrix, whose rows may be unsorted and may repeat a column. `kernel` is an id, or NULL for
 * cpu-auto, or with a stream for gpu-auto. On an error, *product is NULL.
 *
 * For a GPU kernel, the arrays, X and Y are in the device's memory, and the stream must outlive the product. A stream
 * of NULL is then the default one. spmv_apply only puts work on the stream, and the other functions wait for it. */
int spmv_prepare(const spmv_problem *problem, const char *kernel, spmv_product **product);

/* X and Y are in the problem's precision, and do not overlap. Y is not read if beta is 0. */
int spmv_apply(const spmv_product *product, double alpha, const void *x, double beta, void *y);

/* Copies a new value for each entry, in the order of the problem's. No other thread may use the product meanwhile. */
int spmv_set_values(spmv_product *product, const void *values);

/* Takes NULL too. */
void spmv_free(spmv_product *product);

/* Why this thread's last call failed. The text lasts until its next failure. */
const char *spmv_message(void);

#ifdef __cplusplus
}
#endif

#endif

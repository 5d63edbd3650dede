/* Fails unless its threads get the CORES cores of the case. */
#define _GNU_SOURCE
#include <omp.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

static void *require_cores(void *wanted) {
    cpu_set_t cores;
    sched_getaffinity(0, sizeof cores, &cores);
    if (CPU_COUNT(&cores) != (long)wanted) exit(10 + CPU_COUNT(&cores));
    return NULL;
}

void spmv_csr_f64(int rows, int cols, const int *offsets, const int *columns, const double *values, const double *x, double *y) {
    static int calls;
    (void)cols;
    pthread_t thread;
    pthread_create(&thread, NULL, require_cores, (void *)CORES);
    pthread_join(thread, NULL);
#pragma omp parallel
    {
        if (omp_get_num_threads() != CORES) exit(9);
        /* A lasting helper is pinned once it has been seen. */
        if (calls > 0 && omp_get_thread_num() > 0) require_cores((void *)1);
#pragma omp for
        for (int row = 0; row < rows; row++) {
            y[row] = 0;
            for (int at = offsets[row]; at < offsets[row + 1]; at++) y[row] += values[at] * x[columns[at]];
        }
    }
    calls++;
}

/* y = A x for a small matrix, and again with new values. */
#include <spmv.h>
#include <stdio.h>

int main(void) {
    const int32_t offsets[] = {0, 2, 3}, columns[] = {0, 1, 1};
    const double values[] = {1, 2, 3}, later[] = {2, 4, 6}, x[] = {1, 1};
    const spmv_problem problem = {.rows = 2, .cols = 2, .entries = 3, .precision = SPMV_F64,
                                  .offsets = offsets, .columns = columns, .values = values};
    spmv_product *product;
    double y[2], z[2];
    int failed = spmv_prepare(&problem, NULL, &product) || spmv_apply(product, 1, x, 0, y) ||
                 spmv_set_values(product, later) || spmv_apply(product, 1, x, 0, z);
    if (failed)
        fprintf(stderr, "%s\n", spmv_message());
    else
        printf("%g %g, then %g %g\n", y[0], y[1], z[0], z[1]);
    spmv_free(product);
    return failed;
}

/* Each field of a problem, and each kind of mistake. */
#include <math.h>
#include <spmv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) \
    ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s (%s)\n", __LINE__, #condition, spmv_message()), exit(1)))

/* [2 0 5; 0 3 0], with its first row unsorted and repeating a column. */
static const int32_t offsets[] = {0, 3, 4}, columns[] = {2, 0, 2, 1};
static const float values[] = {1, 2, 4, 3};
static const spmv_problem usual = {.rows = 2, .cols = 3, .entries = 4, .precision = SPMV_F32,
                                   .offsets = offsets, .columns = columns, .values = values};

static void transposed_with_two_layouts(void) {
    spmv_problem problem = usual;
    int32_t *own = memcpy(malloc(sizeof columns), columns, sizeof columns);
    problem.columns = own, problem.k = 2, problem.transpose = 1, problem.y_layout = SPMV_COLUMN_MAJOR;
    problem.threads = 2, problem.expected_calls = 5000;
    spmv_product *product;
    CHECK(spmv_prepare(&problem, "cpu-merge-path:parts=2", &product) == SPMV_OK);
    free(own);
    float x[] = {1, 10, 2, 20}, y[] = {NAN, NAN, NAN, NAN, NAN, NAN};
    CHECK(spmv_apply(product, 1, x, 0, y) == SPMV_OK && !memcmp(y, (float[]){2, 6, 5, 20, 60, 50}, sizeof y));
    CHECK(spmv_set_values(product, (float[]){1, 0, 0, 0}) == SPMV_OK);
    CHECK(spmv_apply(product, 2, x, -1, y) == SPMV_OK && !memcmp(y, (float[]){-2, -6, -3, -20, -60, -30}, sizeof y));
    CHECK(spmv_apply(product, 1, y + 2, 0, y) == SPMV_INVALID && strstr(spmv_message(), "overlap"));
    CHECK(spmv_apply(product, 1, NULL, 0, y) == SPMV_INVALID && spmv_apply(product, 1, x, 0, NULL) == SPMV_INVALID);
    CHECK(spmv_set_values(product, NULL) == SPMV_INVALID);
    spmv_free(product);
}

static void nothing_needs_no_arrays(void) {
    spmv_product *product;
    CHECK(spmv_prepare(&(spmv_problem){.precision = SPMV_F64, .offsets = offsets}, NULL, &product) == SPMV_OK);
    CHECK(spmv_apply(product, 1, NULL, 0, NULL) == SPMV_OK);
    spmv_free(product);
}

static int refuses(const spmv_problem *problem, const char *kernel, int status, const char *cause) {
    spmv_product *product = (spmv_product *)&product;
    return spmv_prepare(problem, kernel, &product) == status && !product && strstr(spmv_message(), cause);
}

#define REFUSES(change, cause)                                 \
    do {                                                       \
        spmv_problem problem = usual;                          \
        problem.change;                                        \
        CHECK(refuses(&problem, NULL, SPMV_INVALID, (cause))); \
    } while (0)

static void mistakes(void) {
    const int32_t from_one[] = {1, 4, 5}, falling[] = {0, 5, 4}, negative[] = {0, 1, 2, -1};
    REFUSES(rows = -1, "rows is -1");
    REFUSES(cols = 2, "outside a 2 x 2");
    REFUSES(entries = 3, "offsets go from 0 to 4");
    REFUSES(precision = 0, "SPMV_F64");
    REFUSES(offsets = from_one, "must go from 0");
    REFUSES(offsets = falling, "row 1 ends before");
    REFUSES(columns = negative, "row 1");
    REFUSES(values = NULL, "values is NULL");
    REFUSES(values = (const char *)values + 1, "misaligned");
    REFUSES(x_layout = 1, "layout");
    REFUSES(threads = -2, "threads");
    REFUSES(parameters = &(int64_t){1}, "parameters");
    spmv_problem streamed = usual;
    streamed.stream = &streamed;
    CHECK(refuses(&streamed, "cpu-auto", SPMV_INVALID, "no kernel of the GPU"));
    CHECK(refuses(&usual, "gpu-auto", SPMV_DECLINED, "without the feature `cuda`"));
    CHECK(refuses(NULL, NULL, SPMV_INVALID, "problem is NULL"));
    CHECK(refuses(&usual, "cpu-\xff", SPMV_INVALID, "unknown kernel"));
    CHECK(refuses(&usual, "cpu-symmetric", SPMV_DECLINED, "not s"));
    CHECK(spmv_prepare(&usual, NULL, NULL) == SPMV_INVALID && spmv_apply(NULL, 1, NULL, 0, NULL) == SPMV_INVALID);
    spmv_free(NULL);
}

int main(void) {
    transposed_with_two_layouts();
    nothing_needs_no_arrays();
    mistakes();
    puts("the C library passes");
}

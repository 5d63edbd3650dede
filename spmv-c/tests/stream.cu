// The C library on a CUDA stream. It needs a GPU, and a library with the feature `cuda`.
#include <spmv.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

#define CHECK(condition) \
    ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s (%s)\n", __LINE__, #condition, spmv_message()), exit(1)))

using Numbers = std::vector<double>;

template <typename E>
static E *upload(const std::vector<E> &elements) {
    E *copy;
    CHECK(!cudaMalloc(&copy, elements.size() * sizeof(E)));
    CHECK(!cudaMemcpy(copy, elements.data(), elements.size() * sizeof(E), cudaMemcpyDefault) && !cudaDeviceSynchronize());
    return copy;
}

static Numbers download(const double *from, size_t count, cudaStream_t stream) {
    Numbers numbers(count);
    CHECK(!cudaMemcpyAsync(numbers.data(), from, count * sizeof(double), cudaMemcpyDefault, stream));
    CHECK(!cudaStreamSynchronize(stream));
    return numbers;
}

// A product that does not wait for this reads zeros.
__global__ void fill_late(double *x) {
    for (int nap = 0; nap < 20; ++nap) __nanosleep(1000000);
    x[0] = 1, x[1] = 10, x[2] = 100;
}

// [2 0 5; 0 3 0], with its first row in these columns.
static void multiply(cudaStream_t stream, const char *kernel, std::vector<int32_t> columns, Numbers values) {
    spmv_problem problem{};
    problem.rows = 2, problem.cols = 3, problem.entries = 4, problem.precision = SPMV_F64, problem.stream = stream;
    problem.offsets = upload<int32_t>({0, 3, 4}), problem.columns = upload(columns), problem.values = upload(values);
    double *x = upload(Numbers(3)), *y = upload(Numbers(2));
    spmv_product *product;
    CHECK(spmv_prepare(&problem, kernel, &product) == SPMV_OK);
    CHECK(!cudaFree(const_cast<int32_t *>(problem.columns)));
    fill_late<<<1, 1, 0, stream>>>(x);
    CHECK(spmv_apply(product, 1, x, 0, y) == SPMV_OK && download(y, 2, stream) == Numbers({502, 30}));
    CHECK(spmv_set_values(product, upload<double>({0, 0, 1, 0})) == SPMV_OK);
    CHECK(spmv_apply(product, 2, x, -1, y) == SPMV_OK && download(y, 2, stream) == Numbers({-302, -30}));
    CHECK(spmv_apply(product, 1, x, 0, x + 1) == SPMV_INVALID);
    spmv_free(product);

    problem.columns = upload<int32_t>({0, 1, -1, 1});
    CHECK(spmv_prepare(&problem, kernel, &product) == SPMV_INVALID && strstr(spmv_message(), "row 0"));
}

int main() {
    cudaStream_t stream;
    CHECK(!cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    multiply(stream, nullptr, {0, 1, 2, 1}, {2, 0, 5, 3});
    multiply(stream, "gpu-merge-path", {2, 0, 2, 1}, {1, 2, 4, 3});
    multiply(nullptr, "gpu-auto", {0, 1, 2, 1}, {2, 0, 5, 3});
    puts("the C library passes on the GPU");
}

// A CUDA driver that has memory but runs no kernel, and fails as the environment says: MOCK_FAILS names a function, and
// MOCK_STATUS is what it returns. MOCK_VERSION, MOCK_CAPABILITY and MOCK_POOLS describe the machine.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Every stream that the mock creates is this one.
enum { OWN_STREAM = 4096, CAPTURED_STREAM = 99 };

static int number(const char* variable, int usual) { return getenv(variable) ? atoi(getenv(variable)) : usual; }

static _Thread_local char calls[1 << 16], taken[sizeof calls];
static _Thread_local size_t length;

// This thread's calls since it last asked, as far as they fit: a line each, with the stream if the call has one.
const char* mock_take_calls(void) {
  strcpy(taken, calls);
  calls[length = 0] = 0;
  return taken;
}

static int status_of(const char* function, uintptr_t stream) {
  if (length + 100 < sizeof calls) length += sprintf(calls + length, stream ? "%s %zu\n" : "%s\n", function, stream);
  const char* fails = getenv("MOCK_FAILS");
  return fails && strcmp(fails, function) == 0 ? number("MOCK_STATUS", 0) : 0;
}

#define STATUS status_of(__func__, 0)
#define STATUS_ON(STREAM) status_of(__func__, STREAM)
#define DOES_NOTHING(NAME) int NAME(void) { return STATUS; }
#define GIVES_HANDLE(NAME) int NAME(uintptr_t* handle) { return *handle = OWN_STREAM, STATUS; }
#define TAKES_STREAM(NAME) int NAME(uintptr_t stream) { return STATUS_ON(stream); }
#define COPIES(NAME) \
  int NAME(void* to, void* from, size_t bytes, uintptr_t stream) { return memcpy(to, from, bytes), STATUS_ON(stream); }

DOES_NOTHING(cuInit)
DOES_NOTHING(cuDeviceGet)
DOES_NOTHING(cuDeviceGetName)
DOES_NOTHING(cuDevicePrimaryCtxRelease_v2)
DOES_NOTHING(cuCtxSetCurrent)
DOES_NOTHING(cuCtxPushCurrent_v2)
DOES_NOTHING(cuCtxPopCurrent_v2)
DOES_NOTHING(cuCtxGetDevice)
DOES_NOTHING(cuStreamGetCtx)
DOES_NOTHING(cuStreamDestroy_v2)
DOES_NOTHING(cuEventSynchronize)
DOES_NOTHING(cuEventElapsedTime)
DOES_NOTHING(cuEventDestroy_v2)
DOES_NOTHING(cuMemPoolSetAttribute)
DOES_NOTHING(cuMemPoolTrimTo)
DOES_NOTHING(cuMemPoolDestroy)
DOES_NOTHING(cuMemHostRegister_v2)
DOES_NOTHING(cuMemHostUnregister)
DOES_NOTHING(cuModuleUnload)
DOES_NOTHING(cuFuncSetAttribute)
DOES_NOTHING(cuFuncGetAttribute)
GIVES_HANDLE(cuDevicePrimaryCtxRetain)
GIVES_HANDLE(cuStreamCreate)
GIVES_HANDLE(cuEventCreate)
GIVES_HANDLE(cuMemPoolCreate)
GIVES_HANDLE(cuModuleGetFunction)
TAKES_STREAM(cuStreamSynchronize)
TAKES_STREAM(cuStreamWaitEvent)
COPIES(cuMemcpyHtoDAsync_v2)
COPIES(cuMemcpyDtoHAsync_v2)
COPIES(cuMemcpyDtoDAsync_v2)

int cuMemsetD8Async(void* to, char byte, size_t bytes, uintptr_t stream) { return memset(to, byte, bytes), STATUS_ON(stream); }
int cuMemAlloc_v2(void** address, size_t bytes) { return *address = calloc(bytes, 1), STATUS; }
int cuMemAllocFromPoolAsync(void** address, size_t bytes) { return *address = calloc(bytes, 1), STATUS; }
int cuMemFree_v2(void* address) { return free(address), STATUS; }
int cuMemFreeAsync(void* address, uintptr_t stream) { return free(address), STATUS_ON(stream); }
int cuDeviceTotalMem_v2(size_t* bytes) { return *bytes = 1 << 30, STATUS; }
int cuEventRecord(uintptr_t event, uintptr_t stream) { return STATUS_ON(stream); }
int cuStreamIsCapturing(uintptr_t stream, int* status) { return *status = stream == CAPTURED_STREAM, STATUS; }

struct Launch {
  unsigned sizes[7];
  uintptr_t stream;
};

int cuLaunchKernelEx(const struct Launch* launch) { return STATUS_ON(launch->stream); }

int cuDriverGetVersion(int* version) { return *version = number("MOCK_VERSION", 99000), STATUS; }

int cuGetErrorName(int status, const char** name) {
  *name = status == 46 ? "CUDA_ERROR_DEVICE_UNAVAILABLE" : NULL;
  return *name == NULL;
}

int cuDeviceGetAttribute(int* value, int attribute) {
  enum { MULTIPROCESSORS = 16, MAJOR = 75, MINOR = 76, POOLS = 115 };
  if (attribute == POOLS) return *value = number("MOCK_POOLS", 1), STATUS;
  const int capability = number("MOCK_CAPABILITY", 90);
  *value = attribute == MAJOR ? capability / 10 : attribute == MINOR ? capability % 10 : attribute == MULTIPROCESSORS ? 100 : 65536;
  return STATUS;
}

// Prints the targets in the fatbin, as `loaded: sm_90 compute_75`.
int cuModuleLoadData(uintptr_t* module, const char* fatbin) {
  const char* entry = fatbin + *(const uint16_t*)(fatbin + 6);
  const char* end = entry + *(const uint64_t*)(fatbin + 8);
  fprintf(stderr, "loaded:");
  for (; entry < end; entry += *(const uint32_t*)(entry + 4) + *(const uint64_t*)(entry + 8)) {
    fprintf(stderr, " %s_%u", *(const uint16_t*)entry == 1 ? "compute" : "sm", *(const uint32_t*)(entry + 28));
  }
  fprintf(stderr, "\n");
  return *module = 4096, STATUS;
}

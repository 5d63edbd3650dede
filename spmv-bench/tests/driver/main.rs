//! The command and the library on machines that we do not have, played by a mock of the CUDA driver. It needs no GPU.
#![cfg(all(feature = "cuda", target_os = "linux"))]

mod library;

use std::process::{Command, Output};

use tempfile::TempDir;

struct Driver(TempDir);

impl Driver {
    fn new() -> Self {
        let folder = TempDir::new().unwrap();
        let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/driver/libcuda.c");
        let mut cc = Command::new("cc");
        cc.args(["-shared", "-fPIC", "-Wl,-soname,libcuda.so.1", source, "-o"])
            .arg(folder.path().join("libcuda.so.1"));
        assert!(cc.status().unwrap().success());
        Self(folder)
    }

    /// The status and standard error of a product, with these settings of the mock.
    fn multiply(&self, settings: &str) -> (Option<i32>, String) {
        self.multiply_with("gpu-packed", settings)
    }

    fn multiply_with(&self, kernel: &str, settings: &str) -> (Option<i32>, String) {
        let Output { status, stderr, .. } = Command::new(env!("CARGO_BIN_EXE_spmv"))
            .args(["multiply", "grid2d:3", "--kernel", kernel])
            .env("LD_LIBRARY_PATH", self.0.path())
            .envs(settings.split(' ').map(|setting| setting.split_once('=').unwrap()))
            .output()
            .unwrap();
        (status.code(), String::from_utf8(stderr).unwrap())
    }

    fn refuses(&self, settings: &str, words: &str) {
        let (status, error) = self.multiply(settings);
        assert!(matches!(status, Some(1 | 2)) && error.contains(words), "{settings}: {status:?}, {error}");
    }
}

#[test]
fn an_unusable_machine_is_told_why() {
    let driver = Driver::new();
    driver.refuses("MOCK_VERSION=11040", "the NVIDIA driver is too old: it supports CUDA 11.4");
    driver.refuses("MOCK_FAILS=cuModuleLoadData MOCK_STATUS=222", "the NVIDIA driver is too old");
    driver.refuses("MOCK_FAILS=cuInit MOCK_STATUS=803", "without a reboot");
    driver.refuses("MOCK_CAPABILITY=70", "the GPU is too old: its compute capability is 7.0");
    driver.refuses("MOCK_FAILS=cuDevicePrimaryCtxRetain MOCK_STATUS=46", "the GPU is busy");
    driver.refuses("MOCK_FAILS=cuMemAlloc_v2 MOCK_STATUS=2", "out of memory");
}

#[test]
fn a_machine_without_a_driver_starts_the_command_and_is_told_why() {
    // The loader finds this before any driver that the machine has, and can no more load it than a missing file.
    let absent = Driver(TempDir::new().unwrap());
    std::fs::write(absent.0.path().join("libcuda.so.1"), "").unwrap();
    absent.refuses("MOCK_FAILS=none", "there is no NVIDIA driver");
}

#[test]
fn a_device_without_a_pool_or_with_a_full_one_allocates_plainly() {
    let driver = Driver::new();
    for settings in [
        "MOCK_POOLS=0 MOCK_FAILS=cuMemPoolCreate MOCK_STATUS=801",
        "MOCK_FAILS=cuMemAllocFromPoolAsync MOCK_STATUS=2",
    ] {
        let (status, error) = driver.multiply(settings);
        assert_eq!(status, Some(0), "{settings}: {error}");
    }
}

#[test]
fn any_call_may_give_a_status_that_is_newer_than_cust() {
    let driver = Driver::new();
    for function in [
        "cuInit",
        "cuDriverGetVersion",
        "cuDeviceGet",
        "cuDeviceGetAttribute",
        "cuDevicePrimaryCtxRetain",
        "cuCtxSetCurrent",
        "cuCtxPushCurrent_v2",
        "cuCtxGetDevice",
        "cuStreamCreate",
        "cuStreamSynchronize",
        "cuMemAlloc_v2",
        "cuDeviceTotalMem_v2",
        "cuMemPoolCreate",
        "cuMemPoolSetAttribute",
        "cuMemAllocFromPoolAsync",
        "cuMemcpyHtoDAsync_v2",
        "cuMemcpyDtoHAsync_v2",
        "cuModuleLoadData",
        "cuModuleGetFunction",
        "cuLaunchKernelEx",
    ] {
        driver.refuses(&format!("MOCK_FAILS={function} MOCK_STATUS=46"), "CUDA_ERROR_DEVICE_UNAVAILABLE");
        driver.refuses(&format!("MOCK_FAILS={function} MOCK_STATUS=4321"), "status 4321");
    }
}

#[test]
fn each_generation_of_gpu_gets_its_own_code() {
    let driver = Driver::new();
    for (settings, targets) in [
        ("MOCK_CAPABILITY=75", "compute_75"),
        ("MOCK_CAPABILITY=80", "compute_80"),
        ("MOCK_CAPABILITY=89", "compute_80"),
        ("MOCK_CAPABILITY=90", "sm_90 compute_90"),
        ("MOCK_CAPABILITY=120", "sm_90 compute_90"),
        ("MOCK_CAPABILITY=90 SPMV_TEST_CAPABILITY=80", "compute_80"),
    ] {
        let (_, error) = driver.multiply_with("gpu-tensor", settings);
        let loaded: Vec<&str> = error.lines().filter_map(|line| line.strip_prefix("loaded: ")).collect();
        let own: Vec<&str> = loaded.into_iter().filter(|&found| found != "sm_90 compute_75").collect();
        assert_eq!(own, [targets], "{settings}: {error}");
    }
}

//! With the feature `cuda`, compiles each `.cu` file under `src/` to `OUT_DIR/<stem>.fatbin`.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// Machine code for Hopper, and PTX that the driver compiles for any other GPU since Turing.
const TARGETS: [&str; 2] =
    ["-gencode=arch=compute_90,code=sm_90", "-gencode=arch=compute_75,code=compute_75"];

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    if env::var_os("CARGO_FEATURE_CUDA").is_some() {
        compile_folder(&find_nvcc(), Path::new("src"), &PathBuf::from(env::var("OUT_DIR")?))?;
    }
    Ok(())
}

/// The nvcc of the toolkit that cust links against, or else the one on the PATH.
fn find_nvcc() -> PathBuf {
    println!("cargo::rerun-if-env-changed=CUDA_LIBRARY_PATH");
    env::split_paths(&env::var_os("CUDA_LIBRARY_PATH").unwrap_or_default())
        .chain(["/opt/cuda".into(), "/usr/local/cuda".into()])
        .map(|toolkit| toolkit.join("bin/nvcc"))
        .find(|nvcc| nvcc.is_file())
        .unwrap_or_else(|| "nvcc".into())
}

fn compile_folder(nvcc: &Path, folder: &Path, out: &Path) -> Result<(), Box<dyn Error>> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        let extension = path.extension().and_then(|extension| extension.to_str());
        if path.is_dir() {
            compile_folder(nvcc, &path, out)?;
        } else if matches!(extension, Some("cu" | "cuh")) {
            println!("cargo::rerun-if-changed={}", path.display());
        }
        if let (Some("cu"), Some(name)) = (extension, path.file_name()) {
            let status = Command::new(nvcc)
                .args(["-fatbin", "-std=c++17", "-lineinfo", "-Isrc", "--threads=2"])
                .args(TARGETS)
                .arg("-o")
                .args([&out.join(name).with_extension("fatbin"), &path])
                .status()
                .map_err(|error| {
                    format!("cannot run nvcc ({error}); run `ci/setup cuda` or set CUDA_LIBRARY_PATH")
                })?;
            if !status.success() {
                return Err(format!("nvcc failed on {}", path.display()).into());
            }
        }
    }
    Ok(())
}

//! With the feature `cuda`, compiles each `.cu` file under `src/` to `OUT_DIR/<stem>.<generation>.fatbin`, and
//! links the shim for CUB and Thrust.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;
use std::{env, fs, thread};

type Result<T = ()> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

/// Machine code for Hopper, and PTX that the driver compiles for any other GPU since Turing.
const FOR_ALL: &[&str] = &["-gencode=arch=compute_90,code=sm_90", "-gencode=arch=compute_75,code=compute_75"];
/// The images of a file whose code differs between generations, as `module.rs` embeds them. Hopper's PTX serves
/// all later GPUs. Any other file has only the last image, which is for all.
const GENERATIONS: [(&str, &str); 3] = [
    ("turing", "-gencode=arch=compute_75,code=compute_75"),
    ("ampere", "-gencode=arch=compute_80,code=compute_80"),
    ("hopper", "-gencode=arch=compute_90,code=[sm_90,compute_90]"),
];

fn main() -> Result {
    println!("cargo::rerun-if-changed=build.rs");
    if env::var_os("CARGO_FEATURE_CUDA").is_none() {
        return Ok(());
    }
    // A new `.cu` file comes with a line in one of these.
    for registry in ["product", "graph", "triangular", "cg"] {
        println!("cargo::rerun-if-changed=src/{registry}/names.rs");
    }
    let (toolkit, out): (PathBuf, PathBuf) = (find_toolkit()?, env::var("OUT_DIR")?.into());
    println!("cargo::rustc-env=SPMV_CUDA_RELEASE={}", release_of(&toolkit)?);
    println!("cargo::rustc-env=SPMV_NVCC={}", toolkit.join("bin/nvcc").display());
    thread::scope(|scope| {
        let shim = scope.spawn(|| link_shim(&toolkit, &out));
        compile_folder(&toolkit, Path::new("src"), &out).and(shim.join().expect("it does not panic"))
    })
}

/// The toolkit that cust links against, or else that of the nvcc on the PATH.
fn find_toolkit() -> Result<PathBuf> {
    println!("cargo::rerun-if-env-changed=CUDA_LIBRARY_PATH");
    let folders = |variable: &str| {
        env::split_paths(&env::var_os(variable).unwrap_or_default()).collect::<Vec<PathBuf>>()
    };
    let toolkit: Option<PathBuf> = folders("CUDA_LIBRARY_PATH")
        .into_iter()
        .chain(["/opt/cuda".into(), "/usr/local/cuda".into()])
        .chain(folders("PATH").into_iter().map(|folder| folder.join("..")))
        .find(|toolkit| toolkit.join("bin/nvcc").is_file());
    Ok(toolkit.ok_or("there is no nvcc; run `ci/setup cuda` or set CUDA_LIBRARY_PATH")?)
}

/// As `13.0`.
fn release_of(toolkit: &Path) -> Result<String> {
    let text: String =
        String::from_utf8(Command::new(toolkit.join("bin/nvcc")).arg("--version").output()?.stdout)?;
    let release = text.split_once("release ").and_then(|(_, rest)| rest.split_once(','));
    Ok(release.ok_or("`nvcc --version` names no release")?.0.to_owned())
}

fn nvcc(toolkit: &Path, targets: &[&str], flags: &[&str], source: &Path, output: &Path) -> Result {
    println!("cargo::rerun-if-changed={}", source.display());
    // Clippy links and runs nothing, and keeps its outputs apart from those of builds.
    if cfg!(clippy) {
        return Ok(fs::write(output, [])?);
    }
    let compiler: PathBuf = toolkit.join("bin/nvcc");
    // Cargo runs this again for a change to any one file.
    let changed: SystemTime =
        last_change(source)?.max(modified(&compiler)?).max(modified(&env::current_exe()?)?);
    if modified(output).is_ok_and(|built| built > changed) {
        return Ok(());
    }
    let mut command: Command = Command::new(compiler);
    command.args(["-std=c++17", "--threads=2"]).args(targets).args(flags).arg("-o").args([output, source]);
    if !command.status()?.success() {
        return Err(format!("nvcc failed on {}", source.display()).into());
    }
    Ok(())
}

fn modified(file: &Path) -> Result<SystemTime> {
    Ok(fs::metadata(file)?.modified()?)
}

/// That of a file, or of any of our headers that it includes.
fn last_change(file: &Path) -> Result<SystemTime> {
    let text: String = fs::read_to_string(file)?;
    let mut headers = text.lines().filter_map(|line| line.strip_prefix("#include \"")?.split('"').next());
    headers
        .try_fold(modified(file)?, |last, header| Ok(last.max(last_change(&Path::new("src").join(header))?)))
}

fn compile_folder(toolkit: &Path, folder: &Path, out: &Path) -> Result {
    if folder.ends_with("particles") && env::var_os("CARGO_FEATURE_PARTICLES").is_none() {
        return Ok(());
    }
    for entry in fs::read_dir(folder)? {
        let path: PathBuf = entry?.path();
        match (path.extension().and_then(|extension| extension.to_str()), path.file_name()) {
            _ if path.is_dir() => compile_folder(toolkit, &path, out)?,
            (Some("cuh"), _) => println!("cargo::rerun-if-changed={}", path.display()),
            (Some("cu"), Some(name)) => compile_images(toolkit, &path, &out.join(name))?,
            _ => {}
        }
    }
    Ok(())
}

fn compile_images(toolkit: &Path, source: &Path, stem: &Path) -> Result {
    const FLAGS: &[&str] = &["-fatbin", "-lineinfo", "-Isrc"];
    let differs: bool = fs::read_to_string(source)?.contains("generation.cuh");
    for (generation, target) in GENERATIONS {
        let output: PathBuf = stem.with_extension(format!("{generation}.fatbin"));
        match generation {
            _ if differs => nvcc(toolkit, &[target], FLAGS, source, &output)?,
            "hopper" => nvcc(toolkit, FOR_ALL, FLAGS, source, &output)?,
            _ => fs::write(output, [])?,
        }
    }
    Ok(())
}

/// With the static runtime, so that a program still needs only the driver.
fn link_shim(toolkit: &Path, out: &Path) -> Result {
    nvcc(
        toolkit,
        FOR_ALL,
        &["-lib", "-O2", "-Xcompiler=-fPIC"],
        Path::new("shim/cub.cu"),
        &out.join("libspmv_cub.a"),
    )?;
    // Copied, because the toolkit's folder may also have a libstdc++ that the host lacks.
    const RUNTIME: &str = "libcudart_static.a";
    let mut runtimes =
        ["lib64", "lib", "lib/x86_64-linux-gnu"].map(|folder| toolkit.join(folder).join(RUNTIME)).into_iter();
    let runtime: PathBuf =
        runtimes.find(|file| file.is_file()).ok_or(format!("the CUDA toolkit has no {RUNTIME}"))?;
    fs::write(out.join(RUNTIME), fs::read(runtime)?)?;
    println!("cargo::rustc-link-search=native={}", out.display());
    ["static=spmv_cub", "static=cudart_static", "stdc++"]
        .iter()
        .for_each(|name| println!("cargo::rustc-link-lib={name}"));
    Ok(())
}

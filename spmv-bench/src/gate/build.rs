//! Builds the two sides of a gate from a git checkout, and changes nothing in it but cargo's target folder.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Output, Stdio};
use std::time::Duration;
use std::{env, thread};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::Value;
use tempfile::{NamedTempFile, TempDir};

use crate::process::is_interrupted;

/// Set inside git's hooks, where they would turn a command in the base's tree on the user's repository.
const GIT_VARIABLES: [&str; 4] = ["GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE", "GIT_COMMON_DIR"];
/// For each feature: the variable that names its toolchain, and where `ci/setup` puts that in a checkout.
const TOOLCHAINS: [(&str, &str, &str); 2] =
    [("mkl", "MKLROOT", ".deps/mkl"), ("cuda", "CUDA_LIBRARY_PATH", ".deps/cuda")];
/// How many orders of its functions each side is linked in. An edit moves all later code, and one order could put a
/// loop that did not change in a bad place. The number is odd, so that each order gets to lead and to follow.
const LAYOUTS: usize = 7;

pub(crate) struct Builder {
    workspace: PathBuf,
    /// In cargo's target folder. It has the base's build, and a copy of each binary that no later build replaces.
    folder: PathBuf,
    /// Cargo's flags for the program.
    program: [String; 2],
    features: Vec<String>,
    /// The programs of the toolchain that the checkout uses. The base is built elsewhere, where rustup could choose
    /// another.
    cargo: PathBuf,
    rustc: PathBuf,
    _lock: File,
}

#[derive(Deserialize)]
struct Metadata {
    workspace_root: PathBuf,
    target_directory: PathBuf,
    packages: Vec<Package>,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    targets: Vec<Target>,
}

#[derive(Deserialize)]
struct Target {
    name: String,
    kind: Vec<String>,
}

impl Builder {
    /// For the workspace around the current folder.
    pub(crate) fn new(features: Vec<String>) -> Result<Self> {
        let metadata: String =
            output(Command::new("cargo").args(["metadata", "--no-deps", "--format-version=1"])).context(
                "--base needs cargo and a checkout of spmv; elsewhere, give built binaries with --base-bin",
            )?;
        let Metadata { workspace_root, target_directory, packages } = serde_json::from_str(&metadata)?;
        let program: [String; 2] = own_program(&packages)?;
        let folder: PathBuf = target_directory.join("spmv-gate");
        let lock: File = fs::create_dir_all(&folder)
            .and_then(|()| File::create(folder.join("lock")))
            .with_context(|| format!("cannot write in {}", folder.display()))?;
        let is_taken: bool = matches!(lock.try_lock(), Err(fs::TryLockError::WouldBlock));
        ensure!(!is_taken, "another gate is running in this checkout, and they would disturb each other");
        let given: Option<PathBuf> = env::var_os("RUSTC").map(PathBuf::from);
        let mut rustc: Command = Command::new(given.as_deref().unwrap_or("rustc".as_ref()));
        let sysroot: PathBuf = output(rustc.arg("--print=sysroot").current_dir(&workspace_root))?.into();
        let tool = |name: &str| {
            let own: PathBuf = sysroot.join("bin").join(name).with_extension(env::consts::EXE_EXTENSION);
            if own.is_file() { own } else { name.into() }
        };
        let (cargo, rustc): (PathBuf, PathBuf) = (tool("cargo"), given.unwrap_or_else(|| tool("rustc")));
        Ok(Self { workspace: workspace_root, folder, program, features, cargo, rustc, _lock: lock })
    }

    /// The checkout as it stands, with what is not committed.
    pub(crate) fn head(&self) -> Result<Vec<PathBuf>> {
        say!("Building the head");
        self.build("head", |cargo| cargo.current_dir(&self.workspace)).context("the head does not build")
    }

    pub(crate) fn base(&self, revision: &str) -> Result<Vec<PathBuf>> {
        let wanted: String = format!("{revision}^{{commit}}");
        let commit: String = git(&self.workspace, ["rev-parse", "--verify", "--end-of-options", &wanted])
            .with_context(|| {
                format!(
                    "the base {revision} is no commit of this checkout; a shallow clone may have to fetch it"
                )
            })?;
        let (stamp, built): (PathBuf, Vec<PathBuf>) = (self.folder.join("base.stamp"), self.built("base"));
        let identity: String = self.identity(&commit)?;
        if !built.is_empty() && fs::read_to_string(&stamp).is_ok_and(|built| built == identity) {
            say!("The base, {commit:.12}, is already built");
            return Ok(built);
        }
        say!("Building the base, {commit:.12}");
        fs::write(&stamp, "")?;
        let tree: TempDir =
            self.check_out(&commit).with_context(|| format!("cannot check out the base {revision}"))?;
        let inner: String = git(&self.workspace, ["rev-parse", "--show-prefix"])?;
        // Cargo would take the checkout's files for the base's, if they shared a target folder.
        let built: Vec<PathBuf> = self
            .build("base", |cargo| {
                cargo.current_dir(tree.path().join(&inner)).arg("--target-dir").arg(&self.folder)
            })
            .with_context(|| format!("the base, {revision} ({commit:.12}), does not build"))?;
        fs::write(&stamp, identity)?;
        Ok(built)
    }

    /// A repository of its own, away from the checkout's cargo settings. `git worktree` would leave an entry in the
    /// user's repository if the gate were killed.
    fn check_out(&self, commit: &str) -> Result<TempDir> {
        let tree: TempDir = TempDir::with_prefix("spmv-base-")?;
        let origin: String = git(&self.workspace, ["rev-parse", "--show-toplevel"])?;
        git(tree.path(), ["init", "--quiet"])?;
        git(tree.path(), ["fetch", "--quiet", "--depth=1", &origin, commit])?;
        git(tree.path(), ["checkout", "--quiet", "--detach", commit])?;
        Ok(tree)
    }

    /// All that the base's binary depends on.
    fn identity(&self, commit: &str) -> Result<String> {
        let rustc: String = output(Command::new(&self.rustc).arg("-vV").current_dir(&self.workspace))?;
        let is_setting = |name: &str| name.contains("RUSTFLAGS") || name.starts_with("CARGO_PROFILE_");
        let mut settings: Vec<_> =
            env::vars_os().filter(|(name, _)| is_setting(&name.to_string_lossy())).collect();
        settings.sort();
        let installed: Vec<String> = TOOLCHAINS
            .iter()
            .filter_map(|(_, _, usual)| {
                fs::read_to_string(self.workspace.join(usual).with_extension("stamp")).ok()
            })
            .collect();
        Ok(format!("{commit} {rustc} {settings:?} {installed:?} {:?}", self.cargo()?))
    }

    fn cargo(&self) -> Result<Command> {
        let mut cargo: Command = without_git_variables(&self.cargo);
        cargo.env("RUSTC", &self.rustc);
        cargo.args(["rustc", "--release", "--locked"]).args(&self.program);
        cargo.args(["--message-format=json-render-diagnostics", "--features", &self.features.join(",")]);
        for (feature, variable, usual) in TOOLCHAINS {
            if self.features.iter().any(|wanted| wanted == feature) {
                let path: PathBuf =
                    env::var_os(variable).map_or_else(|| self.workspace.join(usual), PathBuf::from);
                ensure!(
                    path.is_dir(),
                    "there is no {}: run `ci/setup {feature}`, or set {variable}",
                    path.display()
                );
                cargo.env(variable, path);
            }
        }
        Ok(cargo)
    }

    /// One program for each layout, or only the first if the linker cannot shuffle. `place` says where to build.
    fn build(&self, side: &str, place: impl Fn(&mut Command) -> &mut Command) -> Result<Vec<PathBuf>> {
        self.built(side).into_iter().try_for_each(fs::remove_file)?;
        self.link(place(&mut self.cargo()?), &self.program(side, 0))?;
        for layout in 1..LAYOUTS {
            let mut cargo: Command = self.cargo()?;
            let shuffle: String = format!("-Clink-arg=-Wl,--shuffle-sections=.text.*={layout}");
            place(&mut cargo).args(["--", &shuffle]).stderr(Stdio::null());
            if let Err(error) = self.link(&mut cargo, &self.program(side, layout)) {
                ensure!(!is_interrupted(), error);
                say!("Only lld can shuffle the code, so the {side} runs in one layout");
                break;
            }
        }
        Ok(self.built(side))
    }

    fn link(&self, cargo: &mut Command, program: &Path) -> Result<()> {
        let messages: String = messages_of(cargo)?;
        let executable =
            |line: &str| Some(serde_json::from_str::<Value>(line).ok()?["executable"].as_str()?.to_owned());
        let built: String =
            messages.lines().rev().find_map(executable).context("cargo built no executable")?;
        fs::copy(&built, program).map(drop).with_context(|| format!("cannot copy {built}"))
    }

    fn built(&self, side: &str) -> Vec<PathBuf> {
        (0..LAYOUTS).map(|layout| self.program(side, layout)).filter(|program| program.is_file()).collect()
    }

    fn program(&self, side: &str, layout: usize) -> PathBuf {
        self.folder.join(format!("{side}-{layout}")).with_extension(env::consts::EXE_EXTENSION)
    }
}

/// The workspace's program with the name of the one that is running, so that a crate with kernels of its own gates those.
/// Without one, it is `spmv`.
fn own_program(packages: &[Package]) -> Result<[String; 2]> {
    let own: PathBuf = env::current_exe()?;
    let find = |name: &OsStr| {
        packages.iter().find_map(|package| {
            let named = package.targets.iter().filter(|target| *target.name == *name);
            let kind: &String =
                named.flat_map(|target| &target.kind).find(|&kind| kind == "bin" || kind == "example")?;
            Some([format!("--package={}", package.name), format!("--{kind}={}", name.display())])
        })
    };
    own.file_stem().and_then(find).or_else(|| find("spmv".as_ref())).context(
        "--base builds the running program, which this workspace lacks; in a crate of your own, use `cargo run --release -- gate`",
    )
}

/// Stops the build on a signal that was sent to this process alone.
fn messages_of(cargo: &mut Command) -> Result<String> {
    let messages: NamedTempFile = NamedTempFile::new()?;
    let mut child: Child =
        cargo.stdin(Stdio::null()).stdout(messages.reopen()?).spawn().context("cannot run cargo")?;
    while child.try_wait()?.is_none() {
        if is_interrupted() {
            child.kill()?;
        }
        thread::sleep(Duration::from_millis(50));
    }
    let status: ExitStatus = child.wait()?;
    ensure!(status.success(), "cargo ended with {status}");
    Ok(fs::read_to_string(messages.path())?)
}

fn without_git_variables(program: impl AsRef<OsStr>) -> Command {
    let mut command: Command = Command::new(program);
    GIT_VARIABLES.iter().for_each(|variable| _ = command.env_remove(variable));
    command
}

fn git(folder: &Path, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<String> {
    output(without_git_variables("git").current_dir(folder).args(arguments))
}

fn output(command: &mut Command) -> Result<String> {
    let program: String = command.get_program().display().to_string();
    let Output { status, stdout, stderr } =
        command.output().with_context(|| format!("cannot run {program}"))?;
    let said: String = String::from_utf8_lossy(&stderr).trim().to_owned();
    ensure!(status.success(), if said.is_empty() { format!("{program} ended with {status}") } else { said });
    Ok(String::from_utf8_lossy(&stdout).trim_end().to_owned())
}

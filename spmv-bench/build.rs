//! Records the compiler, the commit and the versions of rival crates, for the machine record of every run.

use std::process::Command;
use std::{env, fs};

fn main() {
    let rustc = output(&env::var("RUSTC").unwrap_or_else(|_| "rustc".into()), &["--version"]);
    println!("cargo::rustc-env=SPMV_RUSTC={}", rustc.unwrap_or_default());
    println!("cargo::rerun-if-changed=build.rs");

    // The workspace's lock file, or a package's own.
    if let Some((path, lock)) =
        ["Cargo.lock", "../Cargo.lock"].iter().find_map(|path| Some((path, fs::read_to_string(path).ok()?)))
    {
        println!("cargo::rerun-if-changed={path}");
        for rival in ["sprs", "faer"] {
            let mut entry = lock.lines().skip_while(|line| *line != format!("name = \"{rival}\""));
            if let Some(version) = entry.nth(1).and_then(|line| line.split('"').nth(1)) {
                println!("cargo::rustc-env=SPMV_{}={version}", rival.to_uppercase());
            }
        }
    }

    // A packaged copy may lie inside someone else's repository.
    if output("git", &["ls-files", "--error-unmatch", "build.rs"]).is_some()
        && let Some(commit) =
            output("git", &["describe", "--always", "--dirty", "--abbrev=12", "--exclude=*"])
    {
        println!("cargo::rustc-env=SPMV_COMMIT={commit}");
        let log = output("git", &["rev-parse", "--git-path", "logs/HEAD"]).unwrap_or_default();
        for watched in [
            &log,
            "src",
            "../spmv-report/src",
            "../spmv-report/templates",
            "../spmv-core/src",
            "../spmv-cpu/src",
            "../spmv-gpu/src",
            "../matrices/src",
        ] {
            println!("cargo::rerun-if-changed={watched}");
        }
    }
}

fn output(program: &str, arguments: &[&str]) -> Option<String> {
    let output =
        Command::new(program).args(arguments).output().ok().filter(|output| output.status.success())?;
    Some(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

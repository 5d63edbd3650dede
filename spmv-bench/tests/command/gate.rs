//! `spmv gate` and `ci/gate`, through git and cargo. No test depends on a time.

use std::collections::HashSet;
use std::fs;
use std::process::Command;

use assert_cmd::assert::OutputAssertExt;

use crate::shell::{Shell, has};

/// With a threshold that no noise reaches.
const TINY: &str = "sample-ragged --k 1 --threads 1 --threshold 100000";

impl Shell {
    pub(crate) fn git(&self, line: &str) -> String {
        let mut git = Command::new("git");
        git.args(["-c", "user.name=test", "-c", "user.email=test@invalid", "-c", "commit.gpgsign=false"]);
        git.args(shlex::split(line).unwrap()).current_dir(self.path(""));
        String::from_utf8(git.assert().success().get_output().stdout.clone()).unwrap()
    }

    /// One of the repository's own scripts.
    pub(crate) fn ci(&self, line: &str) -> Command {
        let mut command = Command::new("bash");
        let (script, arguments) = line.split_once(' ').unwrap();
        command.arg(format!("{}/../ci/{script}", env!("CARGO_MANIFEST_DIR"))).args(arguments.split(' '));
        command.current_dir(self.path(""));
        command
    }
}

/// A program that builds in a second: it notes its `name` and feature, and becomes the real spmv.
fn write_source(shell: &Shell, name: &str) {
    let (program, log) = (&shell.program, shell.path("target/ran"));
    let source = format!(
        r#"use std::{{io::Write, os::unix::process::CommandExt}};
        fn main() {{
            let mut log = std::fs::File::options().append(true).create(true).open({log:?}).unwrap();
            log.write_all(format!("{name}:{{}}\n", cfg!(feature = "extra")).as_bytes()).unwrap();
            let _ = std::fs::copy(std::env::current_exe().unwrap(), {log:?}.to_owned() + "-{name}-" + &std::process::id().to_string());
            panic!("{{}}", std::process::Command::new({program:?}).args(std::env::args().skip(1)).exec());
        }}"#
    );
    shell.write("src/bin/spmv.rs", source);
}

/// Its commits are a broken one and then `old`. The edit to `new` is not committed.
fn checkout() -> Shell {
    let shell = Shell::new();
    let package = "name = \"spmv-bench\"\nversion = \"0.1.0\"";
    shell.write(
        "Cargo.toml",
        format!("[workspace]\n[package]\n{package}\nedition = \"2024\"\n[features]\nextra = []\n"),
    );
    shell.write("Cargo.lock", format!("version = 4\n[[package]]\n{package}\n"));
    shell.write(".gitignore", "target\nspmv-gate\n");
    shell.write("src/bin/spmv.rs", "fn main() { oops }");
    shell.git("init");
    shell.git("add .");
    shell.git("commit -m broken");
    write_source(&shell, "old");
    shell.git("commit -am old");
    write_source(&shell, "new");
    shell
}

#[cfg_attr(windows, ignore = "needs a POSIX shell")]
#[test]
fn the_base_is_built_apart_with_the_same_features_and_the_checkout_stays_as_it_is() {
    let shell = checkout();
    let state =
        || ["status --porcelain", "diff", "worktree list", "reflog --all"].map(|line| shell.git(line));
    let before = state();
    let line = format!("CARGO_TARGET_DIR=target gate --base HEAD --features extra --kernels cpu-* {TINY}");
    let (table, progress) = shell.run(&line, 0);
    has(&table, &["cpu-merge-path unchanged", "transpose/cpu-scatter unchanged", "Passed: no regression."]);
    has(&progress, &["Building the base", "Building the head"]);
    assert_eq!(state(), before);
    let ran = shell.read("target/ran");
    let count = |name| ran.lines().filter(|line| *line == name).count();
    assert!(
        count("old:true") > 6 && count("new:true") == count("old:true") && !ran.contains("false"),
        "{ran}"
    );
    let copies = shell.files("target").into_iter().filter(|file| file.starts_with("ran-new-"));
    let layouts: HashSet<Vec<u8>> =
        copies.map(|file| fs::read(shell.path("target").join(file)).unwrap()).collect();
    assert_eq!(layouts.len(), if progress.contains("Only lld") { 1 } else { 7 });
    has(&shell.run(&line, 0).1, &["is already built"]);
    assert_eq!(shell.files("spmv-gate/spmv-earlier"), ["comparison-1.json"]);

    let report = || {
        ["index.html", "summary.md", "comparison.json"].map(|file| shell.read(&format!("spmv-gate/{file}")))
    };
    let last = report();
    let (_, error) = shell.run(&line.replace("HEAD", "HEAD~"), 2);
    has(&error, &["oops", "error: the base, HEAD~ (", "does not build", "is an earlier one"]);
    shell.refuses(&line.replace("HEAD", "nowhere"), "the base nowhere is no commit");
    shell.write("src/bin/spmv.rs", "fn main() { oops }");
    shell.refuses(&line, "the head does not build");
    assert_eq!(report(), last);
}

#[cfg_attr(windows, ignore = "needs a POSIX shell")]
#[test]
fn in_a_crate_of_ones_own_the_gate_builds_the_running_program() {
    let mut shell = checkout();
    for file in ["Cargo.toml", "Cargo.lock"] {
        shell.write(file, shell.read(file).replace("spmv-bench", "mine"));
    }
    shell.git("mv src/bin/spmv.rs src/main.rs");
    shell.git("commit -am renamed");
    let line =
        format!("CARGO_TARGET_DIR=target gate --base HEAD --features extra --kernels cpu-row-split {TINY}");
    shell.refuses(&line, "in a crate of your own");
    // Copied by another process, for the reason that `script` gives.
    Command::new("cp").args([&shell.program, &shell.path("mine")]).assert().success();
    shell.program = shell.path("mine");
    has(&shell.run(&line, 0).0, &["cpu-row-split unchanged"]);
    has(&shell.read("target/ran"), &["new:true"]);
}

#[cfg_attr(windows, ignore = "needs a POSIX shell")]
#[test]
fn the_base_is_built_with_the_toolchain_of_the_checkout() {
    let shell = checkout();
    shell.write("rust-toolchain.toml", format!("[toolchain]\npath = {:?}\n", shell.path("another")));
    shell.write(".cargo/config.toml", "build.rustc = \"another-rustc\"\n");
    shell.git("add .");
    shell.git("commit -m pinned");
    shell.git("rm -r rust-toolchain.toml .cargo");
    let mut gate = shell.command(&format!(
        "CARGO_TARGET_DIR=target gate --base HEAD --features extra --kernels cpu-row-split {TINY}"
    ));
    // Cargo sets these for what it runs, and an installed spmv has neither.
    gate.env_remove("RUSTUP_TOOLCHAIN").env_remove("RUSTC").assert().success();
}

#[cfg_attr(windows, ignore = "needs a POSIX shell")]
#[test]
fn the_ci_script_reads_allowances_fills_the_summary_and_fails_on_nothing() {
    let shell = checkout();
    shell.git("commit -am 'Slow down\n\nGate-Allow: cpu-gone*'");
    let gate = |kernels: &str, status: i32| {
        let mut script = shell.ci(&format!("gate HEAD~ --features extra --kernels {kernels} {TINY}"));
        script
            .env("SPMV", &shell.program)
            .env("GITHUB_STEP_SUMMARY", "summary")
            .env("CARGO_TARGET_DIR", "target");
        script.assert().code(status);
        let summary = shell.read("summary");
        fs::remove_file(shell.path("summary")).unwrap();
        summary
    };
    has(&gate("cpu-row-split", 0), &["Passed", "--allow cpu-gone\\* matches no benchmark"]);
    has(&gate("cpu-symmetric", 3), &["Nothing was compared"]);
    has(&gate("cpu-symmetric", 3), &["Nothing was compared"]);
    assert!(gate("cpu-unheard-of", 2).starts_with("The gate did not finish"));
    has(&shell.read("spmv-gate/summary.md"), &["Nothing was compared"]);
}

#[test]
fn built_binaries_need_no_checkout_and_libraries_run_only_if_named() {
    let shell = Shell::new();
    let line = format!("gate --base-bin {} --json {TINY}", shell.program.display());
    for (flags, has_sprs) in [("", false), (" --kernels cpu-row-split,sprs-*", true)] {
        let printed = shell.run(&(line.clone() + flags), 0).0;
        assert_eq!(printed, shell.read("spmv-gate/comparison.json"));
        assert_eq!((printed.contains("/cpu-row-split"), printed.contains("/sprs-csr")), (true, has_sprs));
    }
}

#[cfg_attr(windows, ignore = "needs a POSIX shell")]
#[test]
fn the_gate_says_once_how_it_read_a_file() {
    let shell = Shell::new();
    shell.write("g.txt", "# Undirected graph: g.txt\n0 1\n1 2\n");
    let line = format!("gate --base-bin {} --kernels cpu-row-split {TINY} g.txt", shell.program.display());
    assert_eq!(shell.run(&line, 0).1.matches("g.txt: read as an undirected edge list").count(), 1);
}

#[test]
fn bad_usage_is_refused_with_its_cause() {
    let shell = Shell::new();
    shell.script("other", "echo 'no such command' >&2; exit 2");
    shell.write("bad.mtx", "%%MatrixMarket matrix coordinate real general\n2 2 1\n3 1 1\n");
    shell.write("mine/notes", "");
    let same = format!("gate --base-bin {}", shell.program.display());
    for (line, cause) in [
        ("gate".to_owned(), "--base <REV>"),
        ("gate --base HEAD".into(), "--base needs cargo and a checkout"),
        ("gate --base-bin missing".into(), "cannot start the base"),
        ("gate --base-bin other".into(), "is not an spmv that can take part in a gate"),
        (format!("{same} --kernels cpu-unheard-of"), "cpu-unheard-of"),
        (format!("{same} bad.mtx"), "bad.mtx"),
        (format!("{same} --threshold 0.05"), "as 5% or 0.05%"),
        (format!("{same} --threshold nan"), "above 0"),
        (format!("{same} --allow ["), "unclosed"),
        (format!("{same} --out mine"), "holds other files"),
    ] {
        shell.refuses(&line, cause);
    }
}

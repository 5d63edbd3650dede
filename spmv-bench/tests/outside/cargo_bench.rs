//! The `cargo bench` front.

use std::process::Command;
use std::{env, fs};

use serde_json::Value;

use crate::FRONT;

/// Runs the front in a folder that holds `files`, and returns its standard output and any results. An
/// argument that names a variable sets it to 1.
fn front(files: &[&str], matrices: &str, arguments: &str, status: i32) -> (String, Value) {
    let folder = tempfile::tempdir().unwrap();
    for path in files.iter().map(|file| folder.path().join(file)) {
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, "not a matrix\n").unwrap();
    }
    let mut command = Command::new(env::current_exe().unwrap());
    // Cargo would start it in a package's folder, and leave the user's in PWD.
    command
        .env(FRONT, "cargo-bench")
        .env("CARGO", env!("CARGO"))
        .env("PWD", folder.path())
        .env("CRITERION_HOME", folder.path());
    command.envs([
        ("SPMV_MATRICES", matrices),
        ("SPMV_KERNELS", "lab-*"),
        ("SPMV_K", "2"),
        ("SPMV_THREADS", "1"),
        ("SPMV_OUT", "out"),
    ]);
    let (variables, arguments): (Vec<&str>, Vec<&str>) =
        arguments.split(' ').partition(|word| word.starts_with("SPMV_"));
    let output =
        command.envs(variables.into_iter().map(|name| (name, "1"))).args(arguments).output().unwrap();
    assert_eq!(output.status.code(), Some(status), "{output:?}");
    let results = fs::read(folder.path().join("out/results.json"))
        .map(|bytes| serde_json::from_slice::<Value>(&bytes).unwrap());
    (String::from_utf8(output.stdout).unwrap(), results.unwrap_or_default()["results"].clone())
}

pub(crate) fn a_wrong_kernel_gets_no_time_and_fails_the_run() {
    let (out, results) = front(&[], "grid2d:5", "--bench --noplot", 1);
    assert!(out.contains("lab-wrong WRONG: Y[24, 1]"), "{out}");
    assert!(results[0]["status"] == "ok" && results[0]["rival"] == true, "{results}");
    assert!(results[1]["status"] == "wrong" && results[1]["median_ns"].is_null(), "{results}");
    // Without `--bench`, as under `cargo test --benches`, it only verifies.
    assert!(front(&[], "grid2d:5", "lab", 1).1.is_null());
}

pub(crate) fn sweeps_and_refreshes_are_verified() {
    front(&[], "grid2d:5", "SPMV_ROUNDS_ONLY --bench tunable", 0);
    let (out, results) = front(&[], "grid2d:5", "SPMV_SWEEP --bench --noplot tunable$", 1);
    assert!(results[0]["samples_ns"].as_array().unwrap().len() >= 10, "{results}");
    assert!(out.contains("lab-tunable:fault=1 WRONG") && results[0]["status"] == "ok", "{out}");
    let (out, results) = front(&[], "grid2d:5", "SPMV_REFRESH SPMV_ROUNDS_ONLY --bench right|tunable", 1);
    assert!(results[0]["refresh_ns"].is_f64() && results[1]["status"] == "wrong", "{out}");
}

pub(crate) fn a_filter_loads_only_what_it_selects() {
    let (_, results) =
        front(&["bad.mtx"], "bad.mtx,grid2d:5", "--sample-size 12 grid.*right --bench --noplot", 0);
    assert_eq!(results.as_array().unwrap().len(), 1);
    assert!(results[0]["samples_ns"].as_array().unwrap().len() >= 12);
    front(&["bad.mtx"], "bad.mtx,grid2d:5", "--bench bad", 2);
    front(&["bad.mtx"], "bad.mtx,grid2d:5", "--bench --exact grid", 3);
}

pub(crate) fn file_names_stay_distinct_plain_text() {
    let long = format!("a/{}.mtx", "n".repeat(200));
    let (out, _) =
        front(&["a/m.mtx", "b/m.mtx", "a/#%&.mtx", "a/report.mtx", &long], "a,b", "--bench --list right", 0);
    let groups: std::collections::BTreeSet<&str> =
        out.lines().map(|line| line.split('/').next().unwrap()).collect();
    assert_eq!(groups.len(), 5, "{out}");
    assert!(
        groups
            .iter()
            .all(|group| group.len() <= 64 && !group.contains(['#', '%', '&']) && *group != "report"),
        "{out}"
    );
}

#[cfg(target_os = "linux")]
pub(crate) fn a_plugin_enters_by_its_variable() {
    let shell = crate::shell::Shell::of(env::current_exe().unwrap());
    let manual = include_str!("../../../docs/plugins.md");
    shell.write("mine.c", manual.split_once("```c\n").unwrap().1.split_once("```").unwrap().0);
    let mut cc = Command::new("cc");
    assert!(
        cc.args(["-shared", "-fPIC", "mine.c", "-o", "mine.so"])
            .current_dir(shell.path(""))
            .status()
            .unwrap()
            .success()
    );
    let variables = "SPMV_PLUGINS=mine.so SPMV_MATRICES=grid2d:5 SPMV_K=1 SPMV_THREADS=1 SPMV_ROUNDS_ONLY=1 SPMV_OUT=spmv-results";
    let mut front = shell.command(&format!("{FRONT}=cargo-bench {variables} --bench plugin"));
    assert!(front.env("PWD", shell.path("")).output().unwrap().status.success());
    let [result] = &shell.results()[..] else { panic!() };
    assert!(result["kernel"] == "plugin-mine" && result["status"] == "ok", "{result}");
}

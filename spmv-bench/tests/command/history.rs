//! `spmv history` and `ci/history`, on runs with made-up times.

use std::fs;
use std::process::Child;

use assert_cmd::assert::OutputAssertExt;
use serde_json::json;

use crate::BRIEFLY;
use crate::keeping::with_stored_folders;
use crate::made_up::{MadeUp, set};
use crate::shell::{Shell, has};

/// Stores `run0`, `run1` and so on. From the third, the runner has another processor and half the speed.
pub(crate) fn store_runs(shell: &Shell, count: usize) {
    let mut run = MadeUp::new(shell);
    for number in 0..count {
        let (cpu, slowness) = if number < 2 { ("Early", 1.0) } else { ("Late", 2.0) };
        let id = format!("run{number}");
        run.file["results"] = json!([]);
        set(&mut run.file["machine"], json!({"cpu": cpu, "commit": format!("c0ffee{number}")}));
        set(
            &mut run.file["runs"][0],
            json!({"id": id, "started": format!("2030-01-{:02}T00:00:00Z", number + 1)}),
        );
        for (kernel, time) in [("cpu-a", 100.0), ("sprs-csr", 400.0)] {
            run.add("<m>", kernel, time * slowness)["run"] = json!(id);
        }
        run.save(shell, &id);
    }
}

fn stored(shell: &Shell) -> usize {
    fs::read_dir(shell.path("kept/runs")).unwrap().count()
}

#[test]
fn trends_have_values_and_intervals_that_agree_and_no_marker_hides_another() {
    let shell = Shell::new();
    let mut run = MadeUp::new(&shell);
    for id in ["r0", "r1", "r2"] {
        run.file["results"] = json!([]);
        run.file["machine"]["commit"] = id.into();
        set(
            &mut run.file["runs"][0],
            json!({"id": id, "started": format!("2030-01-0{}T00:00:00Z", &id[1..])}),
        );
        // By their medians ours are the slower, and round by round the faster.
        let ours = [90, 100, 110, 1000, 1000, 1000, 1000];
        for (kernel, rounds) in
            [("cpu-a", ours), ("cpu-b", ours), ("sprs-csr", [200, 200, 200, 200, 2000, 2000, 2000])]
        {
            set(run.add("m", kernel, 1.0), json!({"run": id, "rounds_ns": rounds}));
        }
        run.save(&shell, id);
        shell.run(&format!("history kept --add {id}"), 0);
    }
    let page = shell.read("kept/spmv-pages/matrix-1.html");
    has(
        &page,
        &["cpu-a: 100 ns at r1 (90.0 ns to 1.00 µs)", "cpu-a: 0.5 at r1 (0.45 to 5)", "class=\"whisker\""],
    );
    has(
        &crate::report::words(&page),
        &["Time at r2 Ratio", "cpu-b 100 ns (90.0 to 1000) 0.50 (0.45 to 5.00)"],
    );
    let marker = regex::Regex::new(r#"d="M([\d. ]+)m[^"]*"><title>"#).unwrap();
    for chart in page.split("<figure").skip(1) {
        let places = Vec::from_iter(marker.captures_iter(chart).map(|found| found[1].to_owned()));
        assert!(places.len() >= 6 && std::collections::BTreeSet::from_iter(&places).len() == places.len());
    }
}

#[test]
fn a_ratio_outlasts_a_change_of_runner_and_times_stay_apart() {
    let shell = Shell::new();
    store_runs(&shell, 3);
    shell.run("history kept --add run2 --add run0/results.json --add run1", 0);
    let page = shell.read("kept/spmv-pages/matrix-1.html");
    has(&page, &["cpu-a: 0.25 at c0ffee0", "cpu-a: 0.25 at c0ffee2", "Time on Early", "Time on Late"]);
    has(&page, &["cpu-a: 100 ns at c0ffee1", "cpu-a: 200 ns at c0ffee2"]);
    assert!(!page.contains("<m>") && !shell.read("kept/index.html").contains("<m>"));

    let export = shell.file("kept/github-action-benchmark.json");
    let entries = export.as_array().unwrap();
    let figures = entries.iter().map(|entry| {
        let keys: Vec<_> = entry.as_object().unwrap().keys().collect();
        assert!(keys == ["extra", "name", "range", "unit", "value"] && entry["range"].is_string());
        let value = entry["value"].as_f64().unwrap();
        format!("{} {value:.2} {}", entry["name"].as_str().unwrap(), entry["unit"].as_str().unwrap())
    });
    let name = "<m>,k=1,f64,t=1";
    let ends = ["cpu-a 200.00 ns", "cpu-a over sprs-csr 0.25 ratio", "sprs-csr 800.00 ns"];
    assert_eq!(figures.collect::<Vec<_>>(), ends.map(|end| format!("{name}/{end}")));

    has(&shell.run("history kept --add run1 --last 2", 0).1, &["already has"]);
    assert_eq!(stored(&shell), 3);
    has(&shell.read("kept/index.html"), &["2 runs, after 1 that"]);
}

#[test]
fn writers_at_the_same_time_lose_nothing() {
    let shell = Shell::new();
    store_runs(&shell, 8);
    let writers: Vec<Child> =
        (0..8).map(|run| shell.command(&format!("history kept --add run{run}")).spawn().unwrap()).collect();
    assert!(writers.into_iter().all(|mut writer| writer.wait().unwrap().success()));
    assert_eq!(stored(&shell), 8);
    has(&shell.read("kept/index.html"), &["8 runs."]);
}

#[test]
fn leftovers_and_damage_cost_no_other_run() {
    let shell = Shell::new();
    store_runs(&shell, 2);
    shell.run("history kept --add run0", 0);
    shell.write("kept/runs/.tmp123456", "{\"sche");
    fs::remove_file(shell.path("kept/.spmv-lock")).unwrap();
    has(&shell.run("history kept", 0).0, &["over 1 run:"]);
    shell.write("kept/runs/cut.json", "{\"sche");
    let (printed, error) = shell.run("history kept --add run1", 2);
    has(&(printed + &error), &["over 2 runs", "cut.json"]);

    shell.refuses("history nowhere", "holds no history");
    shell.refuses("history run0 --add run1", "not the folder of an spmv history");
    shell.refuses("bench grid2d:4 --out kept", "not the folder of an spmv run");
    assert!(!shell.path("nowhere").exists());
}

#[cfg_attr(windows, ignore = "needs a POSIX shell")]
#[test]
fn the_ci_script_keeps_the_runs_of_two_jobs_at_once() {
    let (origin, jobs) = (Shell::new(), [Shell::new(), Shell::new()]);
    origin.git("init");
    origin.git("commit --allow-empty -m start");
    for (number, job) in jobs.iter().enumerate() {
        job.git(&format!("clone '{}' .", origin.path("").display()));
        store_runs(job, 2);
        job.write("handover/run/results.json", job.read(&format!("run{number}/results.json")));
        job.script("handover/spmv", &format!("sleep 0.5; exec '{}' \"$@\"", job.program.display()));
    }
    let scripts = jobs.each_ref().map(|job| job.ci("history record handover").spawn().unwrap());
    assert!(scripts.into_iter().all(|mut script| script.wait().unwrap().success()));
    assert_eq!(origin.git("ls-tree -r --name-only benchmark-history runs").lines().count(), 2);
    has(&origin.git("show benchmark-history:index.html"), &["2 runs."]);
    assert_eq!(jobs[0].git("diff --cached"), "");
}

#[test]
fn a_stored_run_is_replaced_only_by_one_that_has_all_its_results() {
    let shell = Shell::new();
    let mut run = MadeUp::new(&shell);
    for (folder, matrix, time) in [("begun", "a", 100.0), ("one", "b", 200.0)] {
        run.add(matrix, "cpu-a", time);
        run.save(&shell, folder);
    }
    run.file["results"].as_array_mut().unwrap().pop();
    run.add("b", "cpu-a", 300.0);
    run.add("c", "cpu-a", 400.0);
    run.save(&shell, "other");
    shell.run("history kept --add begun --add one --add begun", 0);
    assert_eq!(stored(&shell), 1);
    shell.run("history kept --add other --add one --add other", 0);
    let files = shell.files("kept/runs");
    let counts = files
        .iter()
        .map(|file| shell.file(&format!("kept/runs/{file}"))["results"].as_array().unwrap().len());
    assert_eq!(counts.collect::<Vec<_>>(), [2, 3]);

    let first = format!("kept/runs/{}", files[0]);
    shell.write(&first, "from a later release");
    shell.run("history kept --add one", 2);
    assert!(shell.read(&first) == "from a later release" && stored(&shell) == 3);
}

#[test]
fn no_folder_is_published_and_trends_go_on() {
    // Its history has a run of the same files, in the folders `ann/a` and `ann/b`.
    let shell = with_stored_folders();
    let home = shell.path("ann lee");
    for (file, text) in
        [("a/m.txt", "0 1\n1 0\n"), ("b/m.txt", "0 1\n1 1\n"), ("c/Lab/bad.mtx", "%%MatrixMarket no\n")]
    {
        shell.write(&format!("ann lee/{file}"), text);
    }
    let mut bench = shell.command(&format!("bench Lab/bad {BRIEFLY}"));
    bench.args([
        home.join("a/m.txt"),
        home.join("b"),
        home.join("c/Lab/bad.mtx"),
        "--out".into(),
        home.join("out"),
    ]);
    bench.env("SPMV_CACHE", home.join("c")).assert().code(2);
    shell.forgive_busy_cores("ann lee/out");
    shell.write("history/runs/cut.json", "{");
    // The older run is not drawn, and is published all the same.
    shell.command("history --last 1 --add").args([home.join("out"), shell.path("history")]).assert().code(2);
    let private = shell.path("").components().next_back().unwrap().as_os_str().display().to_string();
    for file in shell.files("history") {
        let text = shell.read(&format!("history/{file}"));
        assert!(
            ["ann/", "ann ", "lee/", "Lab/", &private].iter().all(|part| !text.contains(part)),
            "{file}: {text}"
        );
    }

    fs::remove_file(shell.path("history/runs/cut.json")).unwrap();
    let runs = || shell.files("history/runs").into_iter().map(|file| format!("history/runs/{file}"));
    let before: Vec<_> = runs().map(|file| shell.read(&file)).collect();
    has(&before[0], &["\"bad.mtx: line 3", "spmv bench 'm.txt (", "PATH bad.mtx --k 1"]);
    shell.run("history history", 0);
    assert_eq!(runs().map(|file| shell.read(&file)).collect::<Vec<_>>(), before);
    assert_eq!(shell.files("history/spmv-pages").len(), 2);
    for number in 1..=2 {
        let page = shell.read(&format!("history/spmv-pages/matrix-{number}.html"));
        assert!(page.contains("<h1>m.txt (") && !page.contains("version="), "{page}");
    }
    let mut compare = shell.command(&format!("compare --json {}", runs().next_back().unwrap()));
    let printed = String::from_utf8(compare.arg(home.join("out")).output().unwrap().stdout).unwrap();
    assert!(printed.contains("\"ratio\": {") && !printed.contains("removed"), "{printed}");
}

//! The graph and particles workloads, through the common results, report and gate.

use serde_json::{Value, json};

use crate::made_up::set;
use crate::shell::{Shell, has};

const QUICKLY: &str = "--threads 1 --rounds 6 --rounds-only";

fn of_kernel<'a>(results: &'a [Value], kernel: &str) -> Vec<&'a Value> {
    results.iter().filter(|result| result["kernel"] == kernel).collect()
}

#[test]
fn a_graph_grows_batch_by_batch_and_the_last_one_counts() {
    let shell = Shell::new();
    shell.write("g.txt", (0..12).map(|at| format!("{}\t{}\r\n", at % 5, at % 2)).collect::<String>());
    let flags = "--edges 11 --batches 1,3 --window 2 --last 10,100%";
    let (out, _) =
        shell.run(&format!("bench --workload graph g.txt {flags} --kernels cpu-*,sprs-* {QUICKLY}"), 0);
    has(&out, &["(5 vertices, 11 edges)", "M edges/s", "Phases of cpu-merge:", "3 batches, a window of 2"]);
    shell.forgive_busy_cores("spmv-results");
    shell.run("report spmv-results", 0);
    has(
        &shell.read("spmv-results/index.html"),
        &["Time for each batch", "Batch size", "Where merging pays", "1 graph."],
    );
    let results = shell.results();
    assert!(
        results.len() == 12
            && results.iter().all(|result| result["workload"] == "graph" && result["status"] == "ok")
    );
    let sizes = |result: &&Value| {
        result["batch_times"]
            .as_array()
            .unwrap()
            .iter()
            .map(|batch| batch["edges"].clone())
            .collect::<Value>()
    };
    let merges = of_kernel(&results, "cpu-merge");
    assert_eq!(merges.iter().map(sizes).collect::<Value>(), json!([[11], [3, 7, 11], [11], [11]]));
    assert_eq!(
        merges.iter().map(|result| result["edges"].clone()).collect::<Value>(),
        json!([11, 11, 2, 11])
    );

    let rows = shell.csv("spmv-results");
    assert_eq!([&rows[0]["batches"], &rows[0]["window"]], ["1", ""]);
    assert_eq!(
        ["batches", "window", "k", "gflops"].map(|column| rows[3][column].as_str()),
        ["3", "2", "", ""]
    );
    shell.run("report spmv-results --out again", 0);
    assert_eq!(shell.csv("again"), rows);
}

#[test]
fn bad_edges_and_other_workloads_flags_are_refused() {
    let shell = Shell::new();
    shell.write("g.edgelist", "3 2\n0 1\n3 1\n");
    shell.refuses("check --workload graph g.edgelist", "line 3: the vertex 3 is out of range");
    shell.refuses("bench grid2d:3 --batches 2", "needs --workload graph");
    shell.refuses("bench --workload graph grid2d:3 --k 2", "--k needs --workload product");
    shell.refuses("bench --workload graph grid2d:3 --last 0", "percentage");
    shell.refuses("bench --workload particles grid2d:3", "takes no matrix");
    shell.refuses("bench --workload particles --material wood", "the materials are graphite");
    shell.refuses("bench --workload particles --scenario default,mixed", "give --steps");
    shell.refuses(
        "bench --workload particles --phase transfer --kernels cpu-*",
        "needs the kernel gpu-transport",
    );
    shell.refuses("bench --workload graph grid2d:3 --isa portable", "changes none");
    shell.refuses("gate --base no-such-revision --workload graph --k 2", "--k needs --workload product");
    shell.refuses("check --workload graph /dev/null", "not a plain file");
    has(&shell.run("check --workload graph grid2d:3 --last 50 --seed 7 --kernels cpu-*", 0).0, &[",seed=7"]);
    shell.refuses("bench grid2d:3 --kernels cpu-merge", "belongs to the workload `graph`");
    shell.run("check --workload graph dense:2x1 sample-links --batches 7 --window 1 --kernels cpu-*", 0);
    shell.run("check --workload particles --particles 0 --kernels cpu-*", 0);
    shell.run(&format!("bench --workload particles --particles 0 --kernels cpu-* {QUICKLY}"), 3);
}

#[test]
fn particles_are_counted_and_the_report_says_where_the_gpu_overtakes() {
    let shell = Shell::new();
    let flags = "--scenario exit --material Graphite --particles 10,40 --kernels cpu-*,reference-*";
    let (out, _) = shell.run(&format!("bench --workload particles {flags} {QUICKLY}"), 0);
    has(&out, &["graphite:exit", "M particle-steps/s", "add-back", "in copies"]);
    shell.forgive_busy_cores("spmv-results");
    let (out, _) = shell.run("report spmv-results", 0);
    has(&out, &["graphite:exit", "baseline"]);
    assert!(!out.contains("best rival"), "{out}");
    let mut results = shell.results();
    let [step, partition, both, ..] = of_kernel(&results, "cpu-transport")[..] else { panic!() };
    assert!((970..=990).contains(&step["particle_steps"].as_u64().unwrap()) && step["phase"] == "step");
    assert!(partition["add_back"] == 10 && both["add_back"] == 10 && partition["copy_ns"].is_number());

    results.retain(|result| result["kernel"] == "cpu-transport" && result["phase"] == "step");
    for (place, gpu_ns) in [300.0, 100.0].into_iter().enumerate() {
        results[place]["rounds_ns"] = json!(vec![200.0; 6]);
        results.push(results[place].clone());
        let on_gpu = json!({"kernel": "gpu-transport", "device": "gpu", "threads": null, "isa": null, "rounds_ns": vec![gpu_ns; 6]});
        set(results.last_mut().unwrap(), on_gpu);
    }
    let mut file = shell.file("spmv-results/results.json");
    file["results"] = results.into();
    shell.write("made-up/results.json", file.to_string());
    shell.run("report made-up", 0);
    has(
        &shell.read("made-up/index.html"),
        &["overtakes the CPU between 10 particles and 40 particles", "Beam size"],
    );
}

#[test]
fn the_gate_covers_both() {
    let shell = Shell::new();
    let gate = format!("gate --base-bin {} --threads 1 --threshold 100000 --json", shell.program.display());
    for (flags, benchmarks) in [
        ("graph sample-links --last 50", ["cpu-rebuild", "cpu-merge"].as_slice()),
        ("particles --particles 9", &["cpu-transport"; 3]),
    ] {
        let (out, _) = shell.run(&format!("{gate} --workload {flags}"), 0);
        let comparison: Value = serde_json::from_str(&out).unwrap();
        let changes =
            comparison["benchmarks"].as_array().unwrap().iter().filter(|change| change["ratio"].is_object());
        assert_eq!(changes.map(|change| change["kernel"].as_str().unwrap()).collect::<Vec<_>>(), benchmarks);
    }
}

//! Set-up and the total for a number of calls, replaced values, and what keeps a lead honest.

use serde_json::json;

use crate::BRIEFLY;
use crate::made_up::{MadeUp, set};
use crate::shell::{Shell, has};

#[test]
fn each_number_of_calls_is_a_case_with_repeated_set_ups() {
    let shell = Shell::new();
    shell.run(&format!("bench grid2d:4 {BRIEFLY} --calls 10,1000"), 0);
    let results = shell.results();
    assert_eq!(
        results.iter().map(|result| result["calls"].as_u64().unwrap()).collect::<Vec<_>>(),
        [10, 10, 1000, 1000]
    );
    assert!(results[0]["group"].as_str().unwrap().ends_with(",calls=10"));
    assert!(!results[2]["group"].as_str().unwrap().contains("calls"));
    for (result, row) in results.iter().zip(shell.csv("spmv-results")) {
        let [setup, calls] = ["setup_ns", "calls"].map(|field| result[field].as_f64().unwrap());
        let call: f64 = row["time_ns"].parse().unwrap();
        assert_eq!(result["setup_samples_ns"].as_array().unwrap().len(), 6);
        assert_eq!(row["total_ns"].parse::<f64>().unwrap(), setup + calls * call);
    }
    shell.refuses("bench grid2d:4 --calls 1,000", "without a thousands separator");
    shell.refuses("bench grid2d:4 --workload graph --calls 5", "--calls needs --workload product");
}

#[test]
fn auto_is_told_how_many_calls_to_expect() {
    let shell = Shell::new();
    shell.run("bench fem:6 --k 1 --threads 1 --kernels cpu-auto --rounds 6 --rounds-only --calls 1", 0);
    let result = &shell.results()[0];
    assert!(result["plan_bytes"].as_u64().unwrap() < 1000, "one call repays no format: {result}");
}

#[test]
fn values_are_part_of_a_results_identity() {
    let shell = Shell::new();
    shell.write("a.mtx", "%%MatrixMarket matrix coordinate real general\n2 2 2\n1 2 5\n2 1 5\n");
    let run = |flags: &str| {
        shell.run(&format!("bench a.mtx {BRIEFLY}{flags}"), 0);
        shell.results().swap_remove(0)
    };
    let [own, ones, laplacian] = ["", " --values ones", " --values laplacian"].map(run);
    assert_eq!(
        [&own["values"], &ones["values"], &laplacian["nnz"]],
        [&json!(null), &json!("ones"), &json!(4)]
    );
    assert!(
        own["fingerprint"] != ones["fingerprint"] && ones["group"].as_str().unwrap().ends_with("values=ones")
    );
    shell.refuses(&format!("bench a.mtx {BRIEFLY} --values spd --resume"), "cannot resume");
    shell.refuses(&format!("bench dense:2x3 {BRIEFLY} --values spd"), "square");
}

/// `auto` is twice as fast as the rival's optimised mode, which has the less set-up, and its plain mode has none.
fn three_modes(shell: &Shell, calls: usize) -> MadeUp {
    let mut run = MadeUp::new(shell);
    let modes = [
        ("cpu-auto", 100.0, 90e3),
        ("cpu-lucky", 50.0, 1e6),
        ("rival-tuned", 200.0, 80e3),
        ("rival-plain", 1000.0, 0.0),
    ];
    for (kernel, time, setup) in modes {
        set(run.add("m", kernel, time), json!({"setup_ns": setup, "calls": calls}));
    }
    run
}

#[test]
fn the_headline_is_autos_and_a_total_is_over_the_rivals_best_mode_for_those_calls() {
    let shell = Shell::new();
    for (calls, mode, total) in [(10, "rival-plain", "0.11x"), (1000, "rival-tuned", "1.47x")] {
        three_modes(&shell, calls).save(&shell, "run");
        let (out, _) = shell.run("report run", 0);
        let (per_call, in_total) = out.split_once("in total, with set-up").unwrap();
        has(
            per_call.split_once("speed-up of one call\n").unwrap().1,
            &["cpu-auto k = 1", "best rival 2.00x"],
        );
        has(in_total, &["cpu-auto k = 1", &format!("best rival {total}")]);
        assert_eq!(shell.csv("run")[0]["total_reference"], mode);
    }
}

#[test]
fn a_kernel_breaks_even_once_it_is_ahead_of_every_mode_of_the_reference() {
    let shell = Shell::new();
    let mut run = three_modes(&shell, 1000);
    run.file["results"][0]["setup_samples_ns"] = json!([81e3, 90e3, 90e3, 90e3, 90e3, 180e3]);
    run.save(&shell, "run");
    let break_even = |flags: &str| {
        shell.run(&format!("report run{flags}"), 0);
        let row = shell.csv("run").swap_remove(0);
        ["break_even_low", "break_even_calls", "break_even_high"].map(|column| row[column].clone())
    };
    // At the low end it passes the tuned mode after 10 calls, and the plain one only after 90.
    assert_eq!(break_even(""), ["90", "100", "1000"]);
    assert_eq!(break_even(" --reference rival-tuned"), ["10", "100", "1000"]);
    assert_eq!(break_even(" --reference cpu-lucky"), ["", "", ""]);
}

#[test]
fn the_gpu_pays_only_once_it_is_ahead_of_every_cpu_kernel() {
    let shell = Shell::new();
    let mut run = MadeUp::new(&shell);
    set(run.add("m", "cpu-auto", 500.0), json!({"setup_ns": 38_000.0}));
    run.add("m", "rival-plain", 1100.0);
    let transfers = json!({"matrix_ns": 47_800.0, "x_ns": 100.0, "y_ns": 100.0});
    set(
        run.add("m", "gpu-auto", 100.0),
        json!({"device": "gpu", "threads": null, "isa": null, "transfers": transfers}),
    );
    run.save(&shell, "run");
    shell.run("report run", 0);
    let page = shell.read("run/index.html");
    assert!(page.contains(">48 calls<") && !page.contains(">25 calls<"));
}

#[test]
fn a_disturbed_case_has_times_but_no_speed_up_and_enters_no_mean() {
    let shell = Shell::new();
    let mut run = MadeUp::new(&shell);
    for (matrix, rival, disturbed) in [("calm", 200.0, None), ("crowded", 1450.0, Some("a core was taken"))] {
        for (kernel, time) in [("cpu-auto", 100.0), ("rival", rival)] {
            set(run.add(matrix, kernel, time), json!({"disturbed": disturbed}));
        }
    }
    run.save(&shell, "run");
    let (out, _) = shell.run("report run", 0);
    has(
        &out,
        &[
            "best rival 2.00x 2.00 to 2.00 faster 1 of 2",
            "for crowded (k = 1, f64, 1 thread), because a core was taken",
        ],
    );
    assert!(!out.contains("14.5") && !shell.read("run/index.html").contains("14.5x"));
    let row = shell.csv("run").swap_remove(2);
    let cells = ["median_ns", "speedup", "total_speedup", "verdict", "reason"].map(|column| &row[column]);
    assert_eq!(cells, ["100.0", "", "", "", "a core was taken"]);

    has(&shell.run("compare run run", 3).0, &["a core was busy"]);
    shell.run("history kept --add run", 0);
    let export = shell.read("kept/github-action-benchmark.json");
    assert!(export.contains("calm") && !export.contains("crowded"));
}

#[cfg(target_os = "linux")]
#[test]
fn busy_cores_are_noticed() {
    use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

    let (shell, is_done) = (Shell::new(), AtomicBool::new(false));
    let output = std::thread::scope(|scope| {
        // Each is pinned to the core that the run takes.
        for _ in 0..3 {
            let spin = || {
                while !is_done.load(Relaxed) {
                    std::hint::spin_loop()
                }
            };
            scope.spawn(move || spmv_cpu::Executor::pinned(1).unwrap().run(spin));
        }
        let output = shell.command(&format!("bench grid2d:30 {BRIEFLY}")).output();
        is_done.store(true, Relaxed);
        output.unwrap()
    });
    assert!(output.status.success());
    has(&String::from_utf8(output.stdout).unwrap(), &["another program kept a core busy"]);
    assert!(shell.csv("spmv-results").iter().all(|row| row["speedup"].is_empty()));
}

#[test]
fn an_old_rival_and_the_variables_that_steer_one_are_named() {
    let shell = Shell::new();
    shell.run(&format!("KMP_BLOCKTIME=7 SPMV_CUSPARSE=/home/me/lib.so bench grid2d:4 {BRIEFLY}"), 0);
    let variables = &shell.file("spmv-results/results.json")["machine"]["variables"];
    assert_eq!([&variables["KMP_BLOCKTIME"], &variables["SPMV_CUSPARSE"]], ["7", "lib.so"]);
    for (version, is_old) in [("12.6.3", true), ("12.99.0", false)] {
        let mut run = MadeUp::new(&shell);
        run.file["machine"]["rivals"]["cusparse"] = version.into();
        run.add("m", "cusparse-csr1", 100.0);
        run.save(&shell, "run");
        assert_eq!(
            shell.run("report run", 0).0.contains(&format!("cuSPARSE {version} is older than")),
            is_old
        );
    }
}

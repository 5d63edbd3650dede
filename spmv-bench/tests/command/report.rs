//! What a report says of stored results.

use std::collections::BTreeSet;

use serde_json::json;

use crate::BRIEFLY;
use crate::made_up::{MadeUp, set};
use crate::shell::{Row, Shell, has};

fn figure(row: &Row, column: &str) -> f64 {
    (row[column].parse::<f64>().unwrap() * 1e6).round() / 1e6
}

/// The text of a page, without its tags.
pub(crate) fn words(page: &str) -> String {
    regex::Regex::new("<[^>]*>").unwrap().replace_all(page, " ").into_owned()
}

#[test]
fn speed_ups_are_over_the_best_rival_of_each_case() {
    let shell = Shell::new();
    let mut run = MadeUp::new(&shell);
    for (matrix, times) in [("won", [100.0, 800.0, 800.0, 1600.0]), ("lost", [400.0, 500.0, 900.0, 200.0])] {
        for (kernel, time) in ["cpu-a", "cpu-b", "rival-a", "rival-b"].into_iter().zip(times) {
            run.add(matrix, kernel, time);
        }
    }
    run.save(&shell, "run");
    let (out, _) = shell.run("report run", 0);
    let lines = [
        "won k = 1, f64, 1 thread cpu-a 100 ns 8.00x 8.00 to 8.00 faster over rival-a (best rival)",
        "lost k = 1, f64, 1 thread rival-b 200 ns 0.50x 0.50 to 0.50 we lose cpu-a, our fastest, over it",
        "best rival 2.00x 2.00 to 2.00 faster 2 0.50x lost",
    ];
    has(&out, &lines);
    has(&out, &["over each rival alone", "rival-a 4.24x", "rival-b 2.83x"]);
    has(&shell.read("run/summary.md").replace('|', ""), &lines);
    has(
        &words(&shell.read("run/index.html")),
        &[lines[2], "cpu-a 100 ns 8.00x 8.00 to 8.00 ▲ faster over rival-a"],
    );
    let rows = shell.csv("run");
    let verdicts: Vec<_> = rows.iter().map(|row| (figure(row, "speedup"), &*row["verdict"])).collect();
    let won = [(8.0, "faster"), (1.0, "no clear difference"), (1.0, "reference"), (0.5, "slower")];
    assert_eq!((&verdicts[..4], verdicts[4], verdicts[7]), (&won[..], (0.5, "slower"), (1.0, "reference")));

    shell.run("report run --reference cpu-b", 0);
    let rows = shell.csv("run");
    assert!(rows.iter().all(|row| row["reference"] == "cpu-b"));
    assert_eq!((figure(&rows[4], "speedup"), figure(&rows[7], "speedup")), (1.25, 2.5));
    shell.refuses("report run --reference cpu-c", "not among");

    shell.write("run/criterion/report/index.html", "kept");
    shell.run("report run/results.json --out run", 0);
    assert_eq!(shell.read("run/criterion/report/index.html"), "kept");
    shell.refuses("report run/results.json spmv-results --out run", "would be replaced");
}

#[test]
fn a_plugin_is_neither_ours_nor_a_rival_and_has_means_of_its_own() {
    let shell = Shell::new();
    for ours in ["cpu-a", "cpu-auto"] {
        let mut run = MadeUp::new(&shell);
        for (matrix, time) in [("a", 25.0), ("b", 100.0)] {
            for (kernel, time) in [("plugin-auto", time), (ours, 200.0), ("rival", 400.0)] {
                run.add(matrix, kernel, time);
            }
        }
        run.save(&shell, "run");
        let (out, _) = shell.run("report run", 0);
        for text in [out, shell.read("run/summary.md").replace('|', ""), words(&shell.read("run/index.html"))]
        {
            let own = "plugin-auto k = 1, f64, 1 thread";
            has(
                &text,
                &["best rival 2.00x", &format!("{own} best rival 8.00x 8.00 to 8.00 faster 2 4.00x b")],
            );
            if ours == "cpu-auto" {
                has(&text, &[&format!("{own} auto 4.00x 4.00 to 4.00 faster 2 2.00x b")]);
            }
        }
    }
    let rows = shell.csv("run");
    assert_eq!([0, 1, 2].map(|row| &rows[row]["role"]), ["plugin", "ours", "rival"]);
    let columns = ["over_rival", "over_auto", "mean_over_rival", "mean_over_auto"];
    assert_eq!(columns.map(|column| figure(&rows[0], column)), [16.0, 8.0, 8.0, 4.0]);
    assert!(rows.iter().all(|row| row["reference"] == "rival"));
}

#[test]
fn a_kernel_that_ran_alone_gets_no_heat_map_or_profile() {
    let shell = Shell::new();
    let mut run = MadeUp::new(&shell);
    for (kernel, is_compared) in [("cpu-a", false), ("cpu-b", true)] {
        run.add("m", kernel, 100.0);
        run.save(&shell, "run");
        shell.run("report run", 0);
        let page = shell.read("run/index.html");
        for part in ["#heat-map", "id=\"heat-map", "#profile", "id=\"profile"] {
            assert_eq!(page.contains(part), is_compared, "{part}");
        }
    }
}

#[test]
fn a_serial_rival_is_no_reference_for_threads_and_a_permuted_kernel_never_wins() {
    let shell = Shell::new();
    let mut run = MadeUp::new(&shell);
    set(run.add("m", "cpu-a", 100.0), json!({"threads": 2}));
    set(run.add("m", "cpu-permuted", 10.0), json!({"threads": 2, "ranked": false}));
    set(run.add("m", "rival", 300.0), json!({"threads": 2, "serial": true}));
    run.save(&shell, "run");
    assert!(!shell.run("report run", 0).0.contains("best rival 3"));
    let rows = shell.csv("run");
    assert_eq!(
        [&rows[0]["reference_kind"], &rows[0]["reference"], &rows[1]["speedup"]],
        ["fastest kernel", "cpu-a", ""]
    );
}

#[test]
fn set_up_and_copies_are_won_back_after_so_many_calls() {
    let shell = Shell::new();
    let mut run = MadeUp::new(&shell);
    set(run.add("m", "cpu-plain", 1000.0), json!({"family": "cpu-csr", "setup_ns": 100.0}));
    set(run.add("m", "cpu-converted", 500.0), json!({"setup_ns": 20_000.0}));
    run.add("m", "cpu-slow", 2000.0);
    set(run.add("m", "cpu-converted", 1500.0), json!({"cache": "cold"}));
    let transfers = json!({"matrix_ns": 100_000.0, "x_ns": 100.0, "y_ns": 200.0});
    let on_gpu = json!({"device": "gpu", "threads": null, "isa": null, "transfers": transfers});
    set(run.add("m", "gpu-a", 100.0), on_gpu);
    run.save(&shell, "run");
    shell.run("report run", 0);
    let calls: Vec<_> = shell.csv("run").iter().map(|row| row["break_even_calls"].clone()).collect();
    assert_eq!(calls[..3], ["", "40", ""]);
    has(
        &words(&shell.read("run/index.html")),
        &[
            "cpu-converted 500 ns 1.50 µs 3.00x",
            "201 calls 800 calls cpu-converted, 1 thread 500 ns gpu-a 100 ns 5.00x 100 µs 300 ns",
            "never",
        ],
    );
}

#[test]
fn no_ratio_or_mean_spans_two_machines() {
    let shell = Shell::new();
    for (folder, kernel, time) in [("a", "cpu-a", 100.0), ("b", "rival", 700.0)] {
        let mut run = MadeUp::new(&shell);
        // Even runs that claim one id stay apart.
        run.file["runs"][0]["id"] = "same".into();
        run.file["machine"]["cpu"] = folder.into();
        for (matrix, kernel, time) in
            [("m", kernel, time), (folder, "cpu-a", 100.0), (folder, "rival", 2.0 * time)]
        {
            run.add(matrix, kernel, time)["run"] = "same".into();
        }
        run.save(&shell, folder);
    }
    let (out, _) = shell.run("report a b a --out both", 0);
    has(&out, &["machine 1 best rival 2.00x", "machine 2 best rival 14.0x", "No ratio or mean spans"]);
    let rows = shell.csv("both");
    assert_eq!(rows.len(), 6);
    assert!(rows.iter().filter(|row| row["input"] == "m").all(|row| row["reference"] == row["kernel"]));
}

#[test]
fn a_collection_gets_a_page_for_each_matrix() {
    let shell = Shell::new();
    let mut run = MadeUp::new(&shell);
    for matrix in (0..230).rev().map(|number| format!("m{number:03}")) {
        run.add(&matrix, "cpu-a", 100.0);
        run.add(&matrix, "rival", 150.0);
    }
    run.save(&shell, "run");
    has(&shell.run("report run", 0).0, &["130 more cases", "1.50x 1.50 to 1.50 faster 230"]);
    assert!(
        shell.read("run/index.html").contains(">m099<") && !shell.read("run/index.html").contains(">m101<")
    );
    has(&shell.read("run/spmv-pages/sheet-3.html"), &["matrix-230.html#m230\">m229<"]);
    has(&shell.read("run/spmv-pages/matrix-230.html"), &["<h2 id=\"m230\">m229</h2>"]);
}

#[test]
fn damaged_results_are_refused_with_their_cause() {
    let shell = Shell::new();
    let mut run = MadeUp::new(&shell);
    run.add("m", "cpu-a", 100.0);
    let whole = run.file.to_string();
    shell.write("run/results.json", format!("\u{feff}{whole}\r\n"));
    shell.run("report run", 0);
    for (text, cause) in [
        (whole[..whole.len() / 2].to_owned(), "does not hold spmv's results"),
        (whole.replace("\"schema\":1", "\"schema\":99"), "has schema 99"),
        (whole.replace("\"median_ns\":100.0", "\"median_ns\":0"), "cpu-a on m has an impossible time"),
        (whole.replace("\"run\":\"", "\"run\":\"x"), "not among `runs`"),
    ] {
        shell.write("run/results.json", text);
        shell.refuses("report run", cause);
        assert!(shell.path("run/index.html").is_file());
    }
}

/// Runs matrices whose names a page, a path or a spreadsheet could take for something else.
pub(crate) fn run_awkward_names(shell: &Shell, flags: &str) -> Vec<String> {
    let long = "n".repeat(200);
    let names = ["<script>", "=1+1", "..", "report", &long, "a/twin", "b/twin", "#%&\"',|"]
        .map(|name| format!("{name}.mtx"));
    for (place, name) in names.iter().enumerate() {
        shell.write(name, format!("%%MatrixMarket matrix array real general\n1 2\n1\n{place}\n"));
    }
    shell.run(&format!("bench {} {flags}", names.join(" ")), 0);
    names.into()
}

#[test]
fn awkward_names_stay_plain_and_distinct() {
    let shell = Shell::new();
    let names = run_awkward_names(&shell, BRIEFLY);
    let inputs: Vec<_> =
        shell.csv("spmv-results").iter().step_by(2).map(|row| row["input"].clone()).collect();
    assert_eq!(inputs, names.iter().map(|name| name.replace("=1", "'=1")).collect::<Vec<_>>());
    let groups: BTreeSet<_> =
        shell.results().iter().map(|result| result["group"].as_str().unwrap().to_lowercase()).collect();
    let is_safe = |group: &String| group.len() <= 64 && !group.contains(['<', '.', '/', '#', '%', '&', '"']);
    assert!(groups.len() == names.len() && groups.iter().all(is_safe), "{groups:?}");
    for page in ["index.html", "summary.md"].map(|name| shell.read(&format!("spmv-results/{name}"))) {
        assert!(!page.contains("<script") && page.contains("a/twin.mtx") && page.contains("b/twin.mtx"));
    }
}

#[test]
fn stolen_time_is_a_warning_where_threads_wait_for_each_other() {
    let shell = Shell::new();
    let mut run = MadeUp::new(&shell);
    for (matrix, threads, stolen) in [("robbed", 2, 0.3), ("calm", 2, 0.05), ("serial", 1, 0.3)] {
        for kernel in ["cpu-a", "rival"] {
            set(run.add(matrix, kernel, 100.0), json!({"threads": threads, "stolen": stolen}));
        }
    }
    run.save(&shell, "run");
    has(&shell.run("report run", 0).0, &["of the processors' time during 1 case."]);
}

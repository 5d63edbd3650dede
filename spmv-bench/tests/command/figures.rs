//! The manual's figures follow from the stored runs.

use serde_json::json;

use crate::made_up::{MadeUp, set};
use crate::shell::{Shell, has};

#[test]
fn tables_are_drawn_from_stored_runs_and_an_edited_figure_fails_the_check() {
    let shell = Shell::new();
    let mut run = MadeUp::new(&shell);
    run.file["machine"]["debug_build"] = false.into();
    run.file["machine"]["rivals"]["mkl"] = "MKL Version 2026.2-Product".into();
    for (matrix, time) in [("won", 100.0), ("lost", 1600.0)] {
        let input = format!("/home/ann/{matrix}.mtx");
        set(run.add(matrix, "cpu-auto", time), json!({"input": input, "setup_ns": 1000.0 * time}));
        set(run.add(matrix, "cpu-lucky", 10.0), json!({"input": input}));
        set(run.add(matrix, "mkl-plain", 800.0), json!({"input": input}));
    }
    run.file["results"]
        .as_array_mut()
        .unwrap()
        .iter_mut()
        .for_each(|record| record["values"] = "random".into());
    let block =
        |kind: &str| format!("Before\n<!-- figures: {kind} real -->\n9.99\n<!-- end of figures -->\nAfter\n");
    shell.write("README.md", block("headline") + &block("picture"));
    shell.write("docs/performance.md", ["means", "cases", "runs"].map(block).concat());
    shell.write("docs/runs/.keep", "");

    run.file["runs"][0]["planned_cases"] = 3.into();
    run.save(&shell, "real");
    shell.refuses("figures --add real", "is unfinished");
    run.file["runs"][0]["planned_cases"] = 2.into();
    run.save(&shell, "real");
    shell.run("figures --add real", 0);
    has(
        &shell.read("README.md"),
        &["MKL 2026.2", "| plain | 2.00 / 1.00 | **0.50** / **0.25** |", "docs/speed.svg"],
    );
    let page = shell.read("docs/performance.md");
    has(&page, &["| 8.00 / 4.00 |", "**0.25** lost", "[real](runs/real.json.gz)"]);
    has(&shell.read("docs/speed.svg"), &[">1/4<", ">8<"]);
    assert!(!page.contains("9.99") && page.matches("After").count() == 3);
    shell.run("report docs/runs/real.json.gz --out again", 0);
    assert_eq!(shell.csv("again")[0]["input"], "won.mtx");

    shell.run("figures --check", 0);
    shell.write("docs/performance.md", page.replace("8.00", "9.00"));
    shell.refuses("figures --check", "performance.md differs");
}

#[test]
fn the_field_has_each_plugin_and_runs_with_other_values_precisions_or_calls_stay_apart() {
    let shell = Shell::new();
    shell.write("docs/runs/.keep", "");
    shell.write("README.md", "");
    shell.write("docs/performance.md", "");
    let runs = [
        ("ones", json!({"values": "ones"})),
        ("graph", json!({"values": "laplacian", "nnz": 70})),
        ("single", json!({"values": "random", "precision": "f32", "calls": 10})),
    ];
    let mut run = MadeUp::new(&shell);
    set(&mut run.file["machine"], json!({"debug_build": false, "rivals": {"mkl": "2026.2"}}));
    run.file["runs"][0]["planned_cases"] = 2.into();
    for (name, fields) in runs {
        run.file["results"] = json!([]);
        for (matrix, time) in [("won", 1600.0), ("lost", 100.0)] {
            for (kernel, time) in [("cpu-auto", 200.0), ("plugin-eigen", time), ("mkl-plain", 200.0)] {
                set(run.add(matrix, kernel, time), fields.clone());
            }
        }
        run.save(&shell, name);
        shell.run(&format!("figures --add {name}"), 0);
    }
    let block = |kind: &str| format!("<!-- figures: {kind} ones graph single -->\n<!-- end of figures -->\n");
    shell.write("README.md", ["field", "headline", "cases", "picture"].map(block).concat());
    shell.run("figures", 0);
    for job in ["plain, all ones", "plain, Laplacian", "plain, f32, 10 calls"] {
        let field =
            format!("| plugin-eigen | {job} | 1 | 2 of 2 | 0.50 / 0.50 | 2.00 / 2.00 | **0.50** lost |");
        has(&shell.read("README.md"), &[&field, &format!("| {job} | 1.00 / 1.00 |"), "| won | 64 or 70 |"]);
        has(&shell.read("docs/speed.svg"), &[job, "Set-up and all calls"]);
    }
    shell.write("README.md", block("field ones"));
    shell.refuses("figures", "the same setting");
}

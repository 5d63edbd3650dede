//! `spmv solve`, and the triangular and cg workloads through the common results, report, gate and history.

use serde_json::Value;

use crate::shell::{Shell, has};

const QUICKLY: &str = "--threads 1 --rounds 6 --rounds-only";
const SYSTEM: &str = "%%MatrixMarket matrix coordinate real symmetric\n2 2 3\n1 1 2\n2 1 1\n2 2 3\n";

#[test]
fn solve_writes_x_for_each_column_of_b() {
    let shell = Shell::new();
    shell.write("a.mtx", SYSTEM);
    shell.write("b.txt", "3 2\n4 1\n");
    let numbers = |name: &str| {
        shell.read(name).split_whitespace().map(|word| word.parse().unwrap()).collect::<Vec<f64>>()
    };
    let is_near = |found: Vec<f64>, wanted: &[f64]| {
        found.len() == wanted.len()
            && found.iter().zip(wanted).all(|(found, wanted)| (found - wanted).abs() < 1e-9)
    };
    for preconditioner in ["none", "jacobi", "sgs", "IC0"] {
        let (_, said) =
            shell.run(&format!("solve a.mtx --b b.txt --preconditioner {preconditioner} --out x.txt"), 0);
        has(&said, &["solved for column 1 of b, to a relative residual of"]);
        assert!(is_near(numbers("x.txt"), &[1.0, 1.0, 1.0, 0.0]));
    }
    shell.run("solve a.mtx --out x.txt", 0);
    assert!(is_near(numbers("x.txt"), &[0.4, 0.2]));
    has(
        &shell.run("solve grid2d:3 --values laplacian", 0).0,
        &["%%MatrixMarket matrix array real general 9 1"],
    );
}

#[test]
fn a_solve_that_fails_says_why_and_keeps_the_old_file() {
    let shell = Shell::new();
    shell.write("x.txt", "old");
    shell.write("a.mtx", SYSTEM);
    shell.write("indefinite.mtx", SYSTEM.replace("2 1 1", "2 1 9"));
    has(&shell.run("solve indefinite.mtx --out x.txt", 1).1, &["not positive definite"]);
    has(
        &shell.run("solve grid2d:9 --values spd --max-iterations 2 --out x.txt", 1).1,
        &["no convergence", "after 2 iterations"],
    );
    assert_eq!(shell.read("x.txt"), "old");
    shell.write("b.txt", "1\n2\n3\n");
    shell.refuses("solve a.mtx --b b.txt", "b has 3 rows, and must have 2");
    shell.refuses("solve a.mtx --b b.txt --out b.txt", "would replace the input");
    shell.refuses("solve dense:2x3", "needs a square matrix");
    shell.refuses("solve a.mtx --tolerance -1", "positive number");
}

#[test]
fn both_workloads_get_a_report_and_a_history() {
    let shell = Shell::new();
    let flags = "grid2d:9 --triangle lower,upper --refresh --kernels *-auto,sprs-*";
    let (out, _) = shell.run(&format!("bench --workload triangular {flags} {QUICKLY} --out triangular"), 0);
    has(&out, &["upper triangle", "cpu-triangular-auto", "sprs-triangular"]);
    let flags = "grid2d:9 --preconditioner jacobi,ic0 --kernels cpu-*";
    has(&shell.run(&format!("bench --workload cg {flags} {QUICKLY}"), 0).0, &["IC(0)", "iterations"]);
    let [jacobi, ic0] = &shell.csv("spmv-results")[..] else { panic!() };
    let number = |row: &crate::shell::Row, column: &str| row[column].parse::<f64>().unwrap();
    assert!(number(ic0, "iterations") < number(jacobi, "iterations") && number(ic0, "true_residual") <= 1e-8);
    for folder in ["triangular", "spmv-results"] {
        shell.forgive_busy_cores(folder);
    }
    shell.run("history trends --add triangular --add spmv-results", 0);
    let pages: String =
        shell.files("trends").iter().map(|name| shell.read(&format!("trends/{name}"))).collect();
    has(&pages, &["cpu-triangular-auto", "cpu-cg-auto"]);
}

#[test]
fn what_cannot_be_solved_is_skipped_with_its_reason() {
    let shell = Shell::new();
    shell.write("gap.mtx", SYSTEM.replace("2 2 3\n1 1 2\n", "2 2 2\n"));
    for workload in ["triangular", "cg"] {
        let (out, _) =
            shell.run(&format!("check --workload {workload} gap.mtx dense:2x3 --kernels cpu-*"), 3);
        has(&out, &["the diagonal entry of row 0, counted from 0, is missing", "needs a square matrix"]);
    }
    shell.run("check --workload triangular gap.mtx --unit-diagonal --transpose --k 1,3 --precision f32 --kernels cpu-*", 0);
    shell.refuses("bench grid2d:3 --unit-diagonal", "needs --workload triangular");
    shell.refuses("bench --workload cg grid2d:3 --cold", "takes no --cold");
    shell.refuses("bench --workload triangular grid2d:3 --residual", "needs --workload product");
}

#[test]
fn the_gate_covers_both() {
    let shell = Shell::new();
    let gate =
        format!("gate --base-bin {} --threads 1 --threshold 100000 --json grid2d:5", shell.program.display());
    for workload in ["triangular", "cg"] {
        let (out, _) = shell.run(&format!("{gate} --workload {workload} --kernels *-auto"), 0);
        let first: &Value = &serde_json::from_str::<Value>(&out).unwrap()["benchmarks"][0];
        assert!(first["kernel"] == format!("cpu-{workload}-auto") && first["ratio"].is_object());
    }
}

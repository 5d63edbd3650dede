//! Kernels in C, through `--plugin`.

use std::process::Command;

use assert_cmd::assert::OutputAssertExt;
use serde_json::Value;

use crate::shell::{Shell, has};

const MANUAL: &str = include_str!("../../../../docs/plugins.md");
const BRIEFLY: &str = "--rounds 6 --rounds-only";

/// The manual's first block in this language.
fn block(language: &str) -> &'static str {
    MANUAL.split_once(&format!("```{language}\n")).unwrap().1.split_once("```").unwrap().0
}

impl Shell {
    fn compile(&self, library: &str, source: &str, flags: &str) {
        self.write("source.c", source);
        self.write(library, "");
        let mut cc = Command::new("cc");
        cc.args(["-shared", "-fPIC", "source.c", "-o", library, "-I"])
            .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/../spmv-c/include"));
        cc.args(flags.split_whitespace()).current_dir(self.path("")).assert().success();
    }

    fn with_plugins() -> Self {
        let shell = Self::new();
        shell.compile("mine.so", block("c"), "");
        shell.compile("libfull.so.1", include_str!("full.c"), "");
        shell
    }

    /// Each record's kernel, status and reason.
    fn outcomes(&self) -> String {
        let line = |record: &Value| {
            ["kernel", "status", "reason"].map(|field| record[field].as_str().unwrap_or("")).join(" ") + "\n"
        };
        self.results().iter().map(line).collect()
    }
}

#[test]
#[cfg_attr(not(feature = "mkl"), ignore = "needs the feature mkl")]
fn the_manual_leads_from_a_c_file_to_a_figure_against_mkl() {
    let shell = Shell::new();
    shell.write("mine.c", block("c"));
    let ["ci/setup mkl", compile, bench] = block("sh").lines().collect::<Vec<_>>()[..] else { panic!() };
    Command::new("sh").args(["-c", compile]).current_dir(shell.path("")).assert().success();
    // This build stands in for the release build, which would take minutes.
    let arguments = bench.strip_prefix("cargo run --release --features mkl --bin spmv -- ").unwrap();
    shell.run(&format!("{arguments} --kernels cpu-auto,mkl-plain {BRIEFLY}"), 0);
    shell.forgive_busy_cores("spmv-results");
    let (out, _) = shell.run("report spmv-results", 0);
    let own = shell.csv("spmv-results").into_iter().find(|row| row["kernel"] == "plugin-mine").unwrap();
    assert_eq!([&own["status"], &own["role"], &own["reference"]], ["ok", "plugin", "mkl-plain"]);
    has(&out, &["Each plugin's geometric mean"]);
}

#[test]
fn the_short_form_runs_in_every_command_and_skips_what_it_lacks() {
    let shell = Shell::with_plugins();
    let line = format!("bench sample-ragged --plugin mine.so --threads 1 --kernels sprs-csr {BRIEFLY}");
    shell.run(&format!("{line} --k 1,2 --precision f64,f32 --rows 3.."), 0);
    has(
        &shell.outcomes(),
        &[
            "sprs-csr ok plugin-mine ok",
            "plugin-mine skipped does not declare several row-major columns (SPMV_ROW_MAJOR)",
            "plugin-mine skipped does not declare f32 (SPMV_F32)",
        ],
    );
    let version = shell.file("spmv-results/results.json")["machine"]["rivals"]["plugin-mine"].clone();
    assert!(version.as_str().unwrap().starts_with("build "));

    has(&shell.run("SPMV_PLUGINS=mine.so check sample-ragged --k 1 --threads 1", 0).0, &["/plugin-mine ok"]);
    has(
        &shell.run("check grid2d:3 --k 1 --plugin mine.so --transpose", 0).0,
        &["the transposed product (SPMV_TRANSPOSE)"],
    );
    has(&shell.run("list --plugin mine.so", 0).0, &["plugin-mine product"]);
    shell.write("a.mtx", "%%MatrixMarket matrix array real general\n2 2\n1\n2\n3\n4\n");
    assert_eq!(shell.run("multiply a.mtx --plugin mine.so", 0).0, shell.run("multiply a.mtx", 0).0);
    shell.refuses("multiply a.mtx --plugin mine.so --transpose", "does not declare");

    shell.run(&format!("{line} --k 1 --cold"), 0);
    shell.compile("mine.so", block("c"), "-O1");
    shell.refuses(&format!("{line} --k 1 --cold --resume"), "differ in plugin-mine");
}

#[test]
fn the_full_form_takes_every_product_and_its_parameters_are_swept() {
    let shell = Shell::with_plugins();
    let full = "--plugin libfull.so.1 --threads 1 --kernels plugin-full";
    for flags in ["--layout row,col,row-col,col-row", "--transpose"] {
        let (out, _) = shell.run(&format!("check dense:5x7 {full} --k 1,3 --precision f32,f64 {flags}"), 0);
        assert!(
            out.lines().count() >= 4 && out.lines().all(|line| line.ends_with("plugin-full  ok")),
            "{out}"
        );
    }
    let bytes =
        |list: &str| Vec::from_iter(shell.stored(list).iter().map(|record| record["plan_bytes"].clone()));
    shell.run(&format!("bench grid2d:5 {full},plugin-full:size=9 --k 1 --calls 5 {BRIEFLY}"), 0);
    assert_eq!(bytes("results"), [1_005_007, 1_005_009]);
    shell.run(&format!("bench grid2d:5 {full} --k 1 --calls 5 --sweep {BRIEFLY}"), 0);
    assert_eq!(bytes("sweep"), [1_005_007, 1_005_007, 1_005_009]);
}

#[test]
fn each_misdeed_is_named_and_costs_no_other_kernel_its_result() {
    let shell = Shell::with_plugins();
    let line = "grid2d:5 --plugin libfull.so.1 --k 1 --threads 1 --time-limit 2 --kernels cpu-row-split";
    shell.run(&format!("bench {line} {BRIEFLY}"), 1);
    has(
        &shell.outcomes(),
        &[
            "cpu-row-split ok plugin-full ok plugin-full-picky skipped needs more than 25 rows plugin-full-chatter ok",
            "plugin-full-wrong wrong",
            "plugin-full-crash failed crashed (signal: 11",
            "plugin-full-quit failed crashed (exit status: 0)",
            "plugin-full-hang failed hung",
            "plugin-full-write wrong wrote to its input: X",
            "plugin-full-late wrong wrote to its input: the values",
            "plugin-full-fail failed out of patience",
            "plugin-full-release failed crashed",
        ],
    );
    has(&shell.run(&format!("check {line}"), 1).0, &["plugin-full-hang FAILED: hung", "plugin-full ok"]);

    let multiply = "multiply grid2d:2 --plugin libfull.so.1 --kernel";
    has(&shell.run(&format!("{multiply} plugin-full-crash"), 1).1, &["plugin-full-crash: crashed"]);
    let (out, error) = shell.run(&format!("{multiply} plugin-full-chatter"), 0);
    assert!(!out.contains("hello") && error.contains("hello"));
}

#[test]
fn threads_of_any_runtime_get_the_cores_of_the_case() {
    let shell = Shell::new();
    for threads in [1, std::thread::available_parallelism().unwrap().get().min(2)] {
        shell.compile(
            "threads.so",
            include_str!("threads.c"),
            &format!("-fopenmp -pthread -DCORES={threads}"),
        );
        let settings = "OMP_NUM_THREADS=5 OMP_PROC_BIND=true";
        let (out, _) =
            shell.run(&format!("{settings} check grid2d:9 --k 1 --plugin threads.so --threads {threads}"), 0);
        has(&out, &["plugin-threads ok"]);
    }
}

#[test]
fn the_gate_pairs_two_builds_of_a_plugin_whatever_their_names() {
    let shell = Shell::with_plugins();
    shell.compile("before/old.so", block("c"), "-O1");
    shell.compile("broken.so", &block("c").replace("= sum", "= sum + 1"), "");
    let gate = "gate sample-ragged --k 1 --threads 1 --threshold 100000 --base-plugin before/old.so --plugin";
    let (out, _) = shell.run(&format!("{gate} mine.so"), 0);
    has(&out, &["/plugin-mine unchanged", "Passed"]);
    assert!(!out.contains("cpu-"), "{out}");
    has(&shell.run(&format!("{gate} broken.so"), 1).0, &["/plugin-broken wrong"]);
    shell.refuses(&format!("{gate} mine.so,broken.so"), "one --base-plugin for each");
    shell.refuses(&format!("{gate} missing.so"), "cannot load the plugin");
}

#[test]
fn a_file_that_is_no_plugin_is_refused_with_its_cause() {
    let shell = Shell::with_plugins();
    shell.write("text.so", "not a library, though it is long enough to have the header of one, or nearly so");
    let describing = |fields: &str| {
        let apply = "int apply() { return 0; }\nconst spmv_kernel gpu = {.abilities = SPMV_F64 | SPMV_CUDA, .apply = apply}, bare = {.apply = apply};";
        format!(
            "#include \"spmv_plugin.h\"\n{apply}\nconst spmv_plugin own = {{{fields}}};\nconst spmv_plugin *spmv_describe(void) {{ return &own; }}"
        )
    };
    let mut sources = vec![
        ("int other;".to_owned(), "exports none of spmv_csr_f64"),
        ("void absent(void); void spmv_csr_f64(void) { absent(); }".into(), "undefined symbol: absent"),
        ("__attribute__((constructor)) void start(void) { __builtin_trap(); }".into(), "crashed"),
        (describing("99"), "has version 99"),
        (describing("1"), "declares no kernel"),
        (describing("1, 0, &bare, 1"), "neither SPMV_F64 nor SPMV_F32"),
    ];
    sources.extend((!cfg!(feature = "cuda")).then(|| (describing("1, 0, &gpu, 1"), "--features cuda")));
    for (source, cause) in sources {
        shell.compile("bad.so", &source, "-w");
        shell.refuses("check grid2d:3 --plugin bad.so", cause);
    }
    shell.compile("other/mine.so", block("c"), "");
    for (flags, cause) in [
        ("missing.so", "missing.so: No such file"),
        ("text.so", "invalid ELF header"),
        ("mine.so --plugin other/mine.so", "two kernels would be called plugin-mine"),
        ("mine.so --workload graph", "--plugin needs --workload product"),
    ] {
        shell.refuses(&format!("bench grid2d:3 --plugin {flags}"), cause);
    }
}

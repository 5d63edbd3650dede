//! What a report advises, and the files that it writes for a paper.

use std::fs;

use serde_json::json;

use crate::BRIEFLY;
use crate::made_up::{MadeUp, set};
use crate::report::{run_awkward_names, words};
use crate::shell::{Shell, has};

/// The terminal's, the Markdown's and the page's text.
fn forms(shell: &Shell, run: &MadeUp) -> [String; 3] {
    run.save(shell, "run");
    let out = shell.run("report run", 0).0;
    [out, shell.read("run/summary.md").replace(['|', '*'], ""), words(&shell.read("run/index.html"))]
}

#[test]
fn the_advice_is_the_least_total_with_its_saving_break_even_and_code() {
    let shell = Shell::new();
    let mut run = MadeUp::new(&shell);
    run.file["machine"]["cores"] = 1.into();
    for (calls, k) in [(1000, 1), (10, 8)] {
        for (kernel, time, setup) in
            [("cpu-auto", 1000.0, 50_000), ("cpu-a", 1500.0, 0), ("rival", 2000.0, 0)]
        {
            set(run.add("m", kernel, time), json!({"setup_ns": setup, "calls": calls, "k": k}));
        }
    }
    let texts = forms(&shell, &run);
    for text in &texts {
        has(
            text,
            &[
                "se cpu-auto. Its set-up and 1,000 calls take 1.05 ms, which saves 950 µs (1.90x) over rival, the best rival. \
                 It breaks even after 50 calls.",
                "se cpu-a. Its set-up and 10 calls take 15.0 µs, which saves 5.00 µs (1.33x)",
                "ahead from the first call",
            ],
        );
    }
    let codes = [
        "let plan = spmv_cpu::plan(&a)?;",
        "let plan = spmv_cpu::product::kernel(\"cpu-a\")?.prepare(&a, &Problem::new(8).with_expected_calls(10), &Executor::default())?;",
    ];
    has(&texts[1], &codes);
    assert_eq!(texts[0].lines().rev().nth(3).unwrap().trim(), codes[1]);
    let advised = shell.csv("run").into_iter().filter(|row| row["advised"] == "true");
    let advised: Vec<_> =
        advised.map(|row| (row["saved_ns"].parse::<f64>().unwrap().round(), row["code"].clone())).collect();
    assert_eq!(advised, [(950_000.0, codes[0].into()), (5000.0, codes[1].into())]);
}

#[test]
fn a_rival_that_wins_is_advised_and_our_loss_is_counted_and_marked() {
    let shell = Shell::new();
    let mut run = MadeUp::new(&shell);
    for (matrix, ours) in [("won", 100.0), ("lost", 400.0), ("level", 199.5)] {
        run.add(matrix, "cpu-a", ours);
        run.add(matrix, "rival", 200.0);
    }
    for text in forms(&shell, &run) {
        has(&text, &["se rival. Its set-up and 1,000 calls take 200 µs. It is the best rival"]);
        has(&text, &["wins 1 of 3 cases, loses 1 and ties 1", "we lose cpu-a, our fastest, over it"]);
        has(&text.replace("≈", ""), &["1.00x 1.003 to 1.003 no clear difference"]);
    }
}

#[test]
fn auto_is_preferred_to_a_close_kernel_of_ours_and_never_to_a_rival_that_is_ahead() {
    let shell = Shell::new();
    let mut run = MadeUp::new(&shell);
    for (matrix, other, time) in [("close", "cpu-a", 97.0), ("far", "cpu-a", 90.0), ("behind", "rival", 99.0)]
    {
        run.add(matrix, "cpu-auto", 100.0);
        run.add(matrix, other, time);
    }
    forms(&shell, &run);
    let advised = shell.csv("run").into_iter().filter(|row| row["advised"] == "true");
    assert_eq!(advised.map(|row| row["kernel"].clone()).collect::<Vec<_>>(), ["cpu-auto", "cpu-a", "rival"]);
}

#[test]
fn a_time_never_contradicts_its_speed_up() {
    let shell = Shell::new();
    let mut run = MadeUp::new(&shell);
    // The machine slows tenfold in the middle of a round, so that the two medians are from different speeds.
    let rounds = |time: f64, quick: usize| {
        Vec::from_iter((0..7).map(|round| if round < quick { time } else { 10.0 * time }))
    };
    set(run.add("m", "cpu-a", 5.0), json!({"rounds_ns": rounds(100.0, 3)}));
    set(run.add("m", "rival", 5.0), json!({"rounds_ns": rounds(200.0, 4)}));
    forms(&shell, &run).iter().for_each(|text| has(text, &[" 100 ns 2.00x"]));
    let times = shell.csv("run").into_iter().map(|row| row["time_ns"].parse::<f64>().unwrap().round());
    assert_eq!(times.collect::<Vec<_>>(), [100.0, 200.0]);
}

#[test]
fn every_form_says_when_the_gpu_pays() {
    let shell = Shell::new();
    let mut run = MadeUp::new(&shell);
    run.add("m", "cpu-a", 500.0);
    let transfers = json!({"matrix_ns": 80_000.0, "x_ns": 200.0, "y_ns": 200.0});
    set(
        run.add("m", "gpu-auto", 100.0),
        json!({"device": "gpu", "threads": null, "isa": null, "transfers": transfers}),
    );
    for text in forms(&shell, &run) {
        has(
            &text,
            &["When the GPU pays", "201 calls never", "after 201 calls if X and Y stay on it, and never if"],
        );
    }
    has(&shell.read("run/index.html"), &["href=\"#gpu\""]);
    let gpu = &shell.csv("run")[1];
    assert_eq!([&gpu["gpu_pays_calls"], &gpu["gpu_pays_calls_copying"]], ["201", "never"]);
    assert_eq!(gpu["code"], "let plan = spmv_gpu::plan(&gpu, &a)?;");
}

#[test]
fn a_kernel_has_one_style_in_all_charts() {
    let shell = Shell::new();
    let mut run = MadeUp::new(&shell);
    for (matrix, kernels) in [("a", ["cpu-a", "cpu-b", "cpu-c"]), ("b", ["cpu-c", "cpu-d", "cpu-a"])] {
        for (kernel, k) in kernels.into_iter().flat_map(|kernel| [(kernel, 1), (kernel, 2)]) {
            run.add(matrix, kernel, 100.0)["k"] = k.into();
        }
    }
    forms(&shell, &run);
    let (page, legend) = (
        shell.read("run/index.html"),
        regex::Regex::new(r#"<li><svg class="(s\d)".*?</svg> (.*?)</li>"#).unwrap(),
    );
    let styles = std::collections::BTreeSet::from_iter(
        legend.captures_iter(&page).map(|found| found.extract::<2>().1),
    );
    assert!(legend.captures_iter(&page).count() > 8 && styles.len() == 4, "{styles:?}");
}

#[cfg_attr(windows, ignore = "needs a POSIX shell")]
#[test]
fn the_command_that_repeats_a_run_gives_its_cases_in_another_folder() {
    let shell = Shell::new();
    for (before, out, folder) in
        [("", "", "spmv-results"), ("", " --out a/b", "a/b"), ("SPMV_OUT=c SPMV_CALLS=7 ", "", "c")]
    {
        shell.run(&format!("{before}bench wheel:3 grid2d:2{out} {BRIEFLY}"), 0);
        let first = shell.read(&format!("{folder}/results.json"));
        let command =
            shell.file(&format!("{folder}/results.json"))["runs"][0]["command"].as_str().unwrap().to_owned();
        shell.run(&command.replace("spmv bench", "bench"), 0);
        assert_eq!(shell.read(&format!("{folder}/results.json")), first);
        let cases =
            |folder: &str| {
                Vec::from_iter(shell.csv(folder).iter().map(|row| {
                    ["input", "kernel", "k", "threads", "calls"].map(|column| row[column].clone())
                }))
            };
        assert_eq!(cases(&format!("{folder}-again")), cases(folder));
    }
}

#[test]
fn the_files_for_a_paper_have_the_figures_and_keep_names_as_text() {
    let shell = Shell::new();
    let mut run = MadeUp::new(&shell);
    for (matrix, ours) in [("=a_1 \\input{x} 5%", 100.0), ("<b>&", 400.0)] {
        run.add(matrix, "cpu-auto", ours);
        run.add(matrix, "rival", 200.0);
    }
    forms(&shell, &run);
    let read = |name: &str| shell.read(&format!("run/spmv-paper/{name}"));
    has(
        &read("speed-ups.tex"),
        &[
            r"=a\_1 \textbackslash{}input\{x\} 5\% & \textless{}b\textgreater{}\& &",
            r"{cpu-auto} & \textbf{2.00} & 0.50 & 1.00 \\",
        ],
    );
    let mut table = csv::Reader::from_path(shell.path("run/spmv-paper/speed-ups.csv")).unwrap();
    assert_eq!(&table.headers().unwrap()[4], "'=a_1 \\input{x} 5%");
    let first = table.records().next().unwrap().unwrap();
    assert!(&first[2] == "cpu-auto" && (first[5].parse::<f64>().unwrap() - 0.5).abs() < 1e-9);
    has(&words(&read("heat-map-1.svg")), &["cpu-auto ▲2.00 ▼0.50 1.00"]);
    assert!(!read("heat-map-1.svg").contains("<b>"));
    ["profile-1.svg", "size-1.svg"].iter().for_each(|name| has(&read(name), &["xmlns=", ">cpu-auto"]));
    has(&read("method.txt"), &[run.file["machine"]["rustc"].as_str().unwrap(), "sprs 0.", "in 20 rounds"]);

    shell.write("run/spmv-paper/speed-ups.aux", "LaTeX's");
    shell.run("report run", 0);
    assert_eq!(read("speed-ups.aux"), "LaTeX's");
    shell.write("run/spmv-paper/method.txt", "My own words");
    shell.refuses("report run", "method.txt was not written by spmv");

    run_awkward_names(&shell, BRIEFLY);
    shell.forgive_busy_cores("spmv-results");
    shell.run("report spmv-results", 0);
    for file in fs::read_dir(shell.path("spmv-results/spmv-paper")).unwrap().map(|file| file.unwrap().path())
    {
        assert!(
            file.ends_with("speed-ups.csv") || !fs::read_to_string(&file).unwrap().contains("<script"),
            "{file:?}"
        );
    }
}

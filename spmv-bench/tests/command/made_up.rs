//! Stored runs with made-up times, so that a report's figures are known beforehand.

use serde_json::{Value, json};

use crate::BRIEFLY;
use crate::shell::Shell;

pub(crate) struct MadeUp {
    pub(crate) file: Value,
    ours: Value,
    rival: Value,
}

impl MadeUp {
    /// A real run's file, without its results.
    pub(crate) fn new(shell: &Shell) -> Self {
        shell.run(&format!("bench grid2d:4 {BRIEFLY}"), 0);
        let mut file = shell.file("spmv-results/results.json");
        let [ours, rival] = serde_json::from_value(file["results"].take()).unwrap();
        file["results"] = json!([]);
        Self { file, ours, rival }
    }

    /// Adds a kernel that takes `time` in all rounds but one, on a machine that drifts.
    pub(crate) fn add(&mut self, matrix: &str, kernel: &str, time: f64) -> &mut Value {
        let is_rival = !["cpu-", "gpu-", "plugin-"].iter().any(|start| kernel.starts_with(start));
        let mut record = if is_rival { self.rival.clone() } else { self.ours.clone() };
        let results = self.file["results"].as_array_mut().unwrap();
        let outlier = results.len() % 8;
        let slowness = |round| {
            if round == outlier {
                9.0
            } else if round > 15 {
                2.0
            } else {
                1.0
            }
        };
        let rounds: Vec<f64> = (0..20).map(|round| time * slowness(round)).collect();
        let fields = json!({
            "input": matrix, "short_name": matrix, "kernel": kernel, "family": kernel, "serial": false,
            "median_ns": time, "rounds_ns": rounds, "setup_ns": 0.0, "setup_samples_ns": [], "disturbed": null,
        });
        set(&mut record, fields);
        results.push(record);
        results.last_mut().unwrap()
    }

    pub(crate) fn save(&self, shell: &Shell, folder: &str) {
        shell.write(&format!("{folder}/results.json"), self.file.to_string());
    }
}

impl Shell {
    /// Lets a real run's times count, though other tests may have kept its core busy.
    pub(crate) fn forgive_busy_cores(&self, folder: &str) {
        let name = format!("{folder}/results.json");
        let mut file = self.file(&name);
        file["results"]
            .as_array_mut()
            .unwrap()
            .iter_mut()
            .for_each(|record| record["disturbed"] = Value::Null);
        self.write(&name, file.to_string());
    }
}

pub(crate) fn set(record: &mut Value, fields: Value) {
    record.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
}

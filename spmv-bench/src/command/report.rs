//! `spmv report`.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use spmv_report::records::Results;
use spmv_report::render;
use spmv_report::statistics::Reference;
use spmv_report::store::{FILE_NAME, Folder, Journal, Purpose, criterion_pages};

use crate::exit::Commentary;
use crate::workloads::{interpret, read_results};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The folders of runs or shards, or their results.json
    #[arg(value_name = "DIR", required = true)]
    runs: Vec<PathBuf>,
    /// The folder for the merged results and their report [default: DIR, if there is only one]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Compare with this kernel, or the fastest of these, instead of the best rival
    #[arg(long, env = "SPMV_REFERENCE", value_name = "GLOBS")]
    reference: Option<Reference>,
}

pub(super) fn run(Arguments { runs, out, reference }: &Arguments) -> Result<()> {
    let out: &Path = match (out, &runs[..]) {
        (Some(out), _) => out,
        (None, [only]) if !only.is_file() => only,
        (None, _) => bail!("--out must name the folder for the report"),
    };
    let runs: Vec<&Path> = runs.iter().map(|run| folder_of(run)).collect();
    let is_in_place: bool = runs.iter().any(|run| is_same_folder(run, out));
    ensure!(
        !is_in_place || runs.len() == 1,
        "{} is one of the runs to merge, and would be replaced; choose another --out",
        out.display()
    );
    let mut parts: Vec<Results> = runs.iter().map(|run| read_results(run)).collect::<Result<_>>()?;
    if let Some(reference) = reference {
        reference
            .require_among(parts.iter().flat_map(|part| &part.cases.results).map(|record| &record.kernel))?;
    }
    let folder: Folder = Folder::claim(out, Purpose::Run)?;
    if is_in_place {
        return render::publish(&mut Commentary, &folder, &parts[0], reference.as_ref());
    }

    render::remove(&folder)?;
    criterion_pages::forget_earlier_runs(&folder)?;
    for (run, part) in runs.iter().zip(&parts) {
        criterion_pages::adopt(&folder, run, &part.cases.results)?;
    }
    let mut merged: Results = parts.remove(0);
    merged.merge(parts);
    render::publish(
        &mut Commentary,
        &folder,
        &Journal::replace(&folder, merged, interpret)?.close()?,
        reference.as_ref(),
    )
}

/// A results.json stands for its folder.
fn folder_of(run: &Path) -> &Path {
    let parent: Option<&Path> = run.parent().filter(|_| run.ends_with(FILE_NAME) && run.is_file());
    parent.map_or(run, |parent| if parent.as_os_str().is_empty() { Path::new(".") } else { parent })
}

fn is_same_folder(a: &Path, b: &Path) -> bool {
    a.canonicalize().is_ok_and(|a| b.canonicalize().is_ok_and(|b| a == b))
}

//! `spmv figures`: draws the manual's tables and picture again from the stored runs. It serves this project's own
//! checkout, and so is hidden.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use flate2::Compression;
use flate2::write::GzEncoder;
use spmv_report::records::Results;
use spmv_report::render::figures;

use crate::file_names::strip_folders;
use crate::workloads::read_results;

/// Each page that has figures, and the way from it to `docs`.
const PAGES: [(&str, &str); 2] = [("README.md", "docs/"), ("docs/performance.md", "")];
/// A block is `<!-- figures: KIND RUN... -->`, what is drawn, and this end.
const BLOCK: (&str, &str) = ("<!-- figures: ", "<!-- end of figures -->");
const PICTURE: &str = "speed.svg";

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Change nothing, and fail if a page differs from its runs
    #[arg(long)]
    check: bool,
    /// First store this run's folder in docs/runs, under the folder's name; may be repeated
    #[arg(long, value_name = "DIR", conflicts_with = "check")]
    add: Vec<PathBuf>,
}

pub(super) fn run(Arguments { check, add }: &Arguments) -> Result<()> {
    add.iter().try_for_each(|run| store(run).with_context(|| format!("cannot store {}", run.display())))?;
    let mut files: Vec<(PathBuf, String)> = Vec::new();
    for (page, docs) in PAGES {
        let text: String = fs::read_to_string(page).with_context(|| format!("cannot read {page}"))?;
        let drawn: String = draw(&text, docs, &mut files).context(page)?;
        files.push((page.into(), drawn));
    }
    for (path, drawn) in
        files.iter().filter(|(path, drawn)| fs::read_to_string(path).ok().as_ref() != Some(drawn))
    {
        ensure!(!check, "{} differs from the stored runs; `spmv figures` draws it again", path.display());
        fs::write(path, drawn).with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(())
}

fn link(name: &str) -> String {
    format!("runs/{name}.json.gz")
}

fn store(folder: &Path) -> Result<()> {
    let mut results: Results = read_results(folder)?;
    figures::require_quotable(&results)?;
    strip_folders(&mut results);
    let mut packed: GzEncoder<Vec<u8>> = GzEncoder::new(Vec::new(), Compression::best());
    serde_json::to_writer(&mut packed, &results)?;
    let name = folder.file_name().context("it has no name")?.to_string_lossy();
    Ok(fs::write(Path::new("docs").join(link(&name)), packed.finish()?)?)
}

/// `page` with each of its blocks drawn again. A picture's file is added to `files`.
fn draw(page: &str, docs: &str, files: &mut Vec<(PathBuf, String)>) -> Result<String> {
    let mut parts = page.split(BLOCK.0);
    let mut drawn: String = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let (order, rest): (&str, &str) =
            part.split_once(" -->").context("a block's first line does not end")?;
        let (_, after): (&str, &str) =
            rest.split_once(BLOCK.1).with_context(|| format!("`{order}` does not end"))?;
        let (kind, names): (&str, &str) =
            order.split_once(' ').with_context(|| format!("`{order}` names no run"))?;
        let read = |name: &str| {
            Ok((docs.to_owned() + &link(name), read_results(&Path::new("docs").join(link(name)))?))
        };
        let runs: Vec<(String, Results)> = names.split_whitespace().map(read).collect::<Result<_>>()?;
        let block: String = if kind == "picture" {
            files.push((Path::new("docs").join(PICTURE), figures::picture(&runs)?));
            format!("![The speed-up on each matrix, per call and in total]({docs}{PICTURE})\n")
        } else {
            figures::tables(kind, &runs)?
        };
        drawn += &format!("{}{order} -->\n\n{block}\n{}{after}", BLOCK.0, BLOCK.1);
    }
    Ok(drawn)
}

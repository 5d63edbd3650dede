//! Tells the files that spmv wrote, in any release, from a user's own of the same names. It goes by their content,
//! because a copy of a folder can lack every hidden file.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::{EXPORT, Purpose, criterion_pages, read};

pub(crate) const INDEX: &str = "index.html";
pub(crate) const PAGES: &str = "spmv-pages";
pub(crate) const CSV: &str = "results.csv";
pub(crate) const MARKDOWN: &str = "summary.md";
pub(crate) const PAPER: &str = "spmv-paper";

/// The first line of the files for a paper has this, or they start with one of the other two.
pub(crate) const PAPER_MARK: &str =
    "Written by spmv, which replaces this file with each report. Edit a copy.";
pub(crate) const METHOD_START: &str = "These results were measured with spmv";
const PAPER_CSV_START: &str = "case,over,kernel,geometric_mean";
/// Every page has this, and then a title with `spmv` in it.
const POLICY: &str = "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n<title>";
const CSV_START: &str = "workload,suite,input,fingerprint,tiled,";
const MARKDOWN_STARTS: [&str; 3] =
    ["# spmv results\n\n- Machine", "# spmv gate\n\n**", "# spmv comparison\n\n**"];
/// Enough for a title with the longest of paths.
const START_BYTES: u64 = 1 << 15;

/// What every comparison has.
#[derive(Deserialize)]
struct Comparison {
    method: String,
    #[serde(rename = "schema")]
    _schema: u32,
    #[serde(rename = "benchmarks")]
    _benchmarks: serde::de::IgnoredAny,
}

#[derive(Deserialize)]
struct Exported {
    extra: String,
}

/// Whether the folder has the data of a run, a comparison or a history.
pub(super) fn has_data(folder: &Path, purpose: Purpose) -> bool {
    let store: PathBuf = folder.join(purpose.store());
    match purpose {
        Purpose::Run => read::is_ours(&read::file_in(folder)),
        Purpose::Comparison => read::parse::<Comparison>(&store).is_ok(),
        Purpose::History => visible(&store).any(|file| read::is_ours(&file)),
    }
}

/// Whether the folder has a comparison whose times are stored nowhere else.
pub(super) fn has_gate(folder: &Path) -> bool {
    let file: PathBuf = folder.join(Purpose::Comparison.store());
    file.exists() && !read::parse(&file).is_ok_and(|Comparison { method, .. }| method == "stored-runs")
}

/// A file that drawing the folder again would replace or remove, and that is not ours.
pub(super) fn foreign_file(folder: &Path, purpose: Purpose) -> Option<PathBuf> {
    let names: &[&str] = match purpose {
        Purpose::Run => &[INDEX, MARKDOWN, CSV, PAGES, PAPER, criterion_pages::FOLDER],
        Purpose::Comparison => &[INDEX, MARKDOWN],
        Purpose::History => &[INDEX, PAGES, EXPORT],
    };
    let present = names.iter().map(|&name| (name, folder.join(name))).filter(|(_, path)| path.exists());
    present.into_iter().find_map(|(name, path)| {
        let is_ours: bool = match name {
            // These pages are not synced, so a crash can leave them empty.
            PAGES if path.is_dir() => {
                return visible(&path)
                    .find(|page| !start(page).is_some_and(|text| text.is_empty() || is_page(&text)));
            }
            PAPER if path.is_dir() => {
                let is_ours = |text: String| {
                    text.lines().next().is_some_and(|line| line.contains(PAPER_MARK))
                        || [METHOD_START, PAPER_CSV_START].iter().any(|ours| text.starts_with(ours))
                };
                return paper_files(folder)
                    .map(|name| folder.join(name))
                    .find(|file| !start(file).is_some_and(is_ours));
            }
            criterion_pages::FOLDER if path.is_dir() => {
                return visible(&path).find(|entry| !criterion_pages::is_ours(entry));
            }
            INDEX => start(&path).is_some_and(|text| is_page(&text)),
            CSV => start(&path).is_some_and(|text| text.starts_with(CSV_START)),
            MARKDOWN => {
                start(&path).is_some_and(|text| MARKDOWN_STARTS.iter().any(|ours| text.starts_with(ours)))
            }
            EXPORT => read::parse::<Vec<Exported>>(&path)
                .is_ok_and(|entries| entries.iter().all(|entry| entry.extra.starts_with("95 % interval"))),
            _ => false,
        };
        (!is_ours).then_some(path)
    })
}

/// The way from `folder` to each file that has a name of ours. Others, such as what LaTeX has made of them, stay.
pub(crate) fn paper_files(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let is_named_so = |name: &str| {
        let figure = name.strip_suffix(".svg").and_then(|stem| stem.rsplit_once('-'));
        matches!(name, "speed-ups.tex" | "speed-ups.csv" | "method.tex" | "method.txt")
            || figure.is_some_and(|(kind, number)| {
                matches!(kind, "heat-map" | "profile" | "size") && number.parse::<usize>().is_ok()
            })
    };
    visible(&folder.join(PAPER)).filter_map(move |file| {
        file.file_name()?.to_str().filter(|name| is_named_so(name)).map(|name| Path::new(PAPER).join(name))
    })
}

fn is_page(text: &str) -> bool {
    let title = text.split_once(POLICY).and_then(|(_, rest)| rest.split_once("</title>"));
    title.is_some_and(|(title, _)| title.contains("spmv"))
}

/// Without the carriage returns that git adds on Windows.
fn start(file: &Path) -> Option<String> {
    let mut bytes: Vec<u8> = Vec::new();
    File::open(file).ok()?.take(START_BYTES).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).replace('\r', ""))
}

/// A folder's entries, but for those that file managers leave.
fn visible(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let is_hidden = |name: OsString| name.to_string_lossy().starts_with('.');
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter(move |entry| !is_hidden(entry.file_name())).map(|entry| entry.path())
}

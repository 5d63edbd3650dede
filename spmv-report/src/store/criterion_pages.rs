//! Criterion's folder: safe names in it, links into it, and keeping stale results out of it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result};
use xxhash_rust::xxh3::xxh3_64;

use crate::records::Record;
use crate::store::Folder;

pub const FOLDER: &str = "criterion";
/// Where a merged report keeps each run's pages.
const RUNS: &str = "criterion/runs";
/// What criterion writes for the latest run, as against its baselines.
const LATEST: [&str; 3] = ["new", "change", "report"];
const FINGERPRINT: &str = "fingerprint";
/// Criterion cuts a folder's name here.
const LONGEST_NAME: usize = 64;

/// For each input's name as given and short name, one that is distinct, and safe in criterion's paths and pages, which take it as it is.
pub fn matrix_names(inputs: &[(&str, String)]) -> Vec<String> {
    // The case's label follows.
    const LONGEST: usize = 24;
    let as_folder = |name: &str| folder_name(name).to_lowercase();
    let mut uses: HashMap<String, usize> = HashMap::new();
    inputs.iter().for_each(|(_, name)| *uses.entry(as_folder(name)).or_default() += 1);
    let is_safe = |character: char| character.is_ascii_alphanumeric() || matches!(character, ':' | '-' | '_');
    let matrix_name = |(given, name): &(&str, String)| {
        if uses[&as_folder(name)] == 1 && (1..=LONGEST).contains(&name.len()) && name.chars().all(is_safe) {
            return name.clone();
        }
        shortened(&name.replace(|character: char| !is_safe(character), "_"), given, LONGEST)
    };
    inputs.iter().map(matrix_name).collect()
}

/// The name of a case, from that of its matrix.
pub fn group_name(matrix_name: &str, label: &str) -> String {
    let name: String = format!("{matrix_name},{label}");
    if name.len() <= LONGEST_NAME { name } else { shortened(&name, &name, LONGEST_NAME) }
}

/// The start of `name`, which is ASCII, and a hash of `identity`.
fn shortened(name: &str, identity: &str, longest: usize) -> String {
    format!("{}-{:08x}", &name[..name.len().min(longest - 9)], xxh3_64(identity.as_bytes()) as u32)
}

/// The folder that criterion makes for one of our names. Any other text becomes harmless in a path or a link.
fn folder_name(name: &str) -> String {
    let is_kept = |character: char| character.is_ascii_alphanumeric() || ",=-".contains(character);
    name.chars()
        .map(|character| if is_kept(character) { character } else { '_' })
        .take(LONGEST_NAME)
        .collect()
}

fn subfolders(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries
        .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()))
        .map(|entry| entry.file_name().into())
}

/// Whether an entry of criterion's folder comes from a run of ours, whose groups all have a comma in their names.
pub(crate) fn is_ours(entry: &Path) -> bool {
    let is_group: bool = entry.file_name().is_some_and(|name| name.to_string_lossy().contains(','));
    entry.is_dir() && (is_group || entry.ends_with("report") || entry.ends_with(RUNS))
}

/// Removes all that earlier runs left but their baselines.
pub fn forget_earlier_runs(folder: &Folder) -> Result<()> {
    folder.remove(RUNS)?;
    folder.remove(Path::new(FOLDER).join("report"))?;
    subfolders(&folder.path().join(FOLDER))
        .try_for_each(|group| forget_latest(folder, &Path::new(FOLDER).join(group)))
}

fn forget_latest(folder: &Folder, group: &Path) -> Result<()> {
    folder.remove(group.join("report"))?;
    subfolders(&folder.path().join(group)).try_for_each(|kernel| {
        LATEST.iter().try_for_each(|part| folder.remove(group.join(&kernel).join(part)))
    })
}

/// Clears what an unfinished attempt at a case left, and also its baselines if they are another matrix's.
pub fn begin_case(folder: &Folder, group: &str, fingerprint: &str) -> Result<()> {
    let group: String = format!("{FOLDER}/{}", folder_name(group));
    let stamp: String = format!("{group}/{FINGERPRINT}");
    if fs::read_to_string(folder.path().join(&stamp)).is_ok_and(|stored| stored == fingerprint) {
        return forget_latest(folder, group.as_ref());
    }
    folder.remove(&group)?;
    folder.write(&stamp, |writer| Ok(writer.write_all(fingerprint.as_bytes())?))
}

/// The folder of a record's case, within its run's folder.
fn group_folder(root: &Path, record: &Record) -> Option<String> {
    let group: String = folder_name(&record.group);
    let places: [String; 2] =
        [format!("{RUNS}/{}/{group}", folder_name(&record.run)), format!("{FOLDER}/{group}")];
    let was_sampled: bool =
        record.measurement().is_some_and(|measurement| !measurement.samples_ns.is_empty());
    places.into_iter().find(|place| was_sampled && root.join(place).is_dir())
}

/// A link from a run's folder to criterion's page for one record, or for its whole case, if there is such a page.
pub fn link(root: &Path, record: &Record, to_case: bool) -> Option<String> {
    let kernel: String = if to_case { String::new() } else { format!("{}/", folder_name(&record.kernel.id)) };
    Some(format!("{}/{kernel}report/index.html", group_folder(root, record)?))
        .filter(|link| root.join(link).is_file())
}

/// Gives a merged report the pages of `records`, which are in the folder `from`.
pub fn adopt(folder: &Folder, from: &Path, records: &[Record]) -> Result<()> {
    for record in records {
        let Some(group) = group_folder(from, record) else { continue };
        let to: PathBuf =
            folder.path().join(RUNS).join(folder_name(&record.run)).join(folder_name(&record.group));
        for pages in [PathBuf::from("report"), Path::new(&folder_name(&record.kernel.id)).join("report")] {
            let (from, to): (PathBuf, PathBuf) = (from.join(&group).join(&pages), to.join(&pages));
            if from.is_dir() && !to.exists() {
                copy_tree(&from, &to).with_context(|| format!("cannot copy {}", from.display()))?;
            }
        }
    }
    Ok(())
}

fn copy_tree(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let entry: fs::DirEntry = entry?;
        let (kind, copy): (fs::FileType, PathBuf) = (entry.file_type()?, to.join(entry.file_name()));
        if kind.is_dir() {
            copy_tree(&entry.path(), &copy)?;
        } else if kind.is_file() && fs::hard_link(entry.path(), &copy).is_err() {
            fs::copy(entry.path(), &copy)?;
        }
    }
    Ok(())
}

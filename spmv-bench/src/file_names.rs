//! Results that can be published: they name files, and never the folders that those were in.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::LazyLock;

use regex::{Captures, Regex};
use spmv_report::keyed::grouped;
use spmv_report::records::{Outcome, Record, Rejection, Results, Shard};

use crate::shell;

/// Stands for a folder, or for a path that could be one.
const HIDDEN: &str = "PATH";
/// Results from Windows are also read elsewhere.
const SEPARATORS: [char; 2] = ['/', '\\'];
/// The flags and variables that name a folder and have no bearing on what is measured.
const PLACES: [&str; 4] = ["--out", "--cache", "SPMV_OUT", "SPMV_CACHE"];

static TRANSFORMS: LazyLock<Regex> =
    LazyLock::new(|| regex(r"^(sym:|from1:|triplets:|(repeat|hollow):\+?\d+:)*"));
/// A path in a message. An absolute one can have blanks, and a relative one is known by its extension.
static PATH_IN_TEXT: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r#"(?x) (?<before> ^ | [\s("'`=:] )
        (?: (?: [A-Za-z]: | ~ | \.\.? )? [/\\]+ (?: [^/\\:\s] (?: [^/\\:\n]* [^/\\:\s] )? [/\\]+ )+ (?<last> [^/\\:\s]* )
          | (?: [^/\\:\s("'`=]+ [/\\]+ )+ (?<file> [^/\\:\s]+ \. [A-Za-z]+ ) )"#,
    )
});

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

/// Each input's name without folders, by the name that it was given.
pub(crate) type FileNames = HashMap<String, String>;

/// Takes the folders out of inputs, commands, identities and reasons, and returns whether there were any.
pub(crate) fn strip_folders(results: &mut Results) -> bool {
    let (names, mut edits): (FileNames, Edits) = (file_names(results), Edits::default());
    let mut caches: Vec<String> = Vec::new();
    for run in &mut results.runs {
        let command: String = command_without_folders(&run.command, &names, &mut caches);
        edits.set(&mut run.command, command);
        let inputs: BTreeMap<String, String> =
            run.identity.inputs.iter().map(|(input, stamp)| (names[input].clone(), stamp.clone())).collect();
        edits.set(&mut run.identity.inputs, inputs);
    }
    results.cases.results.iter_mut().for_each(|record| edits.strip(record, &names, &caches));
    results.cases.sweep.iter_mut().for_each(|point| edits.strip(&mut point.record, &names, &caches));
    edits.has_changed
}

/// Files of one name are told apart by their fingerprints, which hold from run to run wherever they lie.
pub(crate) fn file_names(results: &Results) -> FileNames {
    let planned = results.runs.iter().flat_map(|run| run.identity.inputs.keys());
    let mut inputs: BTreeMap<&str, Option<&str>> = planned.map(|name| (name.as_str(), None)).collect();
    let of_points = results.cases.sweep.iter().map(|point| &point.record.input);
    for input in results.cases.results.iter().map(|record| &record.input).chain(of_points) {
        let known: &mut Option<&str> = inputs.entry(&input.name).or_default();
        *known = known.or(input.fingerprint());
    }
    let mut taken: HashSet<String> = inputs.keys().map(|name| without_folder(name)).collect();
    let mut names: FileNames = HashMap::new();
    for alike in grouped(inputs, |(name, _)| without_folder(name)) {
        for &(given, fingerprint) in &alike {
            let mut name: String = without_folder(given);
            if alike.len() > 1 {
                let marks = fingerprint.map(|mark| format!("{mark:.8}")).into_iter();
                let marked = marks.chain((1_u64..).map(|number| number.to_string()));
                let mut candidates = marked.map(|mark| format!("{name} ({mark})"));
                name = candidates.find(|name| taken.insert(name.clone())).expect("numbers do not run out");
            }
            names.insert(given.to_owned(), name);
        }
    }
    names
}

#[derive(Default)]
struct Edits {
    has_changed: bool,
}

impl Edits {
    fn set<T: PartialEq>(&mut self, place: &mut T, value: T) {
        self.has_changed |= *place != value;
        *place = value;
    }

    fn strip<M>(&mut self, record: &mut Record<M>, names: &FileNames, caches: &[String]) {
        if let Outcome::Not(
            Rejection::Skipped(reason) | Rejection::Wrong(reason) | Rejection::Failed(reason),
        ) = &mut record.outcome
        {
            let path: &str = split_transforms(&record.input.name).1;
            let mut text: String = reason.replace(path, &without_folder(path));
            for cache in caches.iter().map(|cache| cache.trim_end_matches(SEPARATORS)) {
                // What is left of the path is of a kind that the pattern knows.
                text = SEPARATORS.iter().fold(text, |text, end| text.replace(&format!("{cache}{end}"), "./"));
            }
            self.set(reason, text_without_folders(&text));
        }
        let name: String = names[&record.input.name].clone();
        self.set(&mut record.input.name, name);
    }
}

/// An input's prefixes, such as `sym:` and `repeat:N:`, and what they apply to.
fn split_transforms(input: &str) -> (&str, &str) {
    input.split_at(TRANSFORMS.find(input).map_or(0, |found| found.end()))
}

fn without_folder(input: &str) -> String {
    let (transforms, path): (&str, &str) = split_transforms(input);
    // Any other `Group/name` could be a user's file without an extension.
    if spmv_matrices::COLLECTION.iter().any(|listing| listing.name == path) {
        return input.to_owned();
    }
    format!("{transforms}{}", path.rsplit(SEPARATORS).next().unwrap_or_default())
}

fn text_without_folders(text: &str) -> String {
    let file_name = |path: &Captures<'_>| {
        let last: &str = path.name("last").or(path.name("file")).map_or("", |last| last.as_str());
        format!("{}{}", &path["before"], if last.contains('.') { last } else { HIDDEN })
    };
    PATH_IN_TEXT.replace_all(text, file_name).into_owned()
}

/// Adds to `caches` any that the command names.
fn command_without_folders(command: &str, names: &FileNames, caches: &mut Vec<String>) -> String {
    let Some(words) = shlex::split(command) else { return text_without_folders(command) };
    let folders: HashSet<&str> =
        names.keys().filter_map(|input| Some(input.rsplit_once(SEPARATORS)?.0)).collect();
    let is_folder = |word: &str| folders.contains(word.trim_end_matches(SEPARATORS));
    let shown = |word: &str| match names.get(word) {
        Some(name) => name.clone(),
        None if word.parse::<Shard>().is_ok() => word.to_owned(),
        None if word.contains(SEPARATORS) || is_folder(word) => HIDDEN.to_owned(),
        None => word.to_owned(),
    };
    let (mut words, mut kept) = (words.iter(), Vec::<String>::new());
    let mut program: Vec<&str> = Vec::new();
    while let Some(word) = words.next() {
        let is_setting: bool = program.is_empty() || word.starts_with("--");
        let (name, value): (&str, Option<&str>) = word
            .split_once('=')
            .filter(|_| is_setting)
            .map_or((word, None), |(name, value)| (name, Some(value)));
        if is_setting && PLACES.contains(&name) {
            let place: Option<&str> = value.or_else(|| words.next().map(String::as_str));
            let is_cache: bool = name.to_lowercase().ends_with("cache");
            caches.extend(place.filter(|place| is_cache && place.len() > 1).map(str::to_owned));
        } else if program == ["cargo", "bench"] {
            // Only criterion's flags follow, and its filter, whose slash is no folder's.
            kept.push(shell::quote(word));
        } else if let Some(value) = value {
            let is_list: bool = !names.contains_key(value) && !is_folder(value);
            let items: Vec<String> = if is_list {
                value.split(',').map(|item| shown(item.trim())).collect()
            } else {
                vec![shown(value)]
            };
            kept.push(format!("{name}={}", shell::quote(&items.join(","))));
        } else if program.len() < 2 {
            program.push(word);
            kept.push(shell::quote(word));
        } else {
            kept.push(shell::quote(&shown(word)));
        }
    }
    kept.join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn messages_keep_only_file_names() {
        for (text, right) in [
            ("/home/Ann Lee/.cache/spmv/Lab/m.mtx: line 4: no", "m.mtx: line 4: no"),
            (r"cannot read C:\Users\Ann Lee\m.mtx: denied", "cannot read m.mtx: denied"),
            ("panicked at /home/o'brien/lab/k.rs:7:9: oops", "panicked at k.rs:7:9: oops"),
            ("panicked at lab/src/k.rs:7:9", "panicked at k.rs:7:9"),
            ("no `/opt/lab/libx.so.12` in /home/ann", "no `libx.so.12` in PATH"),
            ("3/4.5 of Williams/cant at 2 GB/s, a / b", "3/4.5 of Williams/cant at 2 GB/s, a / b"),
        ] {
            assert_eq!([text, right].map(text_without_folders), [right; 2]);
        }
    }

    #[test]
    fn commands_keep_only_file_names() {
        let inputs: [&str; 4] = ["sym:/home/ann/a=b.mtx", "lab/m.mtx", r"C:\ann\w.mtx", "Williams/cant"];
        let names: FileNames = inputs.map(|input| (input.to_owned(), without_folder(input))).into();
        for (command, right) in [
            (
                "spmv bench sym:/home/ann/a=b.mtx lab Williams/cant --out ann --cache=/ann --shard 1/2 /ann/other",
                "spmv bench sym:a=b.mtx PATH Williams/cant --shard 1/2 PATH",
            ),
            (r"SPMV_OUT='a b' SPMV_K=1,8 spmv bench 'C:\ann\w.mtx' lab/", "SPMV_K=1,8 spmv bench w.mtx PATH"),
            (
                "SPMV_MATRICES='lab/m.mtx, lab,rmat:9' cargo bench -- k=1/cpu",
                "SPMV_MATRICES=m.mtx,PATH,rmat:9 cargo bench -- k=1/cpu",
            ),
        ] {
            assert_eq!(command_without_folders(command, &names, &mut Vec::new()), right);
        }
    }
}

//! Imports run one way between the top-level modules of a crate, as cargo makes them do between crates.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

const CRATES: [&str; 6] = ["matrices", "spmv-core", "spmv-cpu", "spmv-report", "spmv-bench", "spmv-gpu"];

/// For each top-level module, the others that it names.
type Imports = BTreeMap<String, BTreeSet<String>>;

/// Each Rust file under `folder`, with the path of its module.
fn files(folder: &Path, module: &[String]) -> Vec<(Vec<String>, PathBuf)> {
    let of_entry = |path: PathBuf| {
        let name = path.file_stem().unwrap().display().to_string();
        let own = [module, Vec::from_iter((name != "mod").then_some(name)).as_slice()].concat();
        match path.is_dir() {
            true => files(&path, &own),
            false => Vec::from_iter(path.extension().is_some_and(|end| end == "rs").then_some((own, path))),
        }
    };
    fs::read_dir(folder).unwrap().flat_map(|entry| of_entry(entry.unwrap().path())).collect()
}

/// Without comments and unit tests.
fn code(file: &Path) -> String {
    let text = fs::read_to_string(file).unwrap();
    let lines = text.lines().take_while(|&line| line != "mod tests {");
    lines.map(|line| line.split("//").next().unwrap()).collect::<Vec<_>>().join("\n")
}

/// The first name of the path that `rest` starts with, or that of each path in its braces.
fn first_names(rest: &str) -> Vec<&str> {
    let name_at =
        |at: usize| rest[at..].trim_start().split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap();
    let (mut depth, mut names) = (0, vec![name_at(0)]);
    for (at, character) in rest.char_indices() {
        depth += i32::from(character == '{') - i32::from(character == '}');
        match character {
            _ if depth == 0 => break,
            '{' | ',' if depth == 1 => names.push(name_at(at + 1)),
            _ => {}
        }
    }
    names
}

fn imports(source: &Path) -> Imports {
    let [exports, words, paths] = [r"use (\w+)::([^;]*);", r"\w+", r"\bcrate::|(\bsuper::)+"]
        .map(|pattern| Regex::new(pattern).unwrap());
    let (files, root) = (files(source, &[]), code(&source.join("lib.rs")));
    // A name that the root exports stands for the module that it comes from.
    let mut homes: BTreeMap<&str, &str> = BTreeMap::new();
    for (_, [module, names]) in exports.captures_iter(&root).map(|export| export.extract()) {
        homes.extend(words.find_iter(names).map(|name| (name.as_str(), module)));
    }
    homes.extend(files.iter().map(|(module, _)| (module[0].as_str(), module[0].as_str())));
    let mut imports = Imports::new();
    for (module, file) in &files {
        let code = code(file);
        let is_from_root = |start: &str| start == "crate::" || start.matches("super").count() == module.len();
        let names = paths
            .find_iter(&code)
            .filter(|path| is_from_root(path.as_str()))
            .flat_map(|path| first_names(&code[path.end()..]));
        let others = names.filter_map(|name| homes.get(name)).filter(|&&home| home != module[0]);
        imports.entry(module[0].clone()).or_default().extend(others.map(|&home| home.to_owned()));
    }
    imports
}

/// The imports that lie on a circle, or between two.
fn circles(mut imports: Imports) -> Imports {
    loop {
        let before = imports.clone();
        imports.values_mut().for_each(|named| named.retain(|other| before.contains_key(other)));
        imports
            .retain(|module, named| !named.is_empty() && before.values().any(|named| named.contains(module)));
        if imports == before {
            return imports;
        }
    }
}

#[test]
fn no_modules_import_each_other_in_a_circle() {
    for name in CRATES {
        let imports = imports(&Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(name).join("src"));
        assert!(imports.len() > 1, "{name}");
        assert_eq!(circles(imports), Imports::new(), "{name}");
    }
}

#[test]
fn a_circle_is_found_through_braces_exports_and_super() {
    let source = tempfile::tempdir().unwrap();
    fs::create_dir(source.path().join("c")).unwrap();
    let found = |inner: &str| {
        let files = [
            ("lib.rs", "pub use b::{One, Two};"),
            ("a.rs", "use crate::{d::{c, x}, Two};"),
            ("b.rs", "fn f() { super::c::g() }"),
            ("c/inner.rs", inner),
            ("d.rs", "// crate::a"),
        ];
        files.iter().for_each(|(name, text)| fs::write(source.path().join(name), text).unwrap());
        circles(imports(source.path())).into_keys().collect::<Vec<_>>()
    };
    assert_eq!(found("use super::super::a::A;"), ["a", "b", "c"]);
    assert_eq!(found("use super::a::A;"), [""; 0]);
}

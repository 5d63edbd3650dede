//! Commands as a user would type them.

use std::env;
use std::path::Path;

/// The words as one line for a POSIX shell.
pub(crate) fn join(words: &[String]) -> String {
    words.iter().map(|word| quote(word)).collect::<Vec<String>>().join(" ")
}

/// One word for a POSIX shell.
pub(crate) fn quote(word: &str) -> String {
    // shlex would also quote the commas and equals signs of every list and id.
    let is_plain = |character: char| character.is_ascii_alphanumeric() || "_-.,:/=+".contains(character);
    if word.starts_with(|first: char| first != '=') && word.chars().all(is_plain) {
        return word.to_owned();
    }
    shlex::Quoter::new().allow_nul(true).quote(word).unwrap_or_default().into_owned()
}

/// This process's arguments.
pub(crate) fn arguments() -> Vec<String> {
    env::args_os().skip(1).map(|argument| argument.to_string_lossy().into_owned()).collect()
}

/// The `spmv` command that is running, whose subcommand has these `flags`.
pub(crate) fn own_command(flags: &clap::Command, out: Option<&Path>) -> String {
    command(flags, &[], &[vec!["spmv".to_owned()], arguments()].concat(), out.map(Out::Flag))
}

/// The folder that a command wrote to, and how it can be given another.
pub(crate) enum Out<'a> {
    Flag(&'a Path),
    Variable(&'a Path),
}

/// `words`, after the variables that are set, of those that `flags` reads and `others`. Resuming is no part of it, and
/// it writes beside the folder `out`, so that repeating a run does not replace it.
pub(crate) fn command(
    flags: &clap::Command,
    others: &[&str],
    words: &[String],
    out: Option<Out<'_>>,
) -> String {
    let of_flags = flags.get_arguments().filter_map(|flag| flag.get_env()?.to_str());
    let is_kept = |&name: &&str| name != "SPMV_RESUME" && (name != "SPMV_OUT" || out.is_none());
    let set = |name: &str| Some(format!("{name}={} ", quote(&env::var_os(name)?.to_string_lossy())));
    let mut variables: String =
        others.iter().copied().chain(of_flags).filter(is_kept).filter_map(set).collect();
    let mut words: Vec<String> = words.iter().filter(|&word| word != "--resume").cloned().collect();
    match out {
        Some(Out::Variable(folder)) => variables += &format!("SPMV_OUT={} ", quote(&beside(folder))),
        Some(Out::Flag(folder)) => {
            // After `--`, every word is a matrix.
            let end = |words: &[String]| words.iter().position(|word| word == "--").unwrap_or(words.len());
            let is_out = |word: &String| word == "--out" || word.starts_with("--out=");
            if let Some(at) = words[..end(&words)].iter().position(is_out) {
                words.drain(at..=at + usize::from(words[at] == "--out"));
            }
            words.insert(end(&words), format!("--out={}", beside(folder)));
        }
        None => {}
    }
    variables + &join(&words)
}

fn beside(folder: &Path) -> String {
    let name: String = folder.file_name().map_or("spmv".into(), |name| name.to_string_lossy().into_owned());
    let parent: &Path = folder.file_name().and(folder.parent()).unwrap_or(Path::new(".."));
    parent.join(name + "-again").to_string_lossy().into_owned()
}

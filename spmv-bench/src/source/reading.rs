//! Reads a matrix file or standard input, and shows how far a long load is.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use spmv_core::Error;
use spmv_core::io::{MatrixFile, Reader, Reading};
use spmv_report::text::plain;
use tempfile::TempDir;

const STDIN: &str = "standard input";
/// A load that is over sooner shows nothing.
const PATIENCE: Duration = Duration::from_millis(500);

pub(super) fn is_stdin(text: &str) -> bool {
    matches!(text, "-" | "/dev/stdin")
}

pub(super) fn file(reader: Reader<'_>, path: &Path) -> spmv_core::Result<MatrixFile> {
    // The library words the error.
    let Ok(file) = File::open(path) else { return reader.sparse(path) };
    let length: Option<u64> =
        file.metadata().map(|metadata| metadata.len()).ok().filter(|&length| length > 0);
    with_progress(reader, path, file, length, io::sink())
}

pub(super) fn stdin(reader: Reader<'_>) -> spmv_core::Result<MatrixFile> {
    with_progress(reader, STDIN.as_ref(), io::stdin().lock(), None, io::sink())
}

/// Copies standard input to a file, which a benchmark can read again. Only a valid matrix gets that far.
pub(super) fn spool_stdin(reader: Reader<'_>) -> Result<(TempDir, PathBuf)> {
    let folder: TempDir = TempDir::new().context("cannot make a folder for a copy of standard input")?;
    let path: PathBuf = folder.path().join("stdin");
    // A size is shown once all has been read. Whether the matrix fits is judged later.
    let stop = |_| Err(Error::TooLarge(String::new()));
    match with_progress(
        reader.with_admission(&stop),
        STDIN.as_ref(),
        io::stdin().lock(),
        None,
        File::create(&path)?,
    ) {
        Ok(_) | Err(Error::TooLarge(_)) => Ok((folder, path)),
        Err(error) => Err(error.into()),
    }
}

/// Says how the file that MATRIX calls `name` was read.
pub(super) fn line(name: &str, Reading { description, may_count_from_one, .. }: &Reading) -> String {
    let line: String = format!("{}: read as {description}", if name == "-" { STDIN } else { name });
    match may_count_from_one {
        true => format!(
            "{line}. No id is 0: to count from 1, ask for triplets:{name} (rows and columns, as in MATLAB) \
             or from1:{name} (a square graph)"
        ),
        false => line,
    }
}

fn with_progress(
    reader: Reader<'_>,
    name: &Path,
    bytes: impl Read,
    length: Option<u64>,
    copy: impl Write,
) -> spmv_core::Result<MatrixFile> {
    let template: &str =
        if length.is_some() { "{bar:24} {bytes} of {total_bytes} {wide_msg}" } else { "{bytes} {wide_msg}" };
    let bar: ProgressBar = ProgressBar::with_draw_target(length, ProgressDrawTarget::hidden())
        .with_style(ProgressStyle::with_template(template).expect("the template is valid"))
        .with_message(plain(&name.to_string_lossy()));
    let shown_from: Option<Instant> = Some(Instant::now() + PATIENCE);
    let outcome: spmv_core::Result<MatrixFile> =
        reader.sparse_from(name, Watched { reader: bytes, copy, bar: &bar, shown_from });
    bar.finish_and_clear();
    outcome
}

struct Watched<'a, R, W> {
    reader: R,
    copy: W,
    bar: &'a ProgressBar,
    shown_from: Option<Instant>,
}

impl<R: Read, W: Write> Read for Watched<'_, R, W> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length: usize = self.reader.read(buffer)?;
        self.copy.write_all(&buffer[..length])?;
        if self.shown_from.take_if(|from| *from < Instant::now()).is_some() {
            self.bar.set_draw_target(ProgressDrawTarget::stderr());
        }
        self.bar.inc(length as u64);
        Ok(length)
    }
}

//! Where `--out` sends a matrix.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result};
use flate2::Compression;
use flate2::write::GzEncoder;

/// Lets `content` write to `path`, through gzip if it ends in `.gz`, or else to standard output.
pub(super) fn write(
    path: Option<&Path>,
    content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    let Some(path) = path else { return Ok(content(&mut io::stdout().lock())?) };
    let written = File::create(path).and_then(|mut file| {
        if !path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz")) {
            return content(&mut file);
        }
        let mut encoder = GzEncoder::new(file, Compression::fast());
        content(&mut encoder).and_then(|()| encoder.try_finish())
    });
    written.with_context(|| format!("cannot write {}", path.display()))
}

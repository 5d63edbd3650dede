//! A text file as numbered lines, and the numbers on them.

use std::fmt::Display;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

use crate::{Error, MAX_SIZE, Result};

const MAX_LINE_BYTES: u64 = 1 << 20;

/// A cursor over the lines of a file that are not blank.
pub(super) struct Lines<'a> {
    path: &'a Path,
    reader: BufReader<Box<dyn Read + 'a>>,
    line: String,
    number: u64,
}

impl<'a> Lines<'a> {
    /// Opens the file at its first line.
    pub(super) fn open(path: &'a Path) -> Result<Self> {
        let file = File::open(path).map_err(|error| file_error(path, None, error))?;
        Self::new(path, file)
    }

    /// Starts at the first line of `file`, whose name is `path`.
    pub(super) fn new(path: &'a Path, file: impl Read + 'a) -> Result<Self> {
        let bytes: Box<dyn Read + 'a> =
            if has_extension(path, "gz") { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) };
        let text = DecodeReaderBytesBuilder::new()
            .encoding(Some(encoding_rs::UTF_8))
            .bom_override(true)
            .build(bytes);
        let mut lines = Self { path, reader: BufReader::new(Box::new(text)), line: String::new(), number: 0 };
        if !lines.advance()? {
            return Err(lines.file_error("the file is empty"));
        }
        Ok(lines)
    }

    /// Moves to the next line, and says whether there was one.
    pub(super) fn advance(&mut self) -> Result<bool> {
        loop {
            self.line.clear();
            let read = (&mut self.reader).take(MAX_LINE_BYTES).read_line(&mut self.line);
            if matches!(read, Ok(0)) {
                return Ok(false);
            }
            self.number += 1;
            if read.map_err(|error| self.error(error))? as u64 == MAX_LINE_BYTES {
                return Err(
                    self.error(format!("the line is longer than the limit of {MAX_LINE_BYTES} bytes"))
                );
            }
            if self.text().contains('\r') {
                return Err(self.error("lines end in a bare carriage return; save the file with LF or CRLF"));
            }
            if !self.text().is_empty() {
                return Ok(true);
            }
        }
    }

    /// Moves to the next line that is not a comment, and says whether there was one.
    pub(super) fn advance_to_data(&mut self) -> Result<bool> {
        while self.advance()? {
            if !self.is_comment() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub(super) fn text(&self) -> &str {
        self.line.trim()
    }

    pub(super) fn is_comment(&self) -> bool {
        self.text().starts_with(['%', '#'])
    }

    /// Whether the file's name ends in `extension`, before any `.gz`.
    pub(super) fn is_named(&self, extension: &str) -> bool {
        has_extension(self.path, extension)
            || has_extension(self.path, "gz") && has_extension(&self.path.with_extension(""), extension)
    }

    /// A fault on the current line.
    pub(super) fn error(&self, cause: impl Display) -> Error {
        file_error(self.path, Some(self.number), cause)
    }

    /// A fault of the file as a whole.
    pub(super) fn file_error(&self, cause: impl Display) -> Error {
        file_error(self.path, None, cause)
    }

    /// Takes exactly as many fields as there are `names`, which is at most three.
    pub(super) fn fields<'f>(
        &self,
        found: impl Iterator<Item = &'f str>,
        names: &[&str],
    ) -> Result<[&'f str; 3]> {
        let (mut fields, mut count) = ([""; 3], 0);
        for field in found {
            if let Some(slot) = fields.get_mut(count) {
                *slot = field;
            }
            count += 1;
        }
        if count != names.len() {
            return Err(self.error(format!(
                "expected `{}`, and found {}",
                names.join(" "),
                quoted(self.text())
            )));
        }
        Ok(fields)
    }

    /// Parses a size or an index.
    pub(super) fn count(&self, field: &str, what: &str) -> Result<usize> {
        match field.parse::<u128>() {
            Ok(count) if count <= MAX_SIZE as u128 => Ok(count as usize),
            Ok(count) => Err(self.error(format!("the {what} {count} is past the limit of {MAX_SIZE}"))),
            Err(_) => {
                Err(self.error(format!("the {what} {} is not a whole number of 0 or more", quoted(field))))
            }
        }
    }

    /// Parses a value, whose exponent may be written with Fortran's `D`.
    pub(super) fn value(&self, field: &str) -> Result<f64> {
        match field.parse::<f64>().or_else(|_| field.replace(['d', 'D'], "e").parse()) {
            Ok(value)
                if value.is_infinite() && field.contains(|character: char| character.is_ascii_digit()) =>
            {
                Err(self.error(format!("the value {} is beyond the range of f64", quoted(field))))
            }
            Ok(value) => Ok(value),
            Err(_) if field.contains(',') => Err(self.error(format!(
                "the value {} has a comma; write a decimal point, and no thousands separator",
                quoted(field)
            ))),
            Err(_) => Err(self.error(format!("the value {} is not a number", quoted(field)))),
        }
    }
}

/// The start of a file's text, made safe to print.
pub(super) fn quoted(text: &str) -> String {
    const SHOWN: usize = 60;
    let shown: String = text.chars().take(SHOWN).flat_map(char::escape_debug).collect();
    format!("`{shown}{}`", if text.chars().nth(SHOWN).is_some() { "..." } else { "" })
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension))
}

fn file_error(path: &Path, line: Option<u64>, cause: impl Display) -> Error {
    Error::File { path: path.to_owned(), line, cause: cause.to_string() }
}

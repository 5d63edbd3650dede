//! One line of a file, and the numbers on it.

use std::fmt::Display;
use std::path::Path;

use crate::{Error, MAX_SIZE, Result};

/// Without the blanks around it.
#[derive(Clone, Copy)]
pub(super) struct Line<'a> {
    pub(super) path: &'a Path,
    pub(super) number: u64,
    pub(super) text: &'a str,
}

impl Line<'_> {
    pub(super) fn is_comment(&self) -> bool {
        matches!(self.text.as_bytes(), [b'%' | b'#', ..])
    }

    pub(super) fn error(&self, cause: impl Display) -> Error {
        Error::File { path: self.path.to_owned(), line: Some(self.number), cause: cause.to_string() }
    }

    /// Two small numbers and perhaps a finite value, between blanks: what nearly every line is, and much quicker to
    /// read than [`fields`](Self::fields). Without a value, it gives 1.
    #[inline]
    pub(super) fn plain_entry(&self, has_value: bool) -> Option<(usize, usize, f64)> {
        let (first, rest): (usize, &str) = leading_number(self.text)?;
        let (second, rest): (usize, &str) = leading_number(rest)?;
        let value: f64 = if has_value { rest.parse().ok()? } else { rest.is_empty().then_some(1.0)? };
        value.is_finite().then_some((first, second, value))
    }

    /// Takes exactly as many fields as there are `names`, which is at most three.
    pub(super) fn fields<'f>(
        &self,
        found: impl Iterator<Item = &'f str>,
        names: &[&str],
    ) -> Result<[&'f str; 3]> {
        let (mut fields, mut count): ([&str; 3], usize) = ([""; 3], 0);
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
                quoted(self.text)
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

/// A number of up to nine digits, which is within the limit, and what follows the blanks after it.
#[inline]
fn leading_number(text: &str) -> Option<(usize, &str)> {
    let (mut number, mut digits): (usize, usize) = (0, 0);
    for byte in text.bytes().take(9).take_while(u8::is_ascii_digit) {
        (number, digits) = (10 * number + usize::from(byte - b'0'), digits + 1);
    }
    let rest: &str = text[digits..].trim_ascii_start();
    (digits > 0 && (rest.is_empty() || digits + rest.len() < text.len())).then_some((number, rest))
}

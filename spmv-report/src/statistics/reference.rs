//! `--reference`: the kernels that the others are compared with.

use std::fmt::{self, Display};
use std::str::FromStr;

use anyhow::{Result, ensure};
use globset::{Glob, GlobMatcher};

use crate::records::KernelRecord;
use crate::text::split_patterns;

/// Ids and globs. On each case the fastest kernel that matches is the reference.
#[derive(Clone, Debug)]
pub struct Reference {
    text: String,
    /// A name, and the `parameter=value` that a kernel must have.
    patterns: Vec<(GlobMatcher, Vec<String>)>,
}

impl Reference {
    pub fn matches(&self, kernel: &KernelRecord) -> bool {
        let has = |setting: &String| {
            kernel.parameters.iter().any(|(name, value)| *setting == format!("{name}={value}"))
        };
        kernel.ranked
            && self
                .patterns
                .iter()
                .any(|(name, settings)| name.is_match(kernel.name()) && settings.iter().all(has))
    }

    pub fn require_among<'a>(&self, kernels: impl IntoIterator<Item = &'a KernelRecord>) -> Result<()> {
        let is_there: bool = kernels.into_iter().any(|kernel| self.matches(kernel));
        ensure!(is_there, "--reference {self} is not among the ranked kernels of the run");
        Ok(())
    }
}

impl FromStr for Reference {
    type Err = globset::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = |pattern: String| {
            let pattern: String = pattern.replace(' ', "");
            let (name, settings): (&str, &str) = pattern.split_once(':').unwrap_or((&pattern, ""));
            Ok((
                Glob::new(name)?.compile_matcher(),
                settings.split_terminator(',').map(str::to_owned).collect(),
            ))
        };
        let patterns = split_patterns(text).into_iter().map(parse).collect::<Result<_, Self::Err>>()?;
        Ok(Self { text: text.to_owned(), patterns })
    }
}

impl Display for Reference {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}

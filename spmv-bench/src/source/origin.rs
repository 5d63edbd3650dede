//! Where a matrix comes from.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use spmv_core::generate::{self, Generator};
use spmv_core::{Csr, Extent, io};
use spmv_matrices::SAMPLES;

use super::collection::{Cache, Member};
use super::reading;

/// The files of a folder that are taken for matrices, with or without `.gz`.
pub(super) const EXTENSIONS: [&str; 8] = ["mtx", "mm", "txt", "edgelist", "edges", "el", "tar", "tgz"];
const MAX_NESTING: usize = 16;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) enum Origin {
    File(OsString),
    Stdin,
    /// A matrix of the collection, and its file in the cache.
    Fetched(Member, OsString),
    Sample(usize),
    Generator(String),
    PlusTranspose(Box<Origin>),
    Repeat(usize, Box<Origin>),
    Hollow(NonZeroUsize, Box<Origin>),
    /// The name of what is no matrix.
    Slab(String),
}

impl Origin {
    /// A file that exists wins over any other meaning of its name.
    pub(super) fn parse(text: &str, cache: &Cache, depth: usize) -> Result<Self> {
        ensure!(depth <= MAX_NESTING, "`sym:`, `repeat:` and `hollow:` nest at most {MAX_NESTING} deep");
        let inner = |text: &str| Self::parse(text, cache, depth + 1).map(Box::new);
        let (prefix, rest) = text.split_once(':').unwrap_or((text, ""));
        if reading::is_stdin(text) {
            Ok(Self::Stdin)
        } else if Path::new(text).exists() {
            ensure!(!Path::new(text).is_dir(), "{text} is a folder, and one matrix is needed here");
            Ok(Self::File(text.into()))
        } else if let Some(sample) = SAMPLES.iter().position(|sample| sample.name == text) {
            Ok(Self::Sample(sample))
        } else if prefix == "sym" && !rest.is_empty() {
            Ok(Self::PlusTranspose(inner(rest)?))
        } else if prefix == "repeat" {
            let parts =
                rest.split_once(':').and_then(|(copies, matrix)| Some((copies.parse().ok()?, matrix)));
            let (copies, matrix) = parts.with_context(|| format!("`{text}` should be repeat:N:MATRIX"))?;
            Ok(Self::Repeat(copies, inner(matrix)?))
        } else if prefix == "hollow" {
            let parts =
                rest.split_once(':').and_then(|(one_in, matrix)| Some((one_in.parse().ok()?, matrix)));
            let (one_in, matrix) =
                parts.with_context(|| format!("`{text}` should be hollow:N:MATRIX, with N from 1"))?;
            Ok(Self::Hollow(one_in, inner(matrix)?))
        } else if Generator::forms().any(|form| form.split(':').next() == Some(prefix)) {
            Ok(Self::Generator(text.parse::<Generator>()?.to_string()))
        } else if let Some(member) = Member::find(text).filter(|_| matrix_stem(Path::new(text)).is_none()) {
            let path: OsString = cache.file_of(&member)?.into();
            Ok(Self::Fetched(member, path))
        } else {
            let samples: Vec<&str> = SAMPLES.iter().map(|sample| sample.name).collect();
            let generators: Vec<&str> =
                Generator::forms().chain(["sym:MATRIX", "repeat:N:MATRIX", "hollow:N:MATRIX"]).collect();
            bail!(
                "{text}: no such file, catalogue name ({}, or SuiteSparse's Group/name) or generator ({})",
                samples.join(", "),
                generators.join(", ")
            )
        }
    }

    /// The matrix, and whether it has values of its own.
    pub(super) fn load(&self) -> spmv_core::Result<(Csr<f64>, bool)> {
        let from_file = |file: io::MatrixFile| (file.matrix, file.has_values);
        match self {
            Self::File(path) | Self::Fetched(_, path) => reading::file(path.as_ref()).map(from_file),
            Self::Stdin => reading::stdin().map(from_file),
            &Self::Sample(sample) => {
                io::read_sparse_from(SAMPLES[sample].name, SAMPLES[sample].text.as_bytes()).map(from_file)
            }
            Self::Slab(name) => Err(spmv_core::Error::InvalidArgument(format!("{name} is not a matrix"))),
            Self::Generator(text) => Ok((text.parse::<Generator>()?.generate()?, true)),
            Self::PlusTranspose(inner) => {
                let (matrix, has_values) = inner.load()?;
                Ok((generate::plus_transpose(matrix.view())?, has_values))
            }
            Self::Repeat(copies, inner) => Ok((generate::repeat(inner.load()?.0.view(), *copies)?, true)),
            Self::Hollow(one_in, inner) => {
                let (matrix, has_values) = inner.load()?;
                Ok((generate::hollow(matrix.view(), *one_in)?, has_values))
            }
        }
    }

    /// The size that it will have, and the greatest on the way there.
    pub(super) fn extents(&self) -> (Extent, Extent) {
        let same = |extent: Extent| (extent, extent);
        let derived = |inner: &Self, sides: f64, entries: f64| {
            let (before, peak): (Extent, Extent) = inner.extents();
            let after: Extent = Extent {
                rows: before.rows * sides,
                cols: before.cols * sides,
                entries: before.entries * entries,
            };
            (after, if after.entries + after.rows > peak.entries + peak.rows { after } else { peak })
        };
        match self {
            Self::File(path) | Self::Fetched(_, path) => same(file_extent(path.as_ref())),
            Self::Stdin | Self::Sample(_) | Self::Slab(_) => same(Extent::default()),
            Self::Generator(text) => same(text.parse().as_ref().map(Generator::extent).unwrap_or_default()),
            Self::PlusTranspose(inner) => derived(inner, 1.0, 2.0),
            &Self::Repeat(copies, ref inner) => derived(inner, copies as f64, copies as f64),
            Self::Hollow(one_in, inner) => derived(inner, 1.0, (one_in.get() as f64).recip()),
        }
    }

    /// What it is made from, under any `sym:`, `repeat:` and `hollow:`.
    pub(super) fn root(&self) -> &Self {
        match self {
            Self::PlusTranspose(inner) | Self::Repeat(_, inner) | Self::Hollow(_, inner) => inner.root(),
            _ => self,
        }
    }

    pub(super) fn root_mut(&mut self) -> &mut Self {
        match self {
            Self::PlusTranspose(inner) | Self::Repeat(_, inner) | Self::Hollow(_, inner) => inner.root_mut(),
            _ => self,
        }
    }

    pub(super) fn short_name(&self) -> String {
        match self {
            Self::File(path) | Self::Fetched(_, path) => {
                matrix_stem(path.as_ref()).unwrap_or_else(|| file_name(path.as_ref()))
            }
            Self::Stdin => "stdin".to_owned(),
            &Self::Sample(sample) => SAMPLES[sample].name.to_owned(),
            Self::Generator(text) | Self::Slab(text) => text.clone(),
            Self::PlusTranspose(inner) => format!("sym:{}", inner.short_name()),
            Self::Repeat(copies, inner) => format!("repeat:{copies}:{}", inner.short_name()),
            Self::Hollow(one_in, inner) => format!("hollow:{one_in}:{}", inner.short_name()),
        }
    }

    pub(super) fn is_tiled(&self) -> bool {
        match self {
            Self::Repeat(..) => true,
            Self::PlusTranspose(inner) | Self::Hollow(_, inner) => inner.is_tiled(),
            _ => false,
        }
    }
}

/// A file's size by its header, or roughly by its length. One that cannot be read counts as empty here.
fn file_extent(path: &Path) -> Extent {
    const EDGE_BYTES: f64 = 16.0;
    // In a symmetric array, a digit and a newline make two entries.
    const LEAST_ENTRY_BYTES: f64 = 1.0;
    // What gzip does as a rule, and at the very most.
    const PACKING: (f64, f64) = (3.0, 1032.0);
    let Some(metadata) = path.metadata().ok().filter(|metadata| metadata.is_file()) else {
        return Extent::default();
    };
    let is_packed: bool = path
        .extension()
        .is_some_and(|found| ["gz", "tgz"].iter().any(|packed| found.eq_ignore_ascii_case(packed)));
    let (bytes, (usual, most)): (f64, (f64, f64)) =
        (metadata.len() as f64, if is_packed { PACKING } else { (1.0, 1.0) });
    match io::read_extent(path) {
        // A header that promises more than the file can hold should get the reader's error.
        Ok(Some(declared)) => {
            Extent { entries: declared.entries.min(bytes * most / LEAST_ENTRY_BYTES), ..declared }
        }
        Ok(None) => Extent { entries: bytes * usual / EDGE_BYTES, ..Extent::default() },
        Err(_) => Extent::default(),
    }
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// The name of a matrix file without its extensions, or `None` for any other file.
pub(super) fn matrix_stem(path: &Path) -> Option<String> {
    let name = file_name(path);
    let without = |name: &str, extension: &str| {
        name.rsplit_once('.')
            .filter(|(_, found)| found.eq_ignore_ascii_case(extension))
            .map(|(stem, _)| stem.to_owned())
    };
    let unzipped = without(&name, "gz").unwrap_or(name);
    EXTENSIONS.iter().find_map(|extension| without(&unzipped, extension))
}

//! Where a matrix comes from.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use spmv_core::generate::{self, Generator};
use spmv_core::io::{self, Ids, Reader, Reading};
use spmv_core::{Csr, Extent};
use spmv_matrices::SAMPLES;

use super::collection::{Cache, Member};
use super::folder::{file_name, matrix_stem};
use super::reading;

const MAX_NESTING: usize = 16;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) enum Origin {
    File(OsString),
    Stdin,
    /// A matrix of the collection, and its file in the cache.
    Fetched(Member, OsString),
    Sample(usize),
    Generator(String),
    /// A list whose ids are vertices, counted from 1.
    FromOne(Box<Origin>),
    /// A list whose ids are rows and columns, counted from 1.
    Triplets(Box<Origin>),
    PlusTranspose(Box<Origin>),
    Repeat(usize, Box<Origin>),
    Hollow(NonZeroUsize, Box<Origin>),
    /// The name of what is no matrix.
    Name(String),
}

pub(super) struct Loaded {
    pub(super) matrix: Csr<f64>,
    /// Whether it has values of its own.
    pub(super) has_values: bool,
    /// That of its file.
    pub(super) reading: Option<Reading>,
}

impl Origin {
    /// A file that exists wins over any other meaning of its name.
    pub(super) fn parse(text: &str, cache: &Cache, depth: usize) -> Result<Self> {
        ensure!(depth <= MAX_NESTING, "prefixes such as `sym:` nest at most {MAX_NESTING} deep");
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
        } else if matches!(prefix, "from1" | "triplets") && !rest.is_empty() {
            let list: Box<Self> = inner(rest)?;
            ensure!(
                matches!(*list, Self::File(_) | Self::Stdin),
                "`{prefix}:` goes straight before the name of a file, as in sym:{prefix}:FILE"
            );
            Ok(if prefix == "from1" { Self::FromOne(list) } else { Self::Triplets(list) })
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

    /// Has `reader` read its file, if it has one.
    pub(super) fn load(&self, reader: Reader<'_>) -> spmv_core::Result<Loaded> {
        let from_file = |io::MatrixFile { matrix, has_values, reading, .. }| Loaded {
            matrix,
            has_values,
            reading: Some(reading),
        };
        match self {
            Self::File(path) | Self::Fetched(_, path) => reading::file(reader, path.as_ref()).map(from_file),
            Self::Stdin => reading::stdin(reader).map(from_file),
            &Self::Sample(sample) => {
                io::read_sparse_from(SAMPLES[sample].name, SAMPLES[sample].text.as_bytes())
                    .map(|file| Loaded { reading: None, ..from_file(file) })
            }
            Self::Name(name) => Err(spmv_core::Error::InvalidArgument(format!("{name} is not a matrix"))),
            Self::Generator(text) => {
                Ok(Loaded { matrix: text.parse::<Generator>()?.generate()?, has_values: true, reading: None })
            }
            Self::FromOne(list) | Self::Triplets(list) => list.load(reader.with_ids(self.ids())),
            Self::PlusTranspose(inner) => {
                let inner: Loaded = inner.load(reader)?;
                Ok(Loaded { matrix: generate::plus_transpose(inner.matrix.view())?, ..inner })
            }
            Self::Repeat(copies, inner) => {
                let inner: Loaded = inner.load(reader)?;
                Ok(Loaded {
                    matrix: generate::repeat(inner.matrix.view(), *copies)?,
                    has_values: true,
                    ..inner
                })
            }
            Self::Hollow(one_in, inner) => {
                let inner: Loaded = inner.load(reader)?;
                Ok(Loaded { matrix: generate::hollow(inner.matrix.view(), *one_in)?, ..inner })
            }
        }
    }

    /// What the ids in its file mean.
    pub(super) fn ids(&self) -> Ids {
        match self {
            Self::FromOne(_) => Ids::FromOne,
            Self::Triplets(_) => Ids::Triplets,
            _ => self.inner().map_or(Ids::AsStated, Self::ids),
        }
    }

    /// The file whose entries it has, unchanged.
    pub(super) fn whole_file(&self) -> Option<&Path> {
        match self {
            Self::File(path) => Some(path.as_ref()),
            Self::FromOne(list) | Self::Triplets(list) => list.whole_file(),
            _ => None,
        }
    }

    /// The size of its root, as far as that is known before it is loaded.
    pub(super) fn root_extent(&self) -> Extent {
        match self.root() {
            Self::File(path) | Self::Fetched(_, path) => file_extent(path.as_ref()),
            Self::Generator(text) => text.parse().as_ref().map(Generator::extent).unwrap_or_default(),
            _ => Extent::default(),
        }
    }

    /// The size that it will have, and the greatest on the way there, if its root has the size `root`.
    pub(super) fn extents(&self, root: Extent) -> (Extent, Extent) {
        let derived = |inner: &Self, sides: f64, entries: f64| {
            let (before, peak): (Extent, Extent) = inner.extents(root);
            let after: Extent = Extent {
                rows: before.rows * sides,
                cols: before.cols * sides,
                entries: before.entries * entries,
            };
            (after, if after.entries + after.rows > peak.entries + peak.rows { after } else { peak })
        };
        match self {
            Self::PlusTranspose(inner) => derived(inner, 1.0, 2.0),
            &Self::Repeat(copies, ref inner) => derived(inner, copies as f64, copies as f64),
            Self::Hollow(one_in, inner) => derived(inner, 1.0, (one_in.get() as f64).recip()),
            _ => (root, root),
        }
    }

    /// What follows its prefix.
    fn inner(&self) -> Option<&Self> {
        match self {
            Self::FromOne(inner)
            | Self::Triplets(inner)
            | Self::PlusTranspose(inner)
            | Self::Repeat(_, inner)
            | Self::Hollow(_, inner) => Some(inner),
            _ => None,
        }
    }

    /// What it is made from, under all prefixes.
    pub(super) fn root(&self) -> &Self {
        self.inner().map_or(self, Self::root)
    }

    pub(super) fn root_mut(&mut self) -> &mut Self {
        match self {
            Self::FromOne(inner)
            | Self::Triplets(inner)
            | Self::PlusTranspose(inner)
            | Self::Repeat(_, inner)
            | Self::Hollow(_, inner) => inner.root_mut(),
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
            Self::Generator(text) | Self::Name(text) => text.clone(),
            Self::FromOne(list) => format!("from1:{}", list.short_name()),
            Self::Triplets(list) => format!("triplets:{}", list.short_name()),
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
        .is_some_and(|found| ["gz", "tgz", "npz"].iter().any(|packed| found.eq_ignore_ascii_case(packed)));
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

//! MATRIX on the command line: a file, a catalogue name or a generator.

mod collection;
mod origin;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
pub(crate) use collection::{Cache, Member};
use origin::{EXTENSIONS, Origin, matrix_stem};
use serde::{Deserialize, Serialize};
use spmv_core::graph::Stream;
use spmv_core::{Csr, CsrView, Extent, generate, io};
use xxhash_rust::xxh3::Xxh3;

use crate::results::{Input, Shape};

/// A matrix that has been named but not yet loaded.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Source {
    text: String,
    origin: Origin,
    /// The suite that named it.
    pub(crate) suite: Option<String>,
}

impl Source {
    pub(crate) fn parse(text: &str, cache: &Cache) -> Result<Self> {
        Ok(Self { text: text.to_owned(), origin: Origin::parse(text, cache, 0)?, suite: None })
    }

    /// The input of the particles workload, which is only a name.
    pub(crate) fn slab(name: impl ToString) -> Self {
        Self { text: name.to_string(), origin: Origin::Slab(name.to_string()), suite: None }
    }

    /// The matrices that `text` names: one, or a folder's in the order of their names.
    pub(crate) fn expand(text: &str, cache: &Cache) -> Result<Vec<Self>> {
        if !Path::new(text).is_dir() {
            return Ok(vec![Self::parse(text, cache)?]);
        }
        let listing = fs::read_dir(text).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        let mut paths: Vec<PathBuf> = listing.with_context(|| format!("cannot list {text}"))?;
        paths.retain(|path| path.is_file() && matrix_stem(path).is_some_and(|stem| !stem.starts_with('.')));
        paths.sort();
        ensure!(
            !paths.is_empty(),
            "{text} has no matrix files (.{}, perhaps with .gz)",
            EXTENSIONS.join(", .")
        );
        let source = |path: PathBuf| {
            // Escapes keep names apart that are not Unicode.
            let text: String = path.to_str().map_or_else(|| format!("{path:?}"), str::to_owned);
            Self { text, origin: Origin::File(path.into()), suite: None }
        };
        Ok(paths.into_iter().map(source).collect())
    }

    /// The text that names it.
    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    /// The text without a file's folder and extension.
    pub(crate) fn short_name(&self) -> String {
        self.origin.short_name()
    }

    /// How its results name it.
    pub(crate) fn input(&self, shape: Option<Shape>) -> Input {
        let (name, short_name, suite) = (self.text.clone(), self.short_name(), self.suite.clone());
        Input { name, short_name, suite, tiled: self.origin.is_tiled(), shape }
    }

    /// The size that it will have, and the greatest on the way there.
    pub(crate) fn extents(&self) -> (Extent, Extent) {
        self.origin.extents()
    }

    /// The file that it is read from.
    pub(crate) fn file(&self) -> Option<&Path> {
        match self.origin.root() {
            Origin::File(path) | Origin::Fetched(_, path) => Some(path.as_ref()),
            _ => None,
        }
    }

    /// Refuses matrices of the collection that are not in the cache, with the command that gets them.
    pub(crate) fn require_fetched<'a>(
        sources: impl IntoIterator<Item = &'a Self>,
        cache: &Cache,
    ) -> Result<()> {
        let absent = |source: &'a Self| match source.origin.root() {
            Origin::Fetched(member, path) if !Path::new(path).is_file() => Some(member),
            _ => None,
        };
        cache.require_none_absent(&sources.into_iter().filter_map(absent).collect::<Vec<&Member>>())
    }

    /// The matrix that `text` names, as it is. Entries without a value are 1.
    pub(crate) fn load(text: &str, cache: &Cache) -> Result<Csr<f64>> {
        let source: Self = Self::parse(text, cache)?;
        Self::require_fetched([&source], cache)?;
        Ok(source.load_origin()?.0)
    }

    /// The matrix to time: entries without a value get random ones, which no kernel can compress.
    pub(crate) fn load_for_timing(&self) -> Result<Csr<f64>> {
        let (mut matrix, has_values) = self.load_origin()?;
        if !has_values {
            generate::randomize_values(&mut matrix)?;
        }
        Ok(matrix)
    }

    /// An edge list's edges in their order, or any other matrix's entries in the order that `seed` gives.
    pub(crate) fn load_stream(&self, seed: u64) -> Result<Stream> {
        match &self.origin {
            Origin::File(path) if io::read_extent(path.as_ref())?.is_none() => Ok(io::read_edges(path)?),
            _ => Ok(Stream::shuffled(self.load_origin()?.0.view(), seed)?),
        }
    }

    fn load_origin(&self) -> Result<(Csr<f64>, bool)> {
        self.origin.load().map_err(|error| match error {
            spmv_core::Error::File { .. } => error.into(),
            _ => anyhow::Error::new(error).context(self.text.clone()),
        })
    }
}

/// Identifies a matrix's size, pattern and values.
pub(crate) fn fingerprint(view: CsrView<'_, f64>) -> String {
    let mut hash = Xxh3::new();
    hash.update(&(view.cols() as u64).to_le_bytes());
    hash.update(bytemuck::cast_slice(view.offsets()));
    hash.update(bytemuck::cast_slice(view.columns()));
    hash.update(bytemuck::cast_slice(view.values()));
    format!("{:016x}", hash.digest())
}

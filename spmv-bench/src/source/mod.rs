//! MATRIX on the command line: a file, a catalogue name or a generator.

mod collection;
mod folder;
mod origin;
mod reading;
mod room;

use std::cell::Cell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use anyhow::{Result, ensure};
pub(crate) use collection::{Cache, Member};
use origin::{Loaded, Origin};
pub(crate) use room::{Oversize, Room};
use serde::{Deserialize, Serialize};
use spmv_core::graph::Stream;
use spmv_core::io::{self, DenseFile, Reader, Reading};
use spmv_core::{Csr, CsrView, Extent, generate};
use spmv_report::records::{Input, Shape};
use spmv_report::store::criterion_pages;
use spmv_report::text::plain;
use tempfile::TempDir;
use xxhash_rust::xxh3::Xxh3;

/// A matrix that has been named but not yet loaded.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Source {
    text: String,
    origin: Origin,
    /// The suite that named it.
    pub(crate) suite: Option<String>,
    /// Holds its copy of standard input.
    #[serde(skip)]
    spool: Option<Arc<TempDir>>,
    is_spooled: bool,
    /// A file that may not fit in it is not loaded, and gives the error [`Oversize`].
    room: Option<Room>,
    #[serde(skip)]
    reading: OnceLock<String>,
}

impl Source {
    fn new(text: String, origin: Origin) -> Self {
        Self {
            text,
            origin,
            suite: None,
            spool: None,
            is_spooled: false,
            room: None,
            reading: OnceLock::new(),
        }
    }

    pub(crate) fn parse(text: &str, cache: &Cache) -> Result<Self> {
        Ok(Self::new(text.to_owned(), Origin::parse(text, cache, 0)?))
    }

    /// An input that is no matrix, and that its workload makes from the name alone.
    pub(crate) fn named(name: impl ToString) -> Self {
        Self::new(name.to_string(), Origin::Name(name.to_string()))
    }

    /// The matrices that `text` names: one, or a folder's in the order of their names.
    pub(crate) fn expand(text: &str, cache: &Cache) -> Result<Vec<Self>> {
        if !Path::new(text).is_dir() {
            return Ok(vec![Self::parse(text, cache)?]);
        }
        let source = |path: PathBuf| {
            // Escapes keep names apart that are not Unicode.
            let text: String = path.to_str().map_or_else(|| format!("{path:?}"), str::to_owned);
            Self::new(text, Origin::File(path.into()))
        };
        Ok(folder::matrices(text)?.into_iter().map(source).collect())
    }

    pub(crate) fn reads_stdin(&self) -> bool {
        matches!(self.origin.root(), Origin::Stdin)
    }

    /// Makes it one that any process can load, any number of times.
    pub(crate) fn spool(&mut self) -> Result<()> {
        if self.reads_stdin() {
            let (folder, path): (TempDir, PathBuf) =
                reading::spool_stdin(Reader::new().with_ids(self.origin.ids()))?;
            self.is_spooled = true;
            (self.spool, *self.origin.root_mut()) = (Some(folder.into()), Origin::File(path.into()));
        }
        Ok(())
    }

    /// For each of `sources`, its name in benchmark ids.
    pub(crate) fn benchmark_names(sources: &[Self]) -> Vec<String> {
        let inputs: Vec<(&str, String)> =
            sources.iter().map(|source| (source.text(), source.short_name())).collect();
        criterion_pages::matrix_names(&inputs)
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
        self.extents_from(self.origin.root_extent())
    }

    /// The same, once its file is known to have the size `file`.
    pub(crate) fn extents_from(&self, file: Extent) -> (Extent, Extent) {
        self.origin.extents(file)
    }

    pub(crate) fn within(&self, room: Room) -> Self {
        Self { room: Some(room), ..self.clone() }
    }

    /// The line that says how its file was read, once it has been loaded. Loading itself prints nothing.
    pub(crate) fn reading(&self) -> Option<&str> {
        self.reading.get().map(String::as_str)
    }

    /// The file that it is read from.
    pub(crate) fn file(&self) -> Option<&Path> {
        match self.origin.root() {
            Origin::File(path) | Origin::Fetched(_, path) => Some(path.as_ref()),
            _ => None,
        }
    }

    /// Refuses a pipe, which only its first reader would see whole.
    pub(crate) fn require_plain_file(&self) -> Result<()> {
        ensure!(
            self.file().is_none_or(|file| file.is_file() || !file.exists()),
            "{} is not a plain file, and has to be read more than once; save it first",
            self.text
        );
        Ok(())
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

    /// The matrix as it is, after a line on how it was read. Entries without a value are 1.
    pub(crate) fn load(&self, cache: &Cache) -> Result<Csr<f64>> {
        Self::require_fetched([self], cache)?;
        let matrix: Csr<f64> = self.load_origin()?.0;
        self.reading().into_iter().for_each(say_once);
        Ok(matrix)
    }

    /// The matrix to time: entries without a value get random ones, which no kernel can compress.
    pub(crate) fn load_for_timing(&self) -> Result<Csr<f64>> {
        let (mut matrix, has_values) = self.load_origin()?;
        if !has_values {
            generate::randomize_values(&mut matrix)?;
        }
        Ok(matrix)
    }

    /// The matrix to solve with. Made-up values would make a solve overflow, so those of a square one are `spd`.
    pub(crate) fn load_for_solving(&self) -> Result<Csr<f64>> {
        let (matrix, has_values) = self.load_origin()?;
        let keeps_values: bool = has_values && !matches!(self.origin.root(), Origin::Generator(_))
            || matrix.rows() != matrix.cols();
        Ok(if keeps_values { matrix } else { generate::Values::Spd.apply(matrix)? })
    }

    /// An edge list's edges in their order, or any other matrix's entries in the order that `seed` gives.
    pub(crate) fn load_stream(&self, seed: u64) -> Result<Stream> {
        self.require_plain_file()?;
        match self.origin.whole_file() {
            Some(path) if io::read_extent(path)?.is_none() => {
                let (stream, reading) =
                    self.guarded(|reader| reader.with_ids(self.origin.ids()).edges(path))?;
                self.note(&reading);
                Ok(stream)
            }
            _ => Ok(Stream::shuffled(self.load_origin()?.0.view(), seed)?),
        }
    }

    fn load_origin(&self) -> Result<(Csr<f64>, bool)> {
        let Loaded { matrix, has_values, reading } = self.guarded(|reader| {
            room::require_free_for(self.extents().1).and_then(|()| self.origin.load(reader))
        })?;
        reading.inspect(|reading| self.note(reading));
        Ok((matrix, has_values))
    }

    /// Gives `load` a reader that stops at a file that is too large.
    fn guarded<R>(&self, load: impl FnOnce(Reader<'_>) -> spmv_core::Result<R>) -> Result<R> {
        let oversize: Cell<Option<Oversize>> = Cell::new(None);
        let admit = |file: Extent| {
            let (extent, peak): (Extent, Extent) = self.extents_from(file);
            if self.room.is_some_and(|room| !room.holds(extent) || !room.holds(peak)) {
                oversize.set(Some(Oversize::new(file)));
                return Err(spmv_core::Error::OutOfMemory(String::new()));
            }
            room::require_free_for(peak)
        };
        load(Reader::new().with_admission(&admit))
            .map_err(|error| oversize.get().map_or_else(|| named(error, &self.text), anyhow::Error::new))
    }

    fn note(&self, reading: &Reading) {
        let file: Option<&Path> = self.file().filter(|_| !self.is_spooled);
        self.reading.get_or_init(|| reading::line(&file.map_or("-".into(), Path::to_string_lossy), reading));
    }
}

fn named(error: spmv_core::Error, name: &str) -> anyhow::Error {
    match error {
        spmv_core::Error::File { .. } => error.into(),
        _ => anyhow::Error::new(error).context(name.to_owned()),
    }
}

/// A dense operand, after a line on how it was read. `check` is shown its rows and columns before it is allocated.
pub(crate) fn load_dense(
    path: &Path,
    check: impl Fn(usize, usize) -> spmv_core::Result<()>,
) -> Result<DenseFile> {
    let admit = |Extent { rows, cols, entries }| {
        check(rows as usize, cols as usize).and_then(|()| room::require_free(8.0 * entries))
    };
    let name = path.to_string_lossy();
    let file: DenseFile =
        Reader::new().with_admission(&admit).dense(path).map_err(|error| named(error, &name))?;
    say_once(&reading::line(&name, &file.reading));
    Ok(file)
}

/// A line on standard error, unless this process has printed it before.
pub(crate) fn say_once(line: &str) {
    static SAID: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    if SAID.lock().unwrap_or_else(PoisonError::into_inner).insert(line.to_owned()) {
        say!("{}", plain(line));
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

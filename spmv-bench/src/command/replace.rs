//! Replaces a file in one step, or not at all.

use std::fs::{File, Metadata};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{io, process};

use spmv_core::io::unnamed;
use tempfile::{Builder, TempPath};

use crate::process::INTERRUPTED;

/// The name of the new content, where a file system has no unnamed files. Dropping it removes the file.
static DRAFT: Mutex<Option<TempPath>> = Mutex::new(None);

fn draft() -> MutexGuard<'static, Option<TempPath>> {
    DRAFT.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A file's new content. A process has one at a time.
pub(super) struct Replacement {
    file: File,
    path: PathBuf,
}

pub(super) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

impl Replacement {
    pub(super) fn begin(path: PathBuf) -> io::Result<Self> {
        let unnamed: Option<File> = unnamed::create_in(folder_of(&path));
        Self::begin_with(path, unnamed)
    }

    fn begin_with(path: PathBuf, unnamed: Option<File>) -> io::Result<Self> {
        // A file that may not be written may not be replaced either.
        let old: Option<Metadata> = match File::options().write(true).open(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            old => Some(old?.metadata()?),
        };
        let file: File = unnamed.map_or_else(|| create_draft(&path), Ok)?;
        if let Some(old) = old {
            // Not every user and file system can set these.
            #[cfg(unix)]
            {
                use std::os::unix::fs::{MetadataExt, fchown};
                let _ = fchown(&file, Some(old.uid()), Some(old.gid()))
                    .or_else(|_| fchown(&file, None, Some(old.gid())));
            }
            let _ = file.set_permissions(old.permissions());
        }
        Ok(Self { file, path })
    }

    pub(super) fn file(&self) -> &File {
        &self.file
    }

    pub(super) fn commit(self) -> io::Result<()> {
        // A full disk may show only now.
        self.file.sync_all()?;
        let mut draft = draft();
        let name: TempPath = match draft.take() {
            Some(name) => name,
            None => beside(&self.path, |name| unnamed::link(&self.file, name))?.1,
        };
        Ok(name.persist(&self.path)?)
    }
}

impl Drop for Replacement {
    fn drop(&mut self) {
        draft().take();
    }
}

fn create_draft(path: &Path) -> io::Result<File> {
    // An embedding program may have a handler of its own, which stays.
    let _ = ctrlc::try_set_handler(|| {
        let mut draft = draft();
        draft.take();
        process::exit(INTERRUPTED.into());
    });
    let mut draft = draft();
    let (file, name): (File, TempPath) = beside(path, |name| File::create_new(name))?;
    *draft = Some(name);
    Ok(file)
}

/// Has `create` make a file with a free name in the folder of `path`.
fn beside<R>(path: &Path, create: impl FnMut(&Path) -> io::Result<R>) -> io::Result<(R, TempPath)> {
    Ok(Builder::new().prefix(".spmv-").make_in(folder_of(path), create)?.into_parts())
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::io::Write;

    use super::*;

    #[test]
    fn without_unnamed_files_a_draft_replaces_the_file_or_goes() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a");
        fs::write(&path, "old").unwrap();
        for (is_committed, content) in [(false, "old"), (true, "new")] {
            let replacement = Replacement::begin_with(path.clone(), None).unwrap();
            replacement.file().write_all(b"new").unwrap();
            assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
            if is_committed {
                replacement.commit().unwrap()
            } else {
                drop(replacement)
            }
            assert_eq!(
                (fs::read_to_string(&path).unwrap(), fs::read_dir(&folder).unwrap().count()),
                (content.into(), 1)
            );
        }
    }
}

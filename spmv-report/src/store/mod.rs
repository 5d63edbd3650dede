//! The folders that hold records and their reports. Nothing that was measured, and no file of a user's, is ever lost.

pub mod criterion_pages;
mod earlier;
mod folder;
mod journal;
mod ours;
mod read;

pub use folder::{EXPORT, FILE_NAME, Folder, Purpose};
pub use journal::Journal;
pub(crate) use ours::{CSV, INDEX, MARKDOWN, METHOD_START, PAGES, PAPER, PAPER_MARK, paper_files};
pub use read::read;

//! A table of text, for any form of the report.

use comfy_table::{CellAlignment, presets};

use crate::text::plain;

pub struct Table {
    pub columns: Vec<Column>,
    pub rows: Vec<Vec<String>>,
}

pub struct Column {
    pub title: String,
    pub is_numeric: bool,
}

impl Table {
    pub(crate) const BLANK: &str = "-";

    /// A title that starts with `>` is that of a column of numbers.
    pub fn new(titles: &[&str]) -> Self {
        let column = |title: &&str| Column {
            title: title.trim_start_matches('>').to_owned(),
            is_numeric: title.starts_with('>'),
        };
        Self { columns: titles.iter().map(column).collect(), rows: Vec::new() }
    }

    pub fn add(&mut self, cells: impl IntoIterator<Item = String>) {
        self.rows.push(cells.into_iter().map(|cell| plain(&cell)).collect());
    }

    pub fn extend(&mut self, rows: impl IntoIterator<Item = Vec<String>>) {
        rows.into_iter().for_each(|row| self.add(row));
    }

    pub(crate) fn without_blank_columns(mut self) -> Self {
        for column in (0..self.columns.len()).rev() {
            if self.rows.iter().all(|row| row[column] == Self::BLANK) {
                self.columns.remove(column);
                self.rows.iter_mut().for_each(|row| _ = row.remove(column));
            }
        }
        self
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// Aligned, and without rules.
    pub fn text(&self) -> String {
        let mut table: comfy_table::Table = comfy_table::Table::new();
        table
            .load_preset(presets::NOTHING)
            .set_header(self.columns.iter().map(|column| &column.title))
            .add_rows(&self.rows);
        for (drawn, _) in table.column_iter_mut().zip(&self.columns).filter(|(_, column)| column.is_numeric) {
            drawn.set_cell_alignment(CellAlignment::Right);
        }
        table.trim_fmt()
    }
}

//! Copies a CSR's values into the order of a layout.

use spmv_core::{CsrView, Scalar};

use super::layout::{HEIGHT, Header, Layout, Run};

/// `grouped` has room for the entries of the layout's rows.
pub(super) fn fill<T: Scalar>(layout: &Layout, matrix: CsrView<'_, T>, mut grouped: &mut [T]) {
    let (mut row, mut words): (usize, &[u32]) = (layout.sections[0].row as usize, &layout.words);
    while let Some(header) = words.split_off_first().copied().map(Header) {
        let (first, end): (usize, usize) = (matrix.row_start(row), row + header.height() * header.groups());
        let values: &[T] = &matrix.values()[first..matrix.row_start(end)];
        let slots: &mut [T] = grouped.split_off_mut(..values.len()).expect("there is room");
        if header.height() == 1 {
            slots.copy_from_slice(values);
            words = &words[header.count()..];
        } else {
            let (size, mut slot): (usize, usize) = (values.len() / header.groups(), 0);
            for _ in 0..header.count() {
                let run: Run = Run(words[0]);
                let (columns, members): (&[u32], usize) =
                    (&words[1..=run.columns()], run.members().count_ones() as usize);
                for (place, member) in
                    (0..HEIGHT).filter(|member| run.members() >> member & 1 == 1).enumerate()
                {
                    // The run's columns are some of the member's, in the same order.
                    let mut entry: usize = matrix.row_start(row + member);
                    for (step, column) in
                        columns.iter().map(|column| column.wrapping_add(row as u32)).enumerate()
                    {
                        while matrix.columns()[entry] != column {
                            entry += 1;
                        }
                        for group in (0..header.groups()).map(|group| group * size) {
                            slots[group + slot + step * members + place] = values[group + entry - first];
                        }
                        entry += 1;
                    }
                }
                (words, slot) = (&words[1 + columns.len()..], slot + columns.len() * members);
            }
        }
        row = end;
    }
}

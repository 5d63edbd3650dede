//! Copies a CSR's values into the order of a layout.

use spmv_core::format::Pattern;
use spmv_core::{CsrView, Scalar};

use super::layout::{Header, Layout, Run};
use super::union::Union;

/// `grouped` has room for the entries of the layout's rows.
pub(super) fn fill<T: Scalar>(layout: &Layout, matrix: CsrView<'_, T>, mut grouped: &mut [T]) {
    let pattern: Pattern<'_> = matrix.into();
    let (mut union, mut order): (Union, Vec<u32>) = (Union::default(), Vec::new());
    let (mut row, mut word): (usize, usize) = (layout.sections[0].row as usize, 0);
    while let Some(header) = layout.words.get(word).copied().map(Header) {
        let (height, end): (usize, usize) = (header.height(), row + header.height() * header.groups());
        let values: &[T] = &matrix.values()[pattern.offsets.start(row)..pattern.offsets.start(end)];
        let slots: &mut [T] = grouped.split_off_mut(..values.len()).expect("there is room");
        word += 1;
        if height == 1 {
            slots.copy_from_slice(values);
            word += header.count();
        } else {
            let first: Run = Run(layout.words[word]);
            if header.count() == 1 && first.members() == (1 << height) - 1 {
                let length: u32 = first.columns() as u32;
                order.clear();
                (0..length).for_each(|column| {
                    order.extend((0..height as u32).map(|member| member * length + column))
                });
            } else {
                union.merge(pattern, row);
                union.list_entries(&mut order);
            }
            for (slots, values) in slots.chunks_mut(order.len()).zip(values.chunks(order.len())) {
                slots.iter_mut().zip(&order).for_each(|(slot, &entry)| *slot = values[entry as usize]);
            }
            (0..header.count()).for_each(|_| word += 1 + Run(layout.words[word]).columns());
        }
        row = end;
    }
}

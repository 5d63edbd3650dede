//! What each of a kernel's declared departures excuses it from, where that is a refusal.

use spmv_core::{DenseShape, Departure, KernelInfo, Unsupported};

/// Whether the kernel may decline a matrix or a problem for this reason.
pub(crate) fn may_decline(info: &KernelInfo, reason: &Unsupported) -> bool {
    let excuses: &[Departure] = match reason {
        Unsupported::Empty => &[Departure::NeedsEntries],
        Unsupported::Columns(1) => &[Departure::NeedsSeveralColumns],
        Unsupported::NoBlocks | Unsupported::Padding { .. } => &[Departure::NeedsBlocks],
        Unsupported::Other(words) if words.contains("blocks of") => &[Departure::NeedsBlocks],
        Unsupported::Other(words) if words.contains("does not support") => &[Departure::LacksCases],
        _ => &[],
    };
    excuses.iter().any(|&how| info.departs(how))
}

/// Whether a plan of the kernel may refuse a call on operands of these shapes, for this reason.
pub(crate) fn may_refuse<T>(info: &KernelInfo, reason: &Unsupported, operands: [DenseShape; 2]) -> bool {
    let is_strided = |shape: &DenseShape| shape.cols() == 1 && shape.row_step() != 1;
    let is_misaligned = |shape: &DenseShape| {
        let gap = shape.stride() - DenseShape::new(shape.rows(), shape.cols(), shape.layout()).stride();
        shape.cols() > 1 && [gap, shape.stride()].iter().any(|len| !(len * size_of::<T>()).is_multiple_of(16))
    };
    info.departs(Departure::NeedsContiguousVectors) && operands.iter().any(is_strided)
        || info.departs(Departure::NeedsAlignment) && operands.iter().any(is_misaligned)
        || matches!(reason, Unsupported::Other(_)) && may_decline(info, reason)
}

#[test]
fn a_departure_excuses_only_its_own_case() {
    let rival = |how: Departure| KernelInfo::new("any-rival", "").with_departure(how);
    let reasons =
        [Unsupported::Empty, Unsupported::Columns(1), Unsupported::Columns(3), Unsupported::NoBlocks];
    let excused = |how| reasons.each_ref().map(|reason| may_decline(&rival(how), reason));
    assert_eq!(excused(Departure::NeedsEntries), [true, false, false, false]);
    assert_eq!(excused(Departure::NeedsSeveralColumns), [false, true, false, false]);
    assert_eq!(excused("in words".into()), [false; 4]);

    let (plain, info) = (DenseShape::vector(4), rival(Departure::NeedsContiguousVectors));
    let refuses = |x| may_refuse::<f64>(&info, &Unsupported::Layout, [x, plain]);
    assert_eq!([plain, plain.with_stride(2).unwrap()].map(refuses), [false, true]);
}

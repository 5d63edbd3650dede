//! Operands whose indices pass 32 bits. They stay where the kernels run: copying one to a GPU takes seconds.

use spmv_core::product::Problem;
use spmv_core::{Csr, DenseShape, Layout, Unsupported};

use crate::device::Device;
use crate::properties::same_bits;
use crate::subject::{Prepared, Subject, either_way, ours};

struct Operand<B: Device>(B::Buffer<f32>, B);

impl<B: Device> Operand<B> {
    /// Untouched zeros take no host memory.
    fn zeros(subject: &Subject<B>, len: usize) -> Self {
        Self(subject.executor.filled(len, 0).unwrap(), subject.executor.clone())
    }

    fn write(&mut self, start: usize, elements: &[f32]) {
        self.1.write(elements, &mut *self.0, start);
    }

    fn read(&self, start: usize, elements: &mut [f32]) {
        self.1.download(B::part(&*self.0, start..start + elements.len()), elements).unwrap();
    }

    fn at(&self, index: usize) -> f32 {
        let mut element = [0.0];
        self.read(index, &mut element);
        element[0]
    }
}

fn multiply<B: Device>(
    prepared: &Prepared<'_, B, f32>,
    (x, x_shape): (&Operand<B>, DenseShape),
    (y, y_shape): (&mut Operand<B>, DenseShape),
) {
    x.1.multiply(&prepared.plan, (1.0, B::view(&*x.0, x_shape).unwrap()), (0.0, &mut *y.0, y_shape)).unwrap();
}

/// A reversal of `size` rows, which is symmetric.
fn reversal(size: usize) -> Csr<f32> {
    Csr::new(size, size, (0..=size as u32).collect(), (0..size as u32).rev().collect(), vec![2.0; size])
        .unwrap()
}

/// Three rows so far apart that the last starts at element 2^31.
pub(crate) fn strides_past_32_bits<B: Device>(subjects: &[Subject<B>]) {
    const STRIDE: usize = 1 << 30;
    let a = reversal(3);
    let mut far = Operand::zeros(&subjects[0], 2 * STRIDE + 2);
    for (subject, k) in ours(subjects).flat_map(|subject| [(subject, 1), (subject, 2)]) {
        let plan = match either_way(subject, a.view(), k) {
            Err(Unsupported::Columns(2) | Unsupported::Layout) if k == 2 => continue,
            plan => plan.unwrap(),
        };
        let near_shape = DenseShape::new(3, k, Layout::RowMajor);
        let far_shape = near_shape.with_stride(STRIDE).unwrap();
        let mut near = Operand::zeros(subject, 3 * k);
        for row in 0..3 {
            near.write(row * k, &vec![(row + 1) as f32; k]);
            far.write(row * STRIDE, &[f32::NAN]);
        }
        multiply(&plan, (&near, near_shape), (&mut far, far_shape));
        assert_eq!([0, 1, 2].map(|row| far.at(row * STRIDE)), [6.0, 4.0, 2.0], "{}", subject.info().id());
        multiply(&plan, (&far, far_shape), (&mut near, near_shape));
        assert_eq!([0, 1, 2].map(|row| near.at(row * k)), [4.0, 8.0, 12.0], "{}", subject.info().id());
    }
}

/// X and Y of more than 2^31 elements each, and Y written in full.
pub(crate) fn operands_past_32_bits<B: Device>(subjects: &[Subject<B>]) {
    const PIECE: usize = 1 << 21;
    let (size, k) = ((1 << 21) + 8, 1024);
    let (mut a, shape, len) = (reversal(size), DenseShape::new(size, k, Layout::RowMajor), size * k);
    // Not symmetric, or that kernel would hold more copies of Y than fit.
    a.values_mut()[0] = 3.0;
    let (mut x, mut y) = (Operand::zeros(&subjects[0], len), Operand::zeros(&subjects[0], len));
    x.write(0, &[1.0]);
    x.write(len - 1, &[2.0]);
    // Copying and comparing whole pieces is quick even without optimisation.
    let pieces = (0..len).step_by(PIECE).map(|start| (start, PIECE.min(len - start)));
    let (nans, zeros, mut piece, mut ran) = (vec![f32::NAN; PIECE], vec![0.0; PIECE], vec![0.0; PIECE], 0);
    for subject in ours(subjects) {
        let Ok(plan) = subject.prepare(a.view(), &Problem::new(k)) else { continue };
        pieces.clone().for_each(|(start, count)| y.write(start, &nans[..count]));
        multiply(&plan, (&x, shape), (&mut y, shape));
        for (index, expected) in [(k - 1, 6.0), (len - k, 2.0)] {
            assert_eq!(y.at(index), expected, "{}", subject.info().id());
            y.write(index, &[0.0]);
        }
        for (start, count) in pieces.clone() {
            let (piece, zeros) = (&mut piece[..count], &zeros[..count]);
            y.read(start, piece);
            assert!(same_bits(piece, zeros) || piece == zeros, "{}", subject.info().id());
        }
        ran += 1;
    }
    assert!(ran > 0);
}

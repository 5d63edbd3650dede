//! Operands whose indices pass 32 bits. They stay where the kernels run: copying one to a GPU takes seconds.

use spmv_core::product::Problem;
use spmv_core::{Csr, DenseShape, DenseView, DenseViewMut, Layout, Unsupported};
#[cfg(feature = "cuda")]
use spmv_gpu::cust::{context::CurrentContext, memory::DeviceBuffer};

use crate::properties::same_bits;
use crate::subject::{Prepared, Subject, either_way, ours};

enum Operand {
    Cpu(Vec<f32>),
    #[cfg(feature = "cuda")]
    Gpu(DeviceBuffer<f32>, spmv_gpu::Executor),
}

impl Operand {
    /// Untouched zeros take no host memory.
    fn zeros(subject: &Subject, len: usize) -> Self {
        match subject {
            Subject::Cpu(..) => Self::Cpu(vec![0.0; len]),
            #[cfg(feature = "cuda")]
            Subject::Gpu(_, executor) => {
                let zeros = DeviceBuffer::zeroed(len).unwrap();
                // The executor's stream would not wait for the zeros.
                CurrentContext::synchronize().unwrap();
                Self::Gpu(zeros, executor.clone())
            }
        }
    }

    fn write(&mut self, start: usize, elements: &[f32]) {
        let range = start..start + elements.len();
        match self {
            Self::Cpu(all) => all[range].copy_from_slice(elements),
            #[cfg(feature = "cuda")]
            Self::Gpu(all, executor) => executor.upload_to(elements, &mut all.index(range)).unwrap(),
        }
    }

    fn read(&self, start: usize, elements: &mut [f32]) {
        let range = start..start + elements.len();
        match self {
            Self::Cpu(all) => elements.copy_from_slice(&all[range]),
            #[cfg(feature = "cuda")]
            Self::Gpu(all, executor) => executor.download(&all.index(range), elements).unwrap(),
        }
    }

    fn at(&self, index: usize) -> f32 {
        let mut element = [0.0];
        self.read(index, &mut element);
        element[0]
    }
}

fn multiply(plan: &mut Prepared<'_, f32>, x: (&Operand, DenseShape), y: (&mut Operand, DenseShape)) {
    match (plan, x, y) {
        (Prepared::Cpu(plan), (Operand::Cpu(x), x_shape), (Operand::Cpu(y), y_shape)) => {
            plan.apply(1.0, DenseView::new(x, x_shape).unwrap(), 0.0, DenseViewMut::new(y, y_shape).unwrap())
        }
        #[cfg(feature = "cuda")]
        (Prepared::Gpu(plan, executor), (Operand::Gpu(x, _), x_shape), (Operand::Gpu(y, _), y_shape)) => {
            let x = spmv_gpu::DeviceView::new(x, x_shape).unwrap();
            crate::device::apply_on_device(plan, executor, 1.0, x, 0.0, (y, y_shape))
        }
        #[cfg(feature = "cuda")]
        _ => panic!("the operands are on another device than the plan"),
    }
    .unwrap();
}

/// A reversal of `size` rows, which is symmetric.
fn reversal(size: usize) -> Csr<f32> {
    Csr::new(size, size, (0..=size as u32).collect(), (0..size as u32).rev().collect(), vec![2.0; size])
        .unwrap()
}

/// Three rows so far apart that the last starts at element 2^31.
pub(crate) fn strides_past_32_bits(subjects: &[Subject]) {
    const STRIDE: usize = 1 << 30;
    let a = reversal(3);
    let mut far = Operand::zeros(&subjects[0], 2 * STRIDE + 2);
    for (subject, k) in ours(subjects).flat_map(|subject| [(subject, 1), (subject, 2)]) {
        let mut plan = match either_way(subject, a.view(), k) {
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
        multiply(&mut plan, (&near, near_shape), (&mut far, far_shape));
        assert_eq!([0, 1, 2].map(|row| far.at(row * STRIDE)), [6.0, 4.0, 2.0], "{}", subject.info().id());
        multiply(&mut plan, (&far, far_shape), (&mut near, near_shape));
        assert_eq!([0, 1, 2].map(|row| near.at(row * k)), [4.0, 8.0, 12.0], "{}", subject.info().id());
    }
}

/// X and Y of more than 2^31 elements each, and Y written in full.
pub(crate) fn operands_past_32_bits(subjects: &[Subject]) {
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
        let Ok(mut plan) = subject.prepare(a.view(), &Problem::new(k)) else { continue };
        pieces.clone().for_each(|(start, count)| y.write(start, &nans[..count]));
        multiply(&mut plan, (&x, shape), (&mut y, shape));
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

//! What only the GPU has: the caller's stream and memory, permuted vectors, and running out of it.

use std::sync::Arc;

use spmv_core::generate::Generator;
use spmv_core::product::{Problem, Trial};
use spmv_core::{Csr, DenseShape, DenseView, DenseViewMut, Error, Layout, Result, VectorOrder};
use spmv_gpu::cust::memory::{DeviceBuffer, DeviceSlice};
use spmv_gpu::cust::stream::{Stream, StreamFlags};
use spmv_gpu::product::Plan;
use spmv_gpu::{DeviceCsr, DeviceScalar, DeviceView, DeviceViewMut, Executor, product};

pub(crate) fn apply_from_host<T: DeviceScalar>(
    plan: &mut Plan<'_, T>,
    executor: &Executor,
    alpha: T,
    x: DenseView<'_, T>,
    beta: T,
    mut y: DenseViewMut<'_, T>,
) -> Result<()> {
    let (device_x, mut device_y) = (executor.upload(x.as_slice())?, executor.upload(y.as_mut_slice())?);
    apply_on_device(
        plan,
        executor,
        alpha,
        DeviceView::new(&device_x, x.shape())?,
        beta,
        (&mut device_y, y.shape()),
    )?;
    executor.download(&device_y, y.as_mut_slice())
}

/// Multiplies through the plan's permutation, if it has one, and waits.
pub(crate) fn apply_on_device<T: DeviceScalar>(
    plan: &mut Plan<'_, T>,
    executor: &Executor,
    alpha: T,
    x: DeviceView<'_, T>,
    beta: T,
    (y, y_shape): (&mut DeviceBuffer<T>, DenseShape),
) -> Result<()> {
    let order = plan.info().order();
    assert_eq!(plan.permutation().is_some(), order != VectorOrder::Plain);
    let sorted = |plan: &Plan<'_, T>, vector: DeviceView<'_, T>| {
        let mut sorted = executor.upload(&vec![T::ZERO; vector.shape().rows()])?;
        plan.permutation().unwrap().permute(vector, &mut sorted).map(|()| sorted)
    };
    let sorted_x = (order != VectorOrder::Plain).then(|| sorted(plan, x)).transpose()?;
    let x = sorted_x.as_ref().map_or(x, DeviceView::from);
    if order == VectorOrder::Permuted {
        let mut sorted_y = sorted(plan, DeviceView::new(y, y_shape)?)?;
        plan.apply(alpha, x, beta, &mut sorted_y)?;
        plan.permutation().unwrap().restore(&sorted_y, DeviceViewMut::new(y, y_shape)?)?;
        executor.synchronize()
    } else {
        plan.apply(alpha, x, beta, DeviceViewMut::new(y, y_shape)?)?;
        executor.synchronize()
    }
}

/// `elements` on the device, one element past an aligned address.
fn misaligned(executor: &Executor, elements: &[f64]) -> (DeviceBuffer<f64>, DeviceSlice<f64>) {
    let buffer = executor.upload(&[&[0.0], elements].concat()).unwrap();
    // SAFETY: the slice is the buffer without its first element.
    let slice =
        unsafe { DeviceSlice::from_raw_parts(buffer.as_device_ptr().wrapping_add(1), elements.len()) };
    (buffer, slice)
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_plans_work_on_the_callers_stream_and_memory_from_any_thread() {
    let _context = spmv_gpu::cust::quick_init().unwrap();
    let stream = Arc::new(Stream::new(StreamFlags::NON_BLOCKING, None).unwrap());
    // SAFETY: the context is dropped last.
    let executor = unsafe { Executor::from_stream(stream) }.unwrap();
    let host = "rmat:10".parse::<Generator>().unwrap().generate().unwrap();
    let (offsets, columns) =
        (executor.upload(host.view().offsets()).unwrap(), executor.upload(host.view().columns()).unwrap());
    let values = executor.upload(host.view().values()).unwrap();
    // SAFETY: the arrays are copies of a valid matrix's, and nothing changes them.
    let whole =
        unsafe { DeviceCsr::from_device(&executor, host.cols(), &offsets, &columns, &values) }.unwrap();
    // SAFETY: the call fails on the lengths before anything relies on the arrays.
    assert!(unsafe { DeviceCsr::from_device(&executor, host.cols(), &offsets, &offsets, &values) }.is_err());
    let matrix = whole.row_range(101..900).unwrap();
    assert!(whole.row_range(5..2000).is_err());

    let mut ran = 0;
    for (kernel, k) in product::kernels()
        .iter()
        .filter(|kernel| !kernel.info().is_rival())
        .flat_map(|kernel| [(kernel, 1), (kernel, 8)])
    {
        let trial =
            Trial::rounded(host.view().row_range(101..900).unwrap(), &Problem::new(k), -1.0, 0.0).unwrap();
        let mut plan = match kernel.prepare(&matrix, trial.problem(), &executor) {
            Err(Error::Unsupported(_)) => continue,
            plan => plan.unwrap(),
        };
        let mut y = trial.initial_y().unwrap();
        let ((_x, x), (_y, mut device_y)) =
            (misaligned(&executor, trial.x().as_slice()), misaligned(&executor, y.as_slice()));
        let (x, y_view) = (
            DeviceView::new(&x, trial.x().shape()).unwrap(),
            DeviceViewMut::new(&mut device_y, y.shape()).unwrap(),
        );
        std::thread::scope(|scope| {
            scope.spawn(move || plan.apply(-1.0, x, 0.0, y_view).unwrap()).join().unwrap()
        });
        executor.download(&device_y, y.as_mut_slice()).unwrap();
        assert_eq!(trial.check(y.view()), Ok(()), "{}", kernel.info().id());
        ran += 1;
    }
    assert!(ran >= 16);
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_out_of_memory_is_an_error_and_leaves_the_device_usable() {
    let executor = Executor::open(0).unwrap();
    let wide = Csr::from_triplets(1, 2_000_000_000, [(0, 0, 1.0)]).unwrap();
    let matrix = DeviceCsr::upload(&executor, wide.view()).unwrap();
    // Its row-major copy of X would take 16 TB.
    let problem = Problem::new(1000).with_layouts(Layout::ColumnMajor, Layout::RowMajor);
    let outcome = product::kernel("gpu-merge-path").unwrap().prepare(&matrix, &problem, &executor);
    assert!(matches!(outcome, Err(Error::OutOfMemory(_))), "{outcome:?}");
    product::kernel("gpu-merge-path").unwrap().prepare(&matrix, &Problem::new(1), &executor).unwrap();
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_auto_chooses_a_kernel_whose_id_gives_the_same_bits() {
    let executor = Executor::open(0).unwrap();
    let spmv = Problem::new(1);
    for (text, problem, start) in [
        ("stencil27:64", spmv, "gpu-packed"),
        ("rmat:19", spmv, "gpu-packed"),
        ("fem:30", Problem::new(32), "gpu-"),
        ("grid2d:700", Problem::new(8), "gpu-"),
        ("stencil27:20", spmv.with_transpose(true), "gpu-"),
        ("stencil27:20", spmv.with_expected_calls(999), "gpu-merge-path"),
    ] {
        let host = text.parse::<Generator>().unwrap().generate().unwrap();
        let matrix = DeviceCsr::upload(&executor, host.view()).unwrap();
        let trial = Trial::rounded(host.view(), &problem, 1.0, 0.0).unwrap();
        let run = |id: &str| {
            let mut plan = product::kernel(id).unwrap().prepare(&matrix, &problem, &executor).unwrap();
            let mut y = trial.initial_y().unwrap();
            apply_from_host(&mut plan, &executor, 1.0, trial.x(), 0.0, y.view_mut()).unwrap();
            assert_eq!(trial.check(y.view()), Ok(()), "{id} on {text}");
            (plan.info().id(), y.as_slice().to_vec())
        };
        let chosen = run("gpu-auto");
        assert!(chosen.0.starts_with(start) && chosen.0 != "gpu-auto", "{} on {text}", chosen.0);
        assert!(run(&chosen.0) == chosen, "{text}");
    }
}

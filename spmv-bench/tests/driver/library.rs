//! What the library asks of the driver, and in which order, with the mock loaded into this process.

use std::ffi::{CStr, c_char, c_void};
use std::ptr::without_provenance_mut;
use std::sync::LazyLock;

use libloading::Library;
use spmv_core::generate::Generator;
use spmv_core::graph::edge;
use spmv_core::{KernelInfo, Scalar};
use spmv_gpu::product::{self, Algorithm, Call, Kernel, Plan};
use spmv_gpu::{Csr, DeviceCsr, DeviceView, DeviceViewMut, Error, Executor, Layout, Problem, Result};

use crate::Driver;

/// Once it is loaded, it answers to the driver's name.
static MOCK: LazyLock<Library> =
    // SAFETY: the mock has no initialisers.
    LazyLock::new(|| unsafe { Library::new(Driver::new().0.path().join("libcuda.so.1")) }.unwrap());

fn open() -> Executor {
    LazyLock::force(&MOCK);
    Executor::open(0).unwrap()
}

/// The calls that `work` makes, but for those that enter and leave the context. The executor's stream is 4096.
fn calls_of(work: impl FnOnce()) -> Vec<String> {
    let take = || {
        // SAFETY: that is its signature, and its text lasts until this thread's next call of it.
        unsafe { CStr::from_ptr(MOCK.get::<extern "C" fn() -> *const c_char>("mock_take_calls").unwrap()()) }
    };
    take();
    work();
    take().to_str().unwrap().lines().filter(|line| !line.starts_with("cuCtx")).map(str::to_owned).collect()
}

fn generate(text: &str) -> Csr<f64> {
    text.parse::<Generator>().unwrap().generate().unwrap()
}

fn stream(number: usize) -> *mut c_void {
    without_provenance_mut(number)
}

fn plan_of(kernel: &Kernel, gpu: &Executor) -> Plan<'static, f64> {
    kernel
        .prepare(DeviceCsr::upload(gpu, generate("grid2d:2").view()).unwrap(), &Problem::new(1), gpu)
        .unwrap()
}

/// The calls of one product, on the stream with this number or else by `mul`.
fn product_on(plan: &Plan<'_, f64>, gpu: &Executor, number: Option<usize>) -> Vec<String> {
    let (x, mut y) = (gpu.zeros(4).unwrap(), gpu.zeros(4).unwrap());
    calls_of(|| match number {
        None => plan.mul(&x, &mut y).unwrap(),
        // SAFETY: the mock takes any number for a stream, and runs nothing.
        Some(number) => unsafe { plan.apply_on(stream(number), 1.0, &x, 0.0, &mut y) }.unwrap(),
    })
}

#[test]
fn calls_are_ordered_across_streams_and_cost_nothing_on_the_plans_own() {
    let gpu = open();
    let plan = plan_of(&product::kernel("gpu-csr-scalar").unwrap(), &gpu);
    let on = |number| product_on(&plan, &gpu, number);
    assert_eq!([on(None), on(Some(4096))], [["cuLaunchKernelEx 4096"]; 2]);
    let away = |number| {
        ["cuStreamWaitEvent", "cuLaunchKernelEx", "cuEventRecord"].map(|name| format!("{name} {number}"))
    };
    let first = on(Some(7));
    assert_eq!(first[..3], ["cuStreamIsCapturing", "cuEventCreate", "cuEventRecord 4096"]);
    assert_eq!(first[3..], away(7));
    assert_eq!(on(Some(8))[1..], away(8));
    assert_eq!(on(Some(99)), ["cuStreamIsCapturing", "cuLaunchKernelEx 99"]);
    assert_eq!(on(None), ["cuStreamWaitEvent 4096", "cuLaunchKernelEx 4096"]);
    assert_eq!(on(None), ["cuLaunchKernelEx 4096"]);
    on(Some(7));
    assert_eq!(calls_of(|| drop(plan))[..2], ["cuStreamWaitEvent 4096", "cuStreamSynchronize 4096"]);
}

/// A kernel from another crate, which knows only the executor's stream.
struct Zeros;

impl<T: Scalar> Algorithm<T> for Zeros {
    fn apply(&mut self, mut call: Call<'_, T>) -> Result<()> {
        call.executor.fill(call.y.as_mut_slice(), 0)
    }

    fn bytes(&self) -> usize {
        0
    }
}

#[test]
fn another_crates_kernel_runs_on_its_own_stream_between_two_events() {
    let kernel =
        Kernel::new(KernelInfo::new("gpu-zeros", ""), |_| Ok(Box::new(Zeros)), |_| Ok(Box::new(Zeros)));
    let gpu = open();
    assert_eq!(
        product_on(&plan_of(&kernel, &gpu), &gpu, Some(7))[2..],
        [
            "cuEventRecord 7",
            "cuStreamWaitEvent 4096",
            "cuMemsetD8Async 4096",
            "cuEventRecord 4096",
            "cuStreamWaitEvent 7"
        ]
    );
}

/// A launch also panics unless its argument is one that has been checked against its function.
#[test]
fn each_kernel_sets_up_from_the_pool_and_only_launches_on_the_stream_that_it_is_given() {
    fn check<T: Scalar>(gpu: &Executor, kernel: &Kernel, host: &Csr<T>, problem: &Problem) -> bool {
        let (id, matrix) = (kernel.info().id(), DeviceCsr::upload(gpu, host.view()).unwrap());
        let mut outcome = None;
        let set_up = calls_of(|| outcome = Some(kernel.prepare(&matrix, problem, gpu)));
        let mut plan = match outcome.unwrap() {
            Err(Error::Unsupported(_)) => return false,
            // The CUDA runtime, which sorts and transposes at set-up, does not start on the mock.
            Err(Error::Backend(why)) if why.starts_with("CUB cannot") => return false,
            plan => plan.unwrap(),
        };
        assert!(!set_up.contains(&"cuMemAlloc_v2".to_owned()), "{id}");
        plan.set_values(matrix.values()).unwrap();
        let (x_shape, y_shape) = problem.operand_shapes(host.rows(), host.cols()).unwrap();
        let [x, mut y] = [x_shape, y_shape].map(|shape| gpu.zeros(shape.span()).unwrap());
        let (x, y) = (DeviceView::new(&x, x_shape).unwrap(), DeviceViewMut::new(&mut y, y_shape).unwrap());
        // These count their work with a kernel, so here they find none. The battery captures their launches on a GPU.
        let is_sized_on_device =
            ["gpu-packed", "gpu-row-bins"].iter().any(|start| plan.info().name().starts_with(start));
        // SAFETY: the mock runs nothing.
        let calls = calls_of(|| unsafe { plan.apply_on(stream(99), T::ONE, x, T::ZERO, y) }.unwrap());
        assert!(
            (calls.len() > 1 || is_sized_on_device)
                && calls[1..].iter().all(|call| call == "cuLaunchKernelEx 99"),
            "{id}: {calls:?}"
        );
        true
    }

    let (gpu, host) = (open(), generate("wheel:3000"));
    let (small, by_columns) =
        (generate("grid2d:9"), Problem::new(8).with_layouts(Layout::ColumnMajor, Layout::RowMajor));
    let mut unchecked = Vec::new();
    for kernel in product::kernels().iter().filter(|kernel| !kernel.info().is_rival()) {
        let ran = [Problem::new(1), by_columns, Problem::new(1).with_transpose(true)].map(|problem| {
            check(&gpu, kernel, &host, &problem)
                | check(&gpu, kernel, &small.cast::<f32>().unwrap(), &problem)
        });
        unchecked.extend((!ran.contains(&true)).then(|| kernel.info().name()));
    }
    // The mock cannot set these up, so only the battery checks them, on a GPU.
    assert_eq!(unchecked, ["gpu-packed-bands", "gpu-packed-hot", "gpu-tensor"]);
}

#[test]
fn another_executors_memory_is_refused() {
    let (gpu, other, host) = (open(), open(), generate("grid2d:2"));
    let [mut own, mut foreign] = [&gpu, &other].map(|executor| executor.zeros::<f64>(4).unwrap());
    let mut plan = plan_of(&product::kernel("gpu-ell-warp-permuted").unwrap(), &gpu);
    let (edges, no_values) = (other.upload(&[edge(0, 1)]).unwrap(), other.zeros::<f64>(0).unwrap());
    let mut graph = spmv_gpu::graph::kernel("gpu-merge").unwrap().prepare(4, &gpu).unwrap();
    let outcomes = [
        plan.mul(&foreign, &mut own),
        plan.mul(&own, &mut foreign),
        plan.set_values(&other.zeros(host.nnz()).unwrap()),
        plan.permutation().unwrap().permute(&own, &mut foreign),
        spmv_gpu::plan(&gpu, DeviceCsr::upload(&other, host.view()).unwrap()).map(drop),
        spmv_gpu::plan(&gpu, graph.with_values(&no_values).unwrap()).map(drop),
        graph.rebuild(&edges),
        graph.merge(&gpu.zeros(1).unwrap(), &edges),
        gpu.copy(&foreign, &mut own),
        gpu.copy(&own, &mut foreign),
        gpu.fill(&mut foreign[1..], 0),
        gpu.upload_to(&[0.0; 4], &mut foreign),
        gpu.to_vec(&foreign).map(drop),
    ];
    for (number, outcome) in outcomes.into_iter().enumerate() {
        assert!(outcome.is_err_and(|error| error.to_string().contains("another GPU executor")), "{number}");
    }
}

#[test]
fn a_buffer_keeps_its_context_and_is_freed_after_the_streams_work() {
    let gpu = open();
    let mut buffer = gpu.upload(&[1, 2, 3, 4_u32]).unwrap();
    let (low, high) = buffer.split_at_mut(2);
    gpu.copy(&high[1..], &mut low[..1]).unwrap();
    assert_eq!(gpu.to_vec(&buffer).unwrap(), [4, 2, 3, 4]);
    assert_eq!(calls_of(|| drop(gpu)), ["cuStreamSynchronize 4096"]);
    let last = calls_of(|| drop(buffer));
    assert_eq!(last[..2], ["cuStreamSynchronize 4096", "cuMemFree_v2"]);
    assert_eq!(last[3..], ["cuMemPoolDestroy", "cuStreamDestroy_v2", "cuDevicePrimaryCtxRelease_v2"]);
}

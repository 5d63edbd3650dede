//! Plans on another library's streams and memory, from several threads, and in CUDA graphs.

use std::thread;

use spmv_core::generate::Generator;
use spmv_core::product::{Problem, Trial};
use spmv_core::{Csr, DenseShape, DenseView, Error, Layout, VectorOrder};
use spmv_gpu::product::{self, Kernel, Plan};
use spmv_gpu::{DeviceCsr, DeviceSlice, DeviceView, DeviceViewMut, Executor};

use super::guest::{Guest, Stream};
use crate::subject::wanted;

fn generate(text: &str) -> Csr<f64> {
    text.parse::<Generator>().unwrap().generate().unwrap()
}

/// Runs `test` with an executor on one of the guest's streams.
fn with_guest(test: impl FnOnce(&Guest, &Executor)) {
    let guest = Guest::new();
    // SAFETY: the guest is dropped last.
    test(&guest, &unsafe { Executor::from_raw_stream(guest.stream().0) }.unwrap());
}

/// Ours that take vectors in the caller's order, and perhaps a rival, which knows only the executor's stream.
fn kernels(rival: Option<&str>) -> Vec<Kernel> {
    let is_taken = |kernel: &Kernel| match kernel.info() {
        info if info.is_rival() => Some(info.name()) == rival,
        info => info.order() == VectorOrder::Plain,
    };
    wanted(product::kernels().into_iter().filter(is_taken), Kernel::info)
}

/// Calls `test` with the plan of each kernel that applies, for a trial whose sums are exact in any order.
fn for_each_plan(
    (gpu, kernels): (&Executor, &[Kernel]),
    problems: &[Problem],
    beta: f64,
    test: impl Fn(&Plan<'_, f64>, &Trial<'_, f64>),
) {
    let (host, mut ran) = (generate("rmat:10"), 0);
    for problem in problems {
        let trial = Trial::exact(host.view(), problem, 1.0, beta).unwrap();
        let matrix = DeviceCsr::upload(gpu, trial.matrix()).unwrap();
        for kernel in kernels {
            match kernel.prepare(&matrix, problem, gpu) {
                Err(Error::Unsupported(_)) => continue,
                plan => test(&plan.unwrap(), &trial),
            }
            ran += 1;
        }
    }
    assert!(ran >= kernels.len() - 1);
}

fn view(elements: &DeviceSlice<f64>, shape: DenseShape) -> DeviceView<'_, f64> {
    DeviceView::new(elements, shape).unwrap()
}

fn view_mut(elements: &mut DeviceSlice<f64>, shape: DenseShape) -> DeviceViewMut<'_, f64> {
    DeviceViewMut::new(elements, shape).unwrap()
}

fn assert_right(gpu: &Executor, plan: &Plan<'_, f64>, trial: &Trial<'_, f64>, y: &DeviceSlice<f64>) {
    let (y, shape) = (gpu.to_vec(y).unwrap(), trial.initial_y().unwrap().shape());
    assert_eq!(trial.check(DenseView::new(&y, shape).unwrap()), Ok(()), "{plan:?}");
}

/// Each call copies its X to the plan's scratch memory.
fn with_scratch() -> Problem {
    Problem::new(8).with_layouts(Layout::ColumnMajor, Layout::ColumnMajor)
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_plans_work_on_the_callers_stream_and_memory_from_any_thread() {
    with_guest(|guest, gpu| {
        let (host, mut ran) = (generate("rmat:10"), 0);
        let (offsets, columns, values) = (host.view().offsets(), host.view().columns(), host.view().values());
        // SAFETY: the guest keeps its copies of a valid matrix, and nothing changes them. The first call fails on the
        // lengths before anything relies on the arrays.
        let whole = unsafe {
            let offsets = gpu.slice_from_raw(guest.upload(offsets), offsets.len());
            let columns = gpu.slice_from_raw(guest.upload(columns), columns.len());
            let values = gpu.slice_from_raw::<f64>(guest.upload(values), values.len());
            assert!(DeviceCsr::from_device(gpu, host.cols(), offsets, offsets, values).is_err());
            DeviceCsr::from_device(gpu, host.cols(), offsets, columns, values).unwrap()
        };
        let (matrix, rows) = (whole.row_range(101..900).unwrap(), host.view().row_range(101..900).unwrap());
        assert!(whole.row_range(5..2000).is_err());

        for (kernel, k) in kernels(None).iter().flat_map(|kernel| [(kernel, 1), (kernel, 8)]) {
            let trial = Trial::rounded(rows, &Problem::new(k), -1.0, 0.0).unwrap();
            let plan = match kernel.prepare(&matrix, trial.problem(), gpu) {
                Err(Error::Unsupported(_)) => continue,
                plan => plan.unwrap(),
            };
            let (host_x, host_y) = (trial.x(), trial.initial_y().unwrap());
            // SAFETY: the guest keeps both copies, and only the plan uses them.
            let (x, y) = unsafe {
                (
                    gpu.slice_from_raw(guest.upload(host_x.as_slice()), host_x.as_slice().len()),
                    gpu.slice_from_raw_mut(guest.upload(host_y.as_slice()), host_y.as_slice().len()),
                )
            };
            let call = || plan.apply(-1.0, view(x, host_x.shape()), 0.0, view_mut(y, host_y.shape()));
            thread::scope(|scope| scope.spawn(call).join().unwrap()).unwrap();
            assert_right(gpu, &plan, &trial, y);
            ran += 1;
        }
        assert!(ran >= 16);
    });
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_calls_take_their_place_on_the_stream_that_they_are_given() {
    with_guest(|guest, gpu| {
        let (stream, kernels) = (guest.stream(), kernels(Some("cusparse-csr-alg1")));
        for_each_plan((gpu, &kernels), &[Problem::new(1), with_scratch()], 0.0, |plan, trial| {
            let (host_x, host_y) = (trial.x(), trial.initial_y().unwrap());
            let (source, x) =
                (gpu.upload(host_x.as_slice()).unwrap(), gpu.zeros(host_x.as_slice().len()).unwrap());
            let [mut y, result] = [(); 2].map(|()| gpu.upload(host_y.as_slice()).unwrap());
            // X is right only after the delay, and Y is taken at once.
            guest.delay(stream);
            guest.copy(stream, source.address(), x.address(), 8 * x.len());
            // SAFETY: all work on the operands is on this stream, and is waited for below.
            unsafe {
                plan.apply_on(stream.0, 1.0, view(&x, host_x.shape()), 0.0, view_mut(&mut y, host_y.shape()))
            }
            .unwrap();
            guest.copy(stream, y.address(), result.address(), 8 * y.len());
            guest.synchronize();
            assert_right(gpu, plan, trial, &result);
        });
    });
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_calls_on_other_streams_come_after_the_plans_earlier_ones() {
    with_guest(|guest, gpu| {
        let ([slow, other], kernels) = ([(); 2].map(|()| guest.stream()), kernels(Some("cusparse-csr-alg1")));
        for_each_plan((gpu, &kernels), &[Problem::new(1), with_scratch()], 1.0, |plan, trial| {
            let (host_x, host_y) = (trial.x(), trial.initial_y().unwrap());
            let home = Stream(gpu.raw_stream());
            for [first, second] in [[slow, other], [slow, home], [home, other]] {
                let (x, mut y) =
                    (gpu.upload(host_x.as_slice()).unwrap(), gpu.upload(host_y.as_slice()).unwrap());
                guest.delay(first);
                // Y is first 2 Y + 2 A X and then half of that, but only in this order.
                for (stream, alpha, beta) in [(first, 2.0, 2.0), (second, 0.0, 0.5)] {
                    let (x, y) = (view(&x, host_x.shape()), view_mut(&mut y, host_y.shape()));
                    // SAFETY: the plan orders its own calls, and they are waited for below.
                    unsafe { plan.apply_on(stream.0, alpha, x, beta, y) }.unwrap();
                }
                guest.synchronize();
                assert_right(gpu, plan, trial, &y);
            }
        });
    });
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_plans_are_shared_between_threads_and_streams() {
    const CALLS: usize = 8;
    with_guest(|guest, gpu| {
        let streams = [None, None, Some(guest.stream()), Some(guest.stream())];
        let kernels = kernels(Some("cusparse-csr-alg1"));
        for_each_plan((gpu, &kernels), &[Problem::new(1), with_scratch()], 0.0, |plan, trial| {
            let (host_x, host_y) = (trial.x(), trial.initial_y().unwrap());
            // Each thread has its own multiple of X and undoes it in alpha, so another's scratch gives a wrong Y.
            let mut operands = [1.0, 2.0, 4.0, 8.0].map(|factor| {
                let x: Vec<f64> = host_x.as_slice().iter().map(|element| element * factor).collect();
                (1.0 / factor, gpu.upload(&x).unwrap(), gpu.upload(&host_y.as_slice().repeat(CALLS)).unwrap())
            });
            let len = host_y.as_slice().len();
            thread::scope(|scope| {
                for ((alpha, x, ys), stream) in operands.iter_mut().zip(streams) {
                    let (x, shape) = (view(x, host_x.shape()), host_y.shape());
                    scope.spawn(move || {
                        for call in 0..CALLS {
                            let y = view_mut(&mut ys[call * len..], shape);
                            match stream {
                                None => plan.apply(*alpha, x, 0.0, y).unwrap(),
                                Some(stream) => {
                                    // SAFETY: the operands are this thread's alone, and its calls are waited for below.
                                    unsafe { plan.apply_on(stream.0, *alpha, x, 0.0, y) }.unwrap();
                                }
                            }
                        }
                    });
                }
            });
            guest.synchronize();
            assert_right(gpu, plan, trial, &operands[0].2[..len]);
            let all: Vec<f64> = operands.iter().flat_map(|(.., ys)| gpu.to_vec(ys).unwrap()).collect();
            assert!(all.chunks(len).all(|y| *y == all[..len]), "{plan:?}");
        });
    });
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_calls_are_captured_in_a_cuda_graph_and_replayed() {
    with_guest(|guest, gpu| {
        let problems = [Problem::new(1), with_scratch(), Problem::new(1).with_transpose(true)];
        for other in [None, Some(guest.stream())] {
            for_each_plan((gpu, &kernels(None)), &problems, 0.0, |plan, trial| {
                let (host_x, host_y) = (trial.x(), trial.initial_y().unwrap());
                let sevens = vec![7.0; host_y.as_slice().len()];
                let (mut x, mut y) =
                    (gpu.zeros(host_x.as_slice().len()).unwrap(), gpu.upload(&sevens).unwrap());
                let replay = guest.capture(other.unwrap_or(Stream(gpu.raw_stream())), || {
                    let (x, y) = (view(&x, host_x.shape()), view_mut(&mut y, host_y.shape()));
                    match other {
                        None => plan.mul(x, y).unwrap(),
                        // SAFETY: the set-up has finished, and each launch of the graph is waited for.
                        Some(stream) => unsafe { plan.apply_on(stream.0, 1.0, x, 0.0, y) }.unwrap(),
                    }
                });
                guest.synchronize();
                assert!(gpu.to_vec(&y).unwrap() == sevens, "{plan:?} ran while it was captured");
                replay();
                guest.synchronize();
                assert!(gpu.to_vec(&y).unwrap().iter().all(|&element| element == 0.0), "{plan:?}");
                gpu.upload_to(host_x.as_slice(), &mut x).unwrap();
                replay();
                guest.synchronize();
                assert_right(gpu, plan, trial, &y);
            });
        }
    });
}

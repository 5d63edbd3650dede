//! A call allocates nothing. The count is the whole process's, so this file has one test.

use std::alloc::{GlobalAlloc, Layout as MemoryLayout, System};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use spmv_core::generate::{Generator, plus_transpose};
use spmv_core::product::Problem;
use spmv_core::{Dense, Error, Layout, Unsupported};
use spmv_cpu::{Executor, product};

static ALLOCATIONS: AtomicUsize = AtomicUsize::new(0);

struct Counting;

// SAFETY: both methods only pass the call on to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: MemoryLayout) -> *mut u8 {
        ALLOCATIONS.fetch_add(1, SeqCst);
        // SAFETY: the conditions are the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: MemoryLayout) {
        // SAFETY: the conditions are the same.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[test]
fn applying_a_plan_allocates_nothing_and_nor_does_a_second_refresh() {
    let matrix = plus_transpose("rmat:10".parse::<Generator>().unwrap().generate().unwrap().view()).unwrap();
    let pinned = Executor::pinned(std::thread::available_parallelism().unwrap().get().min(4)).unwrap();
    let by_columns = Problem::new(9).with_layouts(Layout::ColumnMajor, Layout::ColumnMajor);
    let problems = [Problem::new(1), Problem::new(1).with_transpose(true), Problem::new(9), by_columns];
    let default = Executor::default();
    for kernel in product::kernels().iter().filter(|kernel| !kernel.info().is_rival()) {
        for (problem, executor) in
            problems.into_iter().flat_map(|problem| [(problem, &pinned), (problem, &default)])
        {
            let mut plan = match kernel.prepare(&matrix, &problem, executor) {
                Err(Error::Unsupported(Unsupported::Columns(_) | Unsupported::Layout)) if problem.k() > 1 => {
                    continue;
                }
                Err(Error::Unsupported(Unsupported::OnlyTranspose)) => {
                    kernel.prepare(&matrix, &problem.with_transpose(true), executor).unwrap()
                }
                plan => plan.unwrap(),
            };
            let (shape, _) = problem.operand_shapes(matrix.rows(), matrix.cols()).unwrap();
            let (x, mut y) = (Dense::filled(shape, 1.0).unwrap(), Dense::filled(shape, 0.0).unwrap());
            // The least of several, because the pool's threads allocate a little when they first look for work.
            let allocations = executor.run(|| {
                let count = |_| {
                    let before = ALLOCATIONS.load(SeqCst);
                    plan.set_values(matrix.view().values()).unwrap();
                    plan.apply(2.0, &x, 0.5, &mut y).unwrap();
                    ALLOCATIONS.load(SeqCst) - before
                };
                (0..5).map(count).min()
            });
            assert_eq!(allocations, Some(0), "{} on {problem:?}", kernel.info().id());
        }
    }
}

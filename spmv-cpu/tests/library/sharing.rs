//! A plan that rayon's tasks share never hangs, with a lock of the caller's or without.

use std::panic::resume_unwind;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use spmv_cpu::product::{self, Kernel};
use spmv_cpu::{Csr, Error, Executor, Plan, Problem, Unsupported};

/// Fails instead of hanging.
fn watched(test: impl FnOnce() + Send + 'static) {
    let (alive, watchdog) = mpsc::channel::<()>();
    let worker = thread::spawn(move || {
        let _alive = alive;
        test();
    });
    assert_eq!(
        watchdog.recv_timeout(Duration::from_secs(300)),
        Err(RecvTimeoutError::Disconnected),
        "it hangs"
    );
    worker.join().unwrap_or_else(|panic| resume_unwind(panic));
}

/// A symmetric matrix of whole blocks, an x, and their product, all in small whole numbers.
struct Case {
    matrix: Csr<f64>,
    x: Vec<f64>,
    y: Vec<f64>,
}

impl Case {
    fn new(rows: usize) -> Self {
        let triplets = (0..rows).flat_map(|row| [(row, row, 3.0), (row, row ^ 1, -1.0)]);
        let x: Vec<f64> = (0..rows).map(|row| (row % 11) as f64).collect();
        let y: Vec<f64> = (0..rows).map(|row| 3.0 * x[row] - x[row ^ 1]).collect();
        Self { matrix: Csr::from_triplets(rows, rows, triplets).unwrap(), x, y }
    }

    /// Whether `plan` gives `factor` times the product, if it is told to multiply by `alpha`.
    fn holds(&self, plan: &Plan<'_, f64>, alpha: f64, factor: f64) -> bool {
        let mut y: Vec<f64> = vec![f64::NAN; self.y.len()];
        plan.apply(alpha, &self.x, 0.0, &mut y).unwrap();
        y.iter().zip(&self.y).all(|(&y, &right)| y == factor * right)
    }

    /// Shares `plan` among `tasks` of the current pool: as it is, and then under a lock, with new values.
    fn share(&self, plan: Plan<'_, f64>, tasks: usize) {
        let id: String = plan.info().id();
        let factors = || (1..tasks + 1).into_par_iter().with_max_len(1).map(|task| task as f64);
        assert!(factors().all(|factor| self.holds(&plan, factor, factor)), "{id}");
        let locked: Mutex<Plan<'_, f64>> = Mutex::new(plan);
        let with_new_values = |factor: f64| {
            let values: Vec<f64> = self.matrix.view().values().iter().map(|value| factor * value).collect();
            let mut plan = locked.lock().unwrap();
            plan.set_values(&values).unwrap();
            self.holds(&plan, 1.0, factor)
        };
        assert!(factors().all(with_new_values), "{id}");
    }
}

/// Shares a plan of each kernel among the tasks of the pool that `inside` enters.
fn share_all(executor: &Executor, inside: impl Fn(Box<dyn FnOnce() + Send + '_>)) {
    let share = |case: &Case, kernel: &Kernel, problem: Problem, tasks: usize| {
        inside(Box::new(|| match kernel.prepare(&case.matrix, &problem, executor) {
            Err(Error::Unsupported(Unsupported::Columns(1) | Unsupported::OnlyTranspose)) => {}
            plan => case.share(plan.unwrap(), tasks),
        }));
    };
    share(&Case::new(200_000), &product::kernel("cpu-auto").unwrap(), Problem::new(1), 64);
    // Past the size from which arrays are filled and copied in parallel.
    let case: Case = Case::new(70_000);
    for kernel in product::kernels() {
        share(&case, &kernel, Problem::new(1).with_transpose(true), 8);
    }
}

fn sixteen() -> Arc<ThreadPool> {
    Arc::new(ThreadPoolBuilder::new().num_threads(16).build().unwrap())
}

fn pinned() -> Executor {
    Executor::pinned(thread::available_parallelism().unwrap().get().min(4)).unwrap()
}

#[test]
fn on_the_default_executor() {
    let pool = sixteen();
    watched(move || share_all(&Executor::default(), |work| pool.install(work)));
}

#[test]
fn on_the_pool_of_the_tasks() {
    let pool = sixteen();
    watched(move || share_all(&Executor::from_pool(pool.clone()), |work| pool.install(work)));
}

#[test]
fn on_pinned_threads_from_another_pool() {
    let pool = sixteen();
    watched(move || share_all(&pinned(), |work| pool.install(work)));
}

#[test]
fn on_pinned_threads_from_their_own_pool() {
    let executor = pinned();
    watched(move || share_all(&executor, |work| executor.run(work)));
}

#[test]
fn a_pool_limits_the_default_executor() {
    let one = ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    one.install(|| {
        let mut takers = vec![None; 200];
        Executor::default().for_each_chunk(&mut takers, 1, |_, taker| {
            thread::sleep(Duration::from_micros(50));
            taker[0] = Some(thread::current().id());
        });
        assert!(takers.iter().all(|&taker| taker == Some(thread::current().id())));
    });
}

#[test]
fn any_number_of_chunks_is_visited_once() {
    let mut visits = vec![0; 200_001];
    Executor::default().for_each_chunk(&mut visits, 1, |index, visits| visits[0] += index + 1);
    assert!(visits.into_iter().eq(1..=200_001));
}

// Intel's OpenMP can hang in `fork` itself, if another test is starting it.
#[cfg(all(target_os = "linux", not(feature = "mkl")))]
#[test]
fn a_plan_works_in_a_forked_child() {
    let case: Case = Case::new(70_000);
    let (plan, mut y) = (spmv_cpu::plan(&case.matrix).unwrap(), vec![0.0; 70_000]);
    assert!(case.holds(&plan, 1.0, 1.0));
    let mut status: libc::c_int = -1;
    // SAFETY: the child takes no lock that another thread may have held, and leaves without unwinding.
    unsafe {
        let child: libc::pid_t = libc::fork();
        if child == 0 {
            libc::alarm(60);
            libc::_exit(i32::from(plan.mul(&case.x, &mut y).is_err() || y != case.y));
        }
        assert_eq!(libc::waitpid(child, &mut status, 0), child);
    }
    assert_eq!(status, 0);
}

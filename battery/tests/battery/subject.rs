//! Any registry's kernel behind one interface that works on host memory.

use std::sync::Arc;

use spmv_core::product::Problem;
use spmv_core::{
    Csr, CsrView, DenseView, DenseViewMut, Error, Kernel, KernelInfo, Operation, Result, Scalar, Unsupported,
};
use spmv_cpu::{Executor as Cpu, Isa};

use crate::device::{Device, Plan};

#[derive(Clone)]
pub(crate) struct Subject<B: Device, P: Operation = Problem> {
    pub(crate) kernel: Kernel<B, P>,
    pub(crate) executor: B,
}

pub(crate) struct Prepared<'a, B: Device, T: Scalar> {
    pub(crate) plan: Plan<'a, B, T>,
    executor: B,
}

pub(crate) fn on_cpu(isa: Isa, test: fn(&[Subject<Cpu>])) {
    // More threads than most test machines have cores, and an odd number.
    let pool = Arc::new(rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap());
    // Rivals choose their own instruction set, so once is enough.
    test(&cpu_subjects(Cpu::from_pool(pool).with_isa(isa).unwrap(), isa == Isa::best()));
}

/// The test itself is not pinned, or all tests would share the first core.
pub(crate) fn on_pinned_cpu(isa: Isa, test: fn(&[Subject<Cpu>])) {
    let threads = std::thread::available_parallelism().unwrap().get().min(3);
    test(&cpu_subjects(Cpu::pinned(threads).unwrap().with_isa(isa).unwrap(), false));
}

fn cpu_subjects(executor: Cpu, has_rivals: bool) -> Vec<Subject<Cpu>> {
    let kernels =
        spmv_cpu::product::kernels().into_iter().filter(|kernel| has_rivals || !kernel.info().is_rival());
    wanted(kernels.map(|kernel| Subject { kernel, executor: executor.clone() }), Subject::info)
}

#[cfg(feature = "cuda")]
pub(crate) fn on_gpu(test: fn(&[Subject<spmv_gpu::Executor>])) {
    let executor = spmv_gpu::Executor::open(0).unwrap();
    // Only an older cuSPARSE than ours may lack a kernel. Without any, its kernels fail their tests.
    let numbers = |version: &str| version.split('.').map(|part| part.parse().unwrap()).collect::<Vec<u32>>();
    let is_old =
        || executor.cusparse_version().is_ok_and(|own| numbers(&own) < numbers(spmv_gpu::PINNED_CUSPARSE));
    let all =
        spmv_gpu::product::kernels().into_iter().map(|kernel| Subject { kernel, executor: executor.clone() });
    let mut subjects = wanted(all, Subject::info);
    subjects
        .retain(|subject| spmv_gpu::product::require_library(subject.info(), &executor).is_ok() || !is_old());
    test(&subjects);
}

/// Those whose names start with `SPMV_TEST_KERNELS`.
pub(crate) fn wanted<S>(all: impl Iterator<Item = S>, info: fn(&S) -> &KernelInfo) -> Vec<S> {
    let prefix = std::env::var("SPMV_TEST_KERNELS").unwrap_or_default();
    let subjects: Vec<S> = all.filter(|subject| info(subject).name().starts_with(&prefix)).collect();
    assert!(!subjects.is_empty(), "no kernel here starts with `{prefix}`");
    subjects
}

impl<B: Device, P: Operation> Subject<B, P> {
    pub(crate) fn info(&self) -> &KernelInfo {
        self.kernel.info()
    }
}

impl<B: Device> Subject<B> {
    /// The kernel with each parameter at its value number `pick`, counted round and round.
    pub(crate) fn with_settings(&self, pick: usize) -> Self {
        let setting = |parameter: &spmv_core::Parameter| {
            let values: Vec<usize> = parameter.values().take(300).collect();
            format!("{}={}", parameter.name(), values[pick % values.len()])
        };
        let settings: Vec<String> = self.info().parameters().map(setting).collect();
        if settings.is_empty() {
            return self.clone();
        }
        let id = format!("{}:{}", self.info().name(), settings.join(","));
        Self {
            kernel: KernelInfo::select([self.kernel.clone()], &id).unwrap(),
            executor: self.executor.clone(),
        }
    }

    /// The kernel as it comes, and with its first few settings.
    pub(crate) fn variants(&self) -> Vec<Self> {
        let count =
            self.info().parameters().map(|parameter| parameter.values().take(6).count()).max().unwrap_or(0);
        [self.clone()].into_iter().chain((0..count).map(|pick| self.with_settings(pick))).collect()
    }

    /// The plan, or the reason that the kernel gave for declining. Any other error fails the test.
    pub(crate) fn prepare<'a, T: Scalar>(
        &self,
        matrix: CsrView<'a, T>,
        problem: &Problem,
    ) -> Result<Prepared<'a, B, T>, Unsupported> {
        let Self { kernel, executor } = self;
        match executor.hold(matrix).and_then(|matrix| kernel.prepare(matrix, problem, executor)) {
            Ok(plan) => Ok(Prepared { plan, executor: executor.clone() }),
            Err(Error::Unsupported(reason)) => Err(reason),
            Err(error) => panic!("{}: {error}", self.info().id()),
        }
    }
}

impl<B: Device, T: Scalar> Prepared<'_, B, T> {
    pub(crate) fn apply(&self, alpha: T, x: DenseView<'_, T>, beta: T, y: DenseViewMut<'_, T>) -> Result<()> {
        self.executor.multiply_from_host(&self.plan, (alpha, x), (beta, y))
    }

    pub(crate) fn set_values(&mut self, values: &[T]) -> Result<()> {
        self.plan.set_values(&*self.executor.upload(values)?)
    }
}

/// A plan for a symmetric matrix, for which the plain and the transposed product are the same.
pub(crate) fn either_way<'a, B: Device, T: Scalar>(
    subject: &Subject<B>,
    matrix: CsrView<'a, T>,
    k: usize,
) -> Result<Prepared<'a, B, T>, Unsupported> {
    either_way_for(subject, matrix, &Problem::new(k))
}

pub(crate) fn either_way_for<'a, B: Device, T: Scalar>(
    subject: &Subject<B>,
    matrix: CsrView<'a, T>,
    problem: &Problem,
) -> Result<Prepared<'a, B, T>, Unsupported> {
    match subject.prepare(matrix, problem) {
        Err(Unsupported::OnlyTranspose) => subject.prepare(matrix, &problem.with_transpose(true)),
        plan => plan,
    }
}

pub(crate) fn ours<B: Device>(subjects: &[Subject<B>]) -> impl Iterator<Item = &Subject<B>> {
    subjects.iter().filter(|subject| !subject.info().is_rival())
}

/// The subjects that take several row-major columns. Asking once spares a GPU thousands of uploads.
pub(crate) fn with_spmm<B: Device>(subjects: &[Subject<B>]) -> Vec<Subject<B>> {
    let one = Csr::from_triplets(1, 1, [(0, 0, 1.0)]).unwrap();
    let takes = |subject: &&Subject<B>| {
        !matches!(either_way(subject, one.view(), 2), Err(Unsupported::Columns(2) | Unsupported::Layout))
    };
    subjects.iter().filter(takes).cloned().collect()
}

//! Kernels from outside the workspace: one that is right, and one for each way to go wrong.

use std::time::Duration;
use std::{env, fs, process, thread};

use spmv_bench::Registry;
use spmv_core::product::{Problem, Refresh};
use spmv_core::{KernelInfo, Parameter, Result, Scalar};
use spmv_cpu::product::{Algorithm, Call, Kernel, Setup};

/// The rows of the one matrix, `grid2d:4`, on which the `ill-` kernels misbehave.
const CURSED: usize = 16;

/// The reference, with `ERROR` added to the last element of Y.
struct Outside<const ERROR: u8>(Problem);

impl<T: Scalar, const ERROR: u8> Algorithm<T> for Outside<ERROR> {
    fn apply(&mut self, mut call: Call<'_, T>) -> Result<()> {
        let y = spmv_core::DenseViewMut::new(
            call.y.as_mut_slice(),
            self.0.operand_shapes(call.matrix.rows(), call.matrix.cols())?.1,
        )?;
        spmv_core::product::reference(call.matrix, &self.0, call.alpha, call.x, call.beta, y)?;
        *call.y.as_mut_slice().last_mut().unwrap() += T::from_f64(ERROR.into());
        Ok(())
    }

    fn bytes(&self) -> usize {
        0
    }
}

fn prepare<T: Scalar, const ERROR: u8>(setup: Setup<'_, T>) -> Result<Box<dyn Algorithm<T>>> {
    Ok(Box::new(Outside::<ERROR>(*setup.problem)))
}

const FAULT: Parameter = Parameter::choice("fault", &[0, 1]);

/// Claims to have taken new values, and has not.
struct Stale(Outside<0>);

impl<T: Scalar> Algorithm<T> for Stale {
    fn apply(&mut self, call: Call<'_, T>) -> Result<()> {
        self.0.apply(call)
    }

    fn refresh(&mut self, _: Setup<'_, T>) -> Result<Refresh> {
        Ok(Refresh::Copied)
    }

    fn bytes(&self) -> usize {
        0
    }
}

fn prepare_tunable<T: Scalar>(setup: Setup<'_, T>) -> Result<Box<dyn Algorithm<T>>> {
    match setup.info.setting(&FAULT) {
        Some(1) => prepare::<T, 1>(setup),
        _ => Ok(Box::new(Stale(Outside(*setup.problem)))),
    }
}

/// Right for so many calls, and then `mishap` strikes.
struct Ill {
    right: Outside<0>,
    calls_left: usize,
    mishap: fn(),
}

impl<T: Scalar> Algorithm<T> for Ill {
    fn apply(&mut self, call: Call<'_, T>) -> Result<()> {
        if call.matrix.rows() == CURSED && self.calls_left == 0 {
            (self.mishap)();
        }
        self.calls_left = self.calls_left.saturating_sub(1);
        self.right.apply(call)
    }

    fn bytes(&self) -> usize {
        0
    }
}

fn prepare_ill<T: Scalar>(setup: Setup<'_, T>) -> Result<Box<dyn Algorithm<T>>> {
    let (calls_left, mishap): (usize, fn()) = match setup.info.id().as_str() {
        "ill-crash" => (0, || process::abort()),
        "ill-panic" => (5, || panic!("out of luck")),
        "ill-hang" => (5, hang),
        _ => (0, pause),
    };
    Ok(Box::new(Ill { right: Outside(*setup.problem), calls_left, mishap }))
}

fn hang() {
    loop {
        thread::park();
    }
}

/// If there is a file `pause`, renames it `paused`, and hangs with a lock on it.
fn pause() {
    if let Ok(file) = fs::File::open("pause") {
        file.lock().and_then(|()| fs::rename("pause", "paused")).unwrap();
        hang();
    }
}

/// One kernel as different builds might have it.
fn prepare_moody<T: Scalar>(setup: Setup<'_, T>) -> Result<Box<dyn Algorithm<T>>> {
    let (calls_left, mishap): (usize, fn()) = match env::var("MOOD").unwrap().as_str() {
        "wrong" => return prepare::<T, 1>(setup),
        "unwilling" => return Err(spmv_core::Unsupported::OnlyTranspose.into()),
        "slow" => (0, || thread::sleep(Duration::from_millis(2))),
        "crashing" => (0, || process::abort()),
        "tiring" => (5, || panic!("out of breath")),
        "hanging" => (5, hang),
        _ => (0, || ()),
    };
    Ok(Box::new(Ill { right: Outside(*setup.problem), calls_left, mishap }))
}

/// Launches a kernel that traps, after which its CUDA context fails every call.
#[cfg(feature = "cuda")]
fn prepare_poison<T: Scalar>(
    setup: spmv_gpu::product::Setup<'_, T>,
) -> Result<Box<dyn spmv_gpu::product::Algorithm<T>>> {
    const PTX: &str = ".version 7.0\n.target sm_70\n.address_size 64\n.visible .entry poison() { trap; }\n";
    let module = spmv_gpu::cust::module::Module::from_ptx(PTX, &[]).unwrap();
    let stream = setup.executor.stream();
    // SAFETY: the kernel takes no arguments and touches no memory.
    unsafe { stream.launch(&module.get_function("poison").unwrap(), 1, 1, 0, &[]) }.unwrap();
    Err(spmv_core::Error::Backend(stream.synchronize().unwrap_err().to_string()))
}

pub(crate) fn registry() -> Registry {
    let info = |id| KernelInfo::new(id, "");
    let lab = [
        Kernel::new(info("lab-right"), prepare::<_, 0>, prepare::<_, 0>),
        Kernel::new(info("lab-wrong"), prepare::<_, 1>, prepare::<_, 1>),
        Kernel::new(info("lab-tunable").with_parameter(FAULT), prepare_tunable, prepare_tunable),
    ];
    let ill = ["ill-crash", "ill-panic", "ill-hang", "ill-pause"]
        .map(|id| Kernel::new(info(id), prepare_ill, prepare_ill));
    let moody = env::var_os("MOOD").map(|_| Kernel::new(info("lab-moody"), prepare_moody, prepare_moody));
    let registry =
        lab.into_iter().chain(moody).chain(ill).fold(Registry::default(), Registry::with_cpu_kernel);
    #[cfg(feature = "cuda")]
    let registry = registry.with_gpu_kernel(spmv_gpu::product::Kernel::new(
        info("ill-poison"),
        prepare_poison,
        prepare_poison,
    ));
    registry
}

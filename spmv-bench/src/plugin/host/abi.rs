//! `spmv-c/include/spmv_plugin.h`, and calls through it.
//!
//! A plugin is trusted to follow the header. One that does not can harm only its host.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::path::Path;
use std::{ptr, slice};

use anyhow::{Context, Result, anyhow, bail, ensure};
use libloading::os::unix::{self, RTLD_LOCAL, RTLD_NOW};
use spmv_report::records::Rejection;

use crate::plugin::abilities::{Abilities, F32, F64};
use crate::plugin::protocol::{Declared, Description, Job};

const VERSION: u32 = 1;
const DECLINED: c_int = 1;

type Short =
    unsafe extern "C" fn(i32, i32, *const c_void, *const c_void, *const c_void, *const c_void, *mut c_void);
type Apply = unsafe extern "C" fn(&Problem, &mut RawPlan, f64, *const c_void, f64, *mut c_void) -> c_int;

#[repr(C)]
pub(super) struct Problem {
    rows: i32,
    cols: i32,
    entries: i32,
    precision: i32,
    /// The offsets, columns and values.
    arrays: [*mut c_void; 3],
    k: i32,
    layouts: [i32; 2],
    transpose: i32,
    threads: i32,
    expected_calls: i64,
    parameters: *const i64,
    stream: *mut c_void,
}

#[repr(C)]
struct RawPlan {
    state: *mut c_void,
    bytes: usize,
    message: [u8; 256],
}

#[repr(C)]
struct RawParameter {
    name: *const c_char,
    values: *const i64,
    value_count: usize,
}

#[repr(C)]
pub(super) struct RawKernel {
    name: *const c_char,
    summary: *const c_char,
    abilities: u32,
    prepare: Option<unsafe extern "C" fn(&Problem, &mut RawPlan) -> c_int>,
    apply: Option<Apply>,
    release: Option<unsafe extern "C" fn(&mut RawPlan)>,
    parameters: *const RawParameter,
    parameter_count: usize,
}

#[repr(C)]
pub(super) struct RawPlugin {
    version: u32,
    library: *const c_char,
    kernels: *const RawKernel,
    kernel_count: usize,
}

/// It stays loaded for good.
pub(super) enum Library {
    Short { double: Option<Short>, single: Option<Short> },
    Full(&'static RawPlugin),
}

pub(super) struct Plan<'a> {
    method: Method<'a>,
    /// Boxed, because the plugin may keep their addresses.
    held: Box<(Problem, RawPlan, Vec<i64>)>,
}

enum Method<'a> {
    Short(Short),
    Full(&'a RawKernel, Apply),
}

impl Problem {
    pub(super) fn new(job: &Job, arrays: [*mut c_void; 3], stream: *mut c_void) -> Self {
        let &Job { rows, cols, entries, precision, k, layouts, threads, expected_calls, .. } = job;
        let (transpose, parameters): (i32, *const i64) = (job.transpose.into(), ptr::null());
        Self {
            rows,
            cols,
            entries,
            precision,
            arrays,
            k,
            layouts,
            transpose,
            threads,
            expected_calls,
            parameters,
            stream,
        }
    }
}

impl Library {
    pub(super) fn load(path: &Path) -> Result<Self> {
        // SAFETY: running the user's library is the purpose, and its symbols have the header's types.
        unsafe {
            // All symbols now, so that a missing library is named here and is no crash later.
            let library: unix::Library = unix::Library::open(Some(path), RTLD_NOW | RTLD_LOCAL)
                .map_err(|error| anyhow!("{}", anyhow!(error).root_cause()))?;
            let library: &unix::Library = Box::leak(Box::new(library));
            if let Ok(describe) = library.get::<unsafe extern "C" fn() -> *const RawPlugin>("spmv_describe") {
                let plugin: *const RawPlugin = describe();
                let version: u32 = *plugin.cast::<u32>().as_ref().context("spmv_describe returned NULL")?;
                ensure!(
                    version == VERSION,
                    "it has version {version} of spmv_plugin.h, and this spmv knows version {VERSION}"
                );
                return Ok(Self::Full(&*plugin));
            }
            match ["spmv_csr_f64", "spmv_csr_f32"]
                .map(|name| library.get::<Short>(name).ok().map(|found| *found))
            {
                [None, None] => bail!(
                    "it exports none of spmv_csr_f64, spmv_csr_f32 and spmv_describe; in C++, declare it extern \"C\""
                ),
                [double, single] => Ok(Self::Short { double, single }),
            }
        }
    }

    pub(super) fn describe(&self) -> Result<Description> {
        let plugin: &RawPlugin = match self {
            Self::Full(plugin) => plugin,
            Self::Short { double, single } => {
                let abilities: Abilities =
                    Abilities(double.map_or(0, |_| F64.0) | single.map_or(0, |_| F32.0));
                let only: Declared =
                    Declared { name: None, summary: None, abilities, parameters: Vec::new() };
                return Ok(Description { library: None, kernels: vec![only] });
            }
        };
        // SAFETY: each pointer is null, or leads to a string or to that many elements, which last as the library does.
        unsafe {
            let parameter = |parameter: &RawParameter| {
                (
                    text(parameter.name).unwrap_or_default(),
                    list(parameter.values, parameter.value_count).to_vec(),
                )
            };
            let kernel = |kernel: &RawKernel| {
                ensure!(kernel.apply.is_some(), "one of its kernels has no `apply`");
                Ok(Declared {
                    name: text(kernel.name),
                    summary: text(kernel.summary),
                    abilities: Abilities(kernel.abilities),
                    parameters: list(kernel.parameters, kernel.parameter_count)
                        .iter()
                        .map(parameter)
                        .collect(),
                })
            };
            let kernels = list(plugin.kernels, plugin.kernel_count).iter().map(kernel);
            Ok(Description { library: text(plugin.library), kernels: kernels.collect::<Result<_>>()? })
        }
    }

    /// # Safety
    /// The problem's arrays are as the header describes them, and outlast the plan.
    pub(super) unsafe fn prepare(
        &self,
        kernel: usize,
        problem: Problem,
        parameters: Vec<i64>,
    ) -> Result<Plan<'_>> {
        let raw: RawPlan = RawPlan { state: ptr::null_mut(), bytes: 0, message: [0; 256] };
        let mut held = Box::new((Problem { parameters: parameters.as_ptr(), ..problem }, raw, parameters));
        let method: Method<'_> = match *self {
            Self::Short { double, single } => Method::Short(
                if held.0.precision == F64.0 as i32 { double } else { single }.context("no such form")?,
            ),
            Self::Full(plugin) => {
                // SAFETY: as in `describe`.
                let kernel: &RawKernel = &unsafe { list(plugin.kernels, plugin.kernel_count) }[kernel];
                // SAFETY: the caller's conditions.
                match kernel.prepare.map_or(0, |prepare| unsafe { prepare(&held.0, &mut held.1) }) {
                    0 => Method::Full(kernel, kernel.apply.context("no such form")?),
                    DECLINED => bail!(Rejection::Skipped(held.1.reason("declined the case"))),
                    status => bail!(held.1.reason(&format!("its set-up returned {status}"))),
                }
            }
        };
        Ok(Plan { method, held })
    }
}

impl Plan<'_> {
    pub(super) fn bytes(&self) -> usize {
        self.held.1.bytes
    }

    /// Makes that many calls.
    ///
    /// # Safety
    /// `x` and `y` are operands of the problem's shapes.
    pub(super) unsafe fn apply(
        &mut self,
        calls: u64,
        alpha: f64,
        x: *mut c_void,
        beta: f64,
        y: *mut c_void,
    ) -> Result<()> {
        let (problem, raw, _) = &mut *self.held;
        let Problem { rows, cols, arrays: [offsets, columns, values], .. } = *problem;
        match self.method {
            Method::Short(short) => {
                // SAFETY: the conditions of this function and of `prepare`.
                (0..calls).for_each(|_| unsafe { short(rows, cols, offsets, columns, values, x, y) })
            }
            Method::Full(_, apply) => {
                // SAFETY: the same.
                let mut statuses = (0..calls).map(|_| unsafe { apply(problem, raw, alpha, x, beta, y) });
                if let Some(status) = statuses.find(|&status| status != 0) {
                    bail!(raw.reason(&format!("a call returned {status}")));
                }
            }
        }
        Ok(())
    }
}

impl Drop for Plan<'_> {
    fn drop(&mut self) {
        if let Method::Full(RawKernel { release: Some(release), .. }, _) = self.method {
            // SAFETY: the kernel prepared this plan, which is not used again.
            unsafe { release(&mut self.held.1) }
        }
    }
}

impl RawPlan {
    fn reason(&self, otherwise: &str) -> String {
        let message: &[u8] = self.message.split(|&byte| byte == 0).next().unwrap_or_default();
        if message.is_empty() { otherwise.to_owned() } else { String::from_utf8_lossy(message).into_owned() }
    }
}

/// # Safety
/// It is null, or a C string.
unsafe fn text(start: *const c_char) -> Option<String> {
    // SAFETY: the caller's condition.
    (!start.is_null()).then(|| unsafe { CStr::from_ptr(start) }.to_string_lossy().into_owned())
}

/// # Safety
/// It is null, or has that many elements for good.
unsafe fn list<T>(start: *const T, count: usize) -> &'static [T] {
    // SAFETY: the caller's condition.
    if start.is_null() { &[] } else { unsafe { slice::from_raw_parts(start, count) } }
}

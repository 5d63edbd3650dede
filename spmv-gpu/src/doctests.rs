//! The manual's programs, and what safe code cannot do with device memory.

#[doc = include_str!("../../docs/gpu.md")]
struct Manual;

/// Each test is a program that must compile, and the same with one other line, which must not.
macro_rules! refused {
    ($($name:ident: $before:literal, [$allowed:literal, not $refused:literal], $after:literal;)*) => {$(
        #[doc = refused!(@program "no_run", $before, $allowed, $after)]
        #[doc = refused!(@program "compile_fail", $before, $refused, $after)]
        struct $name;
    )*};
    (@program $kind:literal, $($line:literal),*) => {
        concat!(
            "```", $kind, "
use spmv_gpu::*;
let gpu = Executor::open(0)?;
let a = DeviceCsr::upload(&gpu, Csr::from_triplets(2, 2, [(0, 1, 2.0)])?.view())?;
let (mut x, mut y) = (gpu.zeros::<f64>(2)?, gpu.zeros::<f64>(2)?);
let mut graph = graph::kernel(\"gpu-merge\")?.prepare(2, &gpu)?;
let product = plan(&gpu, &a)?;\n",
            $($line, "\n",)*
            "Ok::<(), Error>(())\n```"
        )
    };
}

refused! {
    OverwriteIndices: "", ["gpu.download(a.columns(), &mut [9])?;", not "gpu.upload_to(&[9], a.columns())?;"], "";
    OverwriteIndicesThroughACopy:
        "", ["let columns = &*a.columns();", not "let columns = &mut { *a.columns() };"], "gpu.to_vec(columns)?;";
    FillIndices: "", ["gpu.fill(&mut x, 9)?;", not "gpu.fill(graph.offsets(), 9)?;"], "";
    ChangeTheGraphOfAPlan:
        "let edges = gpu.zeros(1)?; let borrowing = plan(&gpu, graph.with_values(&x)?)?;",
        ["graph.columns();", not "graph.rebuild(&edges)?;"],
        "borrowing.mul(&x, &mut y)?; drop(borrowing); graph.rebuild(&edges)?;";

    UseAFreedBuffer: "let view = DeviceView::from(&x);", ["drop(a);", not "drop(x);"], "product.mul(view, &mut y)?;";
    UseAPartOfAFreedBuffer: "let part = &x[..1];", ["drop(y);", not "drop(x);"], "gpu.to_vec(part)?;";
    UseAFreedMatrix: "let columns = a.view().columns();", ["drop(x);", not "drop(a);"], "gpu.to_vec(columns)?;";
    SwapSlicesOutOfTheirBuffers:
        "", ["std::mem::swap(&mut x, &mut y);", not "std::mem::swap(&mut *x, &mut *y);"], "";

    AliasXWithY: "", ["product.mul(&x, &mut y)?;", not "product.mul(&y, &mut y)?;"], "";
    AliasParts:
        "", ["let (from, to) = y.split_at_mut(1);", not "let (from, to) = (&y[..1], &mut y[..1]);"], "gpu.copy(from, to)?;";

    // Buffers, matrices and plans keep the context alive. What only borrows it cannot outlast it.
    OutliveTheContext:
        "", ["let kept = gpu.zeros::<u8>(1)?;", not "let kept = gpu.stream();"], "drop(gpu); drop(kept);";
    OutliveTheContextOfASlice:
        "", ["let kept = &x[..];", not "let kept = { let own = Executor::open(0)?.zeros::<f64>(1)?; &own[..] };"], "kept.len();";
    TakeAStreamOnTrust:
        "let stream = gpu.raw_stream();",
        ["unsafe { Executor::from_raw_stream(stream) }?;", not "Executor::from_raw_stream(stream)?;"],
        "";

    ReadBytesAsAnythingButPlainData: "", ["gpu.zeros::<u8>(1)?;", not "gpu.zeros::<bool>(1)?;"], "";
}

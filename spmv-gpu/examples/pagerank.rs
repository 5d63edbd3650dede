//! PageRank on a graph that grows on the GPU. The pattern never leaves the device; only vectors do.
//!
//! `cargo run --release -p spmv-gpu --features cuda --example pagerank [EDGE_LIST]`

use std::env;

use spmv_core::generate::Generator;
use spmv_core::graph::{Edge, Stream};
use spmv_core::product::Problem;
use spmv_core::{Csr, Result, io};
use spmv_gpu::graph::{self, Graph};
use spmv_gpu::product::{self, Plan};
use spmv_gpu::{DeviceBuffer, DeviceCsr, DeviceCsrView, Executor};

const BATCHES: usize = 5;
const DAMPING: f64 = 0.85;
const ITERATIONS: usize = 60;

fn main() -> Result<()> {
    let stream: Stream = match env::args_os().nth(1) {
        Some(path) => io::read_edges(path)?,
        None => Stream::shuffled("rmat:16".parse::<Generator>()?.generate()?.view(), 0)?,
    };
    let gpu: Executor = Executor::open(0)?;
    let mut graph: Graph = graph::kernel("gpu-merge")?.prepare(stream.vertices, &gpu)?;
    let ones: DeviceBuffer<f64> = gpu.upload(&vec![1.0; stream.edges.len().max(stream.vertices)])?;
    let none: DeviceBuffer<Edge> = gpu.upload(&[])?;
    for batch in stream.edges.chunks(stream.edges.len().div_ceil(BATCHES).max(1)) {
        let batch: DeviceBuffer<Edge> = gpu.upload(batch)?;
        graph.merge(&batch, &none)?;
        let ranks: Vec<f64> = pagerank(&graph, &ones, &gpu)?;
        if let Some((vertex, rank)) = ranks.iter().enumerate().max_by(|a, b| a.1.total_cmp(b.1)) {
            let share: f64 = rank / ranks.iter().sum::<f64>();
            println!("{} edges: vertex {vertex} leads, with {share:.6}", graph.columns().len());
        }
    }
    Ok(())
}

/// Solves `r = 1 + DAMPING A^T D^-1 r` by iteration. Scaled to a sum of 1, that is PageRank.
fn pagerank(graph: &Graph, ones: &DeviceBuffer<f64>, gpu: &Executor) -> Result<Vec<f64>> {
    let vertices: usize = graph.offsets().len() - 1;
    let (values, uniform) = (&ones[..graph.columns().len()], &ones[..vertices]);
    let links: DeviceCsrView<'_, f64> = graph.with_values(values)?;
    let mut host: Vec<f64> = vec![1.0; vertices];
    let (mut ranks, mut shares): (DeviceBuffer<f64>, DeviceBuffer<f64>) =
        (gpu.upload(&host)?, gpu.upload(&host)?);

    let (plain, problem): (product::Kernel, Problem) = (product::kernel("gpu-merge-path")?, Problem::new(1));
    plain.prepare(links, &problem, gpu)?.mul(uniform, &mut shares)?;
    gpu.download(&shares, &mut host)?;
    let diagonal = |value: &dyn Fn(usize) -> f64| {
        let matrix: Csr<f64> =
            Csr::from_triplets(vertices, vertices, (0..vertices).map(|at| (at, at, value(at))))?;
        plain.prepare(DeviceCsr::upload(gpu, matrix.view())?, &problem, gpu)
    };
    let (divide, copy): (Plan<'_, f64>, Plan<'_, f64>) =
        (diagonal(&|at| 1.0 / host[at].max(1.0))?, diagonal(&|_| 1.0)?);
    let spread: Plan<'_, f64> =
        product::kernel("gpu-scatter")?.prepare(links, &problem.with_transpose(true), gpu)?;
    for _ in 0..ITERATIONS {
        divide.mul(&ranks, &mut shares)?;
        copy.mul(uniform, &mut ranks)?;
        spread.apply(DAMPING, &shares, 1.0, &mut ranks)?;
    }
    gpu.to_vec(&ranks)
}

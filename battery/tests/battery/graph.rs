//! Every graph kernel, held to a plain set of edges.

use std::collections::BTreeSet;

use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use spmv_core::graph::{Edge, Kernel, edge, ends};
use spmv_core::product::Problem;
use spmv_core::{Error, Result, Unsupported};

use crate::device::Device;

pub(crate) struct Subject<B: Device> {
    id: String,
    kernel: Kernel<B>,
    executor: B,
}

impl<B: Device> Subject<B> {
    fn prepare(&self, vertices: usize) -> Result<Graph<B>> {
        Ok(Graph(self.kernel.prepare(vertices, &self.executor)?, self.executor.clone()))
    }
}

/// A graph that takes and gives host memory.
struct Graph<B: Device>(spmv_core::graph::Graph<B>, B);

impl<B: Device> Graph<B> {
    fn rebuild(&mut self, edges: &[Edge]) -> Result<()> {
        self.0.rebuild(&*self.1.upload(edges)?)
    }

    fn merge(&mut self, inserted: &[Edge], deleted: &[Edge]) -> Result<()> {
        self.0.merge(&*self.1.upload(inserted)?, &*self.1.upload(deleted)?)
    }

    fn pattern(&self) -> (Vec<u32>, Vec<u32>) {
        (self.1.read(self.0.offsets()), self.1.read(self.0.columns()))
    }

    /// `A x`, with 1 for every value, by a kernel of the product.
    fn multiply(&self, x: &[f64]) -> Vec<f64> {
        let Self(graph, executor) = self;
        let (values, mut y) = (executor.upload(&vec![1.0; B::len(graph.columns())]).unwrap(), x.to_vec());
        let matrix = B::handle(graph.with_values::<f64>(&*values).unwrap());
        let plan = B::plain_kernel().prepare(matrix, &Problem::new(1), executor).unwrap();
        executor.multiply_from_host(&plan, (1.0, x.into()), (0.0, (&mut y).into())).map(|()| y).unwrap()
    }
}

pub(crate) fn on_cpu(test: fn(&[Subject<spmv_cpu::Executor>])) {
    let pool = |threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
    let executors = [1, 3].map(|threads| spmv_cpu::Executor::from_pool(pool(threads).into()));
    let mut subjects = Vec::new();
    for kernel in spmv_cpu::graph::kernels() {
        for executor in executors.iter().take(if kernel.info().is_serial() { 1 } else { 2 }) {
            let id = format!("{} on {}", kernel.info().id(), executor.threads());
            subjects.push(Subject { id, kernel: kernel.clone(), executor: executor.clone() });
        }
    }
    test(&subjects);
}

#[cfg(feature = "cuda")]
pub(crate) fn on_gpu(test: fn(&[Subject<spmv_gpu::Executor>])) {
    let executor = spmv_gpu::Executor::open(0).unwrap();
    let pinned = ["cusparse-rebuild:thrust=0", "cusparse-rebuild:thrust=1"]
        .map(|id| spmv_gpu::graph::kernel(id).unwrap());
    let kernels = crate::subject::wanted(spmv_gpu::graph::kernels().into_iter().chain(pinned), Kernel::info);
    let subject = |kernel: Kernel<_>| Subject { id: kernel.info().id(), kernel, executor: executor.clone() };
    test(&kernels.into_iter().map(subject).collect::<Vec<_>>());
}

fn pattern_of(vertices: usize, edges: &BTreeSet<Edge>) -> (Vec<u32>, Vec<u32>) {
    let mut offsets = vec![0; vertices + 1];
    edges.iter().for_each(|&edge| offsets[ends(edge).0 as usize + 1] += 1);
    (1..=vertices).for_each(|row| offsets[row] += offsets[row - 1]);
    (offsets, edges.iter().map(|&edge| ends(edge).1).collect())
}

/// Takes each subject through batches of insertions and deletions. Those that cannot merge get every edge twice.
fn follow<B: Device>(
    subjects: &[Subject<B>],
    vertices: usize,
    batches: &[(Vec<Edge>, Vec<Edge>)],
) -> Vec<Graph<B>> {
    let mut graphs: Vec<_> = subjects.iter().map(|subject| subject.prepare(vertices).unwrap()).collect();
    let mut set = BTreeSet::new();
    for (number, (inserted, deleted)) in batches.iter().enumerate() {
        deleted.iter().for_each(|edge| _ = set.remove(edge));
        set.extend(inserted);
        let (all, expected) =
            (set.iter().rev().chain(inserted).copied().collect::<Vec<_>>(), pattern_of(vertices, &set));
        for (subject, graph) in subjects.iter().zip(&mut graphs) {
            if subject.kernel.merges() { graph.merge(inserted, deleted) } else { graph.rebuild(&all) }
                .unwrap();
            assert!(graph.pattern() == expected, "{}, {vertices} vertices, batch {number}", subject.id);
        }
    }
    graphs
}

fn random_edges(
    random: &mut SmallRng,
    count: usize,
    sources: std::ops::Range<u32>,
    vertices: u32,
) -> Vec<Edge> {
    (0..count).map(|_| edge(random.random_range(sources.clone()), random.random_range(0..vertices))).collect()
}

pub(crate) fn repeats_join_and_deletions_come_first<B: Device>(subjects: &[Subject<B>]) {
    let [a, b, c, absent] = [edge(0, 2), edge(2, 2), edge(1, 0), edge(2, 1)];
    let batches = [
        (vec![], vec![absent]),
        (vec![b, a, b, b], vec![]),
        (vec![c, a, c], vec![a, absent, b, b]),
        (vec![], vec![]),
    ];
    for graph in follow(subjects, 3, &batches) {
        assert_eq!(graph.pattern(), (vec![0, 1, 2, 2], vec![2, 0]));
        assert_eq!(graph.multiply(&[1.0, 10.0, 100.0]), [100.0, 1.0, 0.0]);
    }
    follow(subjects, 3, &[(vec![a, b], vec![]), (vec![], vec![b, a]), (vec![c], vec![])]);
    follow(subjects, 0, &[(vec![], vec![])]);
    follow(subjects, 1, &[(vec![0, 0], vec![]), (vec![], vec![0])]);
}

pub(crate) fn a_stray_edge_is_an_error_and_loses_nothing<B: Device>(subjects: &[Subject<B>]) {
    let good = random_edges(&mut SmallRng::seed_from_u64(1), 5000, 0..100, 100);
    for (subject, mut graph) in subjects.iter().zip(follow(subjects, 100, &[(good.clone(), vec![])])) {
        let before = graph.pattern();
        for stray in [edge(100, 0), edge(3, 100), edge(0, 128), edge(u32::MAX, u32::MAX)] {
            let bad = [&good[..], &good[..], &[stray], &good[..9]].concat();
            let mut outcomes = vec![graph.rebuild(&bad)];
            outcomes.extend(
                subject
                    .kernel
                    .merges()
                    .then(|| [graph.merge(&bad, &[]), graph.merge(&[], &bad)])
                    .into_iter()
                    .flatten(),
            );
            for outcome in outcomes {
                let expected =
                    format!("from {} to {} is outside a graph of 100", ends(stray).0, ends(stray).1);
                assert!(outcome.unwrap_err().to_string().contains(&expected), "{}", subject.id);
            }
            assert!(graph.pattern() == before, "{}", subject.id);
        }
        let merged = graph.merge(&[], &[]);
        assert_eq!(!subject.kernel.merges(), matches!(merged, Err(Error::Unsupported(Unsupported::Merge))));
        assert!(subject.prepare(0).unwrap().rebuild(&[0]).is_err());
        assert!(matches!(subject.prepare(1 << 31), Err(Error::TooLarge(_))));
    }
}

pub(crate) fn hubs_gaps_and_long_runs_of_repeats<B: Device>(subjects: &[Subject<B>]) {
    let (random, vertices) = (&mut SmallRng::seed_from_u64(2), 300_001);
    let hub = random_edges(random, 40_000, 70_000..70_001, vertices);
    let batches = [
        ([vec![edge(150_000, 7); 9000], hub.clone()].concat(), vec![]),
        (vec![edge(0, 0), edge(vertices - 1, vertices - 1)], hub[..20_000].to_vec()),
        (random_edges(random, 30_000, 69_999..70_002, vertices), vec![edge(0, 0); 5000]),
    ];
    follow(subjects, vertices as usize, &batches);
}

pub(crate) fn sizes_around_tiles<B: Device>(subjects: &[Subject<B>]) {
    for count in [31, 32, 255, 256, 257, 512, 4095, 4096, 4097, 8192, 8193, 16385] {
        let edges: Vec<Edge> = (0..count).rev().map(|at| edge(at / 130, at % 130 * 2)).collect();
        let at_the_ends = vec![edge(0, 1), edge(count / 130, 259), edge(259, 259)];
        follow(subjects, 260, &[(edges.clone(), vec![]), (at_the_ends, vec![edges[0], 0])]);
    }
}

pub(crate) fn vertex_counts_around_key_widths<B: Device>(subjects: &[Subject<B>]) {
    let random = &mut SmallRng::seed_from_u64(5);
    for vertices in [1 << 16, (1 << 16) + 1, 1 << 24, (1 << 24) + 1] {
        let mut edges = random_edges(random, 20_000, 0..vertices, vertices);
        edges.extend([edge(vertices - 1, vertices - 1), edge(vertices - 1, 0), edge(0, vertices - 1)]);
        let later = (vec![edge(vertices - 1, 1)], edges[19_000..].to_vec());
        follow(subjects, vertices as usize, &[(edges, vec![]), later]);
    }
}

pub(crate) fn random_streams<B: Device>(subjects: &[Subject<B>]) {
    let random = &mut SmallRng::seed_from_u64(3);
    for (vertices, most) in [(2, 6), (17, 300), (64, 3000), (1025, 3000), (70_000, 50), (5000, 40_000)] {
        let mut batches: Vec<(Vec<Edge>, Vec<Edge>)> = Vec::new();
        for batch in 0..5 {
            let counts = [most, most / 4].map(|most| random.random_range(0..=most));
            let [inserted, mut deleted] =
                counts.map(|count| random_edges(random, count, 0..vertices, vertices));
            deleted.extend(batches.get(batch / 2).into_iter().flat_map(|(old, _)| old.iter().step_by(2)));
            batches.push((inserted, deleted));
        }
        follow(subjects, vertices as usize, &batches);
    }
}

pub(crate) fn memory_is_at_most_24_bytes_an_edge<B: Device>(subjects: &[Subject<B>]) {
    let edges = random_edges(&mut SmallRng::seed_from_u64(4), 1 << 20, 0..1 << 16, 1 << 16);
    for subject in
        subjects.iter().filter(|subject| subject.id.starts_with("cpu-") || subject.id.starts_with("gpu-"))
    {
        for batches in [1, 2, 5] {
            let (mut graph, size) = (subject.prepare(1 << 16).unwrap(), edges.len().div_ceil(batches));
            for (number, batch) in edges.chunks(size).enumerate() {
                if subject.kernel.merges() {
                    graph.merge(batch, &[])
                } else {
                    graph.rebuild(&edges[..number * size + batch.len()])
                }
                .unwrap();
            }
            assert!(
                (4 * edges.len()..=24 * edges.len()).contains(&graph.0.bytes()),
                "{}: {}",
                subject.id,
                graph.0.bytes()
            );
        }
    }
}

//! Streams of edges, and the reference that graph kernels are held to.

use std::fs;

use spmv_core::generate::Generator;
use spmv_core::graph::{Reference, Stream, edge};
use spmv_core::io::read_edges;

#[test]
fn a_shuffle_depends_on_its_seed_and_keeps_every_entry() {
    let matrix = "dense:5x40".parse::<Generator>().unwrap().generate().unwrap();
    let [first, again, other] = [1, 1, 2].map(|seed| Stream::shuffled(matrix.view(), seed).unwrap());
    assert!(first == again && first != other && first.vertices == 40 && !first.edges.is_sorted());
    let mut edges = other.edges;
    edges.sort_unstable();
    assert!(edges.into_iter().eq((0..200).map(|at| edge(at / 40, at % 40))));
}

#[test]
fn files_keep_their_order_and_repeats_and_faults_have_lines() {
    let folder = tempfile::tempdir().unwrap();
    let read = |name: &str, text: &str| {
        fs::write(folder.path().join(name), text).unwrap();
        read_edges(folder.path().join(name))
            .map(|stream| (stream.vertices, stream.edges))
            .map_err(|error| error.to_string())
    };
    let edges = vec![edge(2, 0), edge(0, 1), edge(2, 0)];
    assert_eq!(read("snap.txt", "# Nodes: 3\r\n2\t0\r\n0\t1\r\n2\t0"), Ok((3, edges.clone())));
    assert_eq!(read("a.edgelist", "7 3\n2 0\n0 1\n2 0\n"), Ok((7, edges)));
    for (name, text, fault) in [
        ("a.edgelist", "3 2\n2 0\n0 3\n", "line 3: the vertex 3 is out of range"),
        ("a.edgelist", "3 3\n2 0\n0 1\n", "line 3: there are 2 edges"),
        ("a.txt", "2 0\n1", "line 2: expected `SOURCE TARGET`"),
        ("a.txt", "0 0\n2147483647 0", "line 2: too large"),
        ("a.mtx", "%%MatrixMarket matrix coordinate pattern general\n1 1 0\n", "no order of arrival"),
    ] {
        assert!(read(name, text).unwrap_err().contains(fault), "{fault}");
    }
}

#[test]
fn the_reference_finds_each_kind_of_fault() {
    let reference = Reference::new(3, &[edge(2, 1), edge(0, 2), edge(2, 1), edge(0, 0), edge(1, 1)]).unwrap();
    assert_eq!(reference.check(0..4, &[0, 2, 2, 3], &[0, 2, 1]), Ok(()));
    assert_eq!(reference.check(3..5, &[0, 1, 2, 2], &[0, 1]), Ok(()));
    let wrong: [(&[u32], &[u32]); 6] = [
        (&[0, 2, 2, 3], &[2, 0, 1]),
        (&[0, 2, 3, 3], &[0, 2, 1]),
        (&[0, 2, 2, 4], &[0, 2, 1, 1]),
        (&[0, 2, 2, 3], &[0, 2, 1, 1]),
        (&[0, 2, 2], &[0, 2, 1]),
        (&[1, 2, 2, 3], &[0, 2, 1]),
    ];
    assert!(wrong.iter().all(|(offsets, columns)| reference.check(0..4, offsets, columns).is_err()));
    // The first edge comes again within the window, and so stays.
    assert_eq!(reference.expired(0, 2..5), [edge(0, 2)]);
    assert_eq!(reference.expired(1, 4..5), [edge(0, 2), edge(2, 1), edge(0, 0)]);
}

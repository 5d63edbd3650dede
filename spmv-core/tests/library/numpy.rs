//! NumPy's and SciPy's files, whole and damaged, and seeded mutations of every format.

#[path = "../../fuzz/src/checks.rs"]
#[allow(unreachable_pub)]
mod checks;

use spmv_core::io::{self, Reader};
use spmv_core::{Csr, Error, Extent};

type Arrays = Vec<(&'static str, Vec<u8>)>;

fn raw(dtype: &str, is_fortran: bool, shape: &str, bytes: &[u8]) -> Vec<u8> {
    let order = if is_fortran { "True" } else { "False" };
    let header = format!("{{'descr': '{dtype}', 'fortran_order': {order}, 'shape': ({shape}), }}\n");
    [b"\x93NUMPY\x01\0", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), bytes].concat()
}

fn shaped(is_fortran: bool, shape: &str, numbers: &[i64]) -> Vec<u8> {
    raw(
        "<i8",
        is_fortran,
        shape,
        &numbers.iter().flat_map(|number| number.to_le_bytes()).collect::<Vec<u8>>(),
    )
}

fn list(numbers: &[i64]) -> Vec<u8> {
    shaped(false, &format!("{},", numbers.len()), numbers)
}

fn sparse(format: &str, data: Vec<u8>, indices: &[(&'static str, Vec<u8>)]) -> Arrays {
    [
        &[("format", raw("|S3", false, "", format.as_bytes())), ("shape", list(&[2, 4])), ("data", data)],
        indices,
    ]
    .concat()
}

fn compressed(format: &str, data: Vec<u8>, indices: &[i64], indptr: &[i64]) -> Arrays {
    sparse(format, data, &[("indices", list(indices)), ("indptr", list(indptr))])
}

fn zip(arrays: &Arrays) -> Vec<u8> {
    checks::zip(arrays.iter().map(|(name, bytes)| (*name, &bytes[..])))
}

/// Each is [[1, 2, 0, 0], [3, 4, 0, 0]].
fn every_format() -> Vec<Arrays> {
    vec![
        compressed("csr", list(&[1, 2, 3, 4]), &[0, 1, 0, 1], &[0, 2, 4]),
        compressed("csr", list(&[2, 1, 3, 1, 3, 9]), &[1, 0, 1, 1, 0, 3], &[0, 2, 5]),
        compressed("csc", list(&[1, 3, 2, 4]), &[0, 1, 0, 1], &[0, 2, 4, 4, 4]),
        compressed("bsr", shaped(false, "1, 2, 2", &[1, 2, 3, 4]), &[0], &[0, 1]),
        compressed("bsr", shaped(true, "2, 1, 2", &[1, 3, 2, 4]), &[0, 0], &[0, 1, 2]),
        sparse("coo", list(&[4, 1, 2, 3]), &[("row", list(&[1, 0, 0, 1])), ("col", list(&[1, 0, 1, 0]))]),
        sparse("coo", list(&[4, 1, 2, 3]), &[("coords", shaped(false, "2, 4", &[1, 0, 0, 1, 1, 0, 1, 0]))]),
        sparse("dia", shaped(false, "3, 3", &[3, 9, 9, 1, 4, 9, 9, 2, 0]), &[("offsets", list(&[-1, 0, 1]))]),
        vec![("arr_0", shaped(true, "2, 4", &[1, 3, 2, 4, 0, 0, 0, 0]))],
    ]
}

#[test]
fn every_format_gives_the_matrix_and_its_extent() {
    let expected = Csr::from_triplets(2, 4, [(0, 0, 1.0), (0, 1, 2.0), (1, 0, 3.0), (1, 1, 4.0)]).unwrap();
    let file = tempfile::NamedTempFile::new().unwrap();
    for arrays in every_format() {
        std::fs::write(&file, zip(&arrays)).unwrap();
        assert_eq!(io::read_sparse(&file).unwrap().matrix, expected);
        assert_eq!(io::read_dense(&file).unwrap().as_slice(), [1.0, 2.0, 0.0, 0.0, 3.0, 4.0, 0.0, 0.0]);
        let Extent { rows, cols, entries } = io::read_extent(file.path()).unwrap().unwrap();
        assert!((rows, cols) == (2.0, 4.0) && (4.0..=9.0).contains(&entries));
    }
}

#[test]
fn every_real_dtype_is_read() {
    for (dtype, bytes, expected) in [
        ("|b1", &[1][..], 1.0),
        ("|i1", &[0xfe], -2.0),
        ("|u1", &[0xfe], 254.0),
        (">i2", &[0xff, 0xfe], -2.0),
        ("<u2", &[0, 1], 256.0),
        ("<i4", &(-2i32).to_le_bytes(), -2.0),
        (">u4", &u32::MAX.to_be_bytes(), 4294967295.0),
        ("<u8", &(1u64 << 63).to_le_bytes(), 2f64.powi(63)),
        ("<f2", &[0, 0xc1], -2.5),
        ("<f2", &[1, 0], 2f64.powi(-24)),
        (">f4", &2.5f32.to_be_bytes(), 2.5),
        (">f8", &0.1f64.to_be_bytes(), 0.1),
        ("<f16", &[0, 0, 0, 0, 0, 0, 0, 0xa0, 0, 0xc0, 1, 2, 3, 4, 5, 6], -2.5),
    ] {
        let file = Reader::new().dense_from("x.npy", &raw(dtype, false, "1,", bytes)[..]).unwrap();
        assert_eq!((file.matrix.as_slice(), file.is_vector), (&[expected][..], true), "{dtype}");
    }
    let pattern = zip(&compressed("csr", raw("|b1", false, "2,", &[1, 1]), &[3, 3], &[0, 2, 2]));
    let file = io::read_sparse_from("a.npz", &pattern[..]).unwrap();
    assert_eq!((file.matrix.view().values(), file.has_values), (&[1.0][..], false));
}

#[test]
fn damaged_and_lying_files_name_their_fault() {
    let good = &every_format()[0];
    let with = |name: &'static str, bytes: Vec<u8>| zip(&[&good[..], &[(name, bytes)]].concat());
    let mut flipped = zip(good);
    let value = flipped.windows(8).position(|bytes| bytes == 3i64.to_le_bytes()).unwrap();
    flipped[value] ^= 4;
    for (bytes, cause) in [
        (flipped, "checksum"),
        (zip(good)[..300].to_vec(), "cut short"),
        (zip(&good[..4].to_vec()), "`indptr` is missing"),
        (zip(&good[1..].to_vec()), "save_npz"),
        (with("format", raw("|S3", false, "", b"lil")), "must be csr"),
        (with("shape", list(&[2, 3_000_000_000])), "limit"),
        (with("shape", list(&[2, -4])), "whole number"),
        (with("shape", list(&[2, 2, 2])), "3 dimensions"),
        (with("shape", list(&[2_000_000_000, 4])), "call for 2000000001"),
        (with("indices", list(&[0, 1, 0, 4])), "4 is out of range"),
        (with("indices", list(&[0, -1, 0, 1])), "-1 is out of range"),
        (with("indptr", list(&[0, 4, 2])), "never fall"),
        (with("data", shaped(false, "2000000000,", &[1])), "ends before"),
        (with("data", raw("<c8", false, "4,", &[0; 32])), "complex"),
        (shaped(false, "2000000000, 2000000000", &[1]), "ends before"),
        (shaped(false, "99999999999, 99999999999", &[]), "limit"),
        (shaped(false, "1,", &[1, 2]), "goes on after"),
        (raw("|O", false, "", b""), "pickled"),
        (shaped(false, &"(".repeat(5000), &[]), "records"),
        (b"\x93NUMPY\x02\0\xff\xff\xff\xff".to_vec(), "limit"),
    ] {
        let message = io::read_sparse_from("a.npz", &bytes[..]).unwrap_err().to_string();
        assert!(message.starts_with("a.npz: ") && message.contains(cause), "{cause}: {message}");
    }
}

fn admit_small(Extent { rows, cols, entries }: Extent) -> spmv_core::Result<()> {
    if rows + cols + entries < 1e4 { Ok(()) } else { Err(Error::TooLarge(format!("{rows} rows"))) }
}

#[test]
fn every_format_shows_its_size_before_it_is_allocated() {
    let mut tall = every_format().swap_remove(5);
    tall[1].1 = list(&[2_000_000_000, 4]);
    let market = b"%%MatrixMarket matrix coordinate real general\n2000000000 1 0\n";
    for bytes in [&zip(&tall)[..], &shaped(false, "2000000000, 0", &[]), market, b"0 1\n1 1999999999\n"] {
        let error = Reader::new().with_admission(&admit_small).sparse_from("a", bytes).unwrap_err();
        assert_eq!(error.to_string(), "too large: 2000000000 rows");
    }
}

#[test]
fn mutated_files_are_refused_or_read_back_unchanged() {
    const ROUNDS: usize = 400;
    const SPLICED: &[u8] = b"0129 \t\n\r,;.\"#%{}-e\0\xff";
    let texts =
        |texts: &[&str]| texts.iter().map(|text| text.replace(" / ", "\n").into_bytes()).collect::<Vec<_>>();
    let lists = texts(&[
        "% sym positive / % 2 3 3 / 1 2 1 9 / 2 3 1 9",
        "# Undirected graph / # Nodes: 3 Edges: 2 / # from to / 0 1 / 1 2",
        "sep=; / Title / ;Source;Target;Type;Weight / 0;1;2;Undirected;2,5 / 1;2;0;Undirected;\"1\"",
        "3 2 / 1 2 / 2 1",
        "\ti\tj\tx / 1\t1\t2\t3",
        "0 1 {} / 1 2 {'weight': 2.5}",
        "% a / %%MatrixMarket matrix coordinate real symmetric / 2 2 2 / 1 1 5 / 2 1 7",
    ]);
    let tables = texts(&[",0,1 / 0,1.5,2 / 1,3,4", "1,5 / 2,5", "T / a;b / 1,5;2", "\"x\" / \"1\" 2"]);
    let mut arrays: Vec<Vec<u8>> = every_format()
        .iter()
        .map(|arrays| arrays.iter().flat_map(|(_, bytes)| bytes.clone()).collect())
        .collect();
    arrays.push(zip(&every_format()[0]));

    let mut state: u64 = 1;
    let mut below = |bound: usize| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 33) as usize % bound
    };
    type Check = fn(Reader<'_>, &[u8]) -> bool;
    let targets: [(Check, _); 3] =
        [(checks::check_list, lists), (checks::check_dense, tables), (checks::check_numpy, arrays)];
    for (check, seeds) in targets {
        let mut accepted: usize = 0;
        for _ in 0..ROUNDS {
            let mut bytes: Vec<u8> = seeds[below(seeds.len())].clone();
            for _ in 0..1 + below(3) {
                let (at, byte) = (below(bytes.len()), SPLICED[below(SPLICED.len())]);
                match below(5) {
                    0 => bytes.insert(at, byte),
                    1 => _ = bytes.remove(at),
                    2 => bytes[at] ^= 1 << below(8),
                    _ => bytes[at] = byte,
                }
            }
            accepted += usize::from(check(Reader::new().with_admission(&admit_small), &bytes));
        }
        assert!(0 < accepted && accepted < ROUNDS, "{accepted}");
    }
}

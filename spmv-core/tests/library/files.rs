//! Reading and writing files. In the texts, `MM` is the banner's start and ` / ` a line break.

use std::io::{Read, Write};
use std::path::PathBuf;

use spmv_core::generate::Generator;
use spmv_core::product::{Problem, reference};
use spmv_core::{Csr, Dense, DenseShape, Error, Layout, Result, io};

type Entries = Vec<(usize, usize, f64)>;

fn read_bytes(name: &str, bytes: &[u8]) -> Result<Entries> {
    Ok(io::read_sparse_from(name, bytes)?.matrix.view().entries().collect())
}

fn read(name: &str, text: &str) -> Result<Entries> {
    read_bytes(name, text.replace("MM", "%%MatrixMarket matrix").replace(" / ", "\n").as_bytes())
}

#[test]
fn every_form_of_matrix_market() {
    let symmetric = vec![(0, 0, 1.0), (0, 1, 2.0), (1, 0, 2.0), (1, 1, 3.0)];
    let skew = vec![(0, 1, -2.0), (1, 0, 2.0)];
    for (text, expected) in [
        ("MM coordinate real symmetric / 2 2 3 / 1 1 1 / 2 1 2 / 2 2 3", symmetric.clone()),
        ("MM coordinate integer symmetric / 2 2 3 / 1 1 1 / 1 2 2 / 2 2 3", symmetric.clone()),
        ("MM array real symmetric / 2 2 / 1 / 2 / 3", symmetric),
        ("MM coordinate real skew-symmetric / 2 2 1 / 2 1 2", skew.clone()),
        ("MM array real skew-symmetric / 2 2 / 2", skew),
        ("MM array real general / 2 2 / 1 / 0 / 3 / 4", vec![(0, 0, 1.0), (0, 1, 3.0), (1, 1, 4.0)]),
        ("MM coordinate pattern general / 2 3 1 / 2 3", vec![(1, 2, 1.0)]),
        ("MM coordinate real general / 1 1 2 / 1 1 2 / 1 1 3", vec![(0, 0, 5.0)]),
        (
            "MM array real general / 4 1 / .5 / -.25 / +3. / 1.5D+02",
            vec![(0, 0, 0.5), (1, 0, -0.25), (2, 0, 3.0), (3, 0, 150.0)],
        ),
        ("MM coordinate real general / 0 4 0", vec![]),
        ("MM coordinate unsigned-integer general / 1 1 1 / 1 1 2", vec![(0, 0, 2.0)]),
        ("MM coordinate float general / 1 1 1 / 1 1 2", vec![(0, 0, 2.0)]),
        (
            "% note / MM coordinate real symmetric / 3 3 2 / 1 1 5 / 3 2 7",
            vec![(0, 0, 5.0), (1, 2, 7.0), (2, 1, 7.0)],
        ),
        ("A title / # note / MM coordinate real general / 1 1 1 / 1 1 2", vec![(0, 0, 2.0)]),
    ] {
        assert_eq!(read("a.mtx", text).unwrap(), expected, "{text}");
        assert_eq!(read("no-extension", text).unwrap(), expected, "{text}");
    }
}

#[test]
fn files_as_people_save_them() {
    let text = "\r\n %matrixmarket MATRIX Coordinate Real General\r\n% caf\u{e9}\r\n\r\n2\t2  1 \r\n% between\r\n2 1 7";
    let utf16: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let latin1: Vec<u8> = text.chars().map(|character| character as u8).collect();
    let returns: String = text.replace("\r\n", "\r");
    for bytes in [text.as_bytes(), returns.as_bytes(), format!("\u{feff}{text}").as_bytes(), &utf16, &latin1]
    {
        assert_eq!(read_bytes("a.mtx", bytes).unwrap(), [(1, 0, 7.0)]);
    }
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(text.as_bytes()).unwrap();
    let gzip = gzip.finish().unwrap();
    assert_eq!(read_bytes("A.MTX.GZ", &gzip).unwrap(), [(1, 0, 7.0)]);
    assert!(read_bytes("a.mtx.gz", &gzip[..gzip.len() - 4]).is_err());
}

#[test]
fn edge_lists() {
    let file = io::read_sparse_from("a.txt", &b"# c\r\n0\t2\r\n"[..]).unwrap();
    assert_eq!((file.matrix, file.has_values), (Csr::from_triplets(3, 3, [(0, 2, 1.0)]).unwrap(), false));
    for text in [
        "0 1 2.5",
        "source,target,weight / 0, 1, 2.5",
        "\"from\";\"to\";\"w\" / 0;1;2.5",
        "% c / 0 1 2 / 0 1 .5",
        "Source_id,Target_id,Weight, / 0,1,2.5, / ,,,",
        ",, / 0,1,2.5",
        "0.0,1.0,2.5",
        "0.000000000000000000e+00 1.000000000000000000e+00 2.500000000000000000e+00",
    ] {
        assert_eq!(read("a.txt", text).unwrap(), [(0, 1, 2.5)], "{text}");
    }
    assert_eq!(io::read_sparse_from("a.edgelist", &b"5 1\n0 1\n"[..]).unwrap().matrix.rows(), 5);
}

#[test]
fn faults_name_their_line_and_cause() {
    for (name, text, line, cause) in [
        ("a.mtx", "2 2 1 / 1 1 1", 1, "expected the banner"),
        ("a.mtx", "MM coordinate complex general / 1 1 0", 1, "complex"),
        ("a.mtx", "MM coordinate real general", 1, "ends before"),
        ("a.mtx", "MM coordinate real general / 2 2 2000000000 / 1 1 1", 3, "after 1 of the 2000000000"),
        ("a.mtx", "MM array real general / 2000000000 2000000000 / 1", 3, "after 1 of the"),
        ("a.mtx", "MM coordinate real general / 3000000000 2 0", 2, "limit"),
        ("a.mtx", "MM coordinate real general / 2 2 1 / 1 1 1 / 2 2 2", 4, "more entries"),
        ("a.mtx", "MM coordinate real general / 2 2 1 /  / 0 1 1", 4, "counts from 1"),
        ("a.mtx", "MM coordinate real general / 2 2 1 / 1 3 1", 3, "column 3 is out of range"),
        ("a.mtx", "MM coordinate real general / 2 2 1 / 1 1", 3, "ROW COLUMN VALUE"),
        ("a.mtx", "MM coordinate real general / 2 2 1 / 1 1 1 5", 3, "ROW COLUMN VALUE"),
        ("a.mtx", "MM coordinate real general / 2 2 1 / 1 1 1,5", 3, "comma"),
        ("a.mtx", "MM coordinate real general / 2 2 1 / 1 1 1e999", 3, "beyond the range"),
        ("a.mtx", "MM coordinate real symmetric / 2 3 0", 2, "square"),
        ("a.mtx", "MM coordinate real symmetric / 2 2 2 / 1 2 1 / 2 1 1", 4, "in both"),
        ("a.mtx", "MM coordinate real skew-symmetric / 2 2 1 / 1 1 1", 3, "diagonal"),
        ("a.txt", "0 1 / 1 -2", 2, "whole number"),
        ("a.txt", "0 1 / 1 2 3", 2, "SOURCE TARGET"),
        ("a.txt", "0 1 2,5", 1, "comma"),
        ("a.txt", "0 1.5", 1, "whole number"),
        ("a.txt", "0 1.000", 1, "thousands"),
        ("a.txt", "0 1.23457e+06", 1, "rounded"),
        ("a.txt", "0 3000000000", 1, "limit"),
        ("a.txt", "a b / 7 0 1", 2, "3 columns, and 2 names"),
        ("a.txt", "# nothing", 1, "neither"),
        ("a.edgelist", "2 1 / 0 2", 2, "out of range"),
        ("a.edgelist", "2 2 / 0 1", 2, "declares 2"),
        ("a.txt", &"1".repeat(2 << 20), 1, "longer than"),
    ] {
        let message = read(name, text).unwrap_err().to_string();
        assert!(
            message.starts_with(&format!("{name}: line {line}: ")) && message.contains(cause),
            "{message}"
        );
    }
}

#[test]
fn other_formats_are_named_with_a_way_out() {
    for (name, bytes, cause) in [
        ("a", &b"MATLAB 5.0 MAT-file, Platform"[..], "scipy.io.loadmat"),
        ("a.mat", b"\0\0\0\0\x02\0\0\0", "MATLAB"),
        ("a.rua", b"Title      KEY\n5 1 1 3 0\nRUA 3 3 4 0\n", "Harwell-Boeing"),
        ("a.mtx.bz2", b"BZh91AY", "bunzip2"),
        ("a.mtx.xz", b"\xfd7zXZ\0", "unxz"),
        ("a.zip", b"PK\x05\x06\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0", "unzip"),
        ("a.txt", b"*Vertices 2\n*Edges\n1 2\n", "Pajek"),
        ("a.mtx", b"<!DOCTYPE html>", "web page"),
        ("a.txt", b"0\0 \x001\0", "UTF-16"),
    ] {
        let message = read_bytes(name, bytes).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn dense_tables() {
    let read = |text: &str| io::Reader::new().dense_from("x.csv", text.replace(" / ", "\n").as_bytes());
    let columns = [
        "1.5 / -2",
        "x / 1.5 / -2",
        "My vector / 1.5 / -2",
        ",0 / 0,1.5 / 1,-2",
        "\"x\" / \"1\" 1.5 / \"2\" -2",
        "sep=; / 1,5 / -2",
    ];
    let pairs = [
        "# a b / 1.5e0 3 / -2 4",
        "a,b / 1.5,3 / -2,4",
        "who,a,b,note / p,1.5,3,checked / q,-2,4,",
        "a;b / 1,5;3 / -2;4",
        "1,5\t3 / -2\t4",
        "\ta\tb / 0\t1.5\t3 / 1\t-2\t4",
    ];
    for (texts, expected) in [(&columns[..], &[1.5, -2.0][..]), (&pairs, &[1.5, 3.0, -2.0, 4.0])] {
        for text in texts {
            let matrix = read(text).unwrap().matrix;
            assert_eq!((matrix.shape().rows(), matrix.as_slice()), (2, expected), "{text}");
        }
    }
    assert!(read("1,5 / 2,5").unwrap().reading.description.contains("if the commas are decimal"));
    for (text, cause) in [
        ("NA / 1", "line 1: the value `NA`"),
        ("1 / #N/A / 2", "line 2: the value `#N/A`"),
        ("1 2 3 / 4 5", "line 2: this row's length is 2"),
        ("1,5 / 2", "if the commas are decimal"),
        ("1,5 / 2,05", "one column or two"),
        ("x / 1,5 / 2,5", "one column or two"),
    ] {
        let message = read(text).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn a_file_of_many_blocks_keeps_its_order_and_its_line_numbers() {
    const COUNT: usize = 150_000;
    // Each position comes thrice, and the sum depends on the order.
    let entry = |at: usize| {
        (at % 50_000 * 7919 % 50_000, at % 50_000 % 3, [1e16, 1.0, -1e16][at / 50_000] + at as f64)
    };
    let line = |(row, column, value): (usize, usize, f64)| {
        format!("{} {} {value:e}\r\n% c\r\n", row + 1, column + 1)
    };
    let body: String = (0..COUNT).map(entry).map(line).collect();
    let file = |symmetry: &str, count: usize, end: &str| {
        read("a.mtx", &format!("MM coordinate real {symmetry} / 50000 50000 {count} / {body}{end}"))
    };
    let mut expected = std::collections::BTreeMap::new();
    (0..COUNT)
        .map(entry)
        .for_each(|(row, column, value)| *expected.entry((row, column)).or_insert(0.0) += value);
    let expected: Entries = expected.into_iter().map(|((row, column), value)| (row, column, value)).collect();
    assert!(file("general", COUNT, "").unwrap() == expected);
    for (count, end, line, cause) in [
        (COUNT + 1, "1 1 x", 2 * COUNT + 3, "not a number"),
        (COUNT + 2, "1 1 1", 2 * COUNT + 3, "ends after"),
        (100_000, "1 1 x", 200_003, "more entries"),
        (COUNT + 2, "% a\r1 1 1", 2 * COUNT + 3, "carriage return"),
    ] {
        let message = file("general", count, end).unwrap_err().to_string();
        assert!(message.contains(&format!("line {line}: ")) && message.contains(cause), "{message}");
    }
}

#[test]
fn text_without_end_is_refused() {
    struct Endless(Vec<u8>, usize);
    impl Read for Endless {
        fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
            (&self.0[self.1 % self.0.len()..]).read(buffer).inspect(|length| self.1 += length)
        }
    }
    for (start, repeated) in [("", "% comment"), ("0 1\n", ""), ("", "0 1")] {
        let endless = Endless(format!("{repeated:4000}\n").repeat(50).into(), 0);
        let message = io::read_sparse_from("a", start.as_bytes().chain(endless)).unwrap_err().to_string();
        assert!(message.contains("past the limit of 64 MiB"), "{message}");
    }
}

#[test]
fn a_suitesparse_archive_gives_its_matrix() {
    let archive = |members: &[(&str, &str)]| {
        let mut archive = tar::Builder::new(flate2::write::GzEncoder::new(Vec::new(), Default::default()));
        for (name, entry) in members {
            let (text, mut header) = (
                format!("%%MatrixMarket matrix coordinate real general\n1 1 1\n{entry}"),
                tar::Header::new_gnu(),
            );
            header.set_size(text.len() as u64);
            archive.append_data(&mut header, name, text.as_bytes()).unwrap();
        }
        archive.into_inner().unwrap().finish().unwrap()
    };
    let mut good =
        archive(&[("m/m_b.mtx", "1 1 1"), ("m/._m.mtx", ""), ("./m/m.mtx", "1 1 2"), ("m/m_x.mtx", "")]);
    for name in ["m.tar.gz", "renamed (1).TGZ"] {
        assert_eq!(read_bytes(name, &good).unwrap(), [(0, 0, 2.0)]);
    }
    let message = |bytes: &[u8]| read_bytes("m.tar.gz", bytes).unwrap_err().to_string();
    assert!(message(&archive(&[("m/m.mtx", "1 1 x")])).starts_with("m.tar.gz/m/m.mtx: line 3: "));
    assert!(message(&archive(&[("m/m_b.mtx", "1 1 1")])).contains("no NAME/NAME.mtx"));
    *good.iter_mut().nth_back(5).unwrap() ^= 1;
    assert!(message(&good).contains("checksum"));
}

#[test]
fn what_is_written_reads_back_bit_for_bit() {
    let mut matrix = "random:40:5".parse::<Generator>().unwrap().generate().unwrap();
    matrix.values_mut()[..4].copy_from_slice(&[5e-324, f64::MAX, f64::NEG_INFINITY, 0.0]);
    let mut text = Vec::new();
    io::write_sparse(&mut text, matrix.view()).unwrap();
    assert_eq!(io::read_sparse_from("a.mtx", &text[..]).unwrap().matrix, matrix);

    let dense = Dense::from_fn(DenseShape::new(3, 2, Layout::RowMajor), |row, column| {
        row as f64 / 3.0 - column as f64
    })
    .unwrap();
    let file = tempfile::NamedTempFile::new().unwrap();
    io::write_dense(&file, dense.view()).unwrap();
    assert_eq!(io::read_dense(file.path()).unwrap().as_slice(), dense.as_slice());

    std::fs::write(&file, "%%MatrixMarket matrix array real general\n1 1\n-0.0\n").unwrap();
    assert!(io::read_dense(file.path()).unwrap().as_slice()[0].is_sign_negative());
}

#[test]
#[ignore = "needs SPMV_TEST_DATA"]
fn real_data_gives_the_values_that_scipy_does() {
    let data = PathBuf::from(std::env::var_os("SPMV_TEST_DATA").expect("SPMV_TEST_DATA is not set"));
    for folder in [data.join("real"), data.join("large"), data.join("format")] {
        let table = std::fs::read_to_string(folder.join("expected.tsv")).unwrap();
        assert!(table.lines().count() > 1);
        for line in table.lines().skip(1) {
            let [name, verdict, numbers @ ..] = &line.split('\t').collect::<Vec<_>>()[..] else {
                panic!("{line}")
            };
            let expected: Vec<f64> = numbers.iter().filter_map(|number| number.parse().ok()).collect();
            match (*verdict, io::read_sparse(folder.join(name))) {
                ("invalid" | "complex", Err(Error::File { line: Some(_), .. })) => {}
                ("unclear", Err(Error::File { line: Some(_), .. })) if name.contains("too_many") => {}
                ("ok" | "unclear", Ok(file)) => assert!(agrees(&file.matrix, &expected), "{name}"),
                (_, outcome) => panic!("{name} is {verdict}, and gave {outcome:?}"),
            }
        }
    }
}

/// `expected` is empty, or rows, columns, entries, and the plain and absolute sums of a product.
fn agrees(matrix: &Csr<f64>, expected: &[f64]) -> bool {
    let x: Vec<f64> = (0..matrix.cols()).map(|column| 1.0 + (column % 7) as f64 / 8.0).collect();
    let mut y = vec![0.0; matrix.rows()];
    reference(matrix.view(), &Problem::new(1), 1.0, &x, 0.0, &mut y).unwrap();
    let sizes = [matrix.rows(), matrix.cols(), matrix.nnz()].map(|size| size as f64);
    let sums = [y.iter().sum::<f64>(), y.iter().map(|element| element.abs()).sum()];
    let is_close = |(sum, wanted): (&f64, &f64)| {
        if wanted.is_finite() {
            (sum - wanted).abs() <= 1e-11 * expected[4]
        } else {
            sum.to_string() == wanted.to_string()
        }
    };
    expected.is_empty() || sizes == expected[..3] && sums.iter().zip(&expected[3..]).all(is_close)
}

//! Edge lists as other programs write them. In the texts, ` / ` is a line break.

use spmv_core::graph::edge;
use spmv_core::io::{Ids, MatrixFile, Reader};

fn read(name: &str, ids: Ids, text: &str) -> spmv_core::Result<MatrixFile> {
    Reader::new().with_ids(ids).sparse_from(name, text.replace(" / ", "\n").as_bytes())
}

#[track_caller]
fn assert_row_sums(name: &str, ids: Ids, text: &str, expected: &[f64]) {
    let matrix = read(name, ids, text).unwrap_or_else(|error| panic!("{text}: {error}")).matrix;
    let sums: Vec<f64> = (0..matrix.rows()).map(|row| matrix.view().row(row).1.iter().sum()).collect();
    assert_eq!(sums, expected, "{text}");
}

#[test]
fn columns_go_by_their_names() {
    for (text, expected) in [
        ("col,row,value / 1,0,5 / 2,0,7", &[12.0, 0.0, 0.0][..]),
        ("cols,rows,vals / 1,0,5", &[5.0, 0.0]),
        ("# col row value / 1 0 5", &[5.0, 0.0]),
        ("# ToNodeId\tFromNodeId\tSign / 1\t0\t-1", &[-1.0, 0.0]),
        ("# source to target / 0 1 5", &[5.0, 0.0]),
        ("weight,Target Node,Source Node / 2,1,0", &[2.0, 0.0]),
        ("source,target,timestamp / 0,1,1100000000 / 1,2,1100000050", &[1.0, 1.0, 0.0]),
        ("source,target,edge_type,flow / 0,1,7,3", &[3.0, 0.0]),
        ("userId,movieId,rating,timestamp / 0,1,3.5,99", &[3.5, 0.0]),
        ("id,from,to / 7,0,1", &[1.0, 0.0]),
        ("Source,Target,Weight,Type / 0,1,2,Directed", &[2.0, 0.0]),
        (
            "Source,Target,Type,Id,Label,Weight / 0,1,Undirected,0,,2 / 1,2,Undirected,1,\"a, b\",1",
            &[2.0, 3.0, 1.0],
        ),
        ("source,target,weight / 0,1, / 1,0,", &[1.0, 1.0]),
    ] {
        assert_row_sums("a.csv", Ids::AsStated, text, expected);
    }
}

#[test]
fn an_index_column_is_left_out() {
    for text in [
        ",source,target / 0,3,4 / 1,4,5",
        "\tsource\ttarget / 0\t3\t4 / 1\t4\t5",
        ",0,1 / 0,3,4 / 1,4,5",
        ",0,1,2 / 0,3,4,1.0 / 1,4,5,1.0",
        "Unnamed: 0,p,q / 0,3,4 / 1,4,5",
        "\"\",\"V1\",\"V2\" / \"1\",3,4 / \"2\",4,5",
        "\"from\" \"to\" / \"1\" 3 4 / \"2\" 4 5",
    ] {
        assert_row_sums("a.csv", Ids::AsStated, text, &[0.0, 0.0, 0.0, 1.0, 1.0, 0.0]);
    }
}

#[test]
fn a_spreadsheet_gives_the_clean_result() {
    for text in [
        "0 1 2.5\r1 0 3\r",
        "sep=; / source;target;weight / 0;1;2,5 / 1;0;3",
        "von;nach;Gewicht / 0;1;2,500 / ;; / 1;0;3",
        "Source\tTarget\tLabel\tWeight / 0\t1\t\t2,5 / 1\t0\ta b\t3",
        "0,1,\"2,5\" / 1,0,3",
        "Links of 2024,, / ,, / source,target,weight / 0,1,2.5 / 1,0,3",
        "The links of a site / 0 1 2.5 / 1 0 3",
        ",0,1,2.5 / ,1,0,3",
    ] {
        assert_row_sums("a.csv", Ids::AsStated, text, &[2.5, 3.0]);
    }
}

#[test]
fn commas_give_what_blanks_do() {
    let blanks: String =
        (0..100).map(|at| format!("{} {} {at}.5e-1\r\n", at * 7919 % 1000, at * at)).collect();
    let matrix = |text: &str| read("a", Ids::AsStated, text).map(|file| file.matrix);
    for separator in [",", ", ", ";"] {
        assert_eq!(matrix(&blanks.replace(' ', separator)).unwrap(), matrix(&blanks).unwrap());
    }
    assert!(matrix("0,1,2 / 1,2,3,5 / 1000,1000,1").unwrap_err().to_string().contains("line 2"));
}

#[test]
fn headers_are_honoured() {
    for (text, expected) in [
        ("# Undirected graph: g.txt / 0 1 / 1 2", &[1.0, 2.0, 1.0][..]),
        ("A title / # Undirected graph: g.txt / 0 1 / 1 2", &[1.0, 2.0, 1.0]),
        ("# Undirected graph / 0 1 / 1 0 / 1 2 / 2 2", &[1.0, 2.0, 2.0]),
        ("# Directed graph: g.txt / # undirected edges / 0 1", &[1.0, 0.0]),
        ("# Nodes: 3 Edges: 1 / 0 1", &[1.0, 0.0, 0.0]),
        ("# Nodes: 3 Edges: 9 / 0 1", &[1.0, 0.0]),
        ("% sym unweighted / % 2 3 3 / 1 2 / 2 3", &[1.0, 2.0, 1.0]),
        ("% sym posweighted / 1 2 5 / 2 1 5 / 2 3 1", &[5.0, 6.0, 1.0]),
        ("% sym positive / 1 2 1 100 / 2 1 1 200 / 2 3 1 300", &[2.0, 3.0, 1.0]),
        ("% asym signed / % 1 3 3 / 1 2 -1 1100000000", &[-1.0, 0.0, 0.0]),
        ("% bip unweighted / % 2 2 4 / 1 1 1 100 / 2 3 1 200", &[1.0, 1.0]),
        ("# name: A / # type: sparse matrix / # nnz: 1 / # rows: 2 / # columns: 3 / 1 3 4", &[4.0, 0.0]),
    ] {
        assert_row_sums("a.txt", Ids::AsStated, text, expected);
    }
    let bipartite = read("a", Ids::AsStated, "% bip unweighted / % 1 2 4 / 1 3 1 100").unwrap();
    assert_eq!((bipartite.matrix.cols(), bipartite.has_values), (4, false));

    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "% sym unweighted\n3 1\n2 2\n").unwrap();
    assert_eq!(spmv_core::io::read_edges(&file).unwrap().edges, [edge(2, 0), edge(0, 2), edge(1, 1)]);
}

#[test]
fn an_edgelist_may_have_a_line_of_counts_or_come_from_networkx() {
    for (text, expected) in [
        ("3 1 / 0 1", &[1.0, 0.0, 0.0][..]),
        ("3 1 / 0 1 2.5", &[2.5, 0.0, 0.0]),
        ("2 0", &[0.0, 0.0]),
        ("0 1 / 1 2", &[1.0, 1.0, 0.0]),
        ("1 2 / 2 3 / 3 1", &[0.0, 1.0, 1.0, 1.0]),
        ("2 0 / 2 1", &[0.0, 0.0, 2.0]),
        ("0 1 {} / 1 2 {'weight': 2.5}", &[1.0, 2.5, 0.0]),
        ("0,1,{'a': {'weight': 9}, 'b': ', weight: 8', 'weight': np.float64(2.5)}", &[2.5, 0.0]),
    ] {
        assert_row_sums("g.edgelist", Ids::AsStated, text, expected);
    }
}

#[test]
fn a_list_counts_from_one_only_when_asked() {
    let triplets = "1 1 2 / 1 3 4 / 2 2 3";
    assert_row_sums("a.txt", Ids::AsStated, triplets, &[0.0, 6.0, 3.0, 0.0]);
    assert_row_sums("a.txt", Ids::FromOne, triplets, &[6.0, 3.0, 0.0]);
    assert_row_sums("a.txt", Ids::Triplets, triplets, &[6.0, 3.0]);
    for (text, may) in [(triplets, true), ("1 0", false), ("% asym unweighted / 2 3", false)] {
        assert_eq!(read("a.txt", Ids::AsStated, text).unwrap().reading.may_count_from_one, may, "{text}");
    }
    let refusal = |text: &str| read("a.txt", Ids::FromOne, text).unwrap_err().to_string();
    assert!(refusal("1 2 / 0 1").contains("line 2: an id is 0"));
    assert!(refusal("%%MatrixMarket matrix coordinate real general / 1 1 0").contains("only an edge list"));
}

#[test]
fn what_is_ambiguous_or_faulty_names_its_cause() {
    for (name, text, cause) in [
        ("s.mm", "3 3 2 / 1 1 5 / 2 3 7", "looks like a size line"),
        ("s.txt", "% rows cols nnz / 3 3 2 / 1 1 5 / 2 3 7", "line 2: the first line looks like a size line"),
        ("s.txt", "3 3 2 / 1 1 / 2 3", "looks like a size line"),
        ("s.txt", "3 2 / 0 1 / 1 2", "looks like a size line"),
        ("a.csv", "source,target / 0,1 / #N/A,2 / 2,0", "line 3: the vertex `#N/A`"),
        ("a.csv", "#BEZUG!;2 / 2;0", "line 1: the vertex `#BEZUG!`"),
        ("a.csv", "a,b / alice,bob / 0,1", "line 2: the vertex `alice`"),
        ("a.txt", "x 1 / 0 1", "line 1: the vertex `x`"),
        ("a.csv", "0,1,2,3", "there are 4 columns"),
        ("a.csv", "source,target,cost,flow / 0,1,2,3", "line 1: `cost` and `flow` could each be the weight"),
        ("a.csv", "foo,source,target / 7,0,1", "`foo` may or may not be the weight"),
        ("a.csv", "source,target,weight / 0,1, / 1,2,3", "line 2: a value is missing"),
        ("a.csv", "0;1;2,5 / 1;2;1.234", "line 2: the value `1.234` has a point"),
        ("a.csv", "0,1,\"1,234\"", "has a comma"),
        ("a.csv", "Source,Target,Type / 0,1,Directed / 1,2,Undirected", "line 3: this edge is `Undirected`"),
        ("a.txt", "% sym unweighted / 0 1", "line 2: an id is 0"),
        ("a.txt", "# Undirected graph / 0 1 2 / 1 0 3", "the edge 0 1 both ways, with the weights 2 and 3"),
    ] {
        let message = read(name, Ids::AsStated, text).map(|file| file.reading).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

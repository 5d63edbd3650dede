//! Reads directed edge lists: a source, a target and perhaps a weight on each line, counted from 0.

use super::MatrixFile;
use super::lines::Lines;
use crate::Result;
use crate::csr::{Triplet, assemble};
use crate::graph::{Edge, Stream, edge};
use crate::memory::{reserve, within_limit};

/// A file's edges, in its order.
struct Listed<E> {
    vertices: usize,
    edges: Vec<E>,
    has_values: bool,
}

pub(super) fn read(lines: &mut Lines<'_>) -> Result<MatrixFile> {
    let Listed { vertices, edges, has_values }: Listed<Triplet<f64>> = list(lines, |triplet| triplet)?;
    let matrix = assemble(vertices, vertices, edges).map_err(|error| lines.file_error(error))?;
    Ok(MatrixFile { matrix, has_values })
}

pub(super) fn read_stream(lines: &mut Lines<'_>) -> Result<Stream> {
    let Listed { vertices, edges, .. }: Listed<Edge> =
        list(lines, |(source, target, _)| edge(source, target))?;
    Ok(Stream { vertices, edges })
}

fn list<E>(lines: &mut Lines<'_>, keep: impl Fn(Triplet<f64>) -> E) -> Result<Listed<E>> {
    let mut more = !lines.is_comment() || lines.advance_to_data()?;
    // The first line may declare the sizes or name the columns.
    let mut declared: Option<(usize, usize)> = None;
    if more && lines.is_named("edgelist") {
        let [vertices, edges, _] = lines.fields(split(lines.text()), &["VERTICES", "EDGES"])?;
        declared = Some((lines.count(vertices, "vertex count")?, lines.count(edges, "edge count")?));
        more = lines.advance_to_data()?;
    } else if more && split(lines.text()).all(|field| field.starts_with(char::is_alphabetic)) {
        more = lines.advance_to_data()?;
    }
    if !more && declared.is_none() {
        return Err(lines.error("found neither a Matrix Market banner nor an edge"));
    }

    let has_values = split(lines.text()).count() == 3;
    let names = &["SOURCE", "TARGET", "WEIGHT"][..2 + usize::from(has_values)];
    let mut edges: Vec<E> = Vec::new();
    let mut vertices = declared.map_or(0, |(vertices, _)| vertices);
    while more {
        let [source, target, weight] = lines.fields(split(lines.text()), names)?;
        let (source, target) = (lines.count(source, "vertex")?, lines.count(target, "vertex")?);
        let highest = source.max(target);
        if declared.is_some() && highest >= vertices {
            return Err(lines
                .error(format!("the vertex {highest} is out of range: the first line declares {vertices}")));
        }
        vertices = within_limit(vertices.max(highest + 1) as u128, "vertices")
            .map_err(|error| lines.error(error))?;
        reserve(&mut edges, 1).map_err(|error| lines.error(error))?;
        edges.push(keep((source as u32, target as u32, if has_values { lines.value(weight)? } else { 1.0 })));
        more = lines.advance_to_data()?;
    }
    if let Some((_, count)) = declared.filter(|&(_, count)| count != edges.len()) {
        return Err(
            lines.error(format!("there are {} edges, and the first line declares {count}", edges.len()))
        );
    }
    Ok(Listed { vertices, edges, has_values })
}

/// Splits at the kind of separator that follows the first field, so that the comma in `0 1 2,5` stays
/// inside its field and is reported.
fn split(line: &str) -> impl Iterator<Item = &str> {
    let after_first = line.trim_start_matches(|character: char| !matches!(character, ',' | ';' | ' ' | '\t'));
    let separator =
        after_first.trim_start().chars().next().filter(|character| matches!(character, ',' | ';'));
    line.split(move |character: char| {
        separator.map_or(character.is_whitespace(), |separator| character == separator)
    })
    .filter(move |field| separator.is_some() || !field.is_empty())
    .map(|field| field.trim().trim_matches('"'))
}

//! Reads directed edge lists: a source, a target and perhaps a weight on each line, counted from 0.

use super::container::is_named;
use super::line::{Line, quoted};
use super::lines::{Lines, Syntax};
use super::{MatrixFile, plain};
use crate::csr::{Triplet, assemble};
use crate::graph::{Edge, Stream, edge};
use crate::memory::{reserve, within_limit};
use crate::{MAX_SIZE, Result};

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
    let declared: Option<(usize, usize)> = read_header(lines)?;
    let has_values: bool = split(lines.current().text).count() == 3;
    let (mut edges, mut vertices): (Vec<E>, usize) =
        (Vec::new(), declared.map_or(0, |(vertices, _)| vertices));
    let take = |triplet @ (source, target, _): Triplet<f64>| {
        let highest: usize = source.max(target) as usize;
        if highest >= vertices {
            if declared.is_some() {
                return Err(format!(
                    "the vertex {highest} is out of range: the first line declares {vertices}"
                ));
            }
            vertices = within_limit(highest as u128 + 1, "vertices").map_err(|error| error.to_string())?;
        }
        reserve(&mut edges, 1).map(|()| edges.push(keep(triplet))).map_err(|error| error.to_string())
    };
    lines.for_each_entry(&Edges { has_values }, take)?;
    if let Some((_, count)) = declared.filter(|&(_, count)| count != edges.len()) {
        let cause: String = format!("there are {} edges, and the first line declares {count}", edges.len());
        return Err(lines.current().error(cause));
    }
    Ok(Listed { vertices, edges, has_values })
}

/// Moves to the first edge, past a line that names the columns or declares the vertices and edges.
fn read_header(lines: &mut Lines<'_>) -> Result<Option<(usize, usize)>> {
    let has_more: bool = lines.current().is_data() || lines.advance_to_data()?;
    let line: Line<'_> = lines.current();
    if has_more && is_named(lines.path(), "edgelist") {
        let [vertices, edges, _]: [&str; 3] = line.fields(split(line.text), &["VERTICES", "EDGES"])?;
        let declared: (usize, usize) =
            (line.count(vertices, "vertex count")?, line.count(edges, "edge count")?);
        return lines.advance_to_data().map(|_| Some(declared));
    }
    let has_names: bool = has_more && split(line.text).all(|field| field.starts_with(char::is_alphabetic));
    let names: Option<usize> = has_names.then(|| count_names(line)).transpose()?;
    if !has_more || has_names && !lines.advance_to_data()? {
        return Err(lines.current().error("found neither a Matrix Market banner nor an edge"));
    }
    let fields: usize = split(lines.current().text).count();
    match names.filter(|&names| names < fields) {
        Some(names) => Err(lines.current().error(format!("there are {fields} columns, and {names} names"))),
        None => Ok(None),
    }
}

/// Columns go by their place, so a name that says otherwise is refused.
fn count_names(line: Line<'_>) -> Result<usize> {
    const USUAL: [&[&str]; 3] =
        [&["source", "src", "from"], &["target", "dst", "dest", "destination", "to"], &["weight", "value"]];
    for (place, name) in split(line.text).enumerate() {
        let word: String = name.split(['_', ' ']).next().unwrap_or(name).to_lowercase();
        if USUAL.iter().position(|names| names.contains(&word.as_str())).is_some_and(|usual| usual != place) {
            let (name, column): (String, usize) = (quoted(name), place + 1);
            return Err(
                line.error(format!("{name} is column {column}; the order must be source, target, weight"))
            );
        }
    }
    Ok(split(line.text).count())
}

/// NumPy and pandas write ids as floats when the weights are. `1.000` could be a thousand, and `1.23457e+06` has lost a
/// digit, so those stay errors.
fn vertex(line: Line<'_>, field: &str) -> Result<u32> {
    if let Some(id) = field.parse::<u32>().ok().filter(|&id| id as usize <= MAX_SIZE) {
        return Ok(id);
    }
    let (mantissa, exponent): (&str, &str) = field.split_once(['e', 'E']).unwrap_or((field, ""));
    let decimals: usize = mantissa.split_once('.').map_or(0, |(_, decimals)| decimals.len());
    let is_exact: bool = exponent.parse().map_or(decimals != 3, |exponent: usize| exponent <= decimals);
    match field.parse::<f64>() {
        Ok(id) if is_exact && id == f64::from(id as u32) && id <= MAX_SIZE as f64 => Ok(id as u32),
        Ok(id) if !is_exact && id >= 0.0 && id.fract() == 0.0 => Err(line.error(format!(
            "the vertex {} may be rounded or have a thousands separator; write it in plain digits",
            quoted(field)
        ))),
        _ => line.count(field, "vertex").map(|id| id as u32),
    }
}

struct Edges {
    has_values: bool,
}

impl Syntax for Edges {
    #[inline(always)]
    fn plain<'t>(&self, text: &'t [u8]) -> Option<(Triplet<f64>, &'t [u8])> {
        plain::entry(text, self.has_values)
    }

    fn parse(&self, line: Line<'_>) -> Result<Triplet<f64>> {
        let names: &[&str] = &["SOURCE", "TARGET", "WEIGHT"][..2 + usize::from(self.has_values)];
        let [source, target, weight]: [&str; 3] = line.fields(split(line.text), names)?;
        Ok((
            vertex(line, source)?,
            vertex(line, target)?,
            if self.has_values { line.value(weight)? } else { 1.0 },
        ))
    }
}

/// Splits at the kind of separator that follows the first field, so that the comma in `0 1 2,5` stays
/// inside its field and is reported.
fn split(line: &str) -> impl Iterator<Item = &str> {
    let after_first = line.trim_start_matches(|character: char| !matches!(character, ',' | ';' | ' ' | '\t'));
    let separator =
        after_first.trim_start().chars().next().filter(|character| matches!(character, ',' | ';'));
    line.trim_end_matches([',', ';'])
        .split(move |character: char| {
            separator.map_or(character.is_whitespace(), |separator| character == separator)
        })
        .filter(move |field| separator.is_some() || !field.is_empty())
        .map(|field| field.trim().trim_matches('"'))
}

//! Tables and text that plain LaTeX takes, without any package.

use super::grid::{Cell, Grid};
use crate::store::PAPER_MARK;

/// So many columns of matrices fit across a page.
const ACROSS: usize = 5;

pub(super) fn paragraph(text: &str) -> String {
    format!("% {PAPER_MARK}\n{}\n", escape(text))
}

/// They do not float, since a collection has more of them than LaTeX can hold.
pub(super) fn tables(grids: &[Grid]) -> String {
    let mut text: String = format!("% {PAPER_MARK}\n");
    for grid in grids {
        let titles: Vec<&str> = grid.matrices.iter().map(String::as_str).chain(["Geom. mean"]).collect();
        text += &format!("\n\\noindent {}. The fastest is in bold.\n", escape(&grid.caption()));
        for (block, titles) in titles.chunks(ACROSS).enumerate() {
            text += &format!(
                "\\begin{{center}}\\small\n\\begin{{tabular}}{{l{}}}\n\\hline\n",
                "r".repeat(titles.len())
            );
            text += &line("Kernel", titles.iter().map(|title| escape(title)));
            text += "\\hline\n";
            for row in &grid.rows {
                text += &line(&row.kernel, row.with_mean().skip(block * ACROSS).take(ACROSS).map(cell));
            }
            text += "\\hline\n\\end{tabular}\n\\end{center}\n";
        }
    }
    text
}

/// The braces keep a name that starts with `[` or `*` from being read as part of the line break before it.
fn line(first: &str, rest: impl Iterator<Item = String>) -> String {
    format!("{{{}}} & {} \\\\\n", escape(first), rest.collect::<Vec<String>>().join(" & "))
}

fn cell(cell: &Cell) -> String {
    if cell.is_winner { format!("\\textbf{{{}}}", escape(&cell.text)) } else { escape(&cell.text) }
}

fn escape(text: &str) -> String {
    let escape = |character: char| match character {
        '#' | '$' | '%' | '&' | '_' | '{' | '}' => format!("\\{character}"),
        '\\' => "\\textbackslash{}".into(),
        '~' => "\\textasciitilde{}".into(),
        '^' => "\\textasciicircum{}".into(),
        '<' => "\\textless{}".into(),
        '>' => "\\textgreater{}".into(),
        '|' => "\\textbar{}".into(),
        '"' | '`' => format!("\\texttt{{\\char{}}}", u32::from(character)),
        _ => character.into(),
    };
    // Two of these would be joined into one sign.
    text.chars().map(escape).collect::<String>().replace("--", "-{}-{}").replace("''", "'{}'{}")
}

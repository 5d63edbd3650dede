//! Users' text, and lists of names.

use crate::units;

/// A user's text, with any character that could steer a terminal or reorder a line written as an escape.
pub fn plain(text: &str) -> String {
    let steers = |character: char| {
        character.is_control() || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    text.chars()
        .map(
            |character| {
                if steers(character) { character.escape_default().to_string() } else { character.into() }
            },
        )
        .collect()
}

/// The first few of `items`, and how many more there are.
pub(crate) fn some_of(items: &[String], most: usize) -> String {
    match items.split_at_checked(most) {
        Some((shown, rest @ [_, _, ..])) => {
            format!("{} and {} more", shown.join(", "), units::count(rest.len()))
        }
        _ => items.join(", "),
    }
}

/// Splits at commas, except those between one id's parameters.
pub fn split_patterns(list: &str) -> Vec<String> {
    let mut patterns: Vec<String> = Vec::new();
    for piece in list.split(',').map(str::trim).filter(|piece| !piece.is_empty()) {
        match patterns.last_mut() {
            Some(id) if piece.contains('=') && !piece.contains(':') => *id = format!("{id},{piece}"),
            _ => patterns.push(piece.to_owned()),
        }
    }
    patterns
}

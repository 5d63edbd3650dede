//! Numbers with units, to about three digits.

pub(super) fn time(nanoseconds: f64) -> String {
    scaled(nanoseconds, &["ns", "us", "ms", "s"])
}

pub(super) fn bytes(bytes: usize) -> String {
    if bytes < 1000 { format!("{bytes} B") } else { scaled(bytes as f64, &["B", "kB", "MB", "GB"]) }
}

pub(super) fn number(value: f64) -> String {
    let decimals = [99.95, 9.995].iter().filter(|&&bound| value < bound).count();
    format!("{value:.decimals$}")
}

/// Each of `units` is a thousand times the one before.
fn scaled(value: f64, units: &[&str]) -> String {
    match units {
        [_, larger @ ..] if value >= 999.5 && !larger.is_empty() => scaled(value / 1000.0, larger),
        _ => format!("{} {}", number(value), units[0]),
    }
}

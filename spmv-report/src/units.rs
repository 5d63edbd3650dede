//! Numbers with units, to about three digits.

use crate::estimate::Estimate;

pub fn time(nanoseconds: f64) -> String {
    scaled(nanoseconds, &["ns", "µs", "ms", "s"])
}

/// A time and its interval in the same unit, as `1.20 ms (1.15 to 1.42)`.
pub(crate) fn time_with_interval(Estimate { value, low, high }: Estimate) -> String {
    let unit: f64 = [1e9, 1e6, 1e3].into_iter().find(|&unit| value >= 0.9995 * unit).unwrap_or(1.0);
    match low == high {
        true => time(value),
        false => format!("{} ({} to {})", time(value), number(low / unit), number(high / unit)),
    }
}

pub fn bytes(bytes: usize) -> String {
    if bytes < 1000 { format!("{bytes} B") } else { scaled(bytes as f64, &["B", "kB", "MB", "GB", "TB"]) }
}

pub fn number(value: f64) -> String {
    let decimals = [99.95, 9.995].iter().filter(|&&bound| value < bound).count();
    format!("{value:.decimals$}")
}

/// As `1,234,567`.
pub fn count(count: usize) -> String {
    indicatif::HumanCount(count as u64).to_string()
}

/// As `1 matrix` or `2 matrices`.
pub fn counted(number: usize, one: &str, several: &str) -> String {
    format!("{} {}", count(number), if number == 1 { one } else { several })
}

pub fn percent(share: f64) -> String {
    format!("{:.*} %", usize::from(share < 0.0995), 100.0 * share)
}

/// A small ratio keeps two digits.
pub fn ratio(value: f64) -> String {
    if value < 0.0995 {
        format!("{value:.*}", (1.0 - value.log10().floor()).min(9.0) as usize)
    } else {
        number(value)
    }
}

/// As `1.25x`.
pub(crate) fn speed_up(value: f64) -> String {
    format!("{}x", ratio(value))
}

/// An end that would read as 1.00 gets another digit, because the verdict hangs on it.
pub fn interval(Estimate { low, high, .. }: Estimate) -> String {
    let end = |value: f64| if (value - 1.0).abs() < 0.005 { format!("{value:.3}") } else { ratio(value) };
    format!("{} to {}", end(low), end(high))
}

/// Each of `units` is a thousand times the one before.
fn scaled(value: f64, units: &[&str]) -> String {
    match units {
        [_, larger @ ..] if value >= 999.5 && !larger.is_empty() => scaled(value / 1000.0, larger),
        _ => format!("{} {}", number(value), units[0]),
    }
}

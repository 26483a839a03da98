//! Formats counts and durations for messages and reports.

/// Formats a count with its noun, adding an `s` unless it is one: `1 job`, `2 jobs`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Formats seconds in a fitting unit, up to minutes: `4 ms`, `2.5 s`, `12.0 min`.
pub fn duration(seconds: f64) -> String {
    match seconds {
        ..0.9995 => format!("{:.0} ms", seconds * 1000.0),
        ..99.95 => format!("{seconds:.1} s"),
        _ => format!("{:.1} min", seconds / 60.0),
    }
}

/// Formats seconds in a fitting unit, up to days, for long times such as those of whole builds:
/// `12.0 min`, `3.5 h`, `2.0 days`.
pub fn long_duration(seconds: f64) -> String {
    match seconds / 3600.0 {
        ..2.0 => duration(seconds),
        hours @ ..48.0 => format!("{hours:.1} h"),
        hours => format!("{:.1} days", hours / 24.0),
    }
}

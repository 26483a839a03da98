//! .NET test names, spelled alike for logs and reports.

use crate::{Granularity, TestResult, Verdict};

/// The result of the test with this full name, such as `Shop.CartTests.Prices(1.5d,"a.b")`.
pub(crate) fn result(full_name: &str, verdict: Verdict) -> TestResult {
    let (suite, case) = split(full_name);
    TestResult::of_case(suite, case, verdict, Granularity::Suite)
}

/// The file name, if a suite of this name is an assembly.
pub(crate) fn assembly(suite: &str) -> Option<String> {
    let file = suite.rsplit(['/', '\\']).next()?;
    let (_, extension) = file.rsplit_once('.')?;
    ["dll", "exe"].iter().any(|e| e.eq_ignore_ascii_case(extension)).then(|| file.to_owned())
}

/// Splits at the last dot outside arguments and type parameters, which fixtures can have too.
fn split(full_name: &str) -> (&str, &str) {
    let (mut depth, mut quote, mut escaped, mut last_dot) = (0_usize, None, false, None);
    for (at, c) in full_name.char_indices() {
        match (quote, c) {
            _ if escaped => escaped = false,
            (Some(_), '\\') => escaped = true,
            (Some(open), _) if c == open => quote = None,
            (Some(_), _) => {}
            (None, '"' | '\'') if depth > 0 => quote = Some(c),
            (None, '(' | '<' | '[') => depth += 1,
            (None, ')' | '>' | ']') => depth = depth.saturating_sub(1),
            (None, '.') if depth == 0 => last_dot = Some(at),
            // A name given by hand is a sentence, and its full stops divide nothing.
            (None, ' ') if depth == 0 && last_dot.is_some() => break,
            _ => {}
        }
    }
    last_dot.map_or(("", full_name), |dot| (&full_name[..dot], &full_name[dot + 1..]))
}

#[cfg(test)]
mod tests {
    #[test]
    fn dots_in_arguments_divide_nothing() {
        for (suite, case) in [
            ("A.B", "Test"),
            ("A.B", r#"Test(1.5d,"a).b\".c",')')"#),
            ("A.Fixture<System.Int32>(2.5d)", "Test"),
            ("A.B", "Adds 1.5 to a cart. Twice"),
        ] {
            assert_eq!(super::split(&format!("{suite}.{case}")), (suite, case));
        }
    }
}

//! Parses .NET test names, durations and verdicts, so that logs and reports spell them alike.

use crate::{Granularity, TestResult, Verdict};

/// The test assembly that a .NET runner is reading results from.
#[derive(Clone, Default)]
pub(crate) struct Assembly {
    /// The assembly's file name, such as `Shop.Tests.dll`.
    pub(crate) file: Option<String>,
    /// The assembly's target framework, such as `net8.0`.
    pub(crate) framework: Option<String>,
}

impl Assembly {
    /// Returns `result` with its `module` set to this assembly's file name, and its `environment`
    /// to the assembly's target framework.
    pub(crate) fn label(&self, result: TestResult) -> TestResult {
        TestResult { module: self.file.clone(), environment: self.framework.clone(), ..result }
    }
}

/// Builds a result from a test's full name, such as `Shop.CartTests.Prices(1.5d,"a.b")`.
pub(crate) fn result(full_name: &str, verdict: Verdict) -> TestResult {
    let (suite, case) = split(full_name);
    TestResult::of_case(suite, case, verdict, Granularity::Suite)
}

/// Builds a result from a full name or from a display name, such as `Accepts image.png`, which has
/// no class.
pub(crate) fn displayed_result(name: &str, verdict: Verdict) -> TestResult {
    let (class, case) = split(name);
    let is_sentence =
        |text: &str| text.split(['(', '<', '[']).next().is_some_and(|words| words.contains(' '));
    // F# and xUnit.net can put a class before a sentence, but `Node.js is supported` has none.
    let is_sure = class.contains('.') || class.contains("Test") || class.contains("Spec");
    let has_class = !is_sentence(class)
        && !case.starts_with(|c: char| c.is_ascii_digit())
        && (!is_sentence(case) || is_sure && class.starts_with(char::is_uppercase));
    let (class, case) = if has_class { (class, case) } else { ("", name) };
    TestResult::of_case(class, case, verdict, Granularity::Suite)
}

/// Builds the result of the .NET test `name`, whose `class` a report may give separately. `name`
/// may begin with the class, or be an unrelated display name.
pub(crate) fn result_in(class: Option<&str>, name: &str, verdict: Verdict) -> TestResult {
    let Some(class) = class else { return displayed_result(name, verdict) };
    let case = name.strip_prefix(class).and_then(|rest| rest.strip_prefix('.')).unwrap_or(name);
    TestResult::of_case(class, case, verdict, Granularity::Suite)
}

/// Returns the class in a name such as `Shop.CartTests, Shop, Version=1.0.0.0`. A comma among
/// arguments or type parameters is part of the class.
pub(crate) fn without_assembly(qualified: &str) -> &str {
    let end = qualified.rfind([')', '>', ']']).unwrap_or(0);
    qualified[end..].find(',').map_or(qualified, |comma| &qualified[..end + comma])
}

/// Parses a .NET `TimeSpan`, such as `00:01:02.5` or, with days, `1.00:01:02`, into seconds.
pub(crate) fn time_span(text: &str) -> Option<f64> {
    let (hours, rest) = text.trim().split_once(':')?;
    let (days, hours) = hours.split_once('.').unwrap_or(("0", hours));
    let (minutes, rest) = rest.split_once(':')?;
    let (seconds, fraction) = rest.split_once(['.', ',']).unwrap_or((rest, "0"));
    let mut whole = 0;
    for (part, factor) in [(days, 86_400), (hours, 3_600), (minutes, 60), (seconds, 1)] {
        whole += u64::from(part.parse::<u32>().ok()?) * factor;
    }
    // Adding the fraction as a number would round twice.
    let is_digits = fraction.bytes().all(|byte| byte.is_ascii_digit());
    format!("{whole}.{fraction}").parse().ok().filter(|_| is_digits)
}

/// Parses NUnit's `result` attribute. Converters mix the words of versions 2 and 3, and Unity adds
/// suffixes, as in `Failed(Child)` and `Skipped:Ignored`.
pub(crate) fn nunit_verdict(result: &str) -> Option<Verdict> {
    match result.split(['(', ':']).next()? {
        "Success" | "Passed" | "Warning" => Some(Verdict::Passed),
        "Failure" | "Failed" | "Error" | "NotRunnable" | "Cancelled" => Some(Verdict::Failed),
        "Ignored" | "Skipped" | "Inconclusive" => Some(Verdict::Skipped),
        _ => None,
    }
}

/// Returns the file name in a suite's name, if that is the path of a `.dll` or `.exe`.
pub(crate) fn assembly_file(suite: &str) -> Option<String> {
    let file = suite.rsplit(['/', '\\']).next()?;
    let (_, extension) = file.rsplit_once('.')?;
    ["dll", "exe"].iter().any(|e| e.eq_ignore_ascii_case(extension)).then(|| file.to_owned())
}

/// Splits a .NET test's full name into class and test, at the last dot that is outside arguments
/// and type parameters. The class can have those too, as in `Shop.CartTests(1.5).Adds`.
fn split(full_name: &str) -> (&str, &str) {
    let mut depth = 0_usize;
    let mut quote = None;
    let mut escaped = false;
    let mut last_dot = None;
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
            // A hand-written name is a sentence, whose full stops are not separators.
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

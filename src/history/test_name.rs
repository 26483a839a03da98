//! How a test's name is put together, and comes apart whichever tool spelled it.

/// What tools put between the parts of a name.
pub const SEPARATORS: [char; 8] = ['.', ':', '#', '/', '\\', ' ', '$', '+'];

/// The extensions of JavaScript and TypeScript files.
pub const SCRIPT_EXTENSIONS: [&str; 8] = ["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts"];

pub fn split_arguments(name: &str) -> (&str, &str) {
    name.split_at(name.find(['(', '[']).unwrap_or(name.len()))
}

/// A name with no arguments, as its file, without Python's extension, and what follows that.
pub fn split_file(path: &str) -> [&str; 2] {
    let (file, rest) = path.split_at(path.find(':').unwrap_or(path.len()));
    [file.strip_suffix(".py").unwrap_or(file), rest]
}

/// A runner with no suites leaves the suite empty, or repeats the case there.
pub fn join(suite: &str, case: &str) -> String {
    if suite.trim().is_empty() || suite == case {
        case.to_owned()
    } else {
        [suite, "::", case].concat()
    }
}

/// The Python module of a dotted suite: `tests.test_a` of `tests.test_a.TestX.TestInner`.
pub fn without_classes(mut suite: &str) -> &str {
    while let Some((outer, last)) = suite.rsplit_once('.')
        && last.trim_start_matches('_').starts_with(char::is_uppercase)
        && !last.ends_with("_test")
    {
        suite = outer;
    }
    suite
}

/// The top-level function of a Go test, if the case is named like one: `TestA` of `TestA/subtest`.
pub fn go_function(case: &str) -> Option<&str> {
    let function = case.split('/').next()?;
    let is_test =
        ["Test", "Example", "Fuzz", "Benchmark"].iter().any(|it| function.starts_with(it));
    (is_test && function.chars().all(|c| c == '_' || c.is_alphanumeric())).then_some(function)
}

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

/// The name of a test that others in other modules share.
pub fn qualified(module: &str, name: &str) -> String {
    format!("{module}/{name}")
}

/// The part of `name` that the runner printed, without the module prefix or the ` #2` suffix.
pub(super) fn as_printed<'a>(name: &'a str, suite: &str, case: Option<&str>) -> &'a str {
    let own = |name: &'a str| {
        let before = match case {
            Some(case) if suite.is_empty() || suite == case => name.strip_suffix(case)?,
            Some(case) => name.strip_suffix(case)?.strip_suffix("::")?.strip_suffix(suite)?,
            None => name.strip_suffix(suite).filter(|_| !suite.is_empty())?,
        };
        (before.is_empty() || before.ends_with('/')).then(|| &name[before.len()..])
    };
    let unnumbered = || name.rsplit_once(" #").filter(|(_, number)| number.parse::<u32>().is_ok());
    own(name).or_else(|| own(unnumbered()?.0)).unwrap_or(name)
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

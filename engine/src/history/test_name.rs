//! Functions that build test names and take them apart, for the naming styles of different tools.

/// The characters that tools put between the parts of a test's name.
pub const SEPARATORS: [char; 8] = ['.', ':', '#', '/', '\\', ' ', '$', '+'];

/// The extensions of JavaScript and TypeScript files.
pub const SCRIPT_EXTENSIONS: [&str; 8] = ["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts"];

/// Splits a test's name where its arguments start: `adds[1-2]` becomes `adds` and `[1-2]`.
pub fn split_arguments(name: &str) -> (&str, &str) {
    name.split_at(name.find(['(', '[']).unwrap_or(name.len()))
}

/// Splits a test's name, which must have no arguments, into its file and the rest. The file loses
/// Python's extension: `a.py::adds` becomes `a` and `::adds`.
pub fn split_file(path: &str) -> [&str; 2] {
    let (file, rest) = path.split_at(path.find(':').unwrap_or(path.len()));
    [file.strip_suffix(".py").unwrap_or(file), rest]
}

/// Joins a suite and a case into `suite::case`. A runner with no suites leaves the suite empty or
/// repeats the case there, and the name is then the case alone.
pub fn join(suite: &str, case: &str) -> String {
    if suite.trim().is_empty() || suite == case {
        case.to_owned()
    } else {
        [suite, "::", case].concat()
    }
}

/// Prefixes a test's name with its module, to tell it from tests of the same name in other modules.
pub fn qualified(module: &str, name: &str) -> String {
    format!("{module}/{name}")
}

/// Returns the part of `name` that the runner printed, without the module prefix or the ` #2`
/// suffix.
pub(super) fn as_printed<'a>(name: &'a str, suite: &str, case: Option<&str>) -> &'a str {
    let printed = |name: &'a str| {
        let before = match case {
            Some(case) if suite.is_empty() || suite == case => name.strip_suffix(case)?,
            Some(case) => name.strip_suffix(case)?.strip_suffix("::")?.strip_suffix(suite)?,
            None => name.strip_suffix(suite).filter(|_| !suite.is_empty())?,
        };
        (before.is_empty() || before.ends_with('/')).then(|| &name[before.len()..])
    };
    let unnumbered = || name.rsplit_once(" #").filter(|(_, number)| number.parse::<u32>().is_ok());
    printed(name).or_else(|| printed(unnumbered()?.0)).unwrap_or(name)
}

/// Returns the suite that a file's path is in a report: `tests.test_a` for `tests/test_a.py`, if
/// `extension` is `.py`.
pub fn dotted_path(path: &str, extension: &str) -> String {
    path.strip_suffix(extension).unwrap_or(path).replace('/', ".")
}

/// Returns the Python module of a dotted suite: `tests.test_a` for `tests.test_a.TestX.TestInner`.
pub fn without_classes(mut suite: &str) -> &str {
    while let Some((outer, last)) = suite.rsplit_once('.')
        && last.trim_start_matches('_').starts_with(char::is_uppercase)
        && !last.ends_with("_test")
    {
        suite = outer;
    }
    suite
}

/// Returns the top-level function of a Go test (`TestA` for `TestA/subtest`), or `None` if the case
/// is not named like one.
pub fn go_function(case: &str) -> Option<&str> {
    let function = case.split('/').next()?;
    let prefixes = ["Test", "Example", "Fuzz", "Benchmark"];
    let is_test = prefixes.iter().any(|prefix| function.starts_with(prefix));
    (is_test && function.chars().all(|c| c == '_' || c.is_alphanumeric())).then_some(function)
}

/// Returns a Python test's file (`tests.test_a` for `tests.test_a.TestX`), or `None` if the test is
/// not Python's.
pub fn python_file<'a>(
    suite: &'a str,
    case: Option<&str>,
    module: Option<&str>,
) -> Option<&'a str> {
    // pytest's log gives the file's path as the module, and the suite starts with it in dots.
    if let Some(module) = module {
        return module.strip_suffix(".py").map(|path| suite.get(..path.len()).unwrap_or(suite));
    }
    let file = without_classes(suite);
    let stem = file.rsplit('.').next()?;
    let is_test_file = stem.starts_with("test_") || stem.ends_with("_test");
    let is_python = match case {
        Some(case) => is_test_file || case.starts_with("test_"),
        // A JVM package can be named like a test file, so the class must be named as pytest's are.
        None => is_test_file && (file == suite || suite[file.len()..].starts_with(".Test")),
    };
    is_python.then_some(file)
}

/// Returns whether a file has one of these extensions, in any letter case.
pub fn has_extension(file: &str, extensions: &[&str]) -> bool {
    file.rsplit_once('.').is_some_and(|(_, extension)| {
        extensions.iter().any(|known| known.eq_ignore_ascii_case(extension))
    })
}

/// Returns whether a suite is named like a Go package. A .NET method can be named like a Go test,
/// but its class has capitals.
pub fn is_go_package(suite: &str) -> bool {
    suite.contains('/') || !suite.contains(char::is_uppercase)
}

/// Returns whether the test has a Rust path, such as `cart::adds`, or a Rust source file.
pub fn is_rust(suite: &str, case: Option<&str>, module: Option<&str>) -> bool {
    let Some(case) = case else { return false };
    let is_path = |name: &str| split_arguments(name).0.contains("::") && !name.contains(' ');
    is_path(suite) || is_path(case) || module.is_some_and(|file| has_extension(file, &["rs"]))
}

//! The frames of stack traces, in the layouts of the JVM, .NET, Node, Python and Ruby.

/// The longest file or function of a frame.
const MAX_BYTES: usize = 300;

/// The starts of the functions of standard libraries, test runners and assertion libraries.
const LIBRARY_FUNCTIONS: &[&str] = &[
    "java.",
    "javax.",
    "jdk.",
    "sun.",
    "com.sun.",
    "kotlin.",
    "scala.",
    "groovy.",
    "org.codehaus.groovy.",
    "junit.",
    "org.junit.",
    "org.testng.",
    "org.hamcrest.",
    "org.assertj.",
    "org.fest.",
    "org.opentest4j.",
    "org.mockito.",
    "org.easymock.",
    "org.jmock.",
    "org.powermock.",
    "org.scalatest.",
    "org.spockframework.",
    "org.awaitility.",
    "org.apache.maven.surefire.",
    "org.gradle.",
    "org.springframework.test.",
    "org.springframework.util.Assert",
    "org.skyscreamer.",
    "com.google.common.",
    "io.kotest.",
    "System.",
    "Xunit.",
    "NUnit.",
    "Microsoft.VisualStudio.",
    "FluentAssertions.",
    "Shouldly.",
    "Moq.",
    "NSubstitute.",
];

/// Parts of the paths of standard libraries and installed packages.
const LIBRARY_PATHS: &[&str] = &[
    "node_modules",
    "node:",
    "internal/",
    "-packages",
    "/lib/python",
    "\\lib\\",
    "/lib-python/",
    "/unittest/case.py",
    "/gems/",
    "/lib/ruby/",
    "/vendor/",
    "/rustc/",
    "/.cargo/",
    "<",
];

/// The starts of the names of a project's own assertion helpers.
const HELPERS: &[&str] = &["assert", "verify", "expect", "check"];

/// The names, in lower case, of the functions that runners call before or after tests.
const FIXTURES: &[&str] = &[
    "setup",
    "teardown",
    "setupclass",
    "teardownclass",
    "setupmodule",
    "teardownmodule",
    "setup_method",
    "teardown_method",
    "setup_class",
    "teardown_class",
    "setupbeforeclass",
    "teardownafterclass",
    "beforeclass",
    "afterclass",
    "beforeeach",
    "aftereach",
    "beforeall",
    "afterall",
];

/// A place in the code, without its line number.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Frame<Text> {
    /// The file's path, or empty if the function's name includes its class.
    pub(super) file: Text,
    /// The function, or empty if it has no name.
    pub(super) function: Text,
}

impl<'a> Frame<&'a str> {
    /// Parses a frame of the JVM, .NET or Node, which starts with `at`.
    pub(super) fn parse_at(text: &'a str) -> Option<Self> {
        // xUnit.net puts the place first, as in `Tests.cs(9,0): at`.
        let after_place = || {
            text.split_once(' ').filter(|(place, _)| place.ends_with("):"))?.1.strip_prefix("at ")
        };
        let text = text.strip_prefix("at ").or_else(after_place)?;
        let Some((call, place)) = text.split_once('(') else {
            return Some(Self { file: without_line(text)?, function: "" });
        };
        let Some(call) = call.strip_suffix(' ') else {
            // A module or class loader comes first, as in `java.base/java.util.Objects.hash`.
            let function = call.rsplit('/').next().filter(|name| name.contains('.'))?;
            return (!function.contains(' ')).then_some(Self { file: "", function });
        };
        let place = place.strip_suffix(')').unwrap_or(place);
        let Some(file) = without_line(place) else {
            // Mono puts a space before a method's parameters.
            let is_native = matches!(place, "<anonymous>" | "native");
            let is_mono = !is_native && call.contains('.') && !call.contains(' ');
            let native = is_native.then_some(Self { file: "<native>", function: "" });
            return native.or(is_mono.then_some(Self { file: "", function: call }));
        };
        // Node names an anonymous function after its receiver, and Jest after the call in it.
        let is_anonymous = ["test", "spec"].iter().any(|word| file.contains(word))
            || call.starts_with("Object.")
            || call.contains('<');
        Some(Self { file, function: if is_anonymous { "" } else { call } })
    }

    /// Parses Python's `File "cart.py", line 3, in total`.
    pub(super) fn parse_python(text: &'a str) -> Option<Self> {
        let (file, rest) = text.strip_prefix("File \"")?.split_once("\", line ")?;
        Some(Self { file, function: rest.split_once(", in ").map_or("", |(_, name)| name) })
    }

    /// Parses Ruby's `cart.rb:3:in 'total'`, which RSpec prints after `# `.
    pub(super) fn parse_ruby(text: &'a str) -> Option<Self> {
        let text = text.strip_prefix("# ").or(text.strip_prefix("from ")).unwrap_or(text);
        let (place, label) = text.split_once(' ').unwrap_or((text, ""));
        let place = if label.is_empty() { place } else { place.strip_suffix(":in")? };
        let file = without_line(place).filter(|file| !label.is_empty() || file.ends_with(".rb"))?;
        let name = label.trim_matches(['`', '\'']).rsplit([' ', '#']).next()?;
        Some(Self { file, function: if name.ends_with('>') { "" } else { name } })
    }

    /// Returns whether the frame is in the project's own code, and not in an assertion helper.
    pub(super) fn is_own(self) -> bool {
        let name = self.method().trim_start_matches('_').as_bytes();
        let starts_name = |start: &&str| {
            name.get(..start.len()).is_some_and(|name| name.eq_ignore_ascii_case(start.as_bytes()))
        };
        let is_library = match self.file {
            "" => LIBRARY_FUNCTIONS.iter().any(|start| self.function.starts_with(start)),
            file => LIBRARY_PATHS.iter().any(|part| file.contains(part)),
        };
        !is_library
            && !HELPERS.iter().any(starts_name)
            && self.file.len().max(self.function.len()) <= MAX_BYTES
    }

    /// Returns whether the frame is a test's set-up or tear-down.
    pub(super) fn is_fixture(self) -> bool {
        ends_with_fixture(self.function.as_bytes()) && self.is_own()
    }

    fn method(self) -> &'a str {
        &self.function[memchr::memrchr(b'.', self.function.as_bytes()).map_or(0, |dot| dot + 1)..]
    }

    /// Copies the frame, with only the name of its file, since folders differ between machines.
    pub(super) fn to_owned(self) -> Frame<String> {
        let file = self.file.rsplit(['/', '\\']).next().unwrap_or_default();
        Frame { file: file.to_owned(), function: self.function.to_owned() }
    }
}

/// Returns whether a line that starts with `at` calls a fixture, without parsing it.
pub(super) fn may_be_fixture(text: &str) -> bool {
    let bytes = text.as_bytes();
    memchr::memchr(b'(', bytes).is_some_and(|end| ends_with_fixture(bytes[..end].trim_ascii_end()))
}

fn ends_with_fixture(function: &[u8]) -> bool {
    let name = &function[memchr::memrchr(b'.', function).map_or(0, |dot| dot + 1)..];
    matches!(name.first().map(u8::to_ascii_lowercase), Some(b'a' | b'b' | b's' | b't'))
        && FIXTURES.iter().any(|fixture| name.eq_ignore_ascii_case(fixture.as_bytes()))
}

/// Returns the file in `cart.js:3` or `cart.js:3:14`.
pub(super) fn without_line(place: &str) -> Option<&str> {
    fn without_number(text: &str) -> Option<&str> {
        let (rest, number) = text.rsplit_once(':')?;
        (!number.is_empty() && number.bytes().all(|byte| byte.is_ascii_digit())).then_some(rest)
    }
    let file = without_number(place)?;
    Some(without_number(file).unwrap_or(file)).filter(|file| file.contains(['.', '/', ':']))
}

//! Detects a job's toolchain and platform from the lines of its log.

use crate::JobFacts;
use crate::log::text_parsing::unquote;
use crate::log::{Trigger, pattern};

/// The kind of a job attribute that a log line reveals, which decides whether it can be the job's
/// main toolchain.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// The service selected this toolchain for the job. The first one is the main toolchain.
    Selected,
    /// A build tool mentioned this toolchain. It is used where the service selected none.
    Mentioned,
    /// The attribute is the operating system or the runner's image.
    Platform,
}

/// A kind of log line that reveals a job's toolchain or platform. The fields are the line's prefix,
/// the key in `JobFacts::attributes`, the label to put before a bare version (`python` for `3.11`),
/// and the attribute's role. The attribute's value is the word after the prefix.
struct Pattern(&'static str, &'static str, &'static str, Role);

const PATTERNS: &[Pattern] = &[
    // Travis
    Pattern("$ jdk_switcher use ", "jdk", "", Role::Selected),
    Pattern("Installing openjdk", "jdk", "openjdk", Role::Selected),
    Pattern("Installing oraclejdk", "jdk", "oraclejdk", Role::Selected),
    Pattern("$ export TRAVIS_COMPILER=", "compiler", "", Role::Selected),
    Pattern("$ export CC=", "compiler", "", Role::Selected),
    Pattern("$ source ~/virtualenv/", "python", "python", Role::Selected),
    Pattern("$ rvm use ", "ruby", "ruby", Role::Selected),
    Pattern("$ nvm install ", "node", "node", Role::Selected),
    Pattern("$ nvm use ", "node", "node", Role::Selected),
    Pattern("$ phpenv global ", "php", "php", Role::Selected),
    Pattern("$ perlbrew use ", "perl", "perl", Role::Selected),
    Pattern("Using Scala ", "scala", "scala", Role::Selected),
    Pattern("Build dist: ", "os", "", Role::Platform),
    // GitHub: the inputs of the setup actions, and the runner.
    Pattern("java-version: ", "jdk", "jdk", Role::Selected),
    Pattern("python-version: ", "python", "python", Role::Selected),
    Pattern("node-version: ", "node", "node", Role::Selected),
    Pattern("ruby-version: ", "ruby", "ruby", Role::Selected),
    Pattern("go-version: ", "go", "go", Role::Selected),
    Pattern("dotnet-version: ", "dotnet", "dotnet", Role::Selected),
    Pattern("Requested labels: ", "os", "", Role::Platform),
    Pattern("Image: ", "os", "", Role::Platform),
    // GitLab
    Pattern("Using Docker executor with image ", "image", "", Role::Selected),
    Pattern("Using Kubernetes executor with image ", "image", "", Role::Selected),
    // Build tools
    Pattern("Java version: ", "jdk", "jdk", Role::Mentioned),
    Pattern("javac ", "jdk", "jdk", Role::Mentioned),
    Pattern("go version go", "go", "go", Role::Mentioned),
    Pattern("Mono JIT compiler version ", "mono", "mono", Role::Mentioned),
    Pattern("info: default toolchain set to ", "rust", "rust", Role::Mentioned),
    Pattern("-- The CXX compiler identification is ", "compiler", "", Role::Mentioned),
    Pattern("-- The C compiler identification is ", "compiler", "", Role::Mentioned),
];

/// Returns the patterns that select the log lines that reveal a toolchain or platform. Those that
/// start with `$ ` are left out, since every such line is read anyway.
pub(super) fn triggers() -> impl Iterator<Item = Trigger> {
    let others = PATTERNS.iter().filter(|pattern| !pattern.0.starts_with("$ "));
    others.map(|pattern| Trigger::Prefix(std::slice::from_ref(&pattern.0)))
}

/// Collects a job's toolchains and platform.
#[derive(Default)]
pub(super) struct ToolchainDetector {
    /// Whether the line is in Travis's list of everything installed, little of which the job uses.
    pub(super) in_inventory: bool,
    mentioned: Vec<(&'static str, String)>,
}

impl ToolchainDetector {
    /// Records any toolchain or platform that a line reveals.
    pub(super) fn read_line(&mut self, text: &str, job: &mut JobFacts) {
        let fits = |pattern: &'static Pattern| Some((pattern, text.strip_prefix(pattern.0)?));
        let mut alike = PATTERNS.iter().filter(|it| it.0.bytes().next() == text.bytes().next());
        let Some((&Pattern(_, key, label, role), rest)) = alike.find_map(fits) else {
            return;
        };
        if role == Role::Mentioned {
            if !self.in_inventory && self.mentioned.iter().all(|&(known, _)| known != key) {
                self.mentioned
                    .extend(short_version(key, rest).map(|value| (key, labelled(label, &value))));
            }
        } else if let Some(value) = selected_toolchain(key, rest) {
            job.attributes.entry(key.to_owned()).or_insert_with(|| labelled(label, value));
            if role == Role::Selected {
                job.toolchain.get_or_insert_with(|| key.to_owned());
            }
        }
    }

    /// Adds to the job's attributes the toolchains that only a build tool mentioned, such as the
    /// JDK in Maven's `Java version:`, unless the CI service selected one of the same kind.
    pub(super) fn finish(self, job: &mut JobFacts) {
        for (key, value) in self.mentioned {
            job.attributes.entry(key.to_owned()).or_insert(value);
            job.toolchain.get_or_insert_with(|| key.to_owned());
        }
    }
}

/// Returns the toolchain that a command selects, or `None` if a variable decides it.
fn selected_toolchain<'a>(key: &str, rest: &'a str) -> Option<&'a str> {
    let word = unquote(rest.split_whitespace().find(|word| !word.starts_with('-'))?);
    let word = word.strip_prefix("${CC:-").map_or(word, |default| default.trim_end_matches('}'));
    let word = if key == "python" { word.trim_end_matches("/bin/activate") } else { word };
    (!word.is_empty() && !word.contains(['$', '*']) || word.starts_with("lts/")).then_some(word)
}

/// Returns a version without its patch level, which changes whenever the service updates its image.
fn short_version(key: &str, rest: &str) -> Option<String> {
    let version = pattern!(r"^'?([A-Za-z]*) ?(?:([0-9]+)(?:\.([0-9]+))?)?");
    let found = version.captures(rest)?;
    let part = |group: usize| found.get(group).map_or("", |part| part.as_str());
    let name = match part(1) {
        "GNU" => "gcc".to_owned(),
        other => other.to_ascii_lowercase(),
    };
    let release = match (part(2), part(3)) {
        // Only Rust has versions that are words, such as `stable`.
        ("", _) if key != "rust" => return None,
        // Java 8 calls itself 1.8.
        ("1", minor) if key == "jdk" => minor.to_owned(),
        ("1", minor) => format!("{name}1.{minor}"),
        (major, _) => format!("{name}{major}"),
    };
    (!release.is_empty()).then_some(release)
}

/// Prefixes a bare version with its toolchain's label, as in `python3.11` or `rust-stable`.
pub(super) fn labelled(label: &str, value: &str) -> String {
    match value.chars().next() {
        Some('0'..='9') => format!("{label}{value}"),
        _ if label.is_empty() || value.starts_with(label) => value.to_owned(),
        _ => format!("{label}-{value}"),
    }
}

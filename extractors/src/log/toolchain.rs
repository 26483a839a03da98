//! The lines of a log that give away its job's toolchain and platform.

use super::pattern;
use super::words::unquote;
use crate::JobFacts;

/// How much an attribute says about which variant a job is.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// The service selected this toolchain for the job. The first one is the main toolchain.
    Selected,
    /// A build tool mentioned it. It stands in where none was selected.
    Mentioned,
    Platform,
}

/// A line that gives an attribute: how it starts, the attribute's key, and a label for a bare
/// version. The value is the word that follows.
struct Clue(&'static str, &'static str, &'static str, Role);

const CLUES: &[Clue] = &[
    // Travis
    Clue("$ jdk_switcher use ", "jdk", "", Role::Selected),
    Clue("Installing openjdk", "jdk", "openjdk", Role::Selected),
    Clue("Installing oraclejdk", "jdk", "oraclejdk", Role::Selected),
    Clue("$ export TRAVIS_COMPILER=", "compiler", "", Role::Selected),
    Clue("$ export CC=", "compiler", "", Role::Selected),
    Clue("$ source ~/virtualenv/", "python", "python", Role::Selected),
    Clue("$ rvm use ", "ruby", "ruby", Role::Selected),
    Clue("$ nvm install ", "node", "node", Role::Selected),
    Clue("$ nvm use ", "node", "node", Role::Selected),
    Clue("$ phpenv global ", "php", "php", Role::Selected),
    Clue("$ perlbrew use ", "perl", "perl", Role::Selected),
    Clue("Using Scala ", "scala", "scala", Role::Selected),
    Clue("Build dist: ", "os", "", Role::Platform),
    // GitHub: the inputs of the setup actions, and the runner.
    Clue("java-version: ", "jdk", "jdk", Role::Selected),
    Clue("python-version: ", "python", "python", Role::Selected),
    Clue("node-version: ", "node", "node", Role::Selected),
    Clue("ruby-version: ", "ruby", "ruby", Role::Selected),
    Clue("go-version: ", "go", "go", Role::Selected),
    Clue("dotnet-version: ", "dotnet", "dotnet", Role::Selected),
    Clue("Requested labels: ", "os", "", Role::Platform),
    Clue("Image: ", "os", "", Role::Platform),
    // GitLab
    Clue("Using Docker executor with image ", "image", "", Role::Selected),
    Clue("Using Kubernetes executor with image ", "image", "", Role::Selected),
    // Build tools
    Clue("Java version: ", "jdk", "jdk", Role::Mentioned),
    Clue("javac ", "jdk", "jdk", Role::Mentioned),
    Clue("go version go", "go", "go", Role::Mentioned),
    Clue("Mono JIT compiler version ", "mono", "mono", Role::Mentioned),
    Clue("info: default toolchain set to ", "rust", "rust", Role::Mentioned),
    Clue("-- The CXX compiler identification is ", "compiler", "", Role::Mentioned),
    Clue("-- The C compiler identification is ", "compiler", "", Role::Mentioned),
];

pub(super) fn line_starts() -> impl Iterator<Item = &'static str> {
    CLUES.iter().map(|clue| clue.0)
}

#[derive(Default)]
pub(super) struct Clues {
    /// Inside Travis's list of everything that is installed, little of which the job uses.
    pub(super) in_inventory: bool,
    mentioned: Vec<(&'static str, String)>,
}

impl Clues {
    pub(super) fn read_line(&mut self, text: &str, job: &mut JobFacts) {
        let fits = |clue: &'static Clue| Some((clue, text.strip_prefix(clue.0)?));
        let Some((&Clue(_, key, label, role), rest)) = CLUES.iter().find_map(fits) else { return };
        if role == Role::Mentioned {
            if !self.in_inventory && self.mentioned.iter().all(|&(known, _)| known != key) {
                self.mentioned
                    .extend(release(key, rest).map(|value| (key, labelled(label, &value))));
            }
        } else if let Some(value) = selection(key, rest) {
            job.attributes.entry(key.to_owned()).or_insert_with(|| labelled(label, value));
            if role == Role::Selected {
                job.toolchain.get_or_insert_with(|| key.to_owned());
            }
        }
    }

    pub(super) fn finish(self, job: &mut JobFacts) {
        for (key, value) in self.mentioned {
            job.attributes.entry(key.to_owned()).or_insert(value);
            job.toolchain.get_or_insert_with(|| key.to_owned());
        }
    }
}

/// The toolchain that a command selects, unless it is left to a variable.
fn selection<'a>(key: &str, rest: &'a str) -> Option<&'a str> {
    let word = unquote(rest.split_whitespace().find(|word| !word.starts_with('-'))?);
    let word = word.strip_prefix("${CC:-").map_or(word, |default| default.trim_end_matches('}'));
    let word = if key == "python" { word.trim_end_matches("/bin/activate") } else { word };
    (!word.is_empty() && !word.contains(['$', '*']) || word.starts_with("lts/")).then_some(word)
}

/// A version without the patch level, which changes whenever the service updates its image.
fn release(key: &str, rest: &str) -> Option<String> {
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

pub(super) fn labelled(label: &str, value: &str) -> String {
    match value.chars().next() {
        Some('0'..='9') => format!("{label}{value}"),
        _ if label.is_empty() || value.starts_with(label) => value.to_owned(),
        _ => format!("{label}-{value}"),
    }
}

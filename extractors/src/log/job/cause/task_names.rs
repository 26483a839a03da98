//! Tells what a command or a build tool's task is for, from its name.

use crate::JobFailureCause::{self, Compilation, Dependencies, Lint};

/// The checkers of style, formatting and licences whose names do not end in `lint`.
#[rustfmt::skip]
const CHECKERS: &[&str] = &[
    "black", "checkstyle", "clippy", "codenarc", "codespell", "cppcheck", "credo", "detekt",
    "findbugs", "flake8", "fmt", "gofmt", "isort", "jscs", "jshint", "pep8", "perlcritic", "phpcs",
    "pmd", "prettier", "pycodestyle", "pydocstyle", "pyflakes", "rat", "rubocop", "ruff", "rustfmt",
    "scalafmt", "scalastyle", "shellcheck", "spotbugs", "spotless", "staticcheck",
];

const PACKAGE_MANAGERS: &[&str] = &[
    "apk", "apt", "apt-get", "brew", "bundle", "choco", "composer", "conda", "dnf", "gem", "mamba",
    "npm", "nvm", "pip", "pip2", "pip3", "pipenv", "pnpm", "poetry", "rvm", "yarn", "yum",
];

/// The words that start another program, whose name follows.
const LAUNCHERS: &[&str] =
    &["env", "eval", "exec", "npx", "python", "python3", "sudo", "time", "travis_retry"];

/// Returns whether a task's name, such as `lint:js` or `checkstyleMain`, has a checker's in it.
pub(super) fn is_lint(task: &str) -> bool {
    let words = task.split(|c: char| !c.is_ascii_alphanumeric());
    // Gradle's tasks are in camel case.
    let mut words = words.filter_map(|word| word.split(char::is_uppercase).next());
    words.any(|word| {
        ["lint", "linter", "linters"].iter().any(|end| word.ends_with(end))
            || CHECKERS.contains(&word)
    })
}

/// Returns what fails if a shell command does. A command of several parts has a purpose only if
/// they all share it.
pub(super) fn purpose_of_command(command: &str) -> Option<JobFailureCause> {
    let parts = command.split([';', '|']).flat_map(|part| part.split(" && "));
    let mut parts =
        parts.map(str::trim).filter(|part| !part.is_empty() && !part.starts_with("cd "));
    let first = purpose_of_part(parts.next()?)?;
    parts.all(|part| purpose_of_part(part) == Some(first)).then_some(first)
}

fn purpose_of_part(command: &str) -> Option<JobFailureCause> {
    let is_significant =
        |word: &&str| !word.starts_with('-') && !word.contains('=') && !LAUNCHERS.contains(word);
    let mut words = command.split_ascii_whitespace().filter(is_significant);
    let program = words.next()?.rsplit('/').next()?;
    let runs_tasks =
        ["bundle", "cargo", "make", "npm", "pnpm", "poetry", "tox", "yarn"].contains(&program);
    let mut arguments = words.filter(|&word| word != "run");
    match (program, arguments.next()) {
        (_, Some("install" | "ci" | "update" | "add")) if PACKAGE_MANAGERS.contains(&program) => {
            Some(Dependencies)
        }
        ("yarn", None) | ("go", Some("get" | "mod")) | ("rvm" | "jdk_switcher", Some("use")) => {
            Some(Dependencies)
        }
        ("tsc" | "javac", _) => Some(Compilation),
        (_, Some(task)) if runs_tasks => {
            // Make runs every target that it is given.
            (is_lint(task) && (program != "make" || arguments.all(is_lint))).then_some(Lint)
        }
        _ => (is_lint(program) && !program.contains("install")).then_some(Lint),
    }
}

//! Parses a `go test` command line: its options, the packages that it names, and their module.

use std::path::{Path, PathBuf};

use super::RunContext;
use super::find_sources_and_reports::read_text;

/// The user's `go test` command, and the Go module that it runs in.
pub(super) struct GoCommand<'a> {
    context: &'a RunContext<'a>,
    /// The module's import path and its folder.
    module: Option<(String, PathBuf)>,
    /// The indices of the command's words that name packages. `None` if they cannot be found, as
    /// when the command is a script and not `go test` or `gotestsum --`.
    pub(super) package_words: Option<Vec<usize>>,
}

impl<'a> GoCommand<'a> {
    pub(super) fn read(context: &'a RunContext<'a>) -> Self {
        let module = enclosing_module(context.project);
        Self { context, module, package_words: package_words(context) }
    }

    /// Whether an option is given, with one dash or two, in the command or in `GOFLAGS`.
    pub(super) fn has(&self, option: &str) -> bool {
        let flags = std::env::var("GOFLAGS").unwrap_or_default();
        let words = self.context.command.iter().flat_map(|word| word.split_whitespace());
        let mut options = words.chain(flags.split_whitespace()).filter_map(option_name);
        options.any(|name| name.trim_start_matches("test.") == option)
    }

    /// Returns the folder of a package in this module, given its import path or a relative path.
    pub(super) fn folder_of(&self, package: &str) -> Option<PathBuf> {
        if package == "." || package.starts_with("./") {
            return Some(self.context.project.join(package).components().collect());
        }
        let (path, folder) = self.module.as_ref()?;
        let below = package.strip_prefix(path)?;
        (below.is_empty() || below.starts_with('/'))
            .then(|| folder.join(below.trim_start_matches('/')))
    }

    /// Returns whether the command tests the package in this folder, or `None` if that is unknown.
    pub(super) fn includes(&self, folder: &Path) -> Option<bool> {
        let indices = self.package_words.as_ref()?;
        let mut is_named = indices.is_empty() && folder == self.context.project;
        for pattern in indices.iter().map(|&index| &self.context.command[index]) {
            is_named |= match pattern.strip_suffix("/...") {
                Some(top) => folder.starts_with(self.folder_of(top)?),
                None if pattern.contains("...") => return None,
                None => folder == self.folder_of(pattern)?,
            };
        }
        Some(is_named)
    }
}

/// Returns the import path and folder of the nearest Go module at or above the project's folder.
fn enclosing_module(project: &Path) -> Option<(String, PathBuf)> {
    let folder = project.ancestors().find(|folder| folder.join("go.mod").is_file())?;
    let text = read_text(&folder.join("go.mod"));
    let rest = text.lines().find_map(|line| line.trim().strip_prefix("module"))?;
    let path = rest.split_whitespace().next()?.trim_matches('"');
    Some((path.to_owned(), folder.to_owned()))
}

/// Returns an option's name without its dashes and value, or `None` if the word is not an option.
fn option_name(word: &str) -> Option<&str> {
    word.strip_prefix('-')?.trim_start_matches('-').split('=').next()
}

/// Finds the indices of the words that name packages. Go requires those words to be consecutive.
fn package_words(context: &RunContext<'_>) -> Option<Vec<usize>> {
    let words = context.command;
    let is_start = |pair: &[String]| match Path::new(&pair[0]).file_stem()?.to_str()? {
        "go" => Some(pair[1] == "test"),
        _ => Some(pair[1] == "--" && words[0].contains("gotestsum")),
    };
    let mut next = words.windows(2).position(|pair| is_start(pair) == Some(true))? + 2;
    while let Some(name) = words.get(next).and_then(|word| option_name(word)) {
        match name {
            "C" => return None,
            "args" => return Some(Vec::new()),
            // These options take no value. Any other takes the next word, unless it has an `=`.
            "a" | "artifacts" | "asan" | "benchmem" | "buildvcs" | "c" | "cover" | "failfast"
            | "fullpath" | "json" | "linkshared" | "modcacherw" | "msan" | "race" | "short"
            | "trimpath" | "v" | "work" | "x" => next += 1,
            _ => next += if words[next].contains('=') { 1 } else { 2 },
        }
    }
    Some((next..words.len()).take_while(|&index| !words[index].starts_with('-')).collect())
}

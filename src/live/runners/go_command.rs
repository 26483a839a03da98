//! The module that `go test` is started in, and the packages that its command line names.

use std::path::{Path, PathBuf};

use super::{Context, sources};

/// The options that take no value. The word after any other, unless it has an `=`, is its value.
const SWITCHES: [&str; 19] = [
    "a",
    "artifacts",
    "asan",
    "benchmem",
    "buildvcs",
    "c",
    "cover",
    "failfast",
    "fullpath",
    "json",
    "linkshared",
    "modcacherw",
    "msan",
    "race",
    "short",
    "trimpath",
    "v",
    "work",
    "x",
];

pub(super) struct GoCommand<'a> {
    context: &'a Context<'a>,
    /// The module's path, and its folder.
    module: Option<(String, PathBuf)>,
    /// The places of the words that name packages. None if the command is not `go test` itself.
    pub(super) patterns: Option<Vec<usize>>,
}

impl<'a> GoCommand<'a> {
    pub(super) fn read(context: &'a Context<'a>) -> Self {
        Self { context, module: module_around(context.project), patterns: patterns(context) }
    }

    /// Whether an option is given, with one dash or two, or in `GOFLAGS`.
    pub(super) fn has(&self, option: &str) -> bool {
        let flags = std::env::var("GOFLAGS").unwrap_or_default();
        let words = self.context.command.iter().flat_map(|word| word.split_whitespace());
        let mut options = words.chain(flags.split_whitespace()).filter_map(option_name);
        options.any(|name| name.trim_start_matches("test.") == option)
    }

    /// The folder of a package of this module, from its import path or a relative one.
    pub(super) fn folder_of(&self, package: &str) -> Option<PathBuf> {
        if package == "." || package.starts_with("./") {
            return Some(self.context.project.join(package).components().collect());
        }
        let (path, folder) = self.module.as_ref()?;
        let below = package.strip_prefix(path).filter(|it| it.is_empty() || it.starts_with('/'))?;
        Some(folder.join(below.trim_start_matches('/')))
    }

    /// Whether the command tests the package in this folder. None if that cannot be told.
    pub(super) fn tests(&self, folder: &Path) -> Option<bool> {
        let places = self.patterns.as_ref()?;
        let mut is_named = places.is_empty() && folder == self.context.project;
        for pattern in places.iter().map(|&place| &self.context.command[place]) {
            is_named |= match pattern.strip_suffix("/...") {
                Some(top) => folder.starts_with(self.folder_of(top)?),
                None if pattern.contains("...") => return None,
                None => folder == self.folder_of(pattern)?,
            };
        }
        Some(is_named)
    }
}

fn module_around(project: &Path) -> Option<(String, PathBuf)> {
    let folder = project.ancestors().find(|folder| folder.join("go.mod").is_file())?;
    let text = sources::text(&folder.join("go.mod"));
    let rest = text.lines().find_map(|line| line.trim().strip_prefix("module"))?;
    let path = rest.split_whitespace().next()?.trim_matches('"');
    Some((path.to_owned(), folder.to_owned()))
}

fn option_name(word: &str) -> Option<&str> {
    word.strip_prefix('-')?.trim_start_matches('-').split('=').next()
}

/// Go takes the packages as one run of words.
fn patterns(context: &Context<'_>) -> Option<Vec<usize>> {
    let words = context.command;
    let is_start = |pair: &[String]| match Path::new(&pair[0]).file_stem()?.to_str()? {
        "go" => Some(pair[1] == "test"),
        _ => Some(pair[1] == "--" && words[0].contains("gotestsum")),
    };
    let mut at = words.windows(2).position(|pair| is_start(pair) == Some(true))? + 2;
    while let Some(name) = words.get(at).and_then(|word| option_name(word)) {
        match name {
            "C" => return None,
            "args" => return Some(Vec::new()),
            _ => at += 2 - usize::from(words[at].contains('=') || SWITCHES.contains(&name)),
        }
    }
    Some((at..words.len()).take_while(|&place| !words[place].starts_with('-')).collect())
}

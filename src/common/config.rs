//! Reads `failfirst.toml`: the user's rules for turning downloaded CI jobs into a history of test
//! results, and for which changed files the `select` command may ignore.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use failfirst_engine::prioritize::PathFilter;
use failfirst_extractors::Granularity;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::files::{AtPath, FileError};
use super::secrets::mask_json;

/// The configuration file that is read from the working folder when no other is named.
pub const DEFAULT_FILE: &str = "failfirst.toml";
/// The default folder of the store, which holds a project's downloaded CI logs and test reports.
pub const DEFAULT_STORE: &str = ".failfirst";

/// An error in reading a TOML file, or in applying the rules of `failfirst.toml` that rename and
/// merge variants (job configurations, such as `linux-jdk17`).
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The file could not be read.
    #[error(transparent)]
    File(#[from] FileError),
    /// The file is not valid TOML, or has an unknown key or a value of the wrong type.
    #[error("{}: {}", path.display(), cause.to_string().trim_end())]
    Invalid { path: PathBuf, cause: Box<toml::de::Error> },
    /// The file is not UTF-8 text.
    #[error("{}: line {line}: it is not UTF-8; save the file as UTF-8", path.display())]
    NotUtf8 { path: PathBuf, line: usize },
    /// A `rename` or `merge` rule gives a variant (a job configuration) a new name that is empty,
    /// has a control character, or has space at an end.
    #[error("{}: {name:?} cannot name a variant; give a name on one line, with no space at its ends", path.display())]
    BadName { path: PathBuf, name: String },
    /// Two `rename` or `merge` rules give one variant (a job configuration) different new names.
    #[error(
        "variant \"{variant}\" matches the rules for both \"{one}\" and \"{other}\"; narrow one of them in {DEFAULT_FILE}"
    )]
    Conflict { variant: String, one: String, other: String },
}

/// The contents of `failfirst.toml`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// Whether one test is a whole suite, such as a class, or a single test case. By default it is
    /// a suite for the JVM and .NET, and otherwise the finest level that the jobs name.
    pub granularity: Option<Granularity>,
    /// Whether to leave out the passes that are inferred for jobs that do not name them.
    pub observed_only: bool,
    /// Whether datasets have each failure's message, with credentials masked.
    pub messages: bool,
    /// The rules that rename, merge and ignore variants: job configurations, such as `linux-jdk17`.
    pub variants: VariantRules,
    /// The rules that tell the `select` command which changed files cannot affect the tests.
    pub select: SelectRules,
}

/// The rules that tell the `select` command, which picks the tests to run for a code change, which
/// changed files cannot affect the tests.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct SelectRules {
    /// Patterns of files whose change is no reason to run every test. A pattern matches a whole
    /// path from the repository's root, and `*` matches any text, slashes included.
    pub ignore: Vec<String>,
}

impl SelectRules {
    /// Returns a predicate that is true for the changed files that test selection ignores: those
    /// that an `ignore` pattern matches, those in a folder that one matches, and those in a
    /// `.failfirst` folder that was committed by mistake.
    pub fn ignored_paths(&self) -> PathFilter {
        let patterns = self.ignore.clone();
        Arc::new(move |path| {
            let folders = path.match_indices('/').map(|(end, _)| &path[..end]);
            let is_ignored =
                |name| patterns.iter().any(|glob| matches(glob.trim_matches('/'), name));
            path.contains(DEFAULT_STORE) || folders.chain([path]).any(is_ignored)
        })
    }
}

/// Rules that rename, merge and ignore variants: job configurations, such as `linux-jdk17`. A
/// pattern must match a variant's whole name as it was before any rule, and `*` matches any text.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct VariantRules {
    /// Name patterns of the variants (job configurations) whose jobs are left out of the history.
    pub ignore: Vec<String>,
    /// Name patterns of the environment variables and job attributes to leave out when a variant is
    /// named after its job's configuration.
    pub ignore_attributes: Vec<String>,
    /// Maps a pattern to the new name of the variant (job configuration) that it matches.
    pub rename: BTreeMap<String, String>,
    /// Maps a new name to the patterns of the variants (job configurations) to merge under it.
    pub merge: BTreeMap<String, Vec<String>>,
}

/// Reads a TOML file, and returns its parsed value and its text.
pub fn read_toml<T: DeserializeOwned>(path: &Path) -> Result<(T, String), Error> {
    let bytes = fs::read(path).at("read", path)?;
    let (text, _, is_garbled) = encoding_rs::UTF_8.decode(&bytes);
    if is_garbled {
        let line = text.lines().take_while(|line| !line.contains('\u{fffd}')).count() + 1;
        return Err(Error::NotUtf8 { path: path.to_owned(), line });
    }
    let invalid = |cause| Error::Invalid { path: path.to_owned(), cause: Box::new(cause) };
    Ok((toml::from_str(&text).map_err(invalid)?, text.into_owned()))
}

impl Config {
    /// Reads the named file or, if none is named, the working folder's `failfirst.toml` if it
    /// exists.
    pub fn load(named: Option<&Path>) -> Result<Self, Error> {
        named.map_or_else(|| Self::in_folder(Path::new("")), Self::read)
    }

    /// Reads a folder's `failfirst.toml`, or returns the defaults if it has none.
    pub fn in_folder(folder: &Path) -> Result<Self, Error> {
        let path = folder.join(DEFAULT_FILE);
        if path.exists() { Self::read(&path) } else { Ok(Self::default()) }
    }

    /// Returns the configuration as JSON to publish, with any credential in its patterns masked.
    pub fn masked(&self) -> serde_json::Value {
        let mut rules = serde_json::to_value(self).expect("it is plain data");
        mask_json(&mut rules);
        rules
    }

    fn read(path: &Path) -> Result<Self, Error> {
        let config: Self = read_toml(path)?.0;
        let is_bad =
            |name: &str| name.is_empty() || name.trim() != name || name.contains(char::is_control);
        if let Some((_, name)) = config.variants.renamings().find(|(_, name)| is_bad(name)) {
            return Err(Error::BadName { path: path.to_owned(), name: name.to_owned() });
        }
        Ok(config)
    }
}

impl VariantRules {
    /// Returns the name of the variant (job configuration) `found` after the `rename` and `merge`
    /// rules, or `None` if an `ignore` rule matches it.
    pub fn apply<'a>(&'a self, found: &'a str) -> Result<Option<&'a str>, Error> {
        if self.ignore.iter().any(|pattern| matches(pattern, found)) {
            return Ok(None);
        }
        let mut names =
            self.renamings().filter(|(pattern, _)| matches(pattern, found)).map(|(_, name)| name);
        let name = names.next().unwrap_or(found);
        let Some(other) = names.find(|&other| other != name) else { return Ok(Some(name)) };
        Err(Error::Conflict { variant: found.into(), one: name.into(), other: other.into() })
    }

    /// Returns whether the environment variable or job attribute `key` is to be left out when a
    /// variant is named after its job's configuration.
    pub fn ignores_attribute(&self, key: &str) -> bool {
        self.ignore_attributes.iter().any(|pattern| matches(pattern, key))
    }

    /// Returns the `ignore`, `rename` and `merge` patterns that match none of the variant names in
    /// `found`, and so are probably typos.
    pub fn unused_patterns<'a>(&self, found: impl Iterator<Item = &'a str> + Clone) -> Vec<String> {
        let renamed = self.renamings().map(|(pattern, _)| pattern);
        let patterns = self.ignore.iter().map(String::as_str).chain(renamed);
        let unused = patterns.filter(|pattern| !found.clone().any(|name| matches(pattern, name)));
        unused.map(str::to_owned).collect()
    }

    /// Returns each `rename` and `merge` pattern with the new name that it assigns.
    fn renamings(&self) -> impl Iterator<Item = (&str, &str)> {
        let merges =
            self.merge.iter().flat_map(|(name, patterns)| patterns.iter().map(move |p| (p, name)));
        self.rename.iter().chain(merges).map(|(pattern, name)| (pattern.as_str(), name.as_str()))
    }
}

/// Returns whether `pattern` matches the whole of `name`. Only `*` is special, since job names are
/// full of the brackets that glob libraries would interpret.
pub(crate) fn matches(pattern: &str, name: &str) -> bool {
    let Some((first, rest)) = pattern.split_once('*') else { return pattern == name };
    let (middle, last) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inside = name.strip_prefix(first).and_then(|name| name.strip_suffix(last));
    let Some(inside) = inside else { return false };
    middle.split('*').try_fold(inside, |rest, part| Some(rest.split_once(part)?.1)).is_some()
}

#[cfg(test)]
mod tests {
    use super::matches;

    #[test]
    fn only_the_star_is_special() {
        assert!(matches("test: [linux, *]", "test: [linux, 3.11]"));
        assert!(matches("*jdk*=A*", "openjdk6 X=A.1"));
        assert!(!matches("jdk", "openjdk"));
        assert!(!matches("ab*ba", "aba"));
        assert!(!matches("*b*a*", "ab"));
    }
}

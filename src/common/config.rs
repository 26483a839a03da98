//! `failfirst.toml`: the rules for assembling a history from the store, and for `select`.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use failfirst_engine::prioritize::PathFilter;
use failfirst_extractors::Granularity;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::files::{AtPath, FileError};
use super::secrets::mask_json;

/// Read from the working folder when no other file is named.
pub const DEFAULT_FILE: &str = "failfirst.toml";
/// The store that is used when no other is named.
pub const DEFAULT_STORE: &str = ".failfirst";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    File(#[from] FileError),
    #[error("{}: {}", path.display(), cause.to_string().trim_end())]
    Invalid { path: PathBuf, cause: Box<toml::de::Error> },
    #[error("{}: line {line}: it is not UTF-8; save the file as UTF-8", path.display())]
    NotUtf8 { path: PathBuf, line: usize },
    #[error("{}: {name:?} cannot name a variant; give a name on one line, with no space at its ends", path.display())]
    BadName { path: PathBuf, name: String },
    #[error(
        "variant \"{variant}\" matches the rules for both \"{one}\" and \"{other}\"; narrow one of them in {DEFAULT_FILE}"
    )]
    Conflict { variant: String, one: String, other: String },
}

/// The contents of `failfirst.toml`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// What counts as one test. By default a suite for the JVM and .NET, and a case otherwise.
    pub granularity: Option<Granularity>,
    pub variants: VariantRules,
    pub select: SelectRules,
}

/// What `select` is told about a project's files.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SelectRules {
    /// Patterns of files whose change is no reason to run every test. They match a whole path from
    /// the repository's root, and `*` stands for any text, slashes included.
    pub ignore: Vec<String>,
}

impl SelectRules {
    /// Accepts the paths that a pattern matches, those in a folder that one matches, and a store
    /// that was committed by mistake.
    pub fn filter(&self) -> PathFilter {
        let patterns = self.ignore.clone();
        Arc::new(move |path| {
            let folders = path.match_indices('/').map(|(end, _)| &path[..end]);
            let is_ignored = |name| patterns.iter().any(|it| matches(it.trim_matches('/'), name));
            path.contains(DEFAULT_STORE) || folders.chain([path]).any(is_ignored)
        })
    }
}

/// Patterns match a whole name as it was found, before any rule. `*` stands for any text.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct VariantRules {
    /// Patterns of variants to set aside.
    pub ignore: Vec<String>,
    /// Patterns of variables and attributes to leave out of variants' names.
    pub ignore_attributes: Vec<String>,
    /// Each pattern, and the new name of the variant that it matches.
    pub rename: BTreeMap<String, String>,
    /// Each new name, and the patterns of the variants that become it.
    pub merge: BTreeMap<String, Vec<String>>,
}

/// Also gives the file's text.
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
    /// Reads the named file or, with none named, the default one if it exists.
    pub fn load(named: Option<&Path>) -> Result<Self, Error> {
        named.map_or_else(|| Self::in_folder(Path::new("")), Self::read)
    }

    /// Reads a folder's default file, if it has one.
    pub fn in_folder(folder: &Path) -> Result<Self, Error> {
        let path = folder.join(DEFAULT_FILE);
        if path.exists() { Self::read(&path) } else { Ok(Self::default()) }
    }

    /// The rules as JSON to publish, with any credential in their patterns masked.
    pub fn masked(&self) -> serde_json::Value {
        let mut rules = serde_json::to_value(self).expect("it is plain data");
        mask_json(&mut rules);
        rules
    }

    fn read(path: &Path) -> Result<Self, Error> {
        let config: Self = read_toml(path)?.0;
        let is_bad = |name: &&str| {
            name.is_empty() || name.trim() != *name || name.contains(char::is_control)
        };
        if let Some(name) = config.variants.renamings().map(|(_, name)| name).find(is_bad) {
            return Err(Error::BadName { path: path.to_owned(), name: name.to_owned() });
        }
        Ok(config)
    }
}

impl VariantRules {
    /// What the variant found under this name is called, or none if it is ignored.
    pub fn apply<'a>(&'a self, found: &'a str) -> Result<Option<&'a str>, Error> {
        if self.ignore.iter().any(|pattern| matches(pattern, found)) {
            return Ok(None);
        }
        let mut names =
            self.renamings().filter(|(pattern, _)| matches(pattern, found)).map(|(_, name)| name);
        let name = names.next().unwrap_or(found);
        match names.find(|&other| other != name) {
            Some(other) => Err(Error::Conflict {
                variant: found.into(),
                one: name.into(),
                other: other.into(),
            }),
            None => Ok(Some(name)),
        }
    }

    pub fn ignores_attribute(&self, key: &str) -> bool {
        self.ignore_attributes.iter().any(|pattern| matches(pattern, key))
    }

    /// The patterns that match none of these variants, most likely through a slip.
    pub fn unused<'a>(&self, found: impl Iterator<Item = &'a str> + Clone) -> Vec<String> {
        let patterns = self
            .ignore
            .iter()
            .map(String::as_str)
            .chain(self.renamings().map(|(pattern, _)| pattern));
        let unused = patterns.filter(|pattern| !found.clone().any(|name| matches(pattern, name)));
        unused.map(str::to_owned).collect()
    }

    /// Each pattern, with the name that it gives.
    fn renamings(&self) -> impl Iterator<Item = (&str, &str)> {
        let merges =
            self.merge.iter().flat_map(|(name, patterns)| patterns.iter().map(move |p| (p, name)));
        self.rename.iter().chain(merges).map(|(pattern, name)| (pattern.as_str(), name.as_str()))
    }
}

/// Only `*` is special: job names are full of the brackets that glob libraries would interpret.
pub(crate) fn matches(pattern: &str, name: &str) -> bool {
    let Some((first, rest)) = pattern.split_once('*') else { return pattern == name };
    let (middle, last) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inside = name.strip_prefix(first).and_then(|name| name.strip_suffix(last));
    let after = |text: &'_ str, part: &str| text.find(part).map(|at| at + part.len());
    inside.is_some_and(|inside| {
        middle
            .split('*')
            .try_fold(0, |done, part| Some(done + after(&inside[done..], part)?))
            .is_some()
    })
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

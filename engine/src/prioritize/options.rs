//! Parses the `key=value` options after a policy's name.

use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use super::reward::Reward;

/// The largest value that a bandit policy accepts for its exploration weight, the option `c`. The
/// limit only keeps the arithmetic finite.
pub(super) const MAX_C: f64 = 1e6;

/// A policy's options. The policy takes those that it knows, and any that remain are an error.
pub(super) struct Options {
    pub(super) given: Vec<(String, String)>,
    pub(super) known: Vec<&'static str>,
}

impl Options {
    pub fn parse(settings: &str) -> Result<Self, String> {
        let mut given: Vec<(String, String)> = Vec::new();
        for setting in settings.split(',').filter(|setting| !setting.is_empty()) {
            let (key, value) =
                setting.split_once('=').ok_or(format!("\"{setting}\" is not key=value"))?;
            if given.iter().any(|(earlier, _)| earlier == key) {
                return Err(format!("\"{key}\" is given twice"));
            }
            given.push((key.to_owned(), value.to_owned()));
        }
        Ok(Self { given, known: Vec::new() })
    }

    pub fn take(&mut self, key: &'static str) -> Option<String> {
        self.known.push(key);
        let index = self.given.iter().position(|(given, _)| given == key)?;
        Some(self.given.remove(index).1)
    }

    pub fn number<T: FromStr + PartialOrd + fmt::Display>(
        &mut self,
        key: &'static str,
        default: T,
        range: RangeInclusive<T>,
    ) -> Result<T, String> {
        let expected = format!("from {} to {}", range.start(), range.end());
        self.parsed(key, default, &expected, |text| text.parse().ok().filter(|n| range.contains(n)))
    }

    /// Removes the option `key` and returns the value in `named` that it names. The first in
    /// `named` is the default.
    pub fn choice<T: Copy>(&mut self, key: &'static str, named: &[(&str, T)]) -> Result<T, String> {
        let expected = named.iter().map(|&(name, _)| name).collect::<Vec<_>>().join(" or ");
        let find = |text: &str| named.iter().find(|(name, _)| *name == text).map(|found| found.1);
        self.parsed(key, named[0].1, &expected, find)
    }

    /// Removes the option `key` and parses its value, or returns `default` if it was not given.
    /// `expected` describes the valid values, for the error.
    pub fn parsed<T>(
        &mut self,
        key: &'static str,
        default: T,
        expected: &str,
        parse: impl Fn(&str) -> Option<T>,
    ) -> Result<T, String> {
        let Some(text) = self.take(key) else { return Ok(default) };
        parse(&text).ok_or_else(|| format!("{key} must be {expected}, not \"{text}\""))
    }

    pub fn reward(&mut self) -> Result<Reward, String> {
        self.choice("reward", &Reward::NAMED)
    }
}

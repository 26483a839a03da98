//! Converts a Travis job's configuration, as the API returns it, to the facts that its log would
//! show.

use std::collections::BTreeMap;

use super::toolchain::labelled;
use crate::JobFacts;
use crate::log::pattern;
use crate::log::text_parsing::unquote;

/// A key of a Travis job's configuration, such as `rvm`. The fields are its name, the key that it
/// sets in `JobFacts::attributes`, the label to put before a bare version (`ruby` for `2.7`), and
/// the languages whose main toolchain it selects.
struct Key(&'static str, &'static str, &'static str, &'static [&'static str]);

const KEYS: &[Key] = &[
    Key("jdk", "jdk", "", &["java", "android", "groovy", "clojure", "kotlin", "scala"]),
    Key("compiler", "compiler", "", &["c", "cpp", "c++"]),
    Key("python", "python", "python", &["python"]),
    Key("rvm", "ruby", "ruby", &["ruby"]),
    Key("ruby", "ruby", "ruby", &["ruby"]),
    Key("node_js", "node", "node", &["node_js"]),
    Key("php", "php", "php", &["php"]),
    Key("perl", "perl", "perl", &["perl"]),
    Key("scala", "scala", "scala", &["scala"]),
    Key("go", "go", "go", &["go"]),
    Key("rust", "rust", "rust", &["rust"]),
    Key("dotnet", "dotnet", "dotnet", &["csharp"]),
    Key("mono", "mono", "mono", &["csharp"]),
    Key("elixir", "elixir", "elixir", &["elixir"]),
    Key("otp_release", "otp", "otp", &["erlang"]),
    Key("ghc", "ghc", "ghc", &["haskell"]),
    Key("julia", "julia", "julia", &["julia"]),
    Key("dart", "dart", "dart", &["dart"]),
    Key("d", "d", "", &["d"]),
    Key("r", "r", "r", &["r"]),
    Key("os", "os", "", &[]),
    Key("dist", "dist", "", &[]),
    Key("arch", "arch", "", &[]),
    Key("osx_image", "osx_image", "", &[]),
    Key("gemfile", "gemfile", "", &[]),
    Key("stage", "stage", "", &[]),
];
const LANGUAGE: &str = "language";
/// The keys of a Travis job's configuration that hold environment variables. The job's own `env`
/// comes last, and so overrides `global_env`.
const VARIABLES: [&str; 2] = ["global_env", "env"];

/// Returns whether a key of a Travis job's configuration, such as `jdk`, `os` or `env`, can tell
/// the entries of a build matrix apart.
pub fn is_travis_variant_key(key: &str) -> bool {
    key == LANGUAGE || VARIABLES.contains(&key) || KEYS.iter().any(|known| known.0 == key)
}

impl JobFacts {
    /// Replaces the attributes and variables that were read from a job's log with those of its
    /// Travis configuration. If the configuration names no toolchain, the one from the log is kept.
    pub fn apply_travis_config(&mut self, config: &BTreeMap<String, String>) {
        let language = config.get(LANGUAGE).map(|language| language.to_lowercase());
        let given = || KEYS.iter().filter_map(|key| Some((key, config.get(key.0)?)));
        let is_main = |Key(.., languages): &Key| match &language {
            Some(language) => languages.contains(&language.as_str()),
            None => !languages.is_empty(),
        };
        if let Some((Key(_, attribute, ..), _)) = given().find(|(key, _)| is_main(key)) {
            self.toolchain = Some((*attribute).to_owned());
        }
        self.attributes.retain(|key, _| self.toolchain.as_ref() == Some(key));
        self.attributes.extend(given().map(|(&Key(_, attribute, label, _), value)| {
            (attribute.to_owned(), labelled(label, value))
        }));

        let assignment = pattern!(
            r#"(?:^| )([A-Za-z_][A-Za-z0-9_]*)=((?:"[^"]*"|'[^']*'|\$\([^)]*\)|`[^`]*`|[^ ])*)"#
        );
        let lines = VARIABLES.iter().filter_map(|&key| config.get(key));
        self.env = lines
            .flat_map(|line| assignment.captures_iter(line))
            .map(|found| (found[1].to_owned(), unquote(&found[2]).to_owned()))
            .collect();
    }
}

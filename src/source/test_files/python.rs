//! Finds the test files of pytest and unittest.

use super::{Cases, Framework, Group, file_name, pattern};
use crate::common::config::matches;
use crate::store::{Language, SourceTest};

pub(super) const PYTEST: Framework = Framework {
    runners: &["pytest"],
    settings_files: &["pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg", "setup.py"],
    is_test_code: |path| path.ends_with(".py") && path.contains("test"),
    parse: |_, text| parse(text, true),
    test: |path, _, settings| {
        let folders = setting(settings, "testpaths");
        let is_inside =
            |folder: &&str| matches(&format!("{}*", folder.trim_start_matches(['.', '/'])), path);
        let names = Some(setting(settings, "python_files")).filter(|names| !names.is_empty());
        let names = names.unwrap_or_else(|| vec!["test_*.py", "*_test.py"]);
        let is_collected = (folders.is_empty() || folders.iter().any(is_inside))
            && names.iter().any(|name| matches(name, file_name(path)) || matches(name, path));
        is_collected.then(|| SourceTest { module: Some(path.to_owned()), ..test(path) })
    },
};

pub(super) const UNITTEST: Framework = Framework {
    runners: &["unittest"],
    parse: |_, text| parse(text, false),
    test: |path, _, _| file_name(path).starts_with("test").then(|| test(path)),
    ..PYTEST
};

fn test(path: &str) -> SourceTest {
    SourceTest::new(Language::Python, path.trim_end_matches(".py").replace('/', "."))
}

/// Returns the values of one of pytest's settings, in TOML or INI.
fn setting<'a>(settings: &'a str, name: &str) -> Vec<&'a str> {
    let mut all =
        pattern!(r"(?m)^(\w+) *[=:] *(\[[^\]]*\]|.*(?:\r?\n[ \t]+\S.*)*)").captures_iter(settings);
    let value = all.find(|found| &found[1] == name).and_then(|found| found.get(2));
    let words = value
        .map_or("", |value| value.as_str())
        .split(|c: char| c.is_whitespace() || "[],\"'".contains(c));
    words.filter(|word| !word.is_empty()).collect()
}

/// Reads a file's top-level classes and, for pytest, its top-level functions.
fn parse(text: &str, is_pytest: bool) -> Vec<Group> {
    let skips_file =
        pattern!(r"(?m)^(pytestmark\b.*(\n[ \t].*)*skip|\S.*importorskip\()|allow_module_level")
            .is_match(text);
    let has_varying_fixture =
        pattern!(r"\bparams *=|pytest_generate_tests|(?m)^pytestmark.*parametrize").is_match(text);
    let tokens =
        pattern!(r#"(?s)""".*?"""|'''.*?'''|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|(#)[^\n]*"#);
    let code = tokens.replace_all(
        text,
        |found: &regex::Captures<'_>| if found.get(1).is_some() { "" } else { "S" },
    );

    let mut groups = vec![Group { runs: is_pytest, ..Group::default() }];
    let mut unskipped = vec![0];
    // The cases of each test of the current class, and the indentation of its methods.
    let mut class: Option<(Cases, Option<usize>)> = None;
    let mut decorators = String::new();
    for statement in statements(&code) {
        let words = statement.trim_start();
        let indent = statement.len() - words.len();
        if words.starts_with('@') {
            decorators += words;
            continue;
        }
        let decorators = std::mem::take(&mut decorators);
        let is_skipped = pattern!(r"(?i)skip|xfail|expectedFailure").is_match(&decorators);
        if indent == 0 {
            class = None;
        }
        if let Some(found) = pattern!(r"(?s)^class (\w+)(.*?):").captures(statement) {
            let parents = pattern!(r"(\w+)\s*[,)\[]").captures_iter(&found[2]);
            let parents: Vec<_> = parents.map(|parent| parent[1].to_owned()).collect();
            let runs = is_pytest && found[1].starts_with("Test")
                || parents.iter().any(|name| name.contains("Test"));
            groups.push(Group {
                name: found[1].to_owned(),
                parents,
                runs,
                may_be_skipped: is_skipped,
                ..Group::default()
            });
            unskipped.push(0);
            class = Some((parametrized(&decorators), None));
        } else if let Some(found) = pattern!(r"^(?:async )?def (\w+)").captures(words) {
            let method_indent = class.as_mut().map(|(_, methods)| *methods.get_or_insert(indent));
            let (index, outer) = match class {
                Some((cases, _)) if method_indent == Some(indent) => (groups.len() - 1, cases),
                None if indent == 0 => (0, parametrized("")),
                _ => continue,
            };
            if found[1].starts_with("test")
                && !decorators.contains("fixture(")
                && !decorators.ends_with("fixture")
            {
                let own = parametrized(&decorators);
                let is_generated = own.is_generated || outer.is_generated || has_varying_fixture;
                groups[index].cases.insert(
                    found[1].to_owned(),
                    Cases { fewest: own.fewest.saturating_mul(outer.fewest), is_generated },
                );
                unskipped[index] += usize::from(!is_skipped);
            }
        }
    }
    for (group, unskipped) in groups.iter_mut().zip(unskipped) {
        group.may_be_skipped |= skips_file || unskipped == 0 && !group.cases.is_empty();
    }
    groups.retain(|group| !group.cases.is_empty() || !group.parents.is_empty());
    groups
}

/// Splits code that has no strings or comments into statements, each with its indentation.
fn statements(code: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0_usize;
    let is_end = move |c: char| {
        depth = nested(depth, c);
        c == '\n' && depth == 0
    };
    code.split(is_end).map(str::trim_end).filter(|statement| !statement.is_empty())
}

/// Returns how many brackets are open after the character `c`.
fn nested(depth: usize, c: char) -> usize {
    match c {
        '(' | '[' | '{' => depth + 1,
        ')' | ']' | '}' => depth.saturating_sub(1),
        _ => depth,
    }
}

/// Counts the cases that a test's decorators make. Only a literal list of parameters can be counted.
fn parametrized(decorators: &str) -> Cases {
    let mut cases = Cases { fewest: 1, is_generated: false };
    for decorator in decorators.split('@') {
        let Some((_, arguments)) = decorator.split_once("parametrize(") else {
            cases.is_generated |= pattern!(r"(?i)param|^data\(").is_match(decorator);
            continue;
        };
        let arguments = items(arguments.strip_suffix(')').unwrap_or(arguments));
        let list = arguments
            .get(1)
            .and_then(|list| list.strip_prefix(['[', '('])?.strip_suffix([']', ')']));
        match list.filter(|list| !pattern!(r"\bfor\b|(^|,)\s*\*|\]\s*\+").is_match(list)) {
            Some(list) => {
                cases.fewest = cases.fewest.saturating_mul(items(list).len().max(1) as u64)
            }
            None => cases.is_generated = true,
        }
    }
    cases
}

/// Splits a list at the commas that are outside brackets.
fn items(list: &str) -> Vec<&str> {
    let mut depth = 0_usize;
    let is_separator = move |c: char| {
        depth = nested(depth, c);
        c == ',' && depth == 0
    };
    list.split(is_separator).map(str::trim).filter(|item| !item.is_empty()).collect()
}

//! Finds the test files of pytest and unittest.

use failfirst_engine::history::test_name::dotted_path;

use super::file_rules::{FileRules, anywhere, captured, from_root, strings};
use super::outline::{Block, Class, Outline, Runs, indented, split_outside_brackets, without_text};
use super::{Framework, patterns};
use crate::common::files::file_name;
use crate::store::{Language, SourceTest};

const ROOT_FILES: &[&str] = &["pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg", "setup.py"];

pub(super) const PYTEST: Framework = Framework {
    runners: &["pytest"],
    root_files: ROOT_FILES,
    is_settings: |path| ROOT_FILES.contains(&path) || file_name(path) == "conftest.py",
    rules: pytest_rules,
    is_test_code: |path| path.ends_with(".py") && path.contains("test"),
    parse: |text| parse(text, true),
    test: |path, _| Some(SourceTest { module: Some(path.to_owned()), ..test(path) }),
};

pub(super) const UNITTEST: Framework = Framework {
    runners: &["unittest"],
    is_settings: |_| false,
    rules: |_| FileRules::default().require([anywhere("test*.py")]),
    parse: |text| parse(text, false),
    test: |path, _| Some(test(path)),
    ..PYTEST
};

patterns! {
    /// A key and its value, in TOML or INI.
    SETTING = r"(?m)^(\w+) *[=:] *(\[[^\]]*\]|.*(?:\r?\n[ \t]+\S.*)*)";
    /// What a `conftest.py` assigns or adds to `collect_ignore`.
    COLLECT_IGNORE = r"collect_ignore\w*(\s*\+?=\s*\[[^\]]*\]|\.\w+\([^)]*\))";
    TEXT = r#"(?s)(#[^\n]*|\\\r?\n)|"""(?:\\.|[^\\])*?"""|'''(?:\\.|[^\\])*?'''|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'"#;
    /// A class's name and its bases.
    CLASS = r"(?s)^class (\w+)(.*?):";
    BASE = r"(\w+)\s*[,)\[]";
    FUNCTION = r"^(?:async )?def (\w+)";
    FIXTURE = r"fixture\b";
    /// A statement that skips the whole file while it is imported.
    IMPORT_SKIP = r"(?m)^(?:\S.*)?importorskip\(|allow_module_level";
    SKIP_STATEMENT = r"(?s)\b(?:skip|xfail|importorskip|skipTest)\(|\bSkipTest\b|^pytestmark\b.*(?:skip|xfail)";
    SKIP_DECORATOR = r"(?i)skip|xfail|expectedFailure|@(?:\w+\.)*(?:needs|requires)";
    /// Code that can multiply any test of its file.
    FILE_PARAMETERS = r"\bparams *=|pytest_generate_tests|(?m)^pytestmark.*parametrize";
    /// The decorators of other libraries that multiply a test.
    OTHER_PARAMETERS = r"(?i)param|^(?:ddt\.)?data\(";
    /// What keeps a list's items from being counted: a comprehension, unpacking or concatenation.
    COMPUTED_LIST = r"\bfor\b|(^|,)\s*\*|[\])]\s*[+*]\s*[\[(]";
}

fn test(path: &str) -> SourceTest {
    SourceTest::new(Language::Python, dotted_path(path, ".py"))
}

fn pytest_rules(settings: &str) -> FileRules {
    let setting = |name, default| {
        let mut all = SETTING.captures_iter(settings).map(|found| found.extract().1);
        let value = all.find(|[key, _]| *key == name).map_or(default, |[_, value]| value);
        let words = value.split(|c: char| c.is_whitespace() || "[],=\"'".contains(c));
        words.filter(|word| !word.is_empty()).collect::<Vec<_>>()
    };
    let options = setting("addopts", "");
    let ignored = options.windows(2).filter(|pair| pair[0].starts_with("--ignore"));
    let mut excluded = setting("norecursedirs", "build dist venv *.egg");
    excluded.extend(ignored.map(|pair| pair[1]));
    let by_conftest = captured(&COLLECT_IGNORE, settings).into_iter().flat_map(strings);
    FileRules::default()
        .require(setting("testpaths", "").into_iter().map(from_root))
        .require(setting("python_files", "test_*.py *_test.py").into_iter().map(anywhere))
        .exclude(excluded.into_iter().map(anywhere).chain(by_conftest.map(|glob| anywhere(&glob))))
}

/// Reads a file's classes and, for pytest, its top-level functions.
fn parse(text: &str, is_pytest: bool) -> Vec<Class> {
    let code = without_text(text, &TEXT);
    let may_count_once = IMPORT_SKIP.is_match(&code);
    let runs = if FILE_PARAMETERS.is_match(&code) { Runs::REPEATED } else { Runs::ONCE };
    let file = Class { is_abstract: !is_pytest, may_count_once, runs, ..Class::default() };
    let mut outline = Outline::new(file);
    let mut decorators = String::new();
    for (indent, statement) in indented(split_outside_brackets(&code, '\n')) {
        if statement.starts_with('@') {
            decorators += statement;
            continue;
        }
        let decorators = std::mem::take(&mut decorators);
        let (block, runs) = if let Some(class) = read_class(statement, is_pytest) {
            (Block::Class(Class { may_count_once, ..class }), decorated(&decorators))
        } else if let Some(name) = test_name(statement, &decorators) {
            (Block::Case(Some(name.to_owned())), decorated(&decorators))
        } else {
            (Block::Other, Runs::UNKNOWN)
        };
        outline.add(indent, block, runs);
        if SKIP_STATEMENT.is_match(statement) {
            outline.may_skip();
        }
    }
    outline.into_classes()
}

/// Reads a class's heading. A subclass of `TestCase` runs whatever its name, and its base may be
/// another library's.
fn read_class(statement: &str, is_pytest: bool) -> Option<Class> {
    let (_, [name, bases]) = CLASS.captures(statement)?.extract();
    let parents: Vec<_> = captured(&BASE, bases).into_iter().map(str::to_owned).collect();
    let is_test_case = parents.iter().any(|base| base.contains("Test") && !base.ends_with("Mixin"));
    let is_abstract = !(is_test_case || is_pytest && name.starts_with("Test"));
    Some(Class { name: name.to_owned(), parents, is_abstract, ..Class::default() })
}

/// Returns the name of the test function that a statement defines, if any.
fn test_name<'a>(statement: &'a str, decorators: &str) -> Option<&'a str> {
    let (_, [name]) = FUNCTION.captures(statement)?.extract();
    let is_fixture = |decorator: &str| FIXTURE.is_match(decorator.split('(').next().unwrap_or(""));
    (name.starts_with("test") && !decorators.split('@').any(is_fixture)).then_some(name)
}

/// Returns how often its decorators make a test or class run.
fn decorated(decorators: &str) -> Runs {
    let each = decorators.split('@').map(|decorator| match decorator.split_once("parametrize(") {
        Some((_, arguments)) => count_parameters(arguments)
            .map_or(Runs::REPEATED, |fewest| Runs { fewest, ..Runs::ONCE }),
        None if OTHER_PARAMETERS.is_match(decorator) => Runs::REPEATED,
        None => Runs::ONCE,
    });
    each.fold(Runs::ONCE, Runs::times).skipped_if(SKIP_DECORATOR.is_match(decorators))
}

/// Counts the parameters in the arguments of `parametrize`, if they are a literal list.
fn count_parameters(arguments: &str) -> Option<u32> {
    let list = split_outside_brackets(arguments.strip_suffix(')')?, ',').nth(1)?.trim();
    let list = list.strip_prefix(['[', '('])?.strip_suffix([']', ')'])?;
    let items = split_outside_brackets(list, ',').filter(|item| !item.trim().is_empty());
    u32::try_from(items.count().max(1)).ok().filter(|_| !COMPUTED_LIST.is_match(list))
}

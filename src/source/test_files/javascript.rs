//! Finds the test files of Jest and Vitest.

use failfirst_engine::history::test_name::{SCRIPT_EXTENSIONS, has_extension};

use super::file_rules::{FileRules, anywhere, from_root, strings};
use super::outline::{Block, Class, Outline, Runs, indented, without_text};
use super::{Framework, patterns};
use crate::store::{Language, SourceTest};

pub(super) const JEST: Framework = Framework {
    runners: &["jest"],
    root_files: &["package.json"],
    is_settings: |path| path == "package.json" || path.starts_with("jest.config."),
    rules: jest_rules,
    is_test_code: |path| {
        has_extension(path, &SCRIPT_EXTENSIONS) && (path.contains("test") || path.contains("spec"))
    },
    parse,
    test: |path, _| Some(SourceTest::new(Language::JavaScript, path.to_owned())),
};

pub(super) const VITEST: Framework = Framework {
    runners: &["vitest"],
    rules: |_| FileRules::default().require([r"\.(test|spec)\.\w+$".to_owned()]),
    ..JEST
};

const JEST_DEFAULT_FILES: &str = r"__tests__/|(^|[./])(test|spec)\.\w+$";

patterns! {
    /// A key, and its string or list of strings.
    SETTING = r#"(\w+)["']?\s*:\s*(\[(?:"[^"\n]*"|'[^'\n]*'|[^\]"'])*\]|"[^"\n]*"|'[^'\n]*')"#;
    /// A block comment must start its line, since a regular expression can hold `/*`.
    TEXT = r#"(?ms)(^[ \t]*/\*.*?\*/|//[^\n]*)|`(?:\\.|[^`\\])*`|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'"#;
    /// A call such as `xit(` or `describe.skip.each(`: its prefix, function and modifiers.
    CALL = r#"^([xf]?)(it|test|describe)((?:\.\w+)*)\s*[("<]"#;
    /// A function that is an argument of the call on an earlier line.
    CALLBACK = r"^(?:async )?(?:\([^()]*\) *=>|function *\([^()]*\)) *\{$";
    LOOP = r"^for\b|\.(forEach|map)\(";
}

fn jest_rules(settings: &str) -> FileRules {
    let values = |name: &str| -> Vec<String> {
        let found = SETTING.captures_iter(settings).map(|found| found.extract().1);
        found.filter(|[key, _]| *key == name).flat_map(|[_, value]| strings(value)).collect()
    };
    let in_root = |path: &String| path.replace("<rootDir>", "");
    // Jest matches these with absolute paths.
    let regex = |regex: &String| regex.replace("<rootDir>/", "^").replace('/', "(?:^|/)");
    let (negated, globs): (Vec<_>, Vec<_>) =
        values("testMatch").iter().map(in_root).partition(|glob| glob.starts_with('!'));
    let mut names: Vec<_> = values("testRegex").iter().map(regex).collect();
    names.extend(globs.iter().map(|glob| anywhere(glob)));
    names.extend(names.is_empty().then(|| JEST_DEFAULT_FILES.to_owned()));
    let ignored = [values("testPathIgnorePatterns"), values("modulePathIgnorePatterns")].concat();
    FileRules::default()
        .require(names)
        .require(values("roots").iter().map(|root| from_root(&in_root(root))))
        .exclude(ignored.iter().map(regex).chain(negated.iter().map(|glob| anywhere(&glob[1..]))))
}

/// Reads a file's blocks from its indentation.
fn parse(text: &str) -> Vec<Class> {
    let code = without_text(text, &TEXT);
    let mut outline = Outline::new(Class::default());
    // A line such as `])('adds', () => {` goes on with the block that it closes a bracket of.
    let continues = |line: &str| line.starts_with([')', ']', '}']) && !line.contains("else");
    for (indent, line) in indented(code.lines()).filter(|(_, line)| !continues(line)) {
        let (block, runs) = read_line(line);
        outline.add(indent, block, runs);
    }
    outline.into_classes()
}

fn read_line(line: &str) -> (Block, Runs) {
    if CALLBACK.is_match(line) {
        return (Block::Other, Runs::ONCE);
    }
    let Some((_, [prefix, function, modifiers])) = CALL.captures(line).map(|call| call.extract())
    else {
        return (Block::Other, if LOOP.is_match(line) { Runs::REPEATED } else { Runs::UNKNOWN });
    };
    let has = |names: &[&str]| modifiers.split('.').any(|modifier| names.contains(&modifier));
    let runs = if has(&["each", "for"]) { Runs::REPEATED } else { Runs::ONCE };
    let block = if function == "describe" { Block::Group } else { Block::Case(None) };
    (block, runs.skipped_if(prefix == "x" || has(&["skip", "skipIf", "runIf", "todo"])))
}

//! Finds the test files of Jest and Vitest.

use failfirst_engine::history::test_name::{SCRIPT_EXTENSIONS, has_extension};

use super::{Cases, Framework, Group, pattern};
use crate::store::{Language, SourceTest};

pub(super) const JEST: Framework = Framework {
    runners: &["jest", "vitest"],
    settings_files: &["package.json"],
    is_test_code: |path| {
        has_extension(path, &SCRIPT_EXTENSIONS)
            && pattern!(r"__tests__/|(^|[./])(test|spec)\.\w+$").is_match(path)
    },
    parse,
    test: |path, _, _| Some(SourceTest::new(Language::JavaScript, path.to_owned())),
};

fn parse(_: &str, text: &str) -> Vec<Group> {
    let code = pattern!(r"(?ms)^\s*/\*.*?\*/").replace_all(text, "");
    let is_generated = pattern!(
        r"(?s)describe\.(each|for)|(\.forEach\(|\bfor \()[^;]{0,200}\b(it|test|describe)\("
    )
    .is_match(&code);
    let calls: Vec<_> =
        pattern!(r"(?m)^\s*(x?)(?:it|test)((?:\.\w+)*)\s*[(`<]").captures_iter(&code).collect();
    let is_skipped = |call: &regex::Captures<'_>| {
        &call[1] == "x" || call[2].contains("skip") || call[2].contains("todo")
    };
    let may_be_skipped = pattern!(r"(?m)^(xdescribe|describe\.skip)").is_match(&code)
        || calls.iter().all(is_skipped);
    let is_table = |call: &regex::Captures<'_>| call[2].contains("each") || call[2].contains("for");
    let cases =
        calls.iter().map(|call| Cases { fewest: 1, is_generated: is_generated || is_table(call) });
    Group::of_file(cases, may_be_skipped)
}

//! Finds the test classes of JUnit, TestNG and Spock, in the folders that Gradle and Maven use.

use super::{Cases, Framework, Group, file_name, pattern};
use crate::store::{Language, SourceTest};

pub(super) const GRADLE: Framework = Framework {
    runners: &["gradle"],
    settings_files: &["settings.gradle", "settings.gradle.kts"],
    is_test_code: |path| split_path(path).is_some(),
    parse,
    test,
};

pub(super) const MAVEN: Framework = Framework {
    runners: &["maven"],
    settings_files: &[],
    test: |path, groups, settings| {
        let is_included = pattern!(r"^Test|(Tests?|TestCase)\.").is_match(file_name(path));
        test(path, groups, settings).filter(|_| is_included)
    },
    ..GRADLE
};

/// Returns the project's folder and the source set of a file of test code, such as `core` and `test`
/// for `core/src/test/java/CartTest.java`.
fn split_path(path: &str) -> Option<(&str, &str)> {
    let layout = pattern!(
        r"^(?:(.*?)/)??src/(\w*[tT]est\w*)/(?:java|kotlin|groovy|scala)/.*\.(?:java|kt|groovy|scala)$"
    );
    let found =
        Some(path).filter(|path| path.contains("src/")).and_then(|path| layout.captures(path))?;
    Some((found.get(1).map_or("", |folder| folder.as_str()), found.get(2)?.as_str()))
}

/// Reads a file as one class, since a history counts a nested class's cases with its outer class.
fn parse(path: &str, text: &str) -> Vec<Group> {
    let code =
        pattern!(r#"(?s)""".*?"""|("(?:\\.|[^"\\\n])*")|'(?:\\.|[^'\\\n])'|/\*.*?\*/|//[^\n]*"#)
            .replace_all(text, "$1");
    let stem = file_name(path).split('.').next().unwrap_or_default();
    let declarations = pattern!(
        r"(?m)^([\w \t@]*?)\b(class|interface) +(\w+)([^{\n]*(?:\n\s*(?:extends|implements)[^{\n]*)*)"
    );
    let mut declared = declarations.captures_iter(&code);
    let first = declarations.captures(&code);
    let Some(class) = declared.find(|class| &class[3] == stem).or(first) else { return Vec::new() };
    let heading = &code[..class.get_match().start()];

    let annotated = pattern!(
        r"@(?:[\w.]+\.)?(Test|Theory|(?:Parameterized|Repeated)Test|TestFactory|TestTemplate|Property)\b(\(\s*dataProvider)?"
    );
    let by_name =
        pattern!(r#"(?m)^\s*(?:public void test\w*\(\)|(?:def|void) +["'][^\n]*["']\s*\()"#);
    let is_parameterized = pattern!(r"@Parameterized|Parameterized[.:]|JUnitParams|TestParameterInjector|\bwhere:|Test suite\(\)").is_match(&code.replace("@ParameterizedTest", ""));
    let mut generated: Vec<bool> = annotated
        .captures_iter(&code)
        .map(|case| &case[1] != "Test" || case.get(2).is_some())
        .collect();
    let parents: Vec<_> =
        pattern!(r"\b[A-Z]\w+").find_iter(&class[4]).map(|name| name.as_str().to_owned()).collect();
    if generated.is_empty() && !parents.is_empty() {
        generated.extend(by_name.find_iter(&code).map(|_| false));
    }
    let case = |(number, is_generated): (usize, bool)| {
        (
            format!("{stem} {number}"),
            Cases { fewest: 1, is_generated: is_generated || is_parameterized },
        )
    };
    let package = pattern!(r"(?m)^\s*package +([\w.]+)")
        .captures(&code)
        .map(|found| format!("{}.", &found[1]));
    let skips = pattern!(r"@(Disabled|Enabled|Ignore|Requires)|\bassume[A-Z]");
    let skips_in_set_up = pattern!(r"(?s)@Before\w*\b[^}]*\bassume[A-Z]").is_match(&code);
    vec![Group {
        name: package.unwrap_or_default() + &class[3],
        parents,
        runs: &class[2] == "class" && !class[1].contains("abstract"),
        may_be_skipped: skips.is_match(
            heading
                .rsplit("import ")
                .next()
                .unwrap_or_default()
                .split_once('\n')
                .unwrap_or_default()
                .1,
        ) || skips_in_set_up
            || !generated.is_empty()
                && skips.find_iter(&code[heading.len()..]).count() >= generated.len(),
        cases: generated.into_iter().enumerate().map(case).collect(),
    }]
}

fn test(path: &str, groups: &[Group], _: &str) -> Option<SourceTest> {
    let (folder, source_set) = split_path(path)?;
    Some(SourceTest {
        module: Some(folder.to_owned()).filter(|folder| !folder.is_empty()),
        source_set: source_set.to_owned(),
        ..SourceTest::new(Language::Jvm, groups.first()?.name.clone())
    })
}

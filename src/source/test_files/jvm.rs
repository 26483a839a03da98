//! Finds the test classes of JUnit, TestNG and Spock, in the folders that Gradle and Maven use.

use super::file_rules::{FileRules, anywhere, captured, strings};
use super::outline::{Block, Class, Outline, Runs, without_text};
use super::{Framework, patterns};
use crate::common::files::file_name;
use crate::store::{Language, SourceTest};

pub(super) const GRADLE: Framework = Framework {
    runners: &["gradle"],
    root_files: &["settings.gradle", "settings.gradle.kts"],
    is_settings: |path| path.ends_with(".gradle") || path.ends_with(".gradle.kts"),
    rules: gradle_rules,
    is_test_code: |path| split_path(path).is_some(),
    parse,
    test,
};

pub(super) const MAVEN: Framework = Framework {
    runners: &["maven"],
    root_files: &[],
    is_settings: |path| file_name(path) == "pom.xml",
    rules: maven_rules,
    ..GRADLE
};

const SUREFIRE_DEFAULT_FILES: &[&str] = &["Test*", "*Test", "*Tests", "*TestCase"];

patterns! {
    /// A file of test code: its project's folder, and its source set.
    LAYOUT = r"^(?:(.*?)/)??src/(\w*[tT]est\w*)/(?:java|kotlin|groovy|scala)/.*\.(?:java|kt|groovy|scala)$";
    /// The body of a block that configures test tasks, with up to two levels of blocks in it.
    GRADLE_TEST_BLOCK = r"\b[tT]est\b[^{}\n]*\{((?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*)\}";
    GRADLE_EXCLUDE = r"\bexclude(?:s|TestsMatching)?\b(.*)";
    SUREFIRE_PLUGIN = r"(?s)maven-surefire-plugin(.*?)</plugin>";
    SUREFIRE_INCLUDE = r"<include>\s*([^<\s]+)";
    SUREFIRE_EXCLUDE = r"<exclude>\s*([^<\s]+)";
    TAG_FILTER = r"(?:in|ex)clude(?:Tags|Categories|Groups)|<(?:groups|excludedGroups)>";

    TEXT = r#"(?s)(/\*.*?\*/|//[^\n]*)|""".*?"""|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`[^`\n]*`"#;
    PACKAGE = r"(?m)^\s*package +([\w.]+)";
    /// A class's keyword, its name, and the rest of its heading.
    CLASS = r"(?s)(?:^|\s)(class|interface)\s+(\w+)(.*)";
    TYPE_ARGUMENTS = r"<[^<>]*(?:<[^<>]*>[^<>]*)*>";
    TYPE_NAME = r"\b([A-Z]\w+)";
    ABSTRACT = r"\babstract\s[\w\s]*$";
    TEST_ANNOTATION = r"@(?:[\w.]+\.)?(Test|Theory|(?:Parameterized|Repeated)Test|TestFactory|TestTemplate|Property)\b";
    /// A test method of JUnit 3 or Spock, which has no annotation.
    TEST_BY_NAME = r#"public\s+void\s+test\w*\(\)|(?:def|void) +""\s*\("#;
    METHOD_NAME = r"\b(?:void|fun|def)\s+(\w+)";
    /// What runs a class's or a method's cases several times.
    PARAMETERS = r"@RunWith|@ParameterizedClass|\bdataProvider\b|\binvocationCount\b|\bSpecification\b";
    SKIP_ANNOTATION = r"@(?:[\w.]+\.)?(?:Disabled|Enabled|Ignore|Requires|PendingFeature)";
    ASSUMPTION = r"\bassume[A-Z]\w*\(|\b(?:Skip|AssumptionViolated|TestAborted)Exception\(";
    /// TestNG does not count a test that is so disabled, nor JUnit 5 such a method.
    NOT_ENABLED = r"\benabled\s*=\s*false|\b(?:static|private)\s+void\b";
    REPETITIONS = r"@RepeatedTest\(\s*(?:value\s*=\s*)?(\d+)\s*[,)]";
    TAG = r"@(?:[\w.]+\.)?(?:Tags?|Category)\(|\bgroups\s*=";
}

/// Returns the project's folder and the source set of a file of test code, such as `core` and `test`
/// for `core/src/test/java/CartTest.java`.
fn split_path(path: &str) -> Option<(&str, &str)> {
    let is_own = path.contains("src/") && !path.starts_with("buildSrc/");
    let found = is_own.then(|| LAYOUT.captures(path))??;
    Some((found.get(1).map_or("", |folder| folder.as_str()), found.get(2)?.as_str()))
}

/// Returns a file's test, which is its class of the same name or else its first. A history counts a
/// nested class's cases with its outer class.
fn test(path: &str, classes: &[Class]) -> Option<SourceTest> {
    let (folder, source_set) = split_path(path)?;
    let stem = file_name(path).split('.').next();
    let namesake = classes.iter().find(|class| Some(class.simple_name()) == stem);
    let class = namesake.or(classes.first()).filter(|class| !class.is_abstract)?;
    Some(SourceTest {
        module: Some(folder.to_owned()).filter(|folder| !folder.is_empty()),
        source_set: source_set.to_owned(),
        ..SourceTest::new(Language::Jvm, class.name.clone())
    })
}

fn gradle_rules(settings: &str) -> FileRules {
    let blocks = captured(&GRADLE_TEST_BLOCK, settings).join("\n");
    let excluded = captured(&GRADLE_EXCLUDE, &blocks).into_iter().flat_map(strings);
    tag_rules(settings).exclude(excluded.map(|name| class_pattern(&name)))
}

fn maven_rules(settings: &str) -> FileRules {
    let plugins = captured(&SUREFIRE_PLUGIN, settings).join("\n");
    let included = captured(&SUREFIRE_INCLUDE, &plugins);
    let included = if included.is_empty() { SUREFIRE_DEFAULT_FILES } else { &included };
    tag_rules(settings)
        .require(included.iter().copied().map(class_pattern))
        .exclude(captured(&SUREFIRE_EXCLUDE, &plugins).into_iter().map(class_pattern))
}

fn tag_rules(settings: &str) -> FileRules {
    FileRules::default().filter_tags_if(TAG_FILTER.is_match(settings))
}

/// Returns a pattern for the source files of some classes, given as `**/*IT.class` or `*.slow.*`.
fn class_pattern(glob: &str) -> String {
    let glob = glob.trim_end_matches(".class").trim_end_matches(".java").trim_end_matches(".*");
    anywhere(&format!("{}?(.*)", glob.trim_end_matches('/').replace('.', "/")))
}

/// Reads a file's blocks from its braces.
fn parse(text: &str) -> Vec<Class> {
    let code = without_text(text, &TEXT);
    let package = PACKAGE.captures(&code).map_or(String::new(), |found| format!("{}.", &found[1]));
    let has_annotations = TEST_ANNOTATION.is_match(&code);
    let mut outline = Outline::new(Class { is_abstract: true, ..Class::default() });
    let mut depth = 0_usize;
    for statement in statements(&code) {
        if let Some((class, runs)) = read_class(statement, &package, depth) {
            outline.add(depth, Block::Class(class), runs);
            // TestNG then runs each public method.
            if TEST_ANNOTATION.is_match(statement) {
                outline.add(depth + 1, Block::Case(None), Runs::REPEATED);
            }
        } else if let tests @ [_, ..] = &read_tests(statement, has_annotations)[..] {
            for (name, runs) in tests {
                outline.add(depth, Block::Case(name.map(str::to_owned)), *runs);
            }
        } else {
            outline.add(depth, Block::Other, Runs::UNKNOWN);
        }
        if ASSUMPTION.is_match(statement) {
            outline.may_skip();
        }
        depth += usize::from(statement.ends_with('{'));
        depth = depth.saturating_sub(usize::from(statement.ends_with('}')));
    }
    outline.into_classes()
}

/// Splits code after each brace or semicolon that is outside parentheses, so that a declaration
/// comes with its annotations.
fn statements(code: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0_usize;
    code.split_inclusive(move |c: char| {
        depth = (depth + usize::from(c == '(')).saturating_sub(usize::from(c == ')'));
        depth == 0 && matches!(c, '{' | '}' | ';')
    })
}

/// Reads a class's heading. Whether an inner class runs depends on the runner, unless it is `@Nested`.
fn read_class(statement: &str, package: &str, depth: usize) -> Option<(Class, Runs)> {
    let found = CLASS.captures(statement)?;
    let (_, [keyword, name, rest]) = found.extract();
    let modifiers = &statement[..found.get(1)?.start()];
    let bases = TYPE_ARGUMENTS.replace_all(rest, "");
    let runs = annotated(statement);
    let class = Class {
        name: format!("{package}{name}"),
        parents: captured(&TYPE_NAME, &bases).into_iter().map(str::to_owned).collect(),
        is_abstract: keyword == "interface" || ABSTRACT.is_match(modifiers),
        may_count_once: runs.may_be_skipped && depth == 0,
        ..Class::default()
    };
    let is_run = depth == 0 || modifiers.contains("@Nested");
    Some((class, if is_run { runs } else { runs.times(Runs::UNKNOWN) }))
}

/// Returns the test methods that a statement declares. In Kotlin, those with no braces run together.
fn read_tests(statement: &str, has_annotations: bool) -> Vec<(Option<&str>, Runs)> {
    let markers = if has_annotations { &TEST_ANNOTATION } else { &TEST_BY_NAME };
    let found: Vec<_> = markers.captures_iter(statement).collect();
    let Some(first) = found.first() else { return Vec::new() };
    let name = METHOD_NAME.captures(&statement[first.get_match().start()..]);
    let name = name.map(|name| name.extract::<1>().1[0]).filter(|_| found.len() == 1);
    let runs = annotated(statement);
    let count = REPETITIONS.captures(statement).and_then(|found| found[1].parse().ok());
    let repeated = count.map_or(Runs::REPEATED, |fewest| Runs { fewest, ..Runs::ONCE });
    let test = |marker: &regex::Captures<'_>| {
        let is_template = marker.get(1).is_some_and(|annotation| annotation.as_str() != "Test");
        (name, if is_template { runs.times(repeated) } else { runs })
    };
    found.iter().map(test).collect()
}

/// Returns how often its annotations make a class or method run.
fn annotated(declaration: &str) -> Runs {
    let runs = if NOT_ENABLED.is_match(declaration) {
        Runs::UNKNOWN
    } else if PARAMETERS.is_match(declaration) {
        Runs::REPEATED
    } else {
        Runs::ONCE
    };
    Runs { is_tagged: TAG.is_match(declaration), ..runs }
        .skipped_if(SKIP_ANNOTATION.is_match(declaration))
}

//! What the JVM runners share: the class names of tests, and the goals of Maven and Gradle
//! commands.

use failfirst_engine::history::Test;

use super::find_sources_and_reports::{find_files, first_groups, regex};
use super::test_names::{is_identifier, suite_unit};
use super::{RunContext, RunSetup};
use crate::common::files::{file_name, relative_name};

/// The file extensions of JVM sources and compiled classes.
pub(super) const SOURCE_EXTENSIONS: &[&str] = &["java", "kt", "groovy", "scala", "class"];

/// Prefixes of the Maven phases that run after the tests.
const LATER_PHASES: &[&str] =
    &["package", "integration-test", "verify", "install", "deploy", "site"];
/// Prefixes of the Maven plugins and the Gradle tasks that run after the tests.
const LATER_TASKS: &[&str] =
    &["release", "publish", "upload", "jib", "docker", "sonar", "assemble", "build"];
/// The Maven options whose value could be mistaken for a goal, as in `-P release`.
const MAVEN_VALUE_OPTIONS: &[&str] =
    &["-pl", "--projects", "-rf", "-f", "--file", "-s", "-P", "--activate-profiles"];
/// The Gradle options whose value could be mistaken for a task.
const GRADLE_VALUE_OPTIONS: &[&str] = &["-x", "--exclude-task", "-p", "--project-dir"];

/// Returns a test's top-level class, such as `org.example.CartTest`. Nested classes run with it.
pub(super) fn top_class(test: &Test) -> Option<String> {
    let class = match &test.suite {
        Some(suite) => suite.clone(),
        None => listed_class(&test.name)?,
    };
    let top = class.split('$').next()?;
    top.split('.').all(is_identifier).then(|| top.to_owned())
}

/// Returns a test's top-level class as a [`Test`] of its own, since JVM runners move and filter
/// whole classes.
pub(super) fn class_unit(test: &Test) -> Option<Test> {
    top_class(test).map(suite_unit)
}

/// Finds the classes that are named like tests, from the paths of source files in test folders such
/// as `src/test/java`.
pub(super) fn find_classes(context: &RunContext<'_>) -> Vec<Test> {
    let source = regex(r"(?:^|/)src/\w*[tT]est\w*/(?:java|kotlin|groovy|scala)/(.+)\.\w+$");
    let is_test = |class: &String| {
        let name = file_name(class);
        name.starts_with("Test")
            || ["Test", "Tests", "TestCase", "IT", "Spec"].iter().any(|end| name.ends_with(end))
    };
    let files = find_files(context.project, &[".java", ".kt", ".groovy", ".scala"]);
    let paths = files.iter().map(|file| relative_name(file, context.project));
    let classes = paths.flat_map(|path| first_groups(&source, &path)).filter(is_test);
    classes.filter_map(|path| class_unit(&suite_unit(path.replace('/', ".")))).collect()
}

/// Replaces the Maven goals or Gradle tasks in the command that come after the tests, such as
/// `deploy`, with `test`. This keeps an early run of only a few tests from packaging or publishing
/// the code.
pub(super) fn stop_after_tests(context: &RunContext<'_>, setup: &mut RunSetup) {
    let words = context.command;
    let is_tool = |word: &String| {
        let name = word.rsplit(['/', '\\']).next().unwrap_or_default();
        name.starts_with("mvn") || name.starts_with("gradle")
    };
    let Some(tool) = words.iter().position(is_tool) else { return };
    let is_later_goal = |&index: &usize| {
        let word = words[index].to_lowercase();
        let before = &words[index - 1].as_str();
        let is_value =
            MAVEN_VALUE_OPTIONS.contains(before) || GRADLE_VALUE_OPTIONS.contains(before);
        let task = word.rsplit(':').next().unwrap_or_default();
        let is_named = |goal: &&str| word.starts_with(goal) || task.starts_with(goal);
        !is_value && !word.starts_with('-') && LATER_PHASES.iter().chain(LATER_TASKS).any(is_named)
    };
    setup.removed.extend((tool + 1..words.len()).filter(is_later_goal));
    setup.arguments.extend((!setup.removed.is_empty()).then(|| "test".to_owned()));
}

/// Returns the class in a line of a test list, such as `a.B`, `a.B#c`, `a.B.c` or
/// `core/src/test/java/a/B.java`. Returns `None` if the line is ambiguous.
fn listed_class(line: &str) -> Option<String> {
    let line = line.split(['#', ':', '(', '[']).next()?.replace('\\', "/");
    let (stem, last) = line.rsplit_once('.')?;
    if SOURCE_EXTENSIONS.contains(&last) {
        // Only in Java must a class's name match its file's path.
        let path = format!("/{stem}");
        let below = ["/test/java/", "/test-classes/"].iter().find_map(|root| path.split_once(root));
        let (_, below) = below.filter(|_| matches!(last, "java" | "class"))?;
        return Some(below.replace('/', "."));
    }
    let is_class = |name: &str| name.starts_with(char::is_uppercase);
    let class = match (stem.rsplit('.').next().is_some_and(is_class), is_class(last)) {
        (true, false) => stem,
        (false, true) => &line,
        _ => return None,
    };
    // A class that is listed without a package could be in any package.
    class.contains('.').then(|| class.to_owned())
}

#[cfg(test)]
mod tests {
    use super::top_class;
    use crate::live::runners::test_helpers::{HOSTILE, case, listed, suite};

    #[test]
    fn each_spelling_maps_to_the_top_class() {
        let lines = ["a.B", "a.B#c", "a.B.c", "a.B::c[1.5]", "a.B$C", "x/src/test/java/a/B.java"];
        for test in lines.map(listed).into_iter().chain([suite("a.B$C"), case("a.B", HOSTILE)]) {
            assert_eq!(top_class(&test).as_deref(), Some("a.B"), "{}", test.name);
        }
        let lines = ["B", "B.c", "a.b", "a.B.C", "src/test/kotlin/B.kt"].map(listed);
        for test in lines.into_iter().chain([HOSTILE, "A cart", "a..B"].map(suite)) {
            assert_eq!(top_class(&test), None, "{}", test.name);
        }
    }
}

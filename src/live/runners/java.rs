//! The JVM's classes, as tests are recorded and listed.

use failfirst_engine::history::Test;

use super::{Context, Instructions, is_identifier, sources, suite_unit};
use crate::common::files::relative_name;

pub(super) const SOURCE_EXTENSIONS: &[&str] = &["java", "kt", "groovy", "scala", "class"];

/// How Maven's phases and plugins and Gradle's tasks begin that come after the tests.
const LATER_GOALS: [&str; 14] = [
    "package",
    "integration-test",
    "verify",
    "install",
    "deploy",
    "site",
    "release",
    "publish",
    "upload",
    "jib",
    "docker",
    "sonar",
    "assemble",
    "build",
];
/// Those whose value may be named like a goal.
const OPTIONS_WITH_VALUES: [&str; 12] = [
    "-pl",
    "--projects",
    "-rf",
    "-f",
    "--file",
    "-s",
    "-P",
    "--activate-profiles",
    "-x",
    "--exclude-task",
    "-p",
    "--project-dir",
];

/// The top-level class of a test, such as `org.example.CartTest`. Nested classes run with it.
pub(super) fn top_class(test: &Test) -> Option<String> {
    let class = match &test.suite {
        Some(suite) => suite.clone(),
        None => listed_class(&test.name)?,
    };
    let top = class.split('$').next()?;
    top.split('.').all(is_identifier).then(|| top.to_owned())
}

pub(super) fn class_unit(test: &Test) -> Option<Test> {
    top_class(test).map(suite_unit)
}

/// The classes that are named like tests, by the paths of their sources below `src/SET/LANGUAGE`.
pub(super) fn find_classes(context: &Context<'_>) -> Vec<Test> {
    let source =
        sources::pattern(r"(?:^|/)src/\w*[tT]est\w*/(?:java|kotlin|groovy|scala)/(.+)\.\w+$");
    let is_test = |class: &String| {
        let name = class.rsplit('/').next().unwrap_or_default();
        name.starts_with("Test")
            || ["Test", "Tests", "TestCase", "IT", "Spec"].iter().any(|end| name.ends_with(end))
    };
    let files = sources::files(context.project, &[".java", ".kt", ".groovy", ".scala"]);
    let paths = files.iter().map(|file| relative_name(file, context.project));
    let classes = paths.flat_map(|path| sources::captured(&source, &path)).filter(is_test);
    classes.filter_map(|path| class_unit(&suite_unit(path.replace('/', ".")))).collect()
}

/// Keeps a preview from packaging or publishing what only a few tests have passed.
pub(super) fn stop_after_tests(context: &Context<'_>, given: &mut Instructions) {
    let words = context.command;
    let is_tool = |word: &String| {
        let name = word.rsplit(['/', '\\']).next().unwrap_or_default();
        name.starts_with("mvn") || name.starts_with("gradle")
    };
    let Some(tool) = words.iter().position(is_tool) else { return };
    let is_later_goal = |&place: &usize| {
        let word = words[place].to_lowercase();
        let is_value = OPTIONS_WITH_VALUES.contains(&&*words[place - 1]);
        let task = word.rsplit(':').next().unwrap_or_default();
        !is_value
            && !word.starts_with('-')
            && LATER_GOALS.iter().any(|goal| word.starts_with(goal) || task.starts_with(goal))
    };
    given.removed.extend((tool + 1..words.len()).filter(is_later_goal));
    given.arguments.extend((!given.removed.is_empty()).then(|| "test".to_owned()));
}

/// The class of `a.B`, `a.B#c`, `a.B.c` or `core/src/test/java/a/B.java`, unless it is in doubt.
fn listed_class(line: &str) -> Option<String> {
    let line = line.split(['#', ':', '(', '[']).next()?.replace('\\', "/");
    let (stem, last) = line.rsplit_once('.')?;
    if SOURCE_EXTENSIONS.contains(&last) {
        // Only Java ties a class to its file's path.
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
    // A class with no package may be in any.
    class.contains('.').then(|| class.to_owned())
}

#[cfg(test)]
mod tests {
    use super::top_class;
    use crate::live::runners::testing::{HOSTILE, case, listed, suite};

    #[test]
    fn each_spelling_gives_the_top_class() {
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

//! JUnit 5 follows an orderer, which has to be on the tests' class path. Gradle can be made to put
//! it there. A Maven project keeps a copy among its tests, and with none it is run as for Surefire.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use failfirst_engine::history::Test;
use sha2::{Digest, Sha256};

use super::java::{class_unit, find_classes, stop_after_tests, top_class};
use super::maven::Reactor;
use super::units::Units;
use super::{
    Context, Instructions, Purpose, Reach, Results, Runner, Selection, is_identifier, lines,
    sources, surefire,
};
use crate::common::files::hex;

const ORDERER: &str = include_str!("plugins/FailFirstOrderer.java");
const ORDERER_FILE: &str = "FailFirstOrderer.java";
const GRADLE_SCRIPT: &str = include_str!("plugins/junit5.gradle");
const COPY: &str = "src/test/java/failfirst/FailFirstOrderer.java";
const SETTINGS: &str = "src/test/resources/junit-platform.properties";
const GRADLE_BUILDS: [&str; 2] = ["build.gradle", "build.gradle.kts"];

pub(super) const RUNNER: Runner = Runner {
    name: "junit5",
    about: "JUnit 5, under Maven or Gradle",
    unit: class_unit,
    find_units: Some(find_classes),
    results: Results::Reports(reports),
    instruct,
};

fn instruct(selection: &Selection<'_>, context: &Context<'_>) -> Instructions {
    let has = |file: &str| context.project.join(file).is_file();
    let gradle_files = ["settings.gradle", "settings.gradle.kts"].into_iter().chain(GRADLE_BUILDS);
    let mut given = if has("pom.xml") {
        under_maven(selection, context)
    } else if gradle_files.into_iter().any(has) {
        under_gradle(selection, context)
    } else {
        return Instructions::as_usual("there is no Maven or Gradle project here");
    };
    given.lasting_files.push((context.out.join(ORDERER_FILE), ORDERER.to_owned()));
    given
}

fn under_gradle(selection: &Selection<'_>, context: &Context<'_>) -> Instructions {
    let mut classes = Units::of(selection, top_class);
    let modules = gradle_modules(context.project);
    classes.moves &= !has_own_orderer(&modules);
    let mut given = classes.instructions();
    given.add_file(context, "junit5.txt", order(selection));
    let plan = classes.json(serde_json::json!({}));
    // Gradle's configuration cache notices a change to the script, and not to a file that it reads.
    let script = format!("{GRADLE_SCRIPT}// {}\n", hex(&Sha256::digest(&plan)));
    given.add_file(context, "junit5.json", plan);
    let script = given.add_file(context, "junit5.gradle", script);
    given.arguments = vec!["--init-script".to_owned(), script];
    if selection.purpose == Purpose::Preview {
        stop_after_tests(context, &mut given);
    }
    Instructions {
        reach: if classes.moves { reach(&modules) } else { Reach::None },
        allows_no_tests: classes.leaves_any_out(),
        stops_early: classes.moves && selection.purpose == Purpose::OrderedUntilFailure,
        ..given
    }
}

fn under_maven(selection: &Selection<'_>, context: &Context<'_>) -> Instructions {
    let reactor = Reactor::read(context.project);
    if !reactor.modules.iter().any(|module| module.join(COPY).is_file()) {
        let mut given = surefire::instruct_in(&reactor, selection, context);
        let orderer = context.out.join(ORDERER_FILE);
        given
            .warnings
            .push(format!("for JUnit's own orderer, copy {} to {COPY}", orderer.display()));
        return given;
    }
    let classes = Units::of(selection, top_class);
    let mut given = surefire::filtered(&reactor, &classes, selection.purpose, context);
    if classes.moves && !has_own_orderer(&reactor.modules) {
        let file = given.add_file(context, "junit5.txt", order(selection));
        given.arguments.push(format!("-Dfailfirst.order={file}"));
        for level in ["testclass"].into_iter().chain(selection.moves_cases.then_some("testmethod"))
        {
            let orderer =
                format!("-Djunit.jupiter.{level}.order.default=failfirst.FailFirstOrderer");
            given.arguments.push(orderer);
        }
        given.reach = reach(&reactor.modules);
    }
    given
}

/// The file that the orderer reads.
fn order(selection: &Selection<'_>) -> String {
    lines(
        Units::of(selection, if selection.moves_cases { class_and_method } else { top_class })
            .order,
    )
}

fn reach(modules: &[PathBuf]) -> Reach {
    if modules.len() > 1 { Reach::Partial } else { Reach::Whole }
}

/// Ours would take its place.
fn has_own_orderer(modules: &[PathBuf]) -> bool {
    let setting = "junit.jupiter.testclass.order.default";
    modules.iter().any(|module| sources::text(&module.join(SETTINGS)).contains(setting))
}

/// The folders that have a build script and sources.
fn gradle_modules(project: &Path) -> Vec<PathBuf> {
    let scripts = sources::files(project, &GRADLE_BUILDS);
    let folders = scripts.iter().filter_map(|script| script.parent());
    folders.filter(|folder| folder.join("src").is_dir()).map(Path::to_owned).collect()
}

fn reports(project: &Path, since: SystemTime) -> Option<Vec<PathBuf>> {
    if project.join("pom.xml").is_file() {
        return surefire::reports(project, since);
    }
    let modules = gradle_modules(project);
    let folders = || modules.iter().map(|module| module.join("build/test-results"));
    let found = sources::reports_since(folders(), since);
    // Gradle keeps the reports of tests that are up to date, and deletes those of a task with no tests.
    let is_up_to_date = || !sources::reports_since(folders(), SystemTime::UNIX_EPOCH).is_empty();
    let has_built = modules.iter().any(|module| module.join("build").is_dir());
    (!found.is_empty() || has_built && !is_up_to_date()).then_some(found)
}

/// `a.B`, or `a.B#c` where the case begins with its method, as in `c(String)[1]` and `Inner.c`.
fn class_and_method(test: &Test) -> Option<String> {
    let class = top_class(test)?;
    let path = case(test).and_then(|case| case.split(['(', '[', '{']).next());
    let method = path.and_then(|path| path.rsplit('.').next()).filter(|name| is_identifier(name));
    Some(method.map_or_else(|| class.clone(), |method| format!("{class}#{method}")))
}

fn case(test: &Test) -> Option<&str> {
    test.case.as_deref().or_else(|| Some(test.name.split_once('#')?.1))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::live::runners::testing::{HOSTILE, Project, case, selection};

    #[test]
    fn maven_is_given_the_orderer_only_where_it_has_it() {
        let tests = [case("a.B", "Inner.c(String)[1.5]"), case("a.C", HOSTILE)];
        let project = Project::new().with("pom.xml", "<project/>");
        let by_case = Selection { moves_cases: true, ..selection(&tests, &[]) };
        let without = project.instruct(&RUNNER, &by_case);
        assert_eq!((without.reach, &*without.lasting_files[0].1), (Reach::None, ORDERER));
        assert!(without.warnings[0].ends_with(COPY));

        let project = project.with(COPY, ORDERER);
        assert_eq!(project.instruct(&RUNNER, &by_case).file("junit5.txt"), "a.B#c\na.C\n");
        let whole = project.instruct(&RUNNER, &selection(&tests, &[]));
        assert_eq!((whole.reach, whole.file("junit5.txt")), (Reach::Whole, "a.B\na.C\n"));

        let project = project.with(SETTINGS, "junit.jupiter.testclass.order.default=Own");
        assert!(project.instruct(&RUNNER, &by_case).arguments.is_empty());
    }
}

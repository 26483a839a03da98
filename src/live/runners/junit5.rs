//! The JUnit 5 runner, under Maven or Gradle.
//!
//! JUnit 5 follows our orderer class, which must be on the tests' class path. Under Gradle, an init
//! script puts it there. A Maven project must keep a copy among its tests, and without one it is
//! run as for Surefire.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use failfirst_engine::history::Test;
use sha2::{Digest, Sha256};

use super::find_sources_and_reports::{find_files, read_text, reports_since};
use super::include_exclude_lists::UnitSelection;
use super::jvm::{class_unit, find_classes, stop_after_tests, top_class};
use super::maven_pom::Reactor;
use super::test_names::{is_identifier, lines};
use super::{Reordering, ResultSource, RunContext, RunMode, RunSetup, Runner, Selection, surefire};
use crate::common::files::hex;

const ORDERER: &str = include_str!("plugins/FailFirstOrderer.java");
const ORDERER_FILE: &str = "FailFirstOrderer.java";
const GRADLE_SCRIPT: &str = include_str!("plugins/junit5.gradle");
/// The path at which a Maven module must keep its copy of our JUnit 5 orderer, the Java class that
/// applies our test order.
const ORDERER_COPY: &str = "src/test/java/failfirst/FailFirstOrderer.java";
const SETTINGS: &str = "src/test/resources/junit-platform.properties";
const GRADLE_BUILDS: [&str; 2] = ["build.gradle", "build.gradle.kts"];

pub(super) const RUNNER: Runner = Runner {
    name: "junit5",
    description: "JUnit 5, under Maven or Gradle",
    unit_of: class_unit,
    find_units: Some(find_classes),
    results: ResultSource::Reports(reports),
    prepare,
};

/// Sets up a JUnit 5 run under Maven or Gradle, whichever the project uses. Also writes out the
/// Java source of our test orderer, for the user to copy into the project.
fn prepare(selection: &Selection<'_>, context: &RunContext<'_>) -> RunSetup {
    let has = |file: &str| context.project.join(file).is_file();
    let gradle_files = ["settings.gradle", "settings.gradle.kts"].into_iter().chain(GRADLE_BUILDS);
    let mut setup = if has("pom.xml") {
        under_maven(selection, context)
    } else if gradle_files.into_iter().any(has) {
        under_gradle(selection, context)
    } else {
        return RunSetup::unchanged("there is no Maven or Gradle project here");
    };
    setup.lasting_files.push((context.out.join(ORDERER_FILE), ORDERER.to_owned()));
    setup
}

/// Sets up a Gradle run, with an init script that filters classes and installs our orderer.
fn under_gradle(selection: &Selection<'_>, context: &RunContext<'_>) -> RunSetup {
    let mut classes = UnitSelection::of(selection, top_class);
    let modules = gradle_modules(context.project);
    classes.moves &= !has_own_orderer(&modules);
    let mut setup = classes.setup();
    setup.add_file(context, "junit5.txt", order_text(selection));
    setup.reordering = if classes.moves { Reordering::within(&modules) } else { Reordering::None };
    setup.allows_no_tests = classes.leaves_any_out();
    setup.stops_early = classes.moves && classes.stops_early;
    let plan = classes.into_json(serde_json::json!({}));
    // Gradle's configuration cache notices changes to the script, but not to the files that it
    // reads. So the script ends with a hash of the plan.
    let script = format!("{GRADLE_SCRIPT}// {}\n", hex(&Sha256::digest(&plan)));
    setup.add_file(context, "junit5.json", plan);
    let script = setup.add_file(context, "junit5.gradle", script);
    setup.arguments = vec!["--init-script".to_owned(), script];
    if selection.mode == RunMode::Preview {
        stop_after_tests(context, &mut setup);
    }
    setup
}

/// Sets up a JUnit 5 run under Maven: Surefire's filter, and our JUnit orderer class if the project
/// has a copy of it. Otherwise Surefire orders the classes.
fn under_maven(selection: &Selection<'_>, context: &RunContext<'_>) -> RunSetup {
    let reactor = Reactor::read(context.project);
    if !reactor.modules.iter().any(|module| module.join(ORDERER_COPY).is_file()) {
        let mut setup = surefire::prepare_in(&reactor, selection, context);
        let orderer = context.out.join(ORDERER_FILE);
        let advice =
            format!("to have JUnit order the tests, copy {} to {ORDERER_COPY}", orderer.display());
        setup.warnings.push(advice);
        return setup;
    }
    let classes = UnitSelection::of(selection, top_class);
    let mut setup = surefire::filtered(&reactor, &classes, context);
    if classes.moves && !has_own_orderer(&reactor.modules) {
        let file = setup.add_file(context, "junit5.txt", order_text(selection));
        setup.arguments.push(format!("-Dfailfirst.order={file}"));
        let option =
            |level| format!("-Djunit.jupiter.{level}.order.default=failfirst.FailFirstOrderer");
        setup.arguments.push(option("testclass"));
        setup.arguments.extend(selection.moves_cases.then(|| option("testmethod")));
        setup.reordering = Reordering::within(&reactor.modules);
    }
    setup
}

/// Returns the text of the file from which our JUnit 5 orderer reads the test order: a class or
/// `Class#method` on each line.
fn order_text(selection: &Selection<'_>) -> String {
    let name = if selection.moves_cases { class_and_method } else { top_class };
    lines(UnitSelection::of(selection, name).order)
}

/// Whether a module configures its own class orderer, which ours must not replace.
fn has_own_orderer(modules: &[PathBuf]) -> bool {
    let setting = "junit.jupiter.testclass.order.default";
    modules.iter().any(|module| read_text(&module.join(SETTINGS)).contains(setting))
}

/// Returns the folders that have both a Gradle build script and a `src` folder.
fn gradle_modules(project: &Path) -> Vec<PathBuf> {
    let scripts = find_files(project, &GRADLE_BUILDS);
    let folders = scripts.iter().filter_map(|script| script.parent());
    folders.filter(|folder| folder.join("src").is_dir()).map(Path::to_owned).collect()
}

/// Returns the reports that Maven or Gradle has written since a time, or `None` if that is unknown.
fn reports(project: &Path, since: SystemTime) -> Option<Vec<PathBuf>> {
    if project.join("pom.xml").is_file() {
        return surefire::reports(project, since);
    }
    let modules = gradle_modules(project);
    let folders: Vec<_> = modules.iter().map(|module| module.join("build/test-results")).collect();
    let found = reports_since(&folders, since);
    // With no new report, either the tests were up to date, in which case Gradle kept the old
    // reports, or there were no tests, in which case it deleted them.
    let is_up_to_date = || !reports_since(&folders, SystemTime::UNIX_EPOCH).is_empty();
    let has_built = modules.iter().any(|module| module.join("build").is_dir());
    (!found.is_empty() || has_built && !is_up_to_date()).then_some(found)
}

/// Returns the name by which our JUnit 5 orderer knows a test. That is `a.B#c` if the test case's
/// name reveals the method `c`, as `c(String)[1]` and `Inner.c` do, and otherwise just the class
/// `a.B`.
fn class_and_method(test: &Test) -> Option<String> {
    let class = top_class(test)?;
    let case = test.case.as_deref().or_else(|| Some(test.name.split_once('#')?.1));
    let path = case.and_then(|case| case.split(['(', '[', '{']).next());
    let method = path.and_then(|path| path.rsplit('.').next()).filter(|name| is_identifier(name));
    Some(method.map_or_else(|| class.clone(), |method| format!("{class}#{method}")))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::live::runners::test_helpers::{HOSTILE, Project, case, selection};

    #[test]
    fn maven_is_given_the_orderer_only_where_it_has_it() {
        let tests = [case("a.B", "Inner.c(String)[1.5]"), case("a.C", HOSTILE)];
        let project = Project::new().with("pom.xml", "<project/>");
        let by_case = Selection { moves_cases: true, ..selection(&tests, &[]) };
        let without = project.prepare(&RUNNER, &by_case);
        assert_eq!((without.reordering, &*without.lasting_files[0].1), (Reordering::None, ORDERER));
        assert!(without.warnings[0].ends_with(ORDERER_COPY));

        let project = project.with(ORDERER_COPY, ORDERER);
        assert_eq!(project.prepare(&RUNNER, &by_case).file("junit5.txt"), "a.B#c\na.C\n");
        let whole = project.prepare(&RUNNER, &selection(&tests, &[]));
        assert_eq!((whole.reordering, whole.file("junit5.txt")), (Reordering::Full, "a.B\na.C\n"));

        let project = project.with(SETTINGS, "junit.jupiter.testclass.order.default=Own");
        assert!(project.prepare(&RUNNER, &by_case).arguments.is_empty());
    }
}

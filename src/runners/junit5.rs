//! JUnit 5 follows an orderer, which has to be on the tests' class path. Gradle can be made to put
//! it there. A Maven project keeps a copy among its tests, and with none it is run as for Surefire.

use super::java::top_class;
use super::maven::Reactor;
use super::units::Units;
use super::{Folders, Instructions, Selection, is_identifier, lines, surefire};
use crate::history::Test;

const ORDERER: &str = include_str!("plugins/FailFirstOrderer.java");
const GRADLE_SCRIPT: &str = include_str!("plugins/junit5.gradle");
const COPY: &str = "src/test/java/failfirst/FailFirstOrderer.java";

pub(super) fn instruct(selection: &Selection<'_>, folders: &Folders<'_>) -> Instructions {
    let classes = Units::of(selection, top_class);
    let mut given = classes.instructions();
    let order = lines(Units::of(selection, class_and_method).order);
    let order = given.add_file(folders, "junit5.txt", order);
    let orderer = given.add_file(folders, "FailFirstOrderer.java", ORDERER);

    let has = |file: &str| folders.project.join(file).is_file();
    let gradle_files =
        ["settings.gradle", "settings.gradle.kts", "build.gradle", "build.gradle.kts"];
    if !has("pom.xml") {
        if !gradle_files.into_iter().any(has) {
            return Instructions::as_usual("there is no Maven or Gradle project here");
        }
        given.add_file(folders, "junit5.json", classes.json());
        let script = given.add_file(folders, "junit5.gradle", GRADLE_SCRIPT);
        given.runs.push(vec!["--init-script".to_owned(), script]);
        return given;
    }

    let reactor = Reactor::read(folders.project);
    if !reactor.modules.iter().any(|module| module.join(COPY).is_file()) {
        let mut batches = surefire::instruct_in(&reactor, selection, folders);
        batches.files.append(&mut given.files);
        batches.warnings.push(format!("for the whole order in one run, copy {orderer} to {COPY}"));
        return batches;
    }
    let mut ordering = vec![format!("-Dfailfirst.order={order}")];
    let by_case = selection.tests.iter().any(|test| case(test).is_some());
    for level in ["testclass"].into_iter().chain(by_case.then_some("testmethod")) {
        ordering.push(format!("-Djunit.jupiter.{level}.order.default=failfirst.FailFirstOrderer"));
    }
    surefire::add_runs(&reactor, &[classes.single_batch()], &ordering, folders, &mut given);
    given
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
    use super::super::testing::{HOSTILE, Project, case, selection};
    use super::*;

    #[test]
    fn maven_is_given_the_orderer_only_where_it_has_it() {
        let tests = [case("a.B", "Inner.c(String)[1.5]"), case("a.C", HOSTILE)];
        let project = Project::new().with("pom.xml", "<project/>");
        let without = project.instruct(instruct, &selection(&tests, 1, &[]));
        assert_eq!((without.runs.len(), without.file("FailFirstOrderer.java")), (2, ORDERER));
        assert!(without.warnings[0].ends_with(COPY));

        let with = project.with(COPY, ORDERER).instruct(instruct, &selection(&tests, 1, &[]));
        assert_eq!((with.runs.len(), with.file("junit5.txt")), (1, "a.B#c\na.C\n"));
    }
}

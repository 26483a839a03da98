//! Surefire follows its statistics file, within each module. Before 3.5.5 that file is named after a
//! checksum of the plugin's configuration, so its name is learned from an earlier run.
//!
//! Every filter is an exclusion. `-Dtest` would override the POM's includes and excludes, and fail
//! in each module where it matches nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::filter::Filter;
use super::java::{class_unit, find_classes, stop_after_tests, top_class};
use super::maven::Reactor;
use super::units::Units;
use super::{
    Context, Instructions, Purpose, Reach, Results, Runner, Selection, lines, literal_pattern,
    sources,
};

const STATISTICS: &str = ".surefire-";
const RUN_ORDER: &str = "surefire.runOrder";
const CHECKSUM: &str = "failfirst";
const TAKES_CHECKSUM_FROM: &[u32] = &[3, 5, 5];
const TAKES_EXCLUSIONS_FROM: &[u32] = &[2, 19];

pub(super) const RUNNER: Runner = Runner {
    name: "surefire",
    about: "Maven's Surefire and Failsafe",
    unit: class_unit,
    find_units: Some(find_classes),
    results: Results::Reports(reports),
    instruct: |selection, context| instruct_in(&Reactor::read(context.project), selection, context),
};

pub(super) fn instruct_in(
    reactor: &Reactor,
    selection: &Selection<'_>,
    context: &Context<'_>,
) -> Instructions {
    let units = Units::of(selection, top_class);
    let mut given = filtered(reactor, &units, selection.purpose, context);
    // These only fix an order, where the others follow a rule that the project has chosen.
    let is_fixed = |order: &str| order == "filesystem" || order.ends_with("alphabetical");
    let has_own_order = reactor.configures("runOrder")
        || !reactor.property(RUN_ORDER).is_none_or(is_fixed)
        || context.has_option("-Dsurefire.runOrder");
    if units.moves && !has_own_order {
        add_statistics(reactor, &units.order, context, &mut given);
    }
    // With no statistics, Surefire goes by the file system, which is the usual order only by default.
    let is_unknown_order = given.reach == Reach::None && reactor.property(RUN_ORDER).is_some();
    if is_unknown_order && selection.purpose != Purpose::Preview {
        return filtered(reactor, &units, selection.purpose, context);
    }
    given
}

/// Instructions that leave out what the units do.
pub(super) fn filtered(
    reactor: &Reactor,
    units: &Units<String>,
    purpose: Purpose,
    context: &Context<'_>,
) -> Instructions {
    let mut given = units.instructions();
    let Some(filter) = units.filter() else { return given };
    if let Some(obstacle) = obstacle(reactor, context) {
        return Instructions::as_usual(&obstacle);
    }
    // Any exclusion replaces Surefire's own, of nested classes, which holds unless a POM has some.
    let nested = (!reactor.is_partial && !reactor.configures("excludes")).then_some("**/*$*");
    let patterns = lines(nested.into_iter().chain([&*exclusion(&filter)]));
    let file = given.add_file(context, "surefire.txt", patterns);
    given.arguments =
        vec![format!("-Dsurefire.excludesFile={file}"), format!("-Dfailsafe.excludesFile={file}")];
    // `failIfNoTests` changes the checksum, and a preview is to show that of the job's own run.
    match purpose {
        Purpose::Preview => stop_after_tests(context, &mut given),
        _ => given.arguments.push("-DfailIfNoTests=false".to_owned()),
    }
    given
}

/// The reports that each module has written since a time, unless a POM sends them elsewhere.
pub(super) fn reports(project: &Path, since: SystemTime) -> Option<Vec<PathBuf>> {
    let reactor = Reactor::read(project);
    let folders = reactor.modules.iter().flat_map(|module| {
        ["surefire", "failsafe"].map(|plugin| module.join(format!("target/{plugin}-reports")))
    });
    let found = sources::reports_since(folders, since);
    let may_be_elsewhere = reactor.modules.iter().all(|module| !module.join("target").is_dir())
        || ["reportsDirectory", "disableXmlReport"].into_iter().any(|it| reactor.configures(it));
    (!found.is_empty() || !may_be_elsewhere).then_some(found)
}

/// Why an exclusion would be ignored, or would take the place of the project's own.
fn obstacle(reactor: &Reactor, context: &Context<'_>) -> Option<String> {
    let parameters = ["excludesFile", "suiteXmlFiles", "test"].into_iter();
    let properties = ["surefire.excludesFile", "failsafe.excludesFile"].into_iter();
    let mut set = parameters
        .filter(|name| reactor.configures(name))
        .chain(properties.filter(|name| reactor.property(name).is_some()));
    let is_old = reactor.surefire_version().is_some_and(|found| *found < *TAKES_EXCLUSIONS_FROM);
    let too_old = is_old.then(|| "Surefire takes no filter before 2.19".to_owned());
    let mut options = ["-Dtest", "-Dit.test", "-Dsurefire.excludesFile", "-Dsurefire.excludes"]
        .into_iter()
        .filter(|option| context.has_option(option));
    too_old
        .or_else(|| set.next().map(|name| format!("the POM sets `{name}`")))
        .or_else(|| options.next().map(|option| format!("the command has `{option}`")))
}

/// Surefire matches a pattern against each class file's path, and 3.6.0 also against the dotted name
/// of each class that is left. Both patterns end in `.class`, so neither matches such a name.
fn exclusion(filter: &Filter<String>) -> String {
    match filter {
        // Surefire refuses the `!` of a lookahead. A possessive match leaves nothing for the rest.
        Filter::Only(classes) => format!(r"%regex[(?:{})?+.+\.class]", any_of(classes)),
        Filter::AllBut(classes) => format!("%regex[{}]", any_of(classes)),
    }
}

/// A pattern for these classes' files. Surefire compiles it again for each file, so a package is
/// named only once.
fn any_of(classes: &[String]) -> String {
    let mut by_package: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for class in classes {
        let (package, name) = class.split_at(class.rfind('.').map_or(0, |dot| dot + 1));
        by_package.entry(package).or_default().push(literal_pattern(name));
    }
    let in_package = |(package, names): (&str, Vec<String>)| {
        let folders: Vec<_> = package.split('.').map(literal_pattern).collect();
        format!("{}(?:{})", folders.join(r"\W"), names.join("|"))
    };
    let packages: Vec<_> = by_package.into_iter().map(in_package).collect();
    format!(r"(?:{})(?:\$.*)?\.class", packages.join("|"))
}

/// Has Surefire read the order from its statistics files. Where no name is known, the run keeps its
/// order and leaves a file that shows the name.
fn add_statistics(
    reactor: &Reactor,
    classes: &[String],
    context: &Context<'_>,
    given: &mut Instructions,
) {
    let takes_checksum = reactor.surefire_version().is_some_and(|v| *v >= *TAKES_CHECKSUM_FROM);
    let mut files = BTreeSet::new();
    for module in &reactor.modules {
        given.order_file_prefixes.push((module.clone(), STATISTICS));
        if takes_checksum {
            files.insert(module.join(format!("{STATISTICS}{CHECKSUM}")));
        } else {
            let learned = context.order_files.iter().filter(|file| file.parent() == Some(module));
            files.extend(learned.filter(|file| is_statistics(file)).cloned());
            files.extend(left_by_earlier_runs(module));
        }
    }
    given.reach = match reactor.modules.len() {
        _ if files.is_empty() || classes.is_empty() => Reach::None,
        1 => Reach::Whole,
        _ => Reach::Partial,
    };
    // `failedfirst` sorts by the first number, the passes in a row. A new class has none.
    let row = |(rank, class)| format!("{rank},1,{class},test({class})");
    let rows = lines((1_usize..).zip(classes).map(row));
    given.files.extend(files.into_iter().map(|file| (file, rows.clone())));
    given.arguments.push("-Dsurefire.runOrder=failedfirst".to_owned());
    let checksum = format!("-Dsurefire.runOrder.statisticsFile.checksum={CHECKSUM}");
    given.arguments.extend(takes_checksum.then_some(checksum));
}

fn left_by_earlier_runs(module: &Path) -> impl Iterator<Item = PathBuf> {
    let entries = fs::read_dir(module).into_iter().flatten().flatten();
    entries.map(|entry| entry.path()).filter(|file| is_statistics(file))
}

/// Whether a file is named after a SHA-1, as of Surefire's configuration.
fn is_statistics(file: &Path) -> bool {
    let checksum = file.file_name().and_then(|name| name.to_str()?.strip_prefix(STATISTICS));
    checksum.is_some_and(|sum| sum.len() == 40 && sum.bytes().all(|b| b.is_ascii_hexdigit()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::live::runners::testing::{HOSTILE, Project, case, preview, selection, suite};

    fn pom(head: &str, plugin: &str) -> String {
        format!(
            "<?xml version='1.0'?>\n<project>{head}<build><plugins><plugin>\
             <artifactId>maven-surefire-plugin</artifactId>{plugin}</plugin></plugins></build></project>"
        )
    }

    fn instruct_for(project: Project) -> Instructions {
        let tests = [case("a.Bé", HOSTILE), suite(HOSTILE)];
        let left_out = [suite("a.C$D")];
        project.instruct(&RUNNER, &selection(&tests, &left_out))
    }

    #[test]
    fn filters_only_exclude() {
        let project = || Project::new().with("pom.xml", &pom("", ""));
        let only = project().instruct(&RUNNER, &preview(&[suite("a.Bé")]));
        assert_eq!(
            only.file("surefire.txt"),
            lines(["**/*$*", r"%regex[(?:(?:a\W(?:B\x{e9}))(?:\$.*)?\.class)?+.+\.class]"])
        );
        assert_eq!(
            instruct_for(project()).file("surefire.txt"),
            lines(["**/*$*", r"%regex[(?:a\W(?:C))(?:\$.*)?\.class]"])
        );
    }

    #[test]
    fn a_preview_goes_no_further_than_the_tests() {
        let project = Project::new().with("pom.xml", &pom("", ""));
        let project = project.started_by("./mvnw -P release -B clean deploy -pl site jib:build");
        let command = project.command(&RUNNER, &preview(&[suite("a.B")]));
        let goals: Vec<_> = command.split(' ').filter(|word| !word.starts_with("-D")).collect();
        assert_eq!(goals.join(" "), "./mvnw -P release -B clean -pl site test");
    }

    #[test]
    fn test_classes_are_found_in_the_sources() {
        let files = ["m/src/test/java/a/BTest.java", "src/test/kotlin/TestC.kt"];
        let others = ["src/test/java/a/Helper.java", "src/main/java/a/DTest.java"];
        let project =
            files.iter().chain(&others).fold(Project::new(), |it, file| it.with(file, ""));
        assert_eq!(project.units(&RUNNER), ["TestC", "a.BTest"]);
    }

    #[test]
    fn nested_classes_are_excluded_only_where_surefire_would() {
        let own = pom("<artifactId>top</artifactId>", "<configuration><excludes/></configuration>");
        let child =
            pom("<parent><artifactId>top</artifactId><relativePath>up</relativePath></parent>", "");
        let plain = pom("<artifactId>top</artifactId>", "");
        for (parent, is_excluded) in [(&*plain, true), (&own, false), ("unreadable", false)] {
            let given =
                instruct_for(Project::new().with("pom.xml", &child).with("up/pom.xml", parent));
            assert_eq!(given.file("surefire.txt").contains("**/*$*"), is_excluded, "{parent}");
        }
    }

    #[test]
    fn a_project_that_cannot_be_filtered_runs_whole() {
        let own = "<configuration><excludesFile>x</excludesFile></configuration>";
        for plugin in [own, "<version>2.12.4</version>"] {
            let given = instruct_for(Project::new().with("pom.xml", &pom("", plugin)));
            assert!(given.files.is_empty());
            assert!(given.warnings[0].ends_with("every test runs, in the usual order"));
        }
    }

    #[test]
    fn a_pom_is_read_in_any_encoding_and_with_cdata() {
        let pom = pom("", "<version> <![CDATA[2.12]]>&#46;4 </version>");
        let wide = format!("\u{feff}{pom}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in [pom.into_bytes(), wide] {
            let project = Project::new();
            std::fs::write(project.0.path().join("pom.xml"), bytes).unwrap();
            assert_eq!(Reactor::read(project.0.path()).surefire_version(), Some(vec![2, 12, 4]));
        }
    }

    #[test]
    fn a_recent_version_is_told_the_name_of_its_statistics() {
        let pom = pom("<properties><v>3.5.5</v></properties>", "<version>${v}</version>");
        let given = instruct_for(Project::new().with("pom.xml", &pom));
        assert_eq!(given.file(".surefire-failfirst"), "1,1,a.Bé,test(a.Bé)\n");
        assert_eq!(given.reach, Reach::Whole);
        assert!(given.arguments.last().unwrap().ends_with("statisticsFile.checksum=failfirst"));
    }
}

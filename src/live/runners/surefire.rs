//! The Maven Surefire and Failsafe runner.
//!
//! Within each module, Surefire can order classes by its statistics file, so we write that file.
//! Before 3.5.5 it is named after a checksum of the plugin's configuration, and its name must be
//! learned from an earlier run.
//!
//! Every filter is written as an exclusion. `-Dtest` would override the POM's includes and
//! excludes, and would fail in each module where it matches nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::find_sources_and_reports::{entries, reports_since};
use super::include_exclude_lists::{Filter, UnitSelection};
use super::jvm::{class_unit, find_classes, stop_after_tests, top_class};
use super::maven_pom::Reactor;
use super::test_names::{lines, literal_pattern};
use super::{Reordering, ResultSource, RunContext, RunSetup, Runner, Selection};

const STATISTICS_PREFIX: &str = ".surefire-";
const RUN_ORDER: &str = "surefire.runOrder";
/// The checksum that we tell a recent Surefire to use in the name of its statistics file.
const CHECKSUM: &str = "failfirst";
/// The first version of Surefire that can be told which checksum to use in the name of its
/// statistics file.
const CHECKSUM_OPTION_SINCE: &[u32] = &[3, 5, 5];
/// The first version of Surefire that understands the `%regex` patterns by which we exclude tests.
const EXCLUSIONS_SINCE: &[u32] = &[2, 19];

pub(super) const RUNNER: Runner = Runner {
    name: "surefire",
    description: "Maven's Surefire and Failsafe",
    unit_of: class_unit,
    find_units: Some(find_classes),
    results: ResultSource::Reports(reports),
    prepare: |selection, context| prepare_in(&Reactor::read(context.project), selection, context),
};

/// Sets up a Surefire run of this Maven project. Exclusions leave out the classes that must not
/// run, and Surefire's statistics files put the rest in order, unless the project sets its own run
/// order.
pub(super) fn prepare_in(
    reactor: &Reactor,
    selection: &Selection<'_>,
    context: &RunContext<'_>,
) -> RunSetup {
    let units = UnitSelection::of(selection, top_class);
    let mut setup = filtered(reactor, &units, context);
    // These run orders only make a run repeatable, so we may override them. Any other is a rule
    // that the project has chosen.
    let is_fixed = |order: &str| order == "filesystem" || order.ends_with("alphabetical");
    let has_own_order = reactor.configures("runOrder")
        || !reactor.property(RUN_ORDER).is_none_or(is_fixed)
        || context.has_option("-Dsurefire.runOrder");
    if units.moves && !has_own_order {
        add_statistics(reactor, &units.order, context.order_files, &mut setup);
    }
    // Without a statistics file, `failedfirst` uses the file system's order. That differs from the
    // usual order if the project sets one, so the run is then only filtered.
    let is_unknown_order =
        setup.reordering == Reordering::None && reactor.property(RUN_ORDER).is_some();
    if is_unknown_order && !units.is_preview {
        return filtered(reactor, &units, context);
    }
    setup
}

/// Returns a setup that filters Surefire's classes as `units` says, without ordering them.
pub(super) fn filtered(
    reactor: &Reactor,
    units: &UnitSelection<String>,
    context: &RunContext<'_>,
) -> RunSetup {
    let mut setup = units.setup();
    let Some(filter) = units.filter() else { return setup };
    if let Some(reason) = filter_obstacle(reactor, context) {
        return RunSetup::unchanged(&reason);
    }
    // Surefire excludes nested classes by default, unless a POM has exclusions. Ours would replace
    // that default, so it is repeated.
    let nested = (!reactor.has_unread_pom && !reactor.configures("excludes")).then_some("**/*$*");
    let patterns = lines(nested.into_iter().chain([&*exclusion(&filter)]));
    let file = setup.add_file(context, "surefire.txt", patterns);
    setup.arguments =
        vec![format!("-Dsurefire.excludesFile={file}"), format!("-Dfailsafe.excludesFile={file}")];
    // A preview omits `failIfNoTests`, which changes the checksum, because it must reveal the name
    // of the statistics file that the job's real run will use.
    match units.is_preview {
        true => stop_after_tests(context, &mut setup),
        false => setup.arguments.push("-DfailIfNoTests=false".to_owned()),
    }
    setup
}

/// Returns the reports that the modules have written since a time. Returns `None` if there are none
/// and they may have been written elsewhere.
pub(super) fn reports(project: &Path, since: SystemTime) -> Option<Vec<PathBuf>> {
    let reactor = Reactor::read(project);
    let folders = reactor.modules.iter().flat_map(|module| {
        ["surefire", "failsafe"].map(|plugin| module.join(format!("target/{plugin}-reports")))
    });
    let found = reports_since(&folders.collect::<Vec<_>>(), since);
    let may_be_elsewhere = reactor.modules.iter().all(|module| !module.join("target").is_dir())
        || ["reportsDirectory", "disableXmlReport"].iter().any(|name| reactor.configures(name));
    (!found.is_empty() || !may_be_elsewhere).then_some(found)
}

/// Returns why we cannot filter tests with a Surefire excludes file: Surefire would ignore it, or
/// it would replace the project's own. Returns `None` if we can.
fn filter_obstacle(reactor: &Reactor, context: &RunContext<'_>) -> Option<String> {
    if reactor.surefire_version().is_some_and(|version| *version < *EXCLUSIONS_SINCE) {
        return Some("Surefire cannot filter tests before version 2.19".to_owned());
    }
    let parameters = ["excludesFile", "suiteXmlFiles", "test"];
    let properties = ["surefire.excludesFile", "failsafe.excludesFile"];
    let options = ["-Dtest", "-Dit.test", "-Dsurefire.excludesFile", "-Dsurefire.excludes"];
    let parameter = parameters.iter().find(|name| reactor.configures(name));
    let property = properties.iter().find(|name| reactor.property(name).is_some());
    let option = options.iter().find(|option| context.has_option(option));
    let in_pom = parameter.or(property).map(|name| format!("the POM sets `{name}`"));
    in_pom.or(option.map(|option| format!("the command has `{option}`")))
}

/// Returns the `%regex` exclusion that implements a filter.
///
/// Surefire matches it against each class file's path, and 3.6.0 also against the dotted name of
/// each remaining class. The pattern always ends in `.class`, so that it matches no dotted name.
fn exclusion(filter: &Filter<String>) -> String {
    match filter {
        // Excludes every other class. Surefire rejects the `!` of a negative lookahead, so a
        // possessive match consumes a wanted path, leaving nothing for `.+` to match.
        Filter::Only(classes) => format!(r"%regex[(?:{})?+.+\.class]", any_of(classes)),
        Filter::AllBut(classes) => format!("%regex[{}]", any_of(classes)),
    }
}

/// Returns a regular expression for these classes' files. Surefire recompiles it for each file, so
/// it is kept short by naming each package only once.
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

/// Adds to `setup` the statistics files that make Surefire run `classes` in order. `known` has the
/// statistics files that earlier runs read. If no file's name is known yet, the run does not
/// reorder the classes, but leaves behind a file that reveals the name.
fn add_statistics(reactor: &Reactor, classes: &[String], known: &[PathBuf], setup: &mut RunSetup) {
    let takes_checksum = reactor.surefire_version().is_some_and(|v| *v >= *CHECKSUM_OPTION_SINCE);
    let mut files = BTreeSet::new();
    for module in &reactor.modules {
        setup.order_file_prefixes.push((module.clone(), STATISTICS_PREFIX));
        if takes_checksum {
            files.insert(module.join(format!("{STATISTICS_PREFIX}{CHECKSUM}")));
        } else {
            // The name is known from the store, or from a file that an earlier run left behind.
            let stored = known.iter().filter(|file| file.parent() == Some(module));
            let candidates = stored.cloned().chain(entries(module));
            files.extend(candidates.filter(|file| is_statistics(file)));
        }
    }
    if !files.is_empty() && !classes.is_empty() {
        setup.reordering = Reordering::within(&reactor.modules);
    }
    // `failedfirst` sorts by a row's first number, which normally counts consecutive passes. A new
    // class has no row.
    let row = |(rank, class)| format!("{rank},1,{class},test({class})");
    let rows = lines((1_usize..).zip(classes).map(row));
    setup.files.extend(files.into_iter().map(|file| (file, rows.clone())));
    setup.arguments.push("-Dsurefire.runOrder=failedfirst".to_owned());
    let checksum = format!("-Dsurefire.runOrder.statisticsFile.checksum={CHECKSUM}");
    setup.arguments.extend(takes_checksum.then_some(checksum));
}

/// Whether a file is named like Surefire's statistics: `.surefire-` and a SHA-1 checksum.
fn is_statistics(file: &Path) -> bool {
    let checksum = file.file_name().and_then(|name| name.to_str()?.strip_prefix(STATISTICS_PREFIX));
    checksum.is_some_and(|sum| sum.len() == 40 && sum.bytes().all(|b| b.is_ascii_hexdigit()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::live::runners::test_helpers::{HOSTILE, Project, case, preview, selection, suite};

    fn pom(head: &str, plugin: &str) -> String {
        format!(
            "<?xml version='1.0'?>\n<project>{head}<build><plugins><plugin>\
             <artifactId>maven-surefire-plugin</artifactId>{plugin}</plugin></plugins></build></project>"
        )
    }

    fn prepare_for(project: Project) -> RunSetup {
        let tests = [case("a.Bé", HOSTILE), suite(HOSTILE)];
        let left_out = [suite("a.C$D")];
        project.prepare(&RUNNER, &selection(&tests, &left_out))
    }

    #[test]
    fn filters_only_exclude() {
        let project = || Project::new().with("pom.xml", &pom("", ""));
        let only = project().prepare(&RUNNER, &preview(&[suite("a.Bé")]));
        assert_eq!(
            only.file("surefire.txt"),
            lines(["**/*$*", r"%regex[(?:(?:a\W(?:B\x{e9}))(?:\$.*)?\.class)?+.+\.class]"])
        );
        assert_eq!(
            prepare_for(project()).file("surefire.txt"),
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
        let all = files.iter().chain(&others);
        let project = all.fold(Project::new(), |project, file| project.with(file, ""));
        assert_eq!(project.units(&RUNNER), ["TestC", "a.BTest"]);
    }

    #[test]
    fn nested_classes_are_excluded_only_where_surefire_would() {
        let own = pom("<artifactId>top</artifactId>", "<configuration><excludes/></configuration>");
        let child =
            pom("<parent><artifactId>top</artifactId><relativePath>up</relativePath></parent>", "");
        let plain = pom("<artifactId>top</artifactId>", "");
        for (parent, is_excluded) in [(&*plain, true), (&own, false), ("unreadable", false)] {
            let setup =
                prepare_for(Project::new().with("pom.xml", &child).with("up/pom.xml", parent));
            assert_eq!(setup.file("surefire.txt").contains("**/*$*"), is_excluded, "{parent}");
        }
    }

    #[test]
    fn a_project_that_cannot_be_filtered_runs_whole() {
        let own = "<configuration><excludesFile>x</excludesFile></configuration>";
        for plugin in [own, "<version>2.12.4</version>"] {
            let setup = prepare_for(Project::new().with("pom.xml", &pom("", plugin)));
            assert!(setup.files.is_empty());
            assert!(setup.warnings[0].ends_with("every test runs, in the usual order"));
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
        let setup = prepare_for(Project::new().with("pom.xml", &pom));
        assert_eq!(setup.file(".surefire-failfirst"), "1,1,a.Bé,test(a.Bé)\n");
        assert_eq!(setup.reordering, Reordering::Full);
        assert!(setup.arguments.last().unwrap().ends_with("statisticsFile.checksum=failfirst"));
    }
}

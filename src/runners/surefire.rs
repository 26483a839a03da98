//! Surefire follows its statistics file, where that file's name is known, and only within a module.
//! Otherwise it gets batches.
//!
//! Every filter is an exclusion. `-Dtest` would override the POM's includes and excludes, and fail
//! in each module where it matches nothing.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use super::batches::Batch;
use super::java::top_class;
use super::maven::Reactor;
use super::units::Units;
use super::{Folders, Instructions, Selection, lines, literal_pattern};

const STATISTICS: &str = ".surefire-";
const CHECKSUM: &str = "failfirst";
const TAKES_CHECKSUM_FROM: &[u32] = &[3, 5, 5];
const TAKES_EXCLUSIONS_FROM: &[u32] = &[2, 19];

pub(super) fn instruct(selection: &Selection<'_>, folders: &Folders<'_>) -> Instructions {
    instruct_in(&Reactor::read(folders.project), selection, folders)
}

pub(super) fn instruct_in(
    reactor: &Reactor,
    selection: &Selection<'_>,
    folders: &Folders<'_>,
) -> Instructions {
    let units = Units::of(selection, top_class);
    let mut given = units.instructions();
    let ordering = write_statistics(reactor, &units.order, &mut given);
    let is_enough = !ordering.is_empty() && reactor.modules.len() == 1;
    let batches = if is_enough { vec![units.single_batch()] } else { units.batches() };
    add_runs(reactor, &batches, &ordering, folders, &mut given);
    given
}

/// Adds a run for each batch, with the arguments in `ordering`.
pub(super) fn add_runs(
    reactor: &Reactor,
    batches: &[Batch<String>],
    ordering: &[String],
    folders: &Folders<'_>,
    given: &mut Instructions,
) {
    let is_unfiltered = matches!(batches, [Batch::AllBut(none)] if none.is_empty());
    let obstacle = obstacle(reactor).filter(|_| !is_unfiltered);
    if is_unfiltered || obstacle.is_some() {
        given.warnings.extend(obstacle.map(|why| format!("{why}, so every test runs, in one run")));
        return given.runs.push(ordering.to_vec());
    }
    // Any exclusion replaces Surefire's own, of nested classes, which holds unless a POM has some.
    let nested = (!reactor.is_partial && !reactor.configures("excludes")).then_some("**/*$*");
    for (number, batch) in (1..).zip(batches) {
        let patterns = lines(nested.map(str::to_owned).into_iter().chain(exclusions(batch)));
        let file = given.add_file(folders, &format!("surefire-{number}.txt"), patterns);
        let filter = [
            format!("-Dsurefire.excludesFile={file}"),
            format!("-Dfailsafe.excludesFile={file}"),
            "-DfailIfNoTests=false".to_owned(),
        ];
        given.runs.push([ordering, &filter].concat());
    }
}

/// Why an exclusion would be ignored, or would take the place of the project's own.
fn obstacle(reactor: &Reactor) -> Option<String> {
    let parameters = ["excludesFile", "suiteXmlFiles", "test"].into_iter();
    let properties = ["surefire.excludesFile", "failsafe.excludesFile"].into_iter();
    let mut set = parameters
        .filter(|name| reactor.configures(name))
        .chain(properties.filter(|name| reactor.property(name).is_some()));
    let is_old = reactor.surefire_version().is_some_and(|found| *found < *TAKES_EXCLUSIONS_FROM);
    let too_old = is_old.then(|| "Surefire takes no filter before 2.19".to_owned());
    too_old.or_else(|| set.next().map(|name| format!("the POM sets `{name}`")))
}

fn exclusions(batch: &Batch<String>) -> Vec<String> {
    match batch {
        // Surefire refuses the `!` of a lookahead. A possessive match leaves nothing for `.+`.
        Batch::Only(classes) => vec![format!("%regex[(?:{})?+.+]", any_of(classes))],
        Batch::AllBut(classes) if classes.is_empty() => Vec::new(),
        Batch::AllBut(classes) => vec![format!("%regex[{}]", any_of(classes))],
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

/// Gives the arguments that make Surefire read the files, or none if there is no file to write.
fn write_statistics(
    reactor: &Reactor,
    classes: &[String],
    given: &mut Instructions,
) -> Vec<String> {
    let takes_checksum = reactor.surefire_version().is_some_and(|v| *v >= *TAKES_CHECKSUM_FROM);
    let files_of = |module: &PathBuf| match takes_checksum {
        true => vec![module.join(format!("{STATISTICS}{CHECKSUM}"))],
        false => left_by_earlier_runs(module),
    };
    let files: Vec<_> = reactor.modules.iter().flat_map(files_of).collect();
    if files.is_empty() || reactor.configures("runOrder") {
        return Vec::new();
    }
    // `failedfirst` sorts by the first number, the passes in a row. A new class has none.
    let row = |(rank, class)| format!("{rank},1,{class},test({class})");
    let rows = lines((1_usize..).zip(classes).map(row));
    given.files.extend(files.into_iter().map(|file| (file, rows.clone())));
    let checksum = format!("-Dsurefire.runOrder.statisticsFile.checksum={CHECKSUM}");
    let order = "-Dsurefire.runOrder=failedfirst".to_owned();
    [order].into_iter().chain(takes_checksum.then_some(checksum)).collect()
}

/// The statistics files in a module, which are named after a SHA-1 of Surefire's configuration.
fn left_by_earlier_runs(module: &Path) -> Vec<PathBuf> {
    let is_statistics = |entry: &fs::DirEntry| {
        let name = entry.file_name();
        let checksum = name.to_str().and_then(|name| name.strip_prefix(STATISTICS));
        checksum.is_some_and(|sum| sum.len() == 40 && sum.bytes().all(|b| b.is_ascii_hexdigit()))
    };
    let entries = fs::read_dir(module).into_iter().flatten().flatten();
    entries.filter(is_statistics).map(|entry| entry.path()).collect()
}

#[cfg(test)]
mod tests {
    use super::super::testing::{HOSTILE, Project, case, selection, suite};
    use super::*;

    fn pom(head: &str, plugin: &str) -> String {
        format!(
            "<?xml version='1.0'?>\n<project>{head}<build><plugins><plugin>\
             <artifactId>maven-surefire-plugin</artifactId>{plugin}</plugin></plugins></build></project>"
        )
    }

    fn instruct_for(project: Project) -> Instructions {
        let (tests, left_out) = ([case("a.Bé", HOSTILE), suite(HOSTILE)], [suite("a.C$D")]);
        project.instruct(instruct, &selection(&tests, 2, &left_out))
    }

    #[test]
    fn batches_only_exclude() {
        let given = instruct_for(Project::new().with("pom.xml", &pom("", "")));
        let [first, last] = ["surefire-1.txt", "surefire-2.txt"].map(|name| given.file(name));
        assert_eq!(first, lines(["**/*$*", r"%regex[(?:(?:a\W(?:B\x{e9}))(?:\$.*)?\.class)?+.+]"]));
        assert_eq!(last, lines(["**/*$*", r"%regex[(?:a\W(?:B\x{e9}|C))(?:\$.*)?\.class]"]));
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
            assert_eq!(given.file("surefire-1.txt").contains("**/*$*"), is_excluded, "{parent}");
        }
    }

    #[test]
    fn a_project_that_cannot_be_filtered_runs_once() {
        let own = "<configuration><excludesFile>x</excludesFile></configuration>";
        for plugin in [own, "<version>2.12.4</version>"] {
            let given = instruct_for(Project::new().with("pom.xml", &pom("", plugin)));
            assert_eq!(given.runs, [[""; 0]]);
            assert!(given.warnings[0].ends_with("every test runs, in one run"));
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
        assert_eq!(given.runs.len(), 1);
        assert_eq!(given.runs[0][1], "-Dsurefire.runOrder.statisticsFile.checksum=failfirst");
    }
}

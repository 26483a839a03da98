//! Reads a Maven project's POMs to find its modules and the settings of its test plugins. A setting
//! inside a Maven profile counts whether or not that profile is active.

use std::fs;
use std::path::{Path, PathBuf};

use foldhash::HashSet;

use super::xml_tree::Element;

const SUREFIRE: &str = "maven-surefire-plugin";
const FAILSAFE: &str = "maven-failsafe-plugin";

/// A Maven project with all its modules (Maven's *reactor*), and their parent POMs.
#[derive(Default)]
pub(super) struct Reactor {
    /// The folders of the modules that can have tests.
    pub(super) modules: Vec<PathBuf>,
    /// Whether some POM could not be read, and so might set anything.
    pub(super) has_unread_pom: bool,
    /// The modules' POMs, followed by their parents' POMs.
    poms: Vec<Element>,
}

impl Reactor {
    /// Reads the POM in the project's folder, and those of all its modules and parents.
    pub(super) fn read(project: &Path) -> Self {
        let mut reactor = Self::default();
        let mut pending = vec![project.to_owned()];
        let mut seen = HashSet::default();
        let mut folders = Vec::new();
        while let Some(path) = pending.pop() {
            let file = pom_file(path);
            if !seen.insert(fs::canonicalize(&file).ok()) {
                continue;
            }
            let (Some(pom), Some(folder)) = (Element::read(&file), file.parent()) else {
                reactor.has_unread_pom = true;
                continue;
            };
            let modules = pom.descendants("modules").into_iter().flat_map(|list| &list.children);
            pending.extend(modules.map(|module| folder.join(&module.text)));
            if pom.text_of("packaging") != Some("pom") {
                reactor.modules.push(folder.to_owned());
            }
            folders.push(folder.to_owned());
            reactor.poms.push(pom);
        }
        reactor.read_parents(folders);
        reactor
    }

    /// Adds every ancestor of the POMs read so far. `folders` holds the folder of each of
    /// `self.poms`.
    fn read_parents(&mut self, mut folders: Vec<PathBuf>) {
        let mut index = 0;
        while let Some((pom, folder)) = self.poms.get(index).zip(folders.get(index)) {
            index += 1;
            let Some(parent) = pom.child("parent") else { continue };
            let is_parent =
                |pom: &Element| pom.text_of("artifactId") == parent.text_of("artifactId");
            if self.poms.iter().any(is_parent) {
                continue;
            }
            let beside = pom_file(folder.join(parent.text_of("relativePath").unwrap_or("..")));
            let read = |file: PathBuf| {
                Some((Element::read(&file).filter(is_parent)?, file.parent()?.to_owned()))
            };
            let Some((pom, folder)) = read(beside).or_else(|| read(in_local_repository(parent)?))
            else {
                self.has_unread_pom = true;
                continue;
            };
            self.poms.push(pom);
            folders.push(folder);
        }
    }

    /// Whether Surefire's or Failsafe's configuration sets this parameter. If so, a `-D` property
    /// cannot override it.
    pub(super) fn configures(&self, parameter: &str) -> bool {
        let mut plugins = self.plugins(SUREFIRE).chain(self.plugins(FAILSAFE));
        plugins.any(|plugin| !plugin.descendants(parameter).is_empty())
    }

    /// Returns a property's value from the first POM that defines it.
    pub(super) fn property(&self, name: &str) -> Option<&str> {
        let mut sets = self.poms.iter().flat_map(|pom| pom.descendants("properties"));
        sets.find_map(|set| set.text_of(name))
    }

    /// Returns the numbers of the first Surefire version that a POM names, such as `[3, 5, 5]`.
    pub(super) fn surefire_version(&self) -> Option<Vec<u32>> {
        let version = self.plugins(SUREFIRE).find_map(|plugin| plugin.text_of("version"))?;
        let property = version.strip_prefix("${").and_then(|rest| rest.strip_suffix('}'));
        let version = property.map_or(Some(version), |name| self.property(name))?;
        let numbers: Vec<_> = version.split(['.', '-']).map_while(|n| n.parse().ok()).collect();
        (!numbers.is_empty()).then_some(numbers)
    }

    /// Returns every `<plugin>` element with this artifact id.
    fn plugins(&self, name: &str) -> impl Iterator<Item = &Element> {
        let plugins = self.poms.iter().flat_map(|pom| pom.descendants("plugin"));
        plugins.filter(move |plugin| plugin.text_of("artifactId") == Some(name))
    }
}

fn pom_file(path: PathBuf) -> PathBuf {
    if path.is_dir() { path.join("pom.xml") } else { path }
}

/// Returns the path in `~/.m2` at which Maven keeps this parent POM once it is downloaded.
fn in_local_repository(parent: &Element) -> Option<PathBuf> {
    let group = parent.text_of("groupId")?.replace('.', "/");
    let (name, version) = parent.text_of("artifactId").zip(parent.text_of("version"))?;
    let file = format!(".m2/repository/{group}/{name}/{version}/{name}-{version}.pom");
    Some(std::env::home_dir()?.join(file))
}

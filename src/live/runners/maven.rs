//! What a Maven project's POMs say about its test plugins, under any profile.

use std::fs;
use std::path::{Path, PathBuf};

use foldhash::HashSet;

use super::xml_tree::Element;

const SUREFIRE: &str = "maven-surefire-plugin";
const FAILSAFE: &str = "maven-failsafe-plugin";

#[derive(Default)]
pub(super) struct Reactor {
    /// The folders of the modules that can have tests.
    pub(super) modules: Vec<PathBuf>,
    /// Some POM could not be read, and may set anything.
    pub(super) is_partial: bool,
    /// The modules' POMs, then their parents.
    poms: Vec<Element>,
}

impl Reactor {
    pub(super) fn read(project: &Path) -> Self {
        let mut reactor = Self::default();
        let mut waiting = vec![project.to_owned()];
        let mut seen = HashSet::default();
        let mut folders = Vec::new();
        while let Some(path) = waiting.pop() {
            let file = pom_file(path);
            if !seen.insert(fs::canonicalize(&file).ok()) {
                continue;
            }
            let (Some(pom), Some(folder)) = (Element::read(&file), file.parent()) else {
                reactor.is_partial = true;
                continue;
            };
            let modules = pom.all("modules").into_iter().flat_map(|list| &list.children);
            waiting.extend(modules.map(|module| folder.join(&module.text)));
            if pom.text_of("packaging") != Some("pom") {
                reactor.modules.push(folder.to_owned());
            }
            folders.push(folder.to_owned());
            reactor.poms.push(pom);
        }
        reactor.read_parents(folders);
        reactor
    }

    /// `folders` holds the folder of each POM.
    fn read_parents(&mut self, mut folders: Vec<PathBuf>) {
        let mut place = 0;
        while let Some((pom, folder)) = self.poms.get(place).zip(folders.get(place)) {
            place += 1;
            let Some(parent) = pom.child("parent") else { continue };
            let is_parent =
                |pom: &Element| pom.text_of("artifactId") == parent.text_of("artifactId");
            if self.poms.iter().any(is_parent) {
                continue;
            }
            let beside = pom_file(folder.join(parent.text_of("relativePath").unwrap_or("..")));
            let found = [Some(beside), downloaded(parent)].into_iter().flatten().find_map(|file| {
                Some((Element::read(&file).filter(is_parent)?, file.parent()?.to_owned()))
            });
            self.is_partial |= found.is_none();
            if let Some((pom, folder)) = found {
                self.poms.push(pom);
                folders.push(folder);
            }
        }
    }

    /// Whether a test plugin's configuration has this parameter, which no property then overrides.
    pub(super) fn configures(&self, parameter: &str) -> bool {
        let mut plugins = self.plugins(SUREFIRE).chain(self.plugins(FAILSAFE));
        plugins.any(|plugin| !plugin.all(parameter).is_empty())
    }

    pub(super) fn property(&self, name: &str) -> Option<&str> {
        self.poms.iter().flat_map(|pom| pom.all("properties")).find_map(|set| set.text_of(name))
    }

    /// The first that is named, as its numbers.
    pub(super) fn surefire_version(&self) -> Option<Vec<u32>> {
        let version = self.plugins(SUREFIRE).find_map(|plugin| plugin.text_of("version"))?;
        let property = version.strip_prefix("${").and_then(|rest| rest.strip_suffix('}'));
        let version = property.map_or(Some(version), |name| self.property(name))?;
        let numbers: Vec<_> = version.split(['.', '-']).map_while(|n| n.parse().ok()).collect();
        (!numbers.is_empty()).then_some(numbers)
    }

    fn plugins(&self, name: &str) -> impl Iterator<Item = &Element> {
        let plugins = self.poms.iter().flat_map(|pom| pom.all("plugin"));
        plugins.filter(move |plugin| plugin.text_of("artifactId") == Some(name))
    }
}

fn pom_file(path: PathBuf) -> PathBuf {
    if path.is_dir() { path.join("pom.xml") } else { path }
}

/// Where Maven keeps a parent that it has downloaded.
fn downloaded(parent: &Element) -> Option<PathBuf> {
    let group = parent.text_of("groupId")?.replace('.', "/");
    let (name, version) = parent.text_of("artifactId").zip(parent.text_of("version"))?;
    let file = format!(".m2/repository/{group}/{name}/{version}/{name}-{version}.pom");
    Some(std::env::home_dir()?.join(file))
}

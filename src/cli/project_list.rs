//! Reads a list of projects, as it was typed or as a spreadsheet saved it.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::{Console, Error};
use crate::common::files::AtPath;
use crate::harvest::service::Remote;

pub(super) enum Listed {
    Folder(PathBuf),
    Service { remote: Remote, is_server_from_list: bool },
}

impl Listed {
    fn name(&self) -> String {
        match self {
            Self::Folder(path) => path.display().to_string(),
            Self::Service { remote, .. } => remote.source().to_lowercase(),
        }
    }

    pub(super) fn remote(&self) -> Option<&Remote> {
        if let Self::Service { remote, .. } = self { Some(remote) } else { None }
    }
}

/// Takes the first cell of each line that names a project. A title or header may come before them.
/// A folder's path is from the list's own. Whatever is passed over, and may be a project, is named.
pub(super) fn read(
    path: &Path,
    api_url: Option<&str>,
    takes_folders: bool,
    console: &Console,
) -> Result<Vec<Listed>, Error> {
    let mut bytes = Vec::new();
    let read = match path.to_str() {
        Some("-") => io::stdin().read_to_end(&mut bytes),
        _ => File::open(path).and_then(|mut file| file.read_to_end(&mut bytes)),
    };
    read.at("read", path)?;
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    // One that is plainly a path, and is missing, must not be sought on GitHub.
    let as_folder = |cell: &str| {
        let folder = path.with_file_name(cell);
        let is_path =
            Path::new(cell).is_absolute() || ["./", "../"].iter().any(|at| cell.starts_with(at));
        (takes_folders && (is_path || folder.is_dir())).then_some(Listed::Folder(folder))
    };

    let mut projects = Vec::new();
    let mut doubts = Vec::new();
    for (line, number) in text.replace("\r\n", "\n").split(['\r', '\n']).zip(1..) {
        let line = line.split_once(" # ").map_or(line, |(before_comment, _)| before_comment);
        let cells = line.split([',', ';', '\t']).map(|cell| cell.trim_matches(is_wrapping));
        let cells: Vec<&str> = cells.filter(|cell| !cell.is_empty()).collect();
        if cells.first().is_none_or(|first| first.starts_with('#')) {
            continue;
        }
        let has_address = line.contains("://");
        let is_server_from_list = has_address && api_url.is_none();
        let on_service = |remote| Listed::Service { remote, is_server_from_list };
        let parse = |cell: &&str| {
            as_folder(cell).map_or_else(|| Remote::parse_project(cell, api_url).map(on_service), Ok)
        };
        let place = || format!("{}, line {number}", path.display());
        let refusal = |cause| Error::Usage(format!("{}: {cause}", place()));
        let mut found = Vec::new();
        let mut fault = None;
        for outcome in cells.iter().map(parse) {
            match outcome {
                Ok(project) => found.push(project),
                Err(cause) => fault = fault.or(Some(cause)),
            }
        }
        let mut found = found.into_iter();
        match (found.next(), fault) {
            (Some(project), _) => {
                let name = project.name();
                if let Some(other) = found.map(|other| other.name()).find(|other| *other != name) {
                    doubts.push(format!(
                        "{}: {name} is taken, and not {other}; put one project on a line",
                        place()
                    ));
                }
                let doubtful = project.remote().filter(|_| is_server_from_list);
                doubtful.map_or(Ok(()), Remote::check_listed_server).map_err(refusal)?;
                projects.push(project);
            }
            (None, Some(cause)) if !projects.is_empty() || has_address => {
                return Err(refusal(cause.to_string()));
            }
            (None, _) if takes_folders || line.contains('/') => {
                doubts
                    .push(format!("{}: it names no project, and is taken for a heading", place()));
            }
            (None, _) => {}
        }
    }
    if projects.is_empty() {
        return Err(Error::Usage(format!(
            "{} names no project; put one on each line, such as owner/repo",
            path.display()
        )));
    }
    console.listed("note", doubts.iter());
    Ok(projects)
}

/// As around a cell, or an item of a JSON list.
fn is_wrapping(c: char) -> bool {
    c.is_whitespace() || "\"[]".contains(c)
}

/// One server cannot be two services, and must not be sent the other's token.
pub(super) fn check_one_service<'a>(
    mut remotes: impl Iterator<Item = &'a Remote>,
    api_url: Option<&str>,
) -> Result<(), Error> {
    match remotes.next().filter(|_| api_url.is_some()) {
        Some(first) if remotes.any(|other| !first.has_service_of(other)) => Err(Error::Usage(
            "--api-url names one service's server; list only its projects".to_owned(),
        )),
        _ => Ok(()),
    }
}

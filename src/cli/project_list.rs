//! Reads a list of projects for `--from`, as it was typed or as a spreadsheet saved it.

use std::io::Read;
use std::path::{Path, PathBuf};

use super::options::open_or_stdin;
use super::{Console, Error};
use crate::common::files::AtPath;
use crate::harvest::service::RemoteProject;

/// A project to mine or sample, named in a `--from` file or on the command line.
/// `is_server_from_list` is true if only the file named its server, which must then not be sent an
/// API token.
pub(super) enum ListedProject {
    Folder(PathBuf),
    Service { remote: RemoteProject, is_server_from_list: bool },
}

impl ListedProject {
    /// Returns a normalized name for the project, used to tell whether two entries on a line of a
    /// `--from` file mean the same project.
    fn name(&self) -> String {
        match self {
            Self::Folder(path) => path.display().to_string(),
            Self::Service { remote, .. } => remote.source().to_lowercase(),
        }
    }

    pub(super) fn remote(&self) -> Option<&RemoteProject> {
        if let Self::Service { remote, .. } = self { Some(remote) } else { None }
    }
}

/// Reads the projects in a `--from` file. Each line is split at commas, semicolons and tabs, and
/// its first field that names a project is taken. A title or a header may come before the projects.
/// A local folder is accepted only if `takes_folders`, and its path is relative to the file. Prints
/// a note for anything skipped that might be a project.
pub(super) fn read(
    path: &Path,
    api_url: Option<&str>,
    takes_folders: bool,
    console: &Console,
) -> Result<Vec<ListedProject>, Error> {
    let mut bytes = Vec::new();
    open_or_stdin(path)?.read_to_end(&mut bytes).at("read", path)?;
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    // A cell that is plainly a path counts as a folder even if it is missing, so that it is not
    // looked up on GitHub.
    let as_folder = |cell: &str| {
        let folder = path.with_file_name(cell);
        let is_path =
            Path::new(cell).is_absolute() || ["./", "../"].iter().any(|at| cell.starts_with(at));
        (takes_folders && (is_path || folder.is_dir())).then_some(ListedProject::Folder(folder))
    };

    let mut projects = Vec::new();
    let mut notes = Vec::new();
    for (line, number) in text.replace("\r\n", "\n").split(['\r', '\n']).zip(1..) {
        let line = line.split_once(" # ").map_or(line, |(before_comment, _)| before_comment);
        let cells = line.split([',', ';', '\t']).map(|cell| cell.trim_matches(is_padding));
        let cells: Vec<&str> = cells.filter(|cell| !cell.is_empty()).collect();
        if cells.first().is_none_or(|first| first.starts_with('#')) {
            continue;
        }
        let has_address = line.contains("://");
        let is_server_from_list = has_address && api_url.is_none();
        let on_service = |remote| ListedProject::Service { remote, is_server_from_list };
        let parse = |cell: &&str| {
            as_folder(cell)
                .map_or_else(|| RemoteProject::parse_project(cell, api_url).map(on_service), Ok)
        };
        let location = format!("{}, line {number}", path.display());
        let refusal = |cause| Error::Usage(format!("{location}: {cause}"));
        let parsed: Vec<_> = cells.iter().map(parse).collect();
        let first_error =
            parsed.iter().find_map(|cell| cell.as_ref().err().map(ToString::to_string));
        let mut found = parsed.into_iter().flatten();
        match (found.next(), first_error) {
            (Some(project), _) => {
                let name = project.name();
                if let Some(other) = found.map(|other| other.name()).find(|other| *other != name) {
                    let problem = format!("using {name} and ignoring {other}");
                    notes.push(format!("{location}: {problem}; put one project on each line"));
                }
                if let Some(remote) = project.remote().filter(|_| is_server_from_list) {
                    remote.check_listed_server().map_err(refusal)?;
                }
                projects.push(project);
            }
            (None, Some(cause)) if !projects.is_empty() || has_address => {
                return Err(refusal(cause));
            }
            (None, _) if takes_folders || line.contains('/') => {
                notes.push(format!("{location}: it names no project, and is skipped as a heading"));
            }
            (None, _) => {}
        }
    }
    if projects.is_empty() {
        let advice = "put one on each line, such as owner/repo";
        return Err(Error::Usage(format!("{} names no project; {advice}", path.display())));
    }
    console.messages("note", notes.iter());
    Ok(projects)
}

/// Returns whether a character is trimmed from the ends of a field in a list of projects: white
/// space, a double quote, or a square bracket as in a JSON list.
fn is_padding(c: char) -> bool {
    c.is_whitespace() || "\"[]".contains(c)
}

/// Checks that, if `--api-url` is given, all the projects are on the same kind of service. One
/// server cannot be two services, and must not be sent the other's token.
pub(super) fn check_one_service<'a>(
    mut remotes: impl Iterator<Item = &'a RemoteProject>,
    api_url: Option<&str>,
) -> Result<(), Error> {
    match remotes.next().filter(|_| api_url.is_some()) {
        Some(first) if remotes.any(|other| !first.is_on_same_service(other)) => Err(Error::Usage(
            "--api-url names one service's server; list only its projects".to_owned(),
        )),
        _ => Ok(()),
    }
}

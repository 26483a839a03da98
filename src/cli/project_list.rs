//! Reads a list of projects, as it was typed or as a spreadsheet saved it.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use super::Error;
use crate::files::AtPath;
use crate::harvest::service::Remote;
use crate::workflow;

/// Takes the first cell of each line that names a project. A title or header may come before them.
pub(super) fn read(path: &Path, api_url: Option<&str>) -> Result<Vec<Remote>, Error> {
    let mut bytes = Vec::new();
    let read = match path.to_str() {
        Some("-") => io::stdin().read_to_end(&mut bytes),
        _ => File::open(path).and_then(|mut file| file.read_to_end(&mut bytes)),
    };
    read.at("read", path).map_err(workflow::Error::from)?;
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);

    let mut remotes = Vec::new();
    for (line, number) in text.replace("\r\n", "\n").split(['\r', '\n']).zip(1..) {
        let cells = line.split([',', ';', '\t']).map(|cell| cell.trim().trim_matches('"'));
        let cells: Vec<&str> = cells.filter(|cell| !cell.is_empty()).collect();
        if cells.first().is_none_or(|first| first.starts_with('#')) {
            continue;
        }
        let mut tries = cells.iter().map(|cell| Remote::parse_project(cell, api_url));
        match (tries.clone().find_map(Result::ok), tries.find_map(Result::err)) {
            // A list may be somebody else's, and must not choose where a token goes.
            (Some(remote), _)
                if api_url.is_none()
                    && line.contains("://")
                    && remote.api_url().is_some()
                    && remote.token_variable().is_some() =>
            {
                let (list, variable) =
                    (path.display(), remote.token_variable().unwrap_or_default());
                return Err(Error::Usage(format!(
                    "{list}, line {number}: its server would be sent {variable}; name the server with --api-url, or unset the variable"
                )));
            }
            (Some(remote), _) => remotes.push(remote),
            (None, Some(cause)) if !remotes.is_empty() || line.contains("://") => {
                return Err(Error::Usage(format!("{}, line {number}: {cause}", path.display())));
            }
            (None, _) => {}
        }
    }
    if remotes.is_empty() {
        return Err(Error::Usage(format!(
            "{} names no project; put one on each line, such as owner/repo",
            path.display()
        )));
    }
    Ok(remotes)
}

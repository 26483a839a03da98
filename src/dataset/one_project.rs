//! Refuses a table that holds several projects, in any layout. Their builds would be read as one history.

use crate::common::table::{Column, Kind, Row};

/// The column that names a row's project. A corpus has `project`, TravisTorrent `gh_project_name`,
/// and TCP-CI's analyses `Subject`.
pub(super) const COLUMN: Column = Column::optional(
    &[
        "project",
        "project_name",
        "gh_project_name",
        "project_slug",
        "project_id",
        "repository",
        "repository_name",
        "repository_slug",
        "repo",
        "repo_name",
        "repo_slug",
        "subject",
    ],
    Kind::Text,
);

/// Remembers the first project that a table names.
#[derive(Default)]
pub(super) struct OneProject(Option<String>);

impl OneProject {
    /// Fails if the row names another project. `column` is the index of [`COLUMN`] in the layout.
    pub(super) fn check(&mut self, row: &Row<'_>, column: usize) -> Result<(), String> {
        let Some(project) = row.known_text(column) else { return Ok(()) };
        let first = self.0.get_or_insert_with(|| project.clone());
        if *first == project {
            return Ok(());
        }
        Err(format!(
            "the table has several projects ({first:?} and {project:?}), whose builds would be mixed up; give a table for each or, if they are one history, drop the {} column",
            row.name(column)
        ))
    }
}

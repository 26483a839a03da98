//! Refuses a dataset table that holds several projects, whose builds would be read as one history.

use crate::common::table::{Column, ColumnKind, Row};

/// The column that names a row's project. It is `project` in a failfirst corpus, `gh_project_name`
/// in TravisTorrent, and `Subject` in TCP-CI's analyses.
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
    ColumnKind::Text,
);

/// Checks that all the rows of a table name the same project, by remembering the first one.
#[derive(Default)]
pub(super) struct SingleProjectCheck(Option<String>);

impl SingleProjectCheck {
    /// Fails if a row names another project than the earlier rows. `column` is the index of
    /// [`COLUMN`] among the format's columns.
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

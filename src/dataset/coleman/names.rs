//! The maps from this layout's numbers back to our names.

use std::path::Path;

use foldhash::HashMap;

use super::{BUILD_NAMES, TEST_NAMES, is_own_file};
use crate::common::table::{self, Column, Kind};
use crate::dataset::format;

/// Our names for a file's numbers. A number with no entry is its own name.
#[derive(Default)]
pub(in crate::dataset) struct Names {
    tests: HashMap<String, (String, Option<String>)>,
    builds: HashMap<String, (String, Option<String>)>,
}

impl Names {
    /// Reads the maps that were written with `file`, if there are any.
    pub(super) fn beside(file: &Path) -> Result<Self, table::Error> {
        const TESTS: &[Column] =
            &[Column::required(&["Name"], Kind::Id), Column::required(&["Test"], Kind::Text)];
        const BUILDS: &[Column] = &[
            Column::required(&["BuildId"], Kind::Id),
            Column::required(&["Build"], Kind::Text),
            Column::optional(&["Commit"], Kind::Text),
        ];
        if !is_own_file(&format::plain_name(file)) {
            return Ok(Self::default());
        }
        Ok(Self {
            tests: read_map(&file.with_file_name("..").join(TEST_NAMES), TESTS)?,
            builds: read_map(&file.with_file_name(BUILD_NAMES), BUILDS)?,
        })
    }

    pub(in crate::dataset) fn test<'a>(&'a self, number: &'a str) -> &'a str {
        self.tests.get(number).map_or(number, |(name, _)| name)
    }

    /// The build's name and commit.
    pub(in crate::dataset) fn build(&self, number: &str) -> Option<(&str, Option<&str>)> {
        self.builds.get(number).map(|(name, commit)| (name.as_str(), commit.as_deref()))
    }
}

/// From the first column to the second, and to the third if there is one.
fn read_map(
    path: &Path,
    columns: &'static [Column],
) -> Result<HashMap<String, (String, Option<String>)>, table::Error> {
    let mut map = HashMap::default();
    if let Some(path) = format::find(path) {
        table::read(&path, columns, |row| {
            let needed =
                |column: usize| row.needed_text(column, &mut String::new()).map(str::to_owned);
            map.insert(
                needed(0)?,
                (needed(1)?, (columns.len() > 2).then(|| needed(2).ok()).flatten()),
            );
            Ok(())
        })?;
    }
    Ok(map)
}

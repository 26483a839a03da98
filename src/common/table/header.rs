//! Finds the columns that a reader wants in a table's header.

use super::cell::ColumnKind;

/// A column that a reader looks for in a table.
#[derive(Clone, Copy)]
pub struct Column {
    /// The names that the column may have, the preferred one first. Letter case, spaces and
    /// punctuation do not matter.
    pub names: &'static [&'static str],
    /// The kind of value that the column holds.
    pub kind: ColumnKind,
    pub(super) required: bool,
}

impl Column {
    /// Describes a column without which a table cannot be read.
    pub const fn required(names: &'static [&'static str], kind: ColumnKind) -> Self {
        Self { names, kind, required: true }
    }

    /// Describes a column whose cells are all empty if a table lacks it.
    pub const fn optional(names: &'static [&'static str], kind: ColumnKind) -> Self {
        Self { names, kind, required: false }
    }

    /// Returns the index in `columns` of the column whose preferred name is `name`. That index is
    /// how a [`Row`](super::Row) is asked for the column's cell. In a constant, a wrong name is a
    /// compile error.
    pub const fn index(columns: &[Self], name: &str) -> usize {
        let mut index = 0;
        while !columns[index].names[0].eq_ignore_ascii_case(name) {
            index += 1;
        }
        index
    }

    /// Returns the index of `name` among the names that this column may have, where 0 is the
    /// preferred one, or `None` if it is not one of them.
    pub(super) fn rank_of(&self, name: &str) -> Option<usize> {
        self.names.iter().position(|known| normalized(known).eq(normalized(name)))
    }
}

/// Returns a name's letters and digits, with ASCII letters in lower case.
fn normalized(name: &str) -> impl Iterator<Item = char> {
    name.chars().filter(|c| c.is_alphanumeric()).map(|c| c.to_ascii_lowercase())
}

/// Where the columns that a reader wants are in a table.
pub(super) struct Header {
    /// For each column that the caller asked for, its index and its name in the table, if the table
    /// has it.
    pub(super) found: Vec<Option<(usize, String)>>,
    /// The names of all the table's columns, whether or not the caller asked for them. Unnamed
    /// columns are left out.
    pub(super) names: Vec<String>,
    /// The name of a column that the caller asked for and that occurs twice in the table, if any.
    pub(super) repeated: Option<String>,
}

impl Header {
    /// Finds each of `columns` among `names`, a table's column names. A column's preferred name
    /// wins over an alias.
    pub(super) fn locate<'a>(columns: &[Column], names: impl Iterator<Item = &'a str>) -> Self {
        let names: Vec<&str> = names.map(str::trim).collect();
        let mut repeated = None;
        let find = |column: &Column| {
            let ranks = || names.iter().map(|name| column.rank_of(name)).enumerate();
            let (rank, index) = ranks().filter_map(|(index, rank)| Some((rank?, index))).min()?;
            if ranks().skip(index + 1).any(|(_, other)| other == Some(rank)) {
                repeated = Some(names[index].to_owned());
            }
            Some((index, names[index].to_owned()))
        };
        let found = columns.iter().map(find).collect();
        let names = names.into_iter().filter(|name| !name.is_empty()).map(str::to_owned).collect();
        Self { found, names, repeated }
    }

    /// Returns the required columns that the table lacks.
    pub(super) fn missing<'a>(&self, columns: &'a [Column]) -> Vec<&'a Column> {
        let absent = columns.iter().zip(&self.found).filter(|(_, found)| found.is_none());
        absent.map(|(column, _)| column).filter(|column| column.required).collect()
    }

    /// Fails if the table lacks a required one of `columns`, or has any of them twice.
    pub(super) fn check(&self, columns: &[Column]) -> Result<(), String> {
        let describe = |column: &&Column| match column.names {
            [name, other, ..] => format!("\"{name}\" (or \"{other}\")"),
            names => format!("\"{}\"", names.concat()),
        };
        let missing: Vec<String> = self.missing(columns).iter().map(describe).collect();
        Err(match (missing.as_slice(), &self.repeated) {
            ([], None) => return Ok(()),
            ([], Some(name)) => format!("two columns are called \"{name}\"; rename or remove one"),
            ([one], _) => {
                format!("the column {one} is missing; add it, or rename the one that holds it")
            }
            (several, _) => format!("no header with the columns {} was found", several.join(", ")),
        })
    }
}

//! Finds the columns that a reader wants among those that a file has.

use super::cell::Kind;

/// A column that a reader wants.
#[derive(Clone, Copy)]
pub struct Column {
    /// What it may be called, best first. Letter case, spaces and punctuation do not matter.
    pub names: &'static [&'static str],
    pub kind: Kind,
    pub(super) required: bool,
}

impl Column {
    pub const fn required(names: &'static [&'static str], kind: Kind) -> Self {
        Self { names, kind, required: true }
    }

    pub const fn optional(names: &'static [&'static str], kind: Kind) -> Self {
        Self { names, kind, required: false }
    }

    /// Returns the index of the column whose first name is `name`, which is how a
    /// [`Row`](super::Row) is asked for its cell. In a constant, a wrong name fails the build.
    pub const fn index(columns: &[Self], name: &str) -> usize {
        let mut index = 0;
        while !columns[index].names[0].eq_ignore_ascii_case(name) {
            index += 1;
        }
        index
    }

    /// Which of its names this is.
    pub(super) fn rank_of(&self, name: &str) -> Option<usize> {
        self.names.iter().position(|wanted| plain(wanted).eq(plain(name)))
    }
}

fn plain(name: &str) -> impl Iterator<Item = char> {
    name.chars().filter(|c| c.is_alphanumeric()).map(|c| c.to_ascii_lowercase())
}

/// Where the wanted columns are in a file.
pub(super) struct Header {
    /// For each wanted column, its place and its name in the file.
    pub(super) found: Vec<Option<(usize, String)>>,
    /// The names of all the file's columns, wanted or not. Unnamed columns are left out.
    pub(super) names: Vec<String>,
    /// A wanted name that the file gives to two columns.
    pub(super) repeated: Option<String>,
}

impl Header {
    pub(super) fn locate<'a>(columns: &[Column], names: impl Iterator<Item = &'a str>) -> Self {
        let names: Vec<&str> = names.map(str::trim).collect();
        let mut repeated = None;
        let find = |column: &Column| {
            let ranks = || names.iter().map(|name| column.rank_of(name)).enumerate();
            let (rank, place) = ranks().filter_map(|(place, rank)| Some((rank?, place))).min()?;
            if ranks().skip(place + 1).any(|(_, other)| other == Some(rank)) {
                repeated = Some(names[place].to_owned());
            }
            Some((place, names[place].to_owned()))
        };
        let found = columns.iter().map(find).collect();
        let names = names.into_iter().filter(|name| !name.is_empty()).map(str::to_owned).collect();
        Self { found, names, repeated }
    }

    pub(super) fn missing<'a>(&self, columns: &'a [Column]) -> Vec<&'a Column> {
        let absent = columns
            .iter()
            .zip(&self.found)
            .filter(|(column, found)| column.required && found.is_none());
        absent.map(|(column, _)| column).collect()
    }

    pub(super) fn check(&self, columns: &[Column]) -> Result<(), String> {
        let describe = |column: &&Column| match column.names {
            [name, other, ..] => format!("\"{name}\" (or \"{other}\")"),
            names => format!("\"{}\"", names.concat()),
        };
        let missing: Vec<String> = self.missing(columns).iter().map(describe).collect();
        match (missing.as_slice(), &self.repeated) {
            ([], None) => Ok(()),
            ([], Some(name)) => {
                Err(format!("two columns are called \"{name}\"; rename or remove one"))
            }
            ([one], _) => {
                Err(format!("the column {one} is missing; add it, or rename the one that holds it"))
            }
            (several, _) => {
                Err(format!("no header with the columns {} was found", several.join(", ")))
            }
        }
    }
}

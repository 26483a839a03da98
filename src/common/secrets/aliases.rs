//! Masked names that stay distinct.

use foldhash::{HashMap, HashSet};

use super::mask;

/// Masks names, and numbers those that would become equal, in the order that it meets them.
#[derive(Default)]
pub struct Aliases {
    given: HashMap<String, String>,
    taken: HashSet<String>,
}

impl Aliases {
    /// Replaces a name that holds a credential. The same name always gets the same alias.
    pub fn apply(&mut self, name: &mut String) {
        let masked = mask(name);
        if masked == *name {
            return;
        }
        let alias = self.given.entry(name.clone()).or_insert_with(|| {
            let mut aliases = (1..).map(|number| numbered(&masked, number));
            aliases.find(|alias| self.taken.insert(alias.clone())).expect("the numbers never end")
        });
        name.clone_from(alias);
    }
}

/// The first of several equal names has no number, so it stays the same when a second appears.
pub fn numbered(name: &str, number: usize) -> String {
    if number == 1 { name.to_owned() } else { format!("{name} #{number}") }
}

//! A list of items that are looked up by name, and indexed in the order in which they were added.

use foldhash::HashMap;

/// A list of items with a map from each item's name to its index.
#[derive(Default)]
pub(crate) struct Interned<T> {
    indexes: HashMap<String, usize>,
    pub items: Vec<T>,
}

impl<T> Interned<T> {
    pub fn contains(&self, name: &str) -> bool {
        self.indexes.contains_key(name)
    }

    /// Returns the index of the item called `name`, adding it with `create` if it is new.
    pub fn intern(&mut self, name: &str, create: impl FnOnce(String) -> T) -> usize {
        if let Some(&index) = self.indexes.get(name) {
            return index;
        }
        self.indexes.insert(name.to_owned(), self.items.len());
        self.items.push(create(name.to_owned()));
        self.items.len() - 1
    }
}

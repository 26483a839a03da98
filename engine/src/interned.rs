//! Things numbered by name, in the order in which they first come.

use foldhash::HashMap;

#[derive(Default)]
pub struct Interned<T> {
    places: HashMap<String, usize>,
    pub items: Vec<T>,
}

impl<T> Interned<T> {
    pub fn has(&self, name: &str) -> bool {
        self.places.contains_key(name)
    }

    pub fn place(&mut self, name: &str, create: impl FnOnce(String) -> T) -> usize {
        if let Some(&place) = self.places.get(name) {
            return place;
        }
        self.places.insert(name.to_owned(), self.items.len());
        self.items.push(create(name.to_owned()));
        self.items.len() - 1
    }
}

//! What a policy remembers, in a form that can be saved between builds.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::history::{Renumber, Renumbering, TestId};

/// Anything that serde can write and that can be renumbered is one.
pub trait Memory: Renumber {
    fn save(&self) -> Option<Vec<u8>>;

    fn restore(&mut self, saved: &[u8]) -> Option<()>;
}

impl<T: Renumber + Serialize + DeserializeOwned> Memory for T {
    fn save(&self) -> Option<Vec<u8>> {
        postcard::to_stdvec(self).ok()
    }

    fn restore(&mut self, saved: &[u8]) -> Option<()> {
        postcard::from_bytes(saved).ok().map(|restored| *self = restored)
    }
}

/// A value for each test.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct PerTest<T>(Vec<T>);

impl<T: Copy + Default> PerTest<T> {
    pub(super) fn get(&self, test: TestId) -> T {
        self.0.get(test.index()).copied().unwrap_or_default()
    }

    pub(super) fn get_mut(&mut self, test: TestId) -> &mut T {
        if test.index() >= self.0.len() {
            self.0.resize(test.index() + 1, T::default());
        }
        &mut self.0[test.index()]
    }
}

impl<T: Copy + Default> Renumber for PerTest<T> {
    fn renumber(&mut self, ids: &Renumbering) {
        for (value, &test) in std::mem::take(&mut self.0).into_iter().zip(ids.tests()) {
            if let Some(test) = test {
                *self.get_mut(test) = value;
            }
        }
    }
}

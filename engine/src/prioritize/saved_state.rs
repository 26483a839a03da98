//! A policy's learned state, in a form that a checkpoint can save.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::history::{Renumber, Renumbering, TestId};

/// A policy's learned state. Every type that implements [`Renumber`] and serde's traits is one.
pub trait PolicyState: Renumber {
    /// Encodes the state. Returns `None` if that fails.
    fn save(&self) -> Option<Vec<u8>>;

    /// Replaces the state by a saved one. Returns `None` if the bytes cannot be decoded.
    fn restore(&mut self, saved: &[u8]) -> Option<()>;
}

impl<T: Renumber + Serialize + DeserializeOwned> PolicyState for T {
    fn save(&self) -> Option<Vec<u8>> {
        postcard::to_stdvec(self).ok()
    }

    fn restore(&mut self, saved: &[u8]) -> Option<()> {
        postcard::from_bytes(saved).ok().map(|restored| *self = restored)
    }
}

/// A map from each test to a value, stored as a vector.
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

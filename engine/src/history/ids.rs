//! The ids of builds, variants and tests. Each is an index into one history's lists.

use serde::{Deserialize, Serialize};

macro_rules! id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $name(u32);

        impl $name {
            pub(super) fn new(index: usize) -> Self {
                Self(u32::try_from(index).expect("memory runs out before ids do"))
            }

            /// Returns the id as an index, counted from 0.
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    };
}
id! {
    /// A build's index among its history's builds, which are sorted oldest first.
    BuildId
}
id! {
    /// The index of a variant (a CI configuration) among its history's variants, which are sorted
    /// by name.
    VariantId
}
id! {
    /// A test's index among its history's tests, which are sorted by name.
    TestId
}

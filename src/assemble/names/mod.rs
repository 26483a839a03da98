//! Test names: making them stable between runs, and finding those that several tests share.
//!
//! This folder looks at one name or one job at a time. `index::test_identities` combines the
//! collisions of all the jobs into the names that the history uses.

mod collisions;
mod memory_addresses;
mod normalize_and_mask;

pub use collisions::{Difference, NameOverlaps};
pub use normalize_and_mask::{has_placeholder, printable, stable_name, test_name_at_level};

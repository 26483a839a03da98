//! Only its integration tests matter.

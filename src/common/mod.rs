//! Helpers for the whole crate: files, tables, settings, times and the masking of credentials.

pub mod config;
pub mod files;
pub mod format_numbers;
pub mod own_source_hash;
pub mod parallel;
pub mod secrets;
pub mod table;
pub mod text_table;
pub mod time;

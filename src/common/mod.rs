//! What every stage shares: files, tables, settings, times and the masking of credentials.

pub mod config;
pub mod files;
pub mod fingerprint;
pub mod format;
pub mod parallel;
pub mod secrets;
pub mod table;
pub mod text_table;
pub mod time;

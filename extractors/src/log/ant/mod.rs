//! Parses the output of Ant's `<junit>`, `<junitlauncher>` and `<testng>` tasks.
//!
//! Ant prefixes each line with its task's name. `parser` uses that prefix to route lines to `junit`
//! or `testng`, and watches for the end of the build.

mod junit;
mod parser;
mod testng;

pub(super) use parser::FORMAT;

const FORMAT_NAME: &str = "ant";

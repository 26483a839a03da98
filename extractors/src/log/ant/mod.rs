//! Parses the output of Ant's `<junit>`, `<junitlauncher>` and `<testng>` tasks.
//!
//! Ant prefixes each line with its task's name. `task_router` uses that prefix to route lines to
//! `junit` or `testng`, and watches for the end of the build.

mod junit;
mod task_router;
mod testng;

pub(super) use task_router::FORMAT;

const FORMAT_NAME: &str = "ant";

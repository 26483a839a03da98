//! Reduces one job's logs and reports to its results, with each run of a test counted once.
//!
//! A job often has the same run several times: in a log and a report, in a copied file, or in two
//! report formats. `job_results` applies the steps that remove those, each of which has a file
//! here. Two results of one name stay distinct unless something shows a copy or a retry.

mod combine;
mod distinctive_path_words;
mod drop_duplicate_files;
mod duplicate_formats;
mod enrich_reports_from_logs;
mod infer_maven_modules;
mod job_files;
mod job_results;
mod level;
mod match_logs_to_reports;
mod nested_classes;
mod normalize_names;
mod retries;

pub use combine::{add_up, take_worst, take_worst_attempt};
pub use distinctive_path_words::FilePath;
pub use job_files::{JobFiles, Run, path_in_job};
pub use job_results::{JobResults, Naming};
pub use level::{Level, LevelVotes};
pub use normalize_names::{simple_name, top_jvm_class};

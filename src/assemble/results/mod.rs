//! Reduces one job's logs and reports to its results, with each run of a test counted once.
//!
//! A job often has the same run several times: in a log and a report, in a copied file, or in two
//! report formats. `job_results` applies the steps that remove those, each of which has a file
//! here. Two results of one name stay distinct unless something shows a copy or a retry.

mod combine;
mod copied_files;
mod duplicate_formats;
mod infer_maven_modules;
mod job_files;
mod job_results;
mod log_details;
mod match_logs_to_reports;
mod nested_classes;
mod normalize_names;
mod report_path_words;
mod retries;

pub use combine::{add_up, take_worst, take_worst_attempt};
pub use job_files::{JobFiles, Run, path_in_job};
pub use job_results::{JobResults, is_too_coarse};
pub use normalize_names::top_jvm_class;
pub use report_path_words::FilePath;

//! Our own dataset format: a row for each result. It holds everything that a history does.

use super::table::{Cell, Field, Kind, TableFile};
use crate::files::FileError;
use crate::history::{History, JobStatus};

pub const FIELDS: &[Field] = &[
    Field::new("build", Kind::Text).about("The build's number or name in its source."),
    Field::new("commit", Kind::Text).about("The commit that was built."),
    Field::new("started_at", Kind::Time).about("When the job started, in UTC."),
    Field::new("variant", Kind::Text).about("The configuration that the job ran."),
    Field::new("test", Kind::Text).about("The suite, or suite::case."),
    Field::new("verdict", Kind::Text).about("passed, failed or skipped."),
    Field::new("seconds", Kind::Number).about("The test's duration. Empty if unknown."),
    Field::new("count", Kind::Integer).about("The cases behind the result, skipped ones included."),
    Field::new("failures", Kind::Integer).about("The cases that failed."),
    Field::new("flaky", Kind::Flag).about("The test both failed and passed in this job."),
    Field::new("position", Kind::Integer).about("The test's place in the job, from 1."),
    Field::new("job_status", Kind::Text)
        .about("passed, failed, or incomplete if the job was cut off."),
    Field::new("branch", Kind::Text).about("The branch that was built."),
    Field::new("pull_request", Kind::Integer).about("The number of the pull or merge request."),
    Field::new("build_created_at", Kind::Time).about("When the build was asked for, in UTC."),
    Field::new("module", Kind::Text).about("The Maven module or .NET assembly."),
    Field::new("suite", Kind::Text).about("The test's suite."),
    Field::new("case", Kind::Text).about("The test's case. Empty for a whole suite."),
];

/// `table` must have been created with [`FIELDS`].
pub fn write(history: &History, mut table: TableFile) -> Result<(), FileError> {
    for job in history.jobs() {
        let build = history.build(job.build);
        for (result, position) in job.results.iter().zip(1..) {
            let test = history.test(result.test);
            table.write(&[
                Cell::Text(&build.name),
                Cell::text(build.commit.as_deref()),
                job.started_at.map_or(Cell::Empty, Cell::Time),
                Cell::Text(history.variant_name(job.variant)),
                Cell::Text(&test.name),
                Cell::Text(result.verdict.as_str()),
                result.seconds().map_or(Cell::Empty, Cell::Number),
                Cell::count(result.count()),
                Cell::count(result.failures()),
                Cell::Flag(result.flaky),
                Cell::Integer(position),
                Cell::text(job.status.map(JobStatus::as_str)),
                Cell::text(build.branch.as_deref()),
                Cell::count(build.pull_request),
                build.created_at.map_or(Cell::Empty, Cell::Time),
                Cell::text(test.module.as_deref()),
                Cell::text(test.suite.as_deref()),
                Cell::text(test.case.as_deref()),
            ])?;
        }
    }
    table.finish()
}

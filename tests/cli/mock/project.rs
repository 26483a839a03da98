//! The builds and jobs that a mock serves, in a form that is the same for every service.

use std::sync::Arc;

use serde_json::{Value, json};

/// The Unix time of 2024-01-01, when build 0 would have begun. Each build comes a day after the
/// last.
const EPOCH: i64 = 1_704_067_200;
pub const DAY: i64 = 86_400;

#[derive(Clone)]
pub struct Build {
    pub number: u64,
    pub created: i64,
    pub commit: String,
    pub branch: &'static str,
    /// The triggering event, as GitHub names it.
    pub event: &'static str,
    pub workflow: &'static str,
    pub jobs: Vec<Job>,
}

#[derive(Clone)]
pub struct Job {
    pub id: u64,
    pub name: String,
    pub attempt: u32,
    pub started: i64,
    pub outcome: Outcome,
    pub log: Log,
    /// The job's configuration on Travis.
    pub config: Value,
    /// The name of what the job runs inside: on GitLab, the job that triggered its child pipeline,
    /// and on Jenkins, its stage.
    pub within: Option<&'static str>,
    /// The job's cases in the service's test report: each one's class, and whether it passed.
    pub cases: Vec<(&'static str, bool)>,
    pub artifact: Option<Artifact>,
    /// Whether the job's artifact and report have expired.
    pub has_lapsed: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Outcome {
    Passed,
    Failed,
    Running,
    Skipped,
}

#[derive(Clone)]
pub enum Log {
    Text(Arc<[u8]>),
    Expired,
    Removed,
}

#[derive(Clone)]
pub struct Artifact {
    pub name: String,
    pub content: Vec<u8>,
    /// The artifact's size as the service lists it, which a test may make differ from its real
    /// size.
    pub bytes: usize,
}

impl Build {
    /// Creates a build with a job for each name and log.
    pub fn new(number: u64, jobs: &[(&str, impl AsRef<[u8]>)]) -> Self {
        let created = EPOCH + DAY * number as i64;
        // The commit hashes are scrambled, so that they do not reveal the builds' order.
        let commit = format!(
            "{:040x}",
            u128::from(number).wrapping_mul(0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835)
        );
        let mut build = Self {
            number,
            created,
            commit,
            branch: "main",
            event: "push",
            workflow: "ci",
            jobs: Vec::new(),
        };
        for (name, log) in jobs {
            build.add(name, log.as_ref());
        }
        build
    }

    /// Adds a job, which counts as failed if its log reports a failure.
    pub fn add(&mut self, name: &str, log: impl AsRef<[u8]>) -> &mut Job {
        let has_failed = log.as_ref().windows(11).any(|text| text == b"Failures: 1");
        self.jobs.push(Job {
            id: self.number * 100 + self.jobs.len() as u64,
            name: name.to_owned(),
            attempt: 1,
            started: self.created + 10,
            outcome: if has_failed { Outcome::Failed } else { Outcome::Passed },
            log: Log::Text(log.as_ref().into()),
            config: json!({"language": "java", "jdk": name, "os": "linux"}),
            within: None,
            cases: Vec::new(),
            artifact: None,
            has_lapsed: false,
        });
        self.jobs.last_mut().unwrap()
    }

    /// Runs a job again under a new id, `days` days after the build began.
    pub fn retry(&mut self, job: usize, days: i64, log: impl AsRef<[u8]>) -> &mut Job {
        let first = self.jobs[job].clone();
        let started = self.created + days * DAY + 3600;
        let again = self.add(&first.name, log);
        again.id += 100 * DAY as u64 * days as u64;
        (again.attempt, again.started, again.within) = (first.attempt + 1, started, first.within);
        again
    }

    pub fn is_running(&self) -> bool {
        self.jobs.iter().any(|job| job.outcome == Outcome::Running)
    }

    pub fn updated(&self) -> i64 {
        self.jobs.iter().map(Job::ended).max().unwrap_or(self.created)
    }
}

impl Job {
    pub fn ended(&self) -> i64 {
        self.started + 600
    }

    pub fn upload(&mut self, name: &str, content: Vec<u8>) -> &mut Self {
        self.artifact = Some(Artifact { name: name.to_owned(), bytes: content.len(), content });
        self
    }

    /// Picks the job's outcome from a service's words for passed, failed, running and skipped.
    pub fn outcome_word(&self, words: [&'static str; 4]) -> &'static str {
        words[self.outcome as usize]
    }
}

impl Log {
    pub fn text(&self) -> Option<&[u8]> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }
}

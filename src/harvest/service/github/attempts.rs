//! Finds the real attempts among a GitHub run's jobs.
//!
//! A partial re-run lists the jobs that it did not re-run again, as copies with new ids. Also,
//! several jobs of a run can have the same name. Each of those gets a lane, a number that stays the
//! same across its attempts.

use std::collections::BTreeMap;

use super::responses::Job;

/// Returns the job attempts of a GitHub run that really ran, without the copies that a partial
/// re-run lists of the jobs it did not re-run. Each comes with its lane: its position, from 1,
/// among the jobs of the same name, which stays the same across its attempts.
pub(super) fn distinct(mut listed: Vec<Job>) -> Vec<(Job, u32)> {
    listed.sort_by_key(|job| (job.id, job.run_attempt));
    listed.dedup_by_key(|job| (job.id, job.started_at));
    let mut by_name: BTreeMap<_, BTreeMap<_, Vec<Job>>> = BTreeMap::new();
    for job in listed {
        by_name.entry(job.name.clone()).or_default().entry(job.run_attempt).or_default().push(job);
    }

    let mut kept: Vec<(Job, u32)> = Vec::new();
    for attempts in by_name.into_values() {
        // For each lane, the index in `kept` of its latest job.
        let mut lanes: Vec<usize> = Vec::new();
        for mut jobs in attempts.into_values() {
            let latest = |lane: usize| &kept[lanes[lane]].0;
            let mut free: Vec<usize> = (0..lanes.len()).collect();
            jobs.retain(|job| {
                let copied = free.iter().position(|&lane| times(latest(lane)) == times(job));
                copied.map(|index| free.remove(index)).is_none()
            });
            // If the jobs that were not re-run are not listed, assume that the failed ones were
            // re-run.
            if jobs.len() < free.len() {
                free.sort_by_key(|&lane| latest(lane).conclusion.as_deref() == Some("success"));
            }
            let mut free = free.into_iter();
            for job in jobs {
                let lane = free.next().unwrap_or(lanes.len());
                lanes.resize(lanes.len().max(lane + 1), 0);
                lanes[lane] = kept.len();
                kept.push((job, lane as u32 + 1));
            }
        }
    }
    kept
}

fn times(job: &Job) -> [Option<jiff::Timestamp>; 2] {
    [job.started_at, job.completed_at]
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Calls `distinct` on jobs of one name, each given as its attempt, its start and whether it
    /// passed. Returns the index of each job that is kept, and its lane: its position among the
    /// jobs of that name.
    fn lanes(jobs: &[(u32, i64, bool)]) -> Vec<(u64, u32)> {
        let job = |(&(attempt, start, passed), id): (&(u32, i64, bool), u64)| Job {
            id,
            run_attempt: Some(attempt),
            started_at: jiff::Timestamp::from_second(start).ok(),
            conclusion: Some(if passed { "success" } else { "failure" }.to_owned()),
            ..Job::default()
        };
        let kept = distinct(jobs.iter().zip(0..).map(job).collect());
        kept.into_iter().map(|(job, lane)| (job.id, lane)).collect()
    }

    #[test]
    fn a_job_run_again_keeps_its_lane_and_a_copy_is_dropped() {
        let first = [(1, 5, true), (1, 5, true), (1, 6, false)];
        let with = |later: &[_]| lanes(&[&first, later].concat())[3..].to_vec();
        assert_eq!(lanes(&first), [(0, 1), (1, 2), (2, 3)]);
        assert_eq!(with(&[(2, 9, true), (2, 5, true), (2, 5, true)]), [(3, 3)]);
        assert_eq!(with(&[(2, 9, true)]), [(3, 3)]);
        assert_eq!(with(&[(2, 9, true), (2, 9, true), (2, 9, true)]), [(3, 1), (4, 2), (5, 3)]);
        assert_eq!(
            with(&[(2, 9, true), (3, 9, true), (3, 5, true), (3, 12, true)]),
            [(3, 3), (6, 2)]
        );
    }
}

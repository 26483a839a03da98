//! A property test: any history is the same after being exported in each dataset format and read
//! back, apart from what the export reports as lost.

use failfirst::read_dataset;
use failfirst::testing::{ExportRequest, FORMATS, LossKind};
use failfirst_engine::history::{
    Change, History, HistoryBuilder, Job, JobStatus, TestResult, Verdict,
};
use jiff::Timestamp;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::support::*;

const NAME: &str = "['=@+a\"é,;. \t\r-]{1,3}";

prop_compose! {
    /// Generates small histories. The `rich` ones also have what only failfirst's format holds.
    fn histories()(
        rich in any::<bool>(),
        numbered in any::<bool>(),
        by_hand in any::<bool>(),
        variants in prop::collection::vec(NAME, 0..3),
        tests in prop::collection::vec(NAME, 5),
        starts in prop::collection::vec(prop::option::weighted(0.9, 0..4_i64), 4),
        rows in prop::collection::vec(
            (0..4_usize, 0..2_usize, 0..5_usize, 0..3_usize, prop::option::of(0..3000_u32),
             prop::option::of(0..4_u64), prop::option::of(0..3_u64)),
            1..12,
        ),
    ) -> History {
        let mut builder = HistoryBuilder::default();
        for (index, variant, test, verdict, ticks, count, failures) in rows {
            let (test, details) = builder.test(&tests[test]);
            details.module = rich.then(|| tests[0].clone());
            details.suite = rich.then(|| tests[1].clone());
            let seconds = ticks.map(|ticks| f64::from(ticks) / if rich { 7e3 } else { 1e3 });
            let verdict = [Verdict::Passed, Verdict::Failed, Verdict::Skipped][verdict];
            let result =
                TestResult::new(test, verdict).with_seconds(seconds).with_counts(count, failures);

            let number = [10, 2, 3, 40][index];
            let name = if numbered { number.to_string() } else { format!("=abcdef{number}") };
            let start = starts[index]
                .map(|second| Timestamp::new(1_700_000_000 + second, 7 * i32::from(rich)).unwrap());
            let (build, details) = builder.build(&name);
            details.commit = (index > 0).then(|| format!("-c{index}"));
            details.branch = rich.then(|| tests[2].clone());
            details.change = (rich && index > 0).then(|| Change::from_paths(tests[1..index].to_vec()));
            details.pull_request = rich.then_some(5);
            details.created_at = start.filter(|_| rich);
            if by_hand || !numbered {
                builder.set_build_position(build, index as u64);
            }
            let variant = builder.variant(variants.get(variant).map_or("default", String::as_str));
            let job = builder.job(build, variant);
            job.record_start(start);
            job.record_status(rich.then_some(JobStatus::Failed));
            job.add(result, None);
        }
        builder.finish().unwrap()
    }
}

/// Returns a line for each result, with all that is known of it except what was `lost`.
fn kept(history: &History, lost: &[LossKind]) -> Vec<String> {
    let has = |detail| !lost.contains(&detail);
    let is_kept = |result: &&TestResult| result.is_candidate() || has(LossKind::SkippedResults);
    let jobs = history.jobs().iter().filter(|job| job.results.iter().any(|r| is_kept(&r)));
    let describe = |index: usize, job: &Job, result: &TestResult| {
        let build = history.build(job.build);
        let test = history.test(result.test);
        let seconds = result.seconds();
        let details = [
            (LossKind::BuildNames, build.name.clone()),
            (LossKind::Variants, history.variant_name(job.variant).to_owned()),
            (LossKind::Commits, format!("{:?}", build.commit)),
            (LossKind::CodeChanges, format!("{:?}", build.change)),
            (LossKind::Branches, format!("{:?}", build.branch)),
            (LossKind::PullRequests, format!("{:?}", build.pull_request)),
            (
                LossKind::CreationTimes,
                format!("{:?}", build.created_at.map(|t| t.as_microsecond())),
            ),
            (LossKind::StartTimes, format!("{:?}", job.started_at.map(|t| t.as_microsecond()))),
            (LossKind::JobStatuses, format!("{:?}", job.status)),
            (LossKind::Suites, format!("{:?}", test.suite)),
            (LossKind::Modules, format!("{:?}", test.module)),
            (LossKind::FlakyMarks, result.flaky.to_string()),
            (LossKind::CaseCounts, format!("{:?}", result.count())),
            (LossKind::FailureCounts, result.faults().to_string()),
            (LossKind::DurationPrecision, format!("{seconds:?}")),
        ];
        let details: Vec<_> = details.into_iter().filter(|&(detail, _)| has(detail)).collect();
        let milliseconds = seconds.map(|seconds| (seconds * 1e3).round());
        format!("{index} {:?} {:?} {milliseconds:?} {details:?}", test.name, result.verdict)
    };
    let lines = |(index, job): (usize, &Job)| {
        job.results
            .iter()
            .filter(is_kept)
            .map(|result| describe(index, job, result))
            .collect::<Vec<_>>()
    };
    jobs.enumerate().flat_map(lines).collect()
}

/// Returns each build's tests that ran, with whether any variant failed them.
fn unions(history: &History) -> Vec<Vec<(&str, bool)>> {
    let union = |jobs: &[Job]| {
        let mut tests = std::collections::BTreeMap::new();
        for result in jobs.iter().flat_map(Job::candidates) {
            *tests.entry(history.test(result.test).name.as_str()).or_default() |=
                result.faults() > 0;
        }
        tests.into_iter().collect::<Vec<(&str, bool)>>()
    };
    let builds = history.jobs().chunk_by(|one, other| one.build == other.build);
    builds.map(union).filter(|tests| !tests.is_empty()).collect()
}

proptest! {
    #![proptest_config(Config { cases: 48, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn all_comes_back_but_what_the_export_names(history in histories()) {
        prop_assume!(!unions(&history).is_empty());
        let sandbox = Sandbox::new();
        for format in FORMATS {
            let out = sandbox.path(format.name);
            let losses = (format.write)(&ExportRequest { history: &history, project: "p", out: &out });
            let lost: Vec<_> = losses.unwrap().lost.iter().map(|lost| lost.what).collect();
            let back = read_dataset(&out).unwrap();
            if ["csv", "jsonl", "parquet"].contains(&format.name) && lost.is_empty() {
                prop_assert_eq!(&back, &history, "{}", format.name);
            } else if ["retecs", "tcp-ci"].contains(&format.name) && history.variants().len() > 1 {
                prop_assert!(lost.contains(&LossKind::Variants));
                prop_assert_eq!(unions(&back), unions(&history), "{}", format.name);
            } else {
                prop_assert_eq!(kept(&back, &lost), kept(&history, &lost), "{}", format.name);
            }
        }
    }
}

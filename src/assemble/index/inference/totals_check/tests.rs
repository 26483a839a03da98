use failfirst_extractors::Granularity;

use super::*;

/// Returns a test whose `cases` have no sign of a skip. A module is given before a colon.
fn entry(name: &str, cases: u64) -> Candidate {
    let suite = Printed::of_case(name, "", Verdict::Passed, Granularity::Suite);
    let module = name.split_once(':').map(|(module, _)| module.to_owned());
    let result = Printed { module, case: None, count: cases, ..suite };
    let cases =
        CaseCounts { fewest: cases, most: cases, unskipped: cases, ..CaseCounts::default() };
    Candidate { test: MergedResult { name: name.to_owned(), result }, cases }
}

fn job(tests: u64, skipped: u64) -> Extent<'static> {
    Extent { totals: Totals { tests, failed: 0, skipped }, ..Extent::default() }
}

fn subset(tests: u64) -> Extent<'static> {
    Extent { is_subset: true, ..job(tests, 0) }
}

fn task(module: &str, tests: Option<u64>, is_cached: bool) -> TestTask {
    let totals = tests.map(|tests| job(tests, 0).totals);
    TestTask { module: Some(module.to_owned()), name: "test".to_owned(), totals, is_cached }
}

/// Names the tests that fit, followed by `...` if the job may have run others.
fn fitted(list: &CandidateList, job: Extent<'_>) -> String {
    let Some(Fit { tests, is_whole }) = fit(list, job) else { return "none".to_owned() };
    let names = tests.iter().map(|test| test.name.as_str());
    names.chain((!is_whole).then_some("...")).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_file_is_left_out_if_all_of_its_cases_may_be_missing_or_skipped() {
    let list = CandidateList::new(vec![entry("big", 98), entry("small", 2)], ListSource::Code);
    assert_eq!(fitted(&list, job(100, 0)), "big small");
    assert_eq!(fitted(&list, job(99, 0)), "big small");
    assert_eq!(fitted(&list, job(98, 0)), "big ...");
    assert_eq!(fitted(&list, job(100, 2)), "big ...");
    for refused in [job(90, 0), job(110, 0), subset(100)] {
        assert_eq!(fitted(&list, refused), "none");
    }
}

#[test]
fn skips_are_put_down_to_the_files_that_ask_for_them() {
    let cases = CaseCounts { fewest: 3, most: 3, unskipped: 0, skippable: 3, conditional: 0 };
    let entries = vec![entry("plain", 1), Candidate { cases, ..entry("optional", 3) }];
    let list = CandidateList::new(entries, ListSource::Code);
    assert_eq!(fitted(&list, job(4, 3)), "plain");
    assert_eq!(fitted(&list, job(4, 2)), "plain optional");
}

#[test]
fn a_list_is_not_whole_if_many_of_its_files_may_or_may_not_have_run() {
    let cases = CaseCounts { most: 20, conditional: 1, ..CaseCounts::default() };
    let entries = vec![entry("plain", 5), Candidate { cases, ..entry("conditional", 1) }];
    let list = CandidateList::new(entries, ListSource::Code);
    assert_eq!(fitted(&list, job(5, 0)), "plain");
    assert_eq!(fitted(&list, job(7, 0)), "plain ...");
}

#[test]
fn generated_cases_may_double_the_total() {
    let cases = CaseCounts { most: 120, ..entry("a", 100).cases };
    let list = CandidateList::new(vec![Candidate { cases, ..entry("a", 100) }], ListSource::Code);
    assert_eq!([200, 210].map(|tests| fitted(&list, job(tests, 0))), ["a", "none"]);
}

#[test]
fn another_job_s_list_may_have_grown_but_not_shrunk() {
    let totals = job(20, 0).totals;
    let source = ListSource::Job { totals, tasks: Vec::new(), has_passed: true, is_subset: false };
    let list = CandidateList::new(vec![entry("a", 19), entry("b", 1)], source);
    assert_eq!(fitted(&list, job(20, 0)), "a b");
    assert_eq!(fitted(&list, subset(20)), "a b");
    assert_eq!(fitted(&list, job(22, 0)), "a b ...");
    for refused in [job(19, 0), job(23, 0), job(20, 1), subset(21)] {
        assert_eq!(fitted(&list, refused), "none");
    }
}

#[test]
fn gradle_modules_are_checked_apart() {
    let list = CandidateList::new(vec![entry("core:A", 5), entry("web:B", 5)], ListSource::Code);
    let fitted = |web, is_subset| {
        let tasks = [task("core", None, false), web];
        fitted(&list, Extent { tasks: &tasks, is_subset, ..Extent::default() })
    };
    assert_eq!(fitted(task("web", Some(5), false), false), "core:A web:B");
    assert_eq!(fitted(task("web", Some(2), false), false), "core:A ...");
    assert_eq!(fitted(task("web", None, true), false), "core:A");
    assert_eq!(fitted(task("web", None, false), true), "none");
}

#[test]
fn a_failure_outside_the_tests_that_fit_keeps_them_from_being_whole() {
    let [listed, other] = ["a", "b"].map(|name| entry(name, 1).test);
    let is_whole = |failed: &MergedResult| {
        let result = Printed { verdict: Verdict::Failed, ..failed.result.clone() };
        let run = crate::assemble::results::Run { results: vec![result], ..Default::default() };
        let results = NamedResults::of(vec![run], &Default::default(), None);
        Fit { tests: vec![&listed], is_whole: true }.given(&results).is_whole
    };
    assert!(is_whole(&listed) && !is_whole(&other));
}

#[test]
fn a_failed_test_ran_again_only_in_a_like_run() {
    let test = entry("core:A", 1).test.result;
    assert!(ran_again(&test, job(100, 0), job(105, 0)));
    assert!(ran_again(&test, subset(10), job(100, 0)));
    assert!(!ran_again(&test, job(10, 0), job(100, 0)));
    assert!(!ran_again(&test, job(100, 0), job(100, 1)));
    assert!(!ran_again(&test, subset(10), subset(50)));

    let failed = [task("core", Some(9), false)];
    let in_gradle = |task, is_subset| {
        let now = Extent { tasks: &[task], is_subset, ..Extent::default() };
        ran_again(&test, Extent { tasks: &failed, ..job(9, 0) }, now)
    };
    assert!(in_gradle(task("core", None, false), false));
    assert!(!in_gradle(task("core", None, false), true));
    assert!(!in_gradle(task("core", None, true), false));
    assert!(!in_gradle(task("web", None, false), false));
}

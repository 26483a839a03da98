//! Tests that the source evidence is the same live, mined and replayed, and that `auto` learns how
//! far to trust it.

use super::*;

/// Builds a report of these files' `test_one`, of which the one in `failing` fails.
fn report(files: impl Iterator<Item = usize>, failing: Option<usize>) -> String {
    let case = |file| {
        format!("tests.test_case{file}/test_one{}", if failing == Some(file) { "!" } else { "" })
    };
    junit(&files.map(case).collect::<Vec<_>>().join(" "))
}

impl Project {
    /// Pushes a change to one function for each build from the second on, and writes each build's
    /// report in `logs`. `failing` says which test fails in a build that changes a function.
    fn build(&self, builds: usize, failing: impl Fn(usize, usize) -> Option<usize>) -> Vec<Oid> {
        let build = |build: usize| {
            let function = build * 5 % 7 % FUNCTIONS.len();
            let commit = if build > 1 { self.push_function(function, build) } else { self.head() };
            let results = report(0..FUNCTIONS.len(), failing(build, function));
            self.write(&format!("logs/{build}/linux/{build}_{commit}_{build}.xml"), results);
            commit
        };
        (1..=builds).map(build).collect()
    }

    fn evidence(&self, store: &str) -> Vec<String> {
        self.run(&format!("export --store {store} --out dataset.csv"));
        self.columns("dataset.csv", "build test source_evidence")
    }
}

/// Fails the test of the changed function, in every third build.
fn caused_by_change(build: usize, function: usize) -> Option<usize> {
    build.is_multiple_of(3).then_some(function)
}

#[test]
fn order_record_mine_and_replay_agree() {
    let project = Project::new();
    let commits = project.build(9, caused_by_change);
    project.run("harvest logs --repo . --store out-mined");
    let mut live = Vec::new();
    for (&commit, build) in commits.iter().zip(1..) {
        project.code.check_out(commit);
        live.extend(
            project
                .run(&format!("order --build {build}"))
                .0
                .lines()
                .map(|test| format!("{build} {test}")),
        );
        project.run(&format!("record logs/{build} --build {build} --repo ."));
    }
    let evidence = project.evidence(".failfirst");
    assert_eq!(evidence, project.evidence("out-mined"));
    assert_eq!(evidence.iter().filter(|row| row.ends_with(']')).count(), 8 * FUNCTIONS.len());

    // The dataset alone replays the same orders, and so does the store for a past build.
    std::fs::remove_dir_all(project.path(".git")).unwrap();
    project.run("export dataset.csv --out out.parquet");
    project.run("replay out.parquet --runs 1 --orders orders.csv");
    assert_eq!(project.columns("orders.csv", "build test")[FUNCTIONS.len()..], live);
    let (last, _) = project.run("order --build 9");
    assert!(
        last.lines()
            .map(|test| format!("9 {test}"))
            .eq(live[7 * FUNCTIONS.len()..].iter().cloned())
    );

    project.run("export out.parquet --format features --out features.csv");
    let mut calling = project.rows("features.csv");
    let is_positive = |value: &str| value.parse().is_ok_and(|value: f64| value > 0.0);
    calling.retain(|row| is_positive(&row["calls_changed_function"]));
    assert_eq!(calling.len(), 8);
    assert!(
        calling.iter().all(|row| is_positive(&row["bm25"]) && is_positive(&row["source_score"]))
    );
}

#[test]
fn shards_in_separate_stores_each_add_their_tests_evidence() {
    let project = Project::new();
    project.push_function(4, 2);
    for (store, files) in [("out-a", 0..3), ("out-b", 3..6), ("out-whole", 0..6)] {
        let shard = if files.len() == 3 {
            format!(" --shard {}/2", 1 + files.start / 3)
        } else {
            String::new()
        };
        project
            .write("report.txt", report(files, None))
            .run(&format!("record report.txt --build 1 --store {store}{shard}"));
    }
    project.run("store merge out-b --store out-a");
    let [mut merged, whole] = ["out-a", "out-whole"].map(|store| project.evidence(store));
    merged.sort();
    assert_eq!(merged, whole);
    assert!(whole.iter().all(|row| row.ends_with(']')));
}

#[test]
fn mining_again_stores_nothing_new_and_no_source_text_is_ever_stored() {
    let project = Project::new();
    project.build(4, caused_by_change);
    project.run("harvest logs --repo .");
    let changes = project.tree(".failfirst/changes");
    project.run("harvest logs --repo .");
    assert_eq!(project.tree(".failfirst/changes"), changes);

    project.edit_function(4);
    let warm = project.explained("--variant linux");
    let files = project.tree(".failfirst");
    assert!(files.keys().any(|path| path.contains("source-index")));
    for (path, bytes) in files {
        let content = zstd::decode_all(&*bytes).unwrap_or(bytes);
        assert!(!String::from_utf8_lossy(&content).contains("freight"), "{path}");
    }
    std::fs::remove_dir_all(project.path(".failfirst/cache")).unwrap();
    assert_eq!(project.explained("--variant linux"), warm);
}

#[test]
fn a_sound_project_learns_to_trust_the_change_and_a_flaky_one_its_history() {
    let first_after = |failing: fn(usize, usize) -> Option<usize>| {
        let project = Project::new();
        project.build(62, failing);
        project.run("harvest logs --repo .");
        project.edit_function(4);
        let steps = project.json("order --variant linux");
        let changed = steps.iter().find(|step| text(&step["test"]).contains("case4")).unwrap();
        (text(&steps[0]["test"]).to_owned(), changed["chance"].as_f64().unwrap())
    };
    // One change in three breaks its test.
    let (first, chance) = first_after(caused_by_change);
    assert!(first.contains("case4") && (0.2..0.5).contains(&chance), "{first} {chance}");
    let (first, chance) = first_after(|build, _| build.is_multiple_of(3).then_some(1));
    assert!(first.contains("case1") && chance < 0.05, "{first} {chance}");
}

#[test]
fn evidence_that_was_edited_is_refused_by_its_column() {
    let project = Project::new();
    for evidence in ["[1]", &format!("{:?}", [1001; 19])] {
        project.write(
            "dataset.csv",
            format!("build,test,verdict,seconds,source_evidence\n1,a,passed,1,\"{evidence}\"\n"),
        );
        project.fails("stats dataset.csv", 1, &["source_evidence is not as failfirst writes it"]);
    }
}

//! Tests of an experiment's plan file: its parameter sweeps, where its datasets are found, and the
//! mistakes that are refused.

use failfirst::testing::{PlanFile, read_toml};
use failfirst_engine::prioritize::{PYTHON_POLICIES, Policy};

use super::*;

#[test]
fn a_sweep_gives_every_combination_and_a_repeat_counts_once() {
    let sandbox = with_history(&["A B!", "A B!"]);
    let settings = "runs = 1\nbudgets = ['50%', '50 %']\npolicies = ['random', 'RANDOM', 'ucb:reward=timerank,c=1']
        [[sweeps]]\npolicy = 'frrmab'\nwindow = [10, 20]\nc = [0.5, 2.0]
        [[sweeps]]\npolicy = 'ucb:reward=timerank'\nc = [1, '2']";
    experiment(&sandbox, settings);
    assert_eq!(
        sandbox.columns("out/summary.csv", "policy").join(" "),
        "random ucb:reward=timerank,c=1 frrmab:c=0.5,window=10 frrmab:c=0.5,window=20 \
         frrmab:c=2,window=10 frrmab:c=2,window=20 ucb:reward=timerank,c=2"
    );
}

#[test]
fn a_plan_as_windows_saves_it_gives_the_same_results() {
    let sandbox = with_history(&generated(6, 3, &["x", "y"], 1));
    experiment(
        &sandbox,
        "policies = ['ucb']\nruns = 2\nstrategies = ['wts']\nfilters = ['guilty']\nmetrics = ['ntr']",
    );
    let typed = "\u{feff}datasets = ['h.csv']\r\npolicies = [' UCB ']\r\nruns = 2\r\n\
        strategies = ['WTS']\r\nfilters = ['Guilty']\r\nmetrics = ['NTR']\r\n";
    sandbox.write("plan.toml", typed).run("experiment plan.toml --out again");
    assert_eq!(sandbox.read("out/provenance.json"), sandbox.read("again/provenance.json"));
}

#[test]
fn paths_are_relative_to_the_plan_and_names_tell_datasets_apart() {
    let sandbox = Sandbox::new();
    for (path, builds) in
        [("a/results.csv", "A!"), ("b/results.csv", "B!"), ("c.csv", "C!"), ("d.csv", "D!")]
    {
        sandbox.write(&format!("study/{path}"), history(&[builds]));
    }
    sandbox
        .write("logs/1/x/job.log", maven("A B!"))
        .write("logs/1/y/job.log", maven("A B"))
        .run("harvest logs --store store");
    let plan = "policies = ['random']\nruns = 1
        datasets = ['a/results.csv', 'b/results.csv', 'c.csv', { path = 'd.csv', name = 'Dee' }, '../store']";
    sandbox.write("study/plan.toml", plan).write("study/failfirst.toml", "variants.ignore = ['y']");
    sandbox.run("experiment study/plan.toml --out out");
    assert_eq!(
        sandbox.columns("out/summary.csv", "dataset"),
        ["a/results.csv", "b/results.csv", "c", "Dee", "store"]
    );
    assert!(
        sandbox
            .read("out/report.html")
            .contains("1 job: a rule in failfirst.toml ignores its variant")
    );
}

#[test]
fn data_names_the_folder_of_the_datasets_and_changes_no_output() {
    let sandbox = Sandbox::new();
    // A last row that looks like a total gets a note, which the report shows with the file's name.
    let table = history(&["A=1 B=2", "A=1 B=2!", "Total=6"]);
    let plan = "policies = ['recent']\nruns = 2\ndatasets = ['h.csv', 'store']";
    for (plan_folder, data_folder) in [("together", "together"), ("apart", "data")] {
        sandbox
            .write(&format!("{plan_folder}/plan.toml"), plan)
            .write(&format!("{plan_folder}/failfirst.toml"), "variants.ignore = ['y']")
            .write(&format!("{data_folder}/h.csv"), &table)
            .write("logs/1/x/job.log", maven("A B!"))
            .write("logs/1/y/job.log", maven("A B"))
            .run(&format!("harvest logs --store {data_folder}/store"));
    }
    sandbox.fails("experiment apart/plan.toml --out out", 1, &["apart/h.csv", "--data"]);
    sandbox.fails("experiment apart/plan.toml --data logs --out out", 1, &["logs/h.csv", "--data"]);
    assert!(!sandbox.path("out").exists());

    sandbox.run("experiment together/plan.toml --out expected");
    sandbox.run("experiment apart/plan.toml --data data --out out");
    assert!(sandbox.read("out/report.html").contains("<li>h.csv: the last row"));
    // The provenance has the checksums of the other outputs, and the rules for the store.
    assert_eq!(sandbox.read("out/provenance.json"), sandbox.read("expected/provenance.json"));
}

#[test]
fn a_bad_plan_is_refused_by_its_cause_before_anything_is_written() {
    let sandbox = with_history(&["A B!"]);
    sandbox.write("copy.csv", sandbox.read("h.csv")).write("untimed.csv", history(&["A=?!"]));
    let many = format!("{:?}", (1..=40).collect::<Vec<_>>());
    let huge = format!("[[sweeps]]\npolicy = 'frrmab'\nc = {many}\nwindow = {many}");
    let usual = "policies = ['random']";
    for (datasets, settings, phrases) in [
        ("'h.csv'", "", &["plan.toml", "policies lists nothing"][..]),
        ("", usual, &["datasets lists nothing"]),
        ("'h.csv'", "policies = ['best']", &["line 2", "unknown policy \"best\"", "frrmab"]),
        ("'h.csv'", "policy = ['random']", &["line 2", "unknown field `policy`", "`policies`"]),
        ("'h.csv'", "policies = ['random']\nbudgets = [0.5]", &["line 3", "\"0.5\"", "50%"]),
        ("'h.csv'", "policies = ['random']\nstrategies = ['both']", &["`both`", "`wts`"]),
        ("'h.csv'", "policies = ['random']\nmetrics = []", &["metrics lists nothing"]),
        ("'h.csv'", "policies = ['random']\nruns = 0", &["runs is 0"]),
        ("'h.csv'", "policies = ['random']\nruns = 9000000000000000000", &["limit is 1000000"]),
        (
            "'h.csv'",
            "[[sweeps]]\npolicy = 'ucb'\nwindow = [1]",
            &["sweep of ucb", "no option \"window\""],
        ),
        ("'h.csv'", "[[sweeps]]\npolicy = 'ucb'\nc = []", &["sweep of ucb", "c lists nothing"]),
        ("'h.csv'", &huge, &["over 1000 policies"]),
        ("{ file = 'h.csv' }", usual, &["line 1", "path = "]),
        ("'h.csv', 'absent.csv'", usual, &["absent.csv", "--data"]),
        ("'h.csv', 'copy.csv'", usual, &["h.csv and copy.csv", "count twice"]),
        ("'h.csv', { path = 'untimed.csv', name = 'h' }", usual, &["both named \"h\""]),
        (
            "'h.csv', 'untimed.csv'",
            "policies = ['random']\nbudgets = ['50%']",
            &["untimed has no durations"],
        ),
    ] {
        sandbox.write("plan.toml", format!("datasets = [{datasets}]\n{settings}"));
        sandbox.fails("experiment plan.toml --out out", 1, phrases);
        assert!(!sandbox.path("out").exists(), "{settings}");
    }
}

#[test]
fn it_replaces_its_own_outputs_and_no_others() {
    let sandbox = with_history(&["A B!"]);
    sandbox
        .write("out/summary.csv", "mine")
        .write("plan.toml", "datasets = ['h.csv']\npolicies = ['random']");
    sandbox.fails("experiment plan.toml --out out", 1, &["summary.csv", "another --out"]);
    assert_eq!(sandbox.tree("out").into_values().collect::<Vec<_>>(), [b"mine"]);

    // The user's file is also kept after an experiment that was killed before it wrote any output.
    sandbox.write("out/cells/failfirst.lock", "").fails(
        "experiment plan.toml --out out",
        1,
        &["summary.csv"],
    );

    std::fs::rename(sandbox.path("out/summary.csv"), sandbox.path("out/notes.csv")).unwrap();
    experiment(&sandbox, "policies = ['random']");
    experiment(&sandbox, "policies = ['recent']");
    assert_eq!(sandbox.columns("out/summary.csv", "policy"), ["recent"]);
    assert_eq!(sandbox.read("out/notes.csv"), "mine");
}

#[test]
fn the_bundled_plans_are_valid_and_the_thesis_plan_has_its_whole_grid() {
    // The Python package's tests check the options of its own policies.
    let parse = |typed: &str| {
        let is_python =
            PYTHON_POLICIES.split(", ").any(|name| typed.split(':').next() == Some(name));
        if is_python { Ok(Policy::default()) } else { typed.parse() }
    };
    let design = |name: &str| {
        let path = in_repository(&format!("studies/{name}"));
        let (mut plan, text) = read_toml::<PlanFile>(path.as_ref()).unwrap();
        plan.design(&text, &parse).unwrap()
    };
    for entry in std::fs::read_dir(in_repository("studies")).unwrap() {
        design(entry.unwrap().file_name().to_str().unwrap());
    }
    let thesis = design("thesis.toml");
    assert_eq!((thesis.policies.len(), thesis.budgets.len(), thesis.runs), (13, 3, 30));
}

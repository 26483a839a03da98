//! What `report.html` says and draws, and how every output escapes names.

use super::*;

/// Returns the text of the report's heading, after checking that no number on the page is
/// undefined.
fn headline(sandbox: &Sandbox) -> String {
    let page = sandbox.read("out/report.html");
    assert!(!page.contains("NaN") && !page.contains("inf%"), "{page}");
    let heading = page.split("<h1>").nth(1).unwrap().split("</h1>").next().unwrap();
    regex::Regex::new("<.*?>").unwrap().replace_all(heading, "").into_owned()
}

#[test]
fn the_headline_claims_only_what_the_history_shows() {
    let untimed = [vec!["A=? B=? C=? D=?"], vec!["A=? B=? C=? D=?!"; 40]].concat();
    let lucky = [vec!["A=9 B=1", "A=9 B=1!"], vec!["A=9! B=1"; 5]].concat();
    let quick_first = [vec!["A=1 B=9"], vec!["A=1! B=9"; 20]].concat();
    for (builds, policies, expected) in [
        (&["A B", "A B"][..], "'auto'", "No policy is best: no failure was scored."),
        (&["A B!"], "'optimal'", "No policy is best: only oracles were replayed."),
        (&["A!"], "'random'", "random scores best, but would have shown failures no sooner."),
        (&["A=0!", "A=0!"], "'auto'", "auto scores best, but would have shown failures no sooner."),
        (
            &quick_first,
            "'original', 'random'",
            "original scores best, but would have shown failures no sooner.",
        ),
        (
            &quick_first,
            "'feature:by=last_execution_time'",
            "feature:by=last_execution_time scores best, but would have shown failures 900% later.",
        ),
        (
            &lucky,
            "'quickest'",
            "quickest would have shown failures 7% sooner, but that may be chance.",
        ),
        (
            &quick_first[..9],
            "'feature:by=last_execution_time'",
            "feature:by=last_execution_time would have shown failures 900% later, but that may be chance.",
        ),
        (&untimed, "'recent'", "recent would have shown failures 74% sooner."),
    ] {
        let sandbox = with_history(builds);
        experiment(&sandbox, &format!("policies = [{policies}]"));
        assert_eq!(headline(&sandbox), expected);
    }
}

#[test]
fn the_answer_says_when_its_times_are_mostly_estimates() {
    let sandbox = with_history(&["A=1 B=2", "A=? B=?!", "A=? B=?!"]);
    experiment(&sandbox, "policies = ['recent']");
    assert!(
        sandbox
            .read("out/report.html")
            .contains("estimates, since 4 of 6 results have no duration")
    );
}

#[test]
fn names_stay_text_in_every_output() {
    let test = "<script>alert(1)</script>";
    let variant = r#"=a|b_&\x{"}<img/src=x>"#;
    let sandbox = Sandbox::new();
    let mut table = csv::Writer::from_path(sandbox.path("h.csv")).unwrap();
    table.write_record(["build", "variant", "test", "seconds", "verdict"]).unwrap();
    for variant in [variant, "plain"] {
        table.write_record(["<u>1", variant, test, "1", "failed"]).unwrap();
    }
    table.flush().unwrap();
    let plan = "title = '</title><img> 100%'\ndatasets = [{ path = 'h.csv', name = '<img>$' }]\npolicies = ['random']";
    sandbox.write("plan.toml", plan).run("experiment plan.toml --out out");

    let page = sandbox.read("out/report.html");
    assert!(page.contains("&lt;script&gt;alert(1)"));
    for markup in ["<script", "<img", "<u>1", r#"{"}"#, "http", "url(", "@import", "<link"] {
        assert!(!page.replace("http-equiv", "").contains(markup), "{markup}");
    }
    assert!(
        sandbox
            .read("out/tables.md")
            .contains(r#"| \<img\>\$, =a\|b\_\&\\x{"}\<img/src=x\>, VTS |"#)
    );
    let latex = sandbox.read("out/tables.tex");
    assert!(
        latex.contains(r#"\$, =a\textbar{}b\_\&\textbackslash{}x\{"\}\textless{}img"#)
            && latex.contains(r"100\%")
    );
    assert_eq!(sandbox.rows("out/summary.csv")[0]["variant"], format!("'{variant}"));
}

#[test]
fn the_plots_match_a_worked_example() {
    let sandbox = with_history(&["A=1 B=3", "A=1 B=3!", "A=1! B=3! C=0", "A=1 C=0"]);
    experiment(&sandbox, "policies = ['original']\nruns = 1");
    let page = sandbox.read("out/report.html");
    for expected in [
        // The rows are B, A and C.
        r#"class="shade0" d="M0 0.5h1M0 1.5h2M3 1.5h1M2 2.5h2""#,
        r#"class="shade4" d="M1 0.5h2M2 1.5h1""#,
        r#"failures" d="M0,100.0 0,100.0 25,100.0 25,50.0 50,50.0 50,0.0 75,0.0 75,100.0 100,100.0 100,100.0""#,
        // A quarter of the time finds half the failures in one of two jobs.
        "24,100.0 25,75.0 26,75.0",
        "99,75.0 100,0.0",
        "<td>4<small>2 failing",
        "<td>3<small>of 9 results",
        "<td>3<small>2 to 3 a build",
        "<td>3.2 s<small>± 1.5 s",
    ] {
        assert!(page.contains(expected), "{expected}");
    }
}

#[test]
fn the_page_stops_growing_with_the_history_and_loses_no_failure() {
    let size = |builds: usize, tests: usize| {
        let sandbox = with_history(&generated(builds, tests, &["x"], 1));
        experiment(&sandbox, "policies = ['original']\nruns = 1");
        sandbox.read("out/report.html").len()
    };
    let small = size(200, 45);
    let large = size(800, 90);
    assert!(large < small * 3 / 2 && large < 200_000, "{small} {large}");

    let mut builds = vec!["A"; 2000];
    builds[1234] = "A!";
    let sandbox = with_history(&builds);
    experiment(&sandbox, "policies = ['original']\nruns = 1");
    assert!(sandbox.read("out/report.html").contains(r#"class="shade2" d="M123 0.5h1""#));
}

#[test]
fn mine_writes_the_same_report_with_its_audit() {
    let sandbox = Sandbox::new();
    sandbox.run("mine ~/datasets/sample --out mined --runs 2");
    let plan = "title = 'sample'\ndatasets = ['mined.failfirst']\nruns = 2
        policies = ['auto', 'frrmab', 'ucb', 'epsilon-greedy', 'recent', 'original', 'random', 'optimal',
            'optimal:objective=time']";
    sandbox.write("plan.toml", plan).run("experiment plan.toml --out out");
    let page = sandbox.read("mined/report.html");
    assert!(page == sandbox.read("out/report.html"));
    for part in
        ["<dt>Jobs set aside<dd>3", "3 jobs: no test results", "VTS against WTS", "tokyo-latin1"]
    {
        assert!(page.contains(part), "{part}");
    }
}

#[test]
fn mine_keeps_the_report_of_another_tool_or_an_experiment() {
    let sandbox = Sandbox::new();
    sandbox.write("logs/1/x/job.log", maven("A")).write("out/report.html", "<html>pytest");
    sandbox.fails("mine logs --out out", 1, &["report.html", "did not write it"]);
    assert_eq!(sandbox.read("out/report.html"), "<html>pytest");

    sandbox
        .write("h.csv", history(&["A!"]))
        .write("plan.toml", "datasets = ['h.csv']\npolicies = ['random']");
    sandbox.run("experiment plan.toml --out study");
    sandbox.fails("mine logs --out study", 1, &["report.html", "did not write it"]);
}

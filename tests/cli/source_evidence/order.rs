//! Tests what `order` makes of the source code, with no store and no options.

use super::*;

#[test]
fn the_test_that_calls_the_changed_function_goes_first() {
    for (function, name) in FUNCTIONS.iter().enumerate() {
        let project = Project::new();
        project.edit_function(function);
        let expected = format!("{}: no history; calls {name}, which changed", test_file(function));
        assert_eq!(project.explained("")[0], expected);
        project.assert_starts_with(function, "--policy bm25");
        assert!(!project.path(".failfirst").exists());
    }
}

#[test]
fn a_case_is_tied_to_its_own_lines() {
    let project = Project::new();
    let cases = [1, 4].map(|file| format!("{0}::test_two\n{0}::test_one[a-1]\n", test_file(file)));
    project
        .write("tests.txt", cases.concat())
        .write(&test_file(1), project.read(&test_file(1)).replace("True", "1"));
    project.edit_function(4);
    let mut first = project.explained("");
    first[..3].sort();
    assert_eq!(
        first[..3],
        [
            "tests/test_case1.py::test_one[a-1]: no history; its file changed",
            "tests/test_case1.py::test_two: no history; the change edits it",
            "tests/test_case4.py::test_one[a-1]: no history; calls quote_freight, which changed",
        ]
    );
}

#[test]
fn references_are_followed_through_other_files() {
    let project = Project::of(&[
        ("src/Ledger.java", "int a = 1;"),
        ("src/Till.java", "Ledger b;"),
        ("test/OneTest.java", "Sign c;"),
        ("test/TwoTest.java", "Till d;"),
        ("test/ThreeTest.java", "Ledger e;"),
    ]);
    project
        .write("src/Ledger.java", "int a = 2;")
        .write("tests.txt", "OneTest\nTwoTest\nThreeTest");
    assert_eq!(
        project.explained(""),
        [
            "ThreeTest: no history; its file refers to Ledger, which changed",
            "TwoTest: no history; its file refers to Till, which refers to a changed file",
            "OneTest: no history",
        ]
    );
}

#[test]
fn a_test_that_changed_with_the_file_before_goes_first() {
    let project = Project::new();
    for version in 1..4 {
        let text = format!("# {version}");
        project.push(&[("limits.cfg", &text), (&test_file(3), &text)]);
    }
    project.write("limits.cfg", "# 0");
    let expected = "tests/test_case3.py: no history; its file often changes with the changed files";
    assert_eq!(project.explained("")[0], expected);
}

#[test]
fn a_change_to_a_document_leaves_the_order_alone() {
    let project = Project::new();
    project.push(&[("NEWS.md", "quote_freight is faster")]);
    let (order, messages) = project.run("order --tests tests.txt");
    assert_eq!(order.trim_end(), project.read("tests.txt"));
    assert!(messages.contains("the tests keep their order"), "{messages}");
}

#[test]
fn the_source_code_alone_leaves_no_test_out() {
    let project = Project::new();
    project.edit_function(4);
    let (order, messages) = project.run("order --tests tests.txt --budget 1tests");
    assert!(order.starts_with(&test_file(4)) && order.lines().count() == FUNCTIONS.len());
    assert!(messages.contains("every test runs"), "{messages}");
}

#[test]
fn a_runner_s_first_build_is_ordered_without_a_list() {
    let project = Project::new();
    project.edit_function(4);
    project.run("order --format pytest");
    let plan = project.read_json(".failfirst-order/pytest.json");
    assert_eq!(plan["order"][0], "tests.test_case4");
    assert_eq!(plan["only_listed"], false);
}

#[test]
fn a_file_that_is_too_large_or_binary_loses_only_its_own_evidence() {
    let project = Project::new();
    let call = "quote_freight(1)\n";
    project.push(&[(&test_file(0), &call.repeat(1 << 17)), (&test_file(1), &format!("{call}\0"))]);
    project.edit_function(4);
    project.write("shop/blob.py", b"\xff\xfe def (\n\"\n".repeat(1000));
    let order = project.explained("");
    assert_eq!(order[0], "tests/test_case4.py: no history; calls quote_freight, which changed");
    assert!(order[1..].iter().all(|line| line.ends_with("no history")), "{order:?}");
}

#[test]
fn a_checkout_of_another_project_is_ignored() {
    let project = Project::new();
    project.edit_function(4);
    project.write("report.txt", junit("Lexer Parser"));
    assert_eq!(project.json("record report.txt --build 1")[0]["change"], serde_json::Value::Null);
    assert_eq!(project.run("order").1, "");
}

#[test]
fn untracked_reports_are_not_part_of_the_change() {
    let project = Project::new();
    project.edit_function(4);
    project.write("reports/junit.xml", junit("round_price")).write("reports/run.log", maven("A"));
    project
        .write("reports/lcov.info", "TN:\nSF:a.c\nDA:1,1\nend_of_record\n")
        .write("coverage.xml", "<coverage/>");
    assert!(project.assert_starts_with(4, "--repo .").contains("the change is 1 file since"));
    project.write("shop/rates.xml", "<rates/>");
    assert!(project.assert_starts_with(4, "--repo .").contains("the change is 2 files since"));
}

#[test]
fn with_no_repo_named_only_untracked_source_code_is_part_of_the_change() {
    let project = Project::new();
    project.edit_function(4);
    project.write("shop/rates.xml", "<rates/>").write("shop/new/rates.py", "1");
    (0..150).for_each(|file| _ = project.write(&format!("env/lib/{file}.py"), "round_price()"));
    assert!(project.assert_starts_with(4, "").contains("the change is 2 files since"));
}

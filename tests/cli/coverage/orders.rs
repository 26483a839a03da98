//! Tests the policies that order tests by coverage.

use super::*;

/// A coverage matrix in which test 1 is the largest, 2 adds nothing to it, and 5 covers nothing.
const MATRIX: &str = "1 2 3 4 5\n1 2 3 4\n6 7\n6 8 1\n\n9\n";

#[test]
fn a_matrix_is_ordered_with_no_store() {
    let sandbox = Sandbox::new();
    let order =
        |policy: &str| sandbox.listed(&format!("order --coverage m --policy {policy} --strict"));
    sandbox.write("m", MATRIX);
    assert_eq!(order("total"), "1 2 4 3 6 5");
    // Tests 3 and 4 both add two lines, and then 3 and 6 one: the larger goes first.
    assert_eq!(order("additional"), "1 4 3 6 2 5");
    assert_eq!(order("total --budget 2tests"), "1 2");
    for policy in BY_COVERAGE {
        let mut tests: Vec<_> = order(policy).split(' ').map(str::to_owned).collect();
        tests.sort();
        assert_eq!(tests.join(" "), "1 2 3 4 5 6", "{policy}");
    }
    assert!(!sandbox.run("order --coverage m").1.contains("warning"));
    assert!(!sandbox.path(".failfirst").exists());
}

#[test]
fn the_seed_alone_decides_ties_and_draws() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "m",
        (0..30).map(|test| format!("{} {}\n", test % 7, 10 + test % 5)).collect::<String>(),
    );
    for policy in BY_COVERAGE {
        let order = |seed: &str, threads: &str| {
            let mut command =
                sandbox.command("order --coverage m --policy {} --seed {}", &[policy, seed]);
            command.env("RAYON_NUM_THREADS", threads).output().unwrap().stdout
        };
        assert!(
            order("1", "1") == order("1", "3") && order("1", "1") != order("2", "1"),
            "{policy}"
        );
    }
}

#[test]
fn echelon_spreads_over_the_changed_lines_and_then_sorts_by_total() {
    let shop = Shop::new();
    shop.write("lcov.info", lcov(&format!("{SHOP} Again:cart:15-39")));
    shop.built("Again=1 Big Cart=9 Coupon Tax", "--build 1");
    shop.edit_cart(0, &[20, 21, 55]);
    let order =
        |options: &str| shop.listed(&format!("order --coverage lcov.info --base HEAD~{options}"));
    assert_eq!(order(""), "Cart Coupon Again Big Tax");
    assert_eq!(order(" --policy echelon-time"), "Again Coupon Cart Big Tax");
    assert_eq!(order(" --policy total"), "Big Tax Cart Again Coupon");
}

#[test]
fn an_insertion_touches_the_lines_on_either_side() {
    let shop = Shop::new();
    shop.write("src/cart.c", source("cart", 0, &[]).replace("cart 60\n", "cart 60\nmore\n"));
    assert_eq!(shop.listed("order --coverage lcov.info"), "Coupon Big Tax Cart");
}

#[test]
fn coverage_of_the_changed_code_is_read_at_its_own_commit() {
    let shop = Shop::new();
    shop.edit_cart(40, &[]);
    shop.edit_cart(40, &[15]);
    // Line 15 has become line 55, which is Coupon's only if the coverage is of the later code.
    assert!(
        shop.listed("order --coverage lcov.info --base HEAD~ --coverage-at HEAD~2")
            .starts_with("Cart")
    );
    assert!(
        shop.listed("order --coverage lcov.info --base HEAD~ --coverage-at HEAD")
            .starts_with("Coupon")
    );
}

#[test]
fn added_and_changed_tests_go_first_when_the_change_is_known() {
    let shop = Shop::new();
    shop.write("lcov.info", lcov(&format!("{SHOP} SmallTest:tax:1")));
    shop.built("Big Cart Coupon SmallTest Tax Unmeasured", "--build 1");
    shop.write("tests.txt", "a.Big\na.Cart\na.New\na.SmallTest\na.Unmeasured\n");
    shop.push(&[
        ("src/test/java/a/SmallTest.java", "edited"),
        ("src/cart.c", &source("cart", 0, &[20])),
    ]);
    let order = |policy: &str| {
        shop.listed(&format!(
            "order --coverage lcov.info --base HEAD~ --tests tests.txt --policy {policy}"
        ))
    };
    assert_eq!(order("total"), "SmallTest New Big Cart Unmeasured");
    assert_eq!(order("echelon"), "New SmallTest Cart Unmeasured Big");
}

#[test]
fn coverage_that_fits_nothing_is_a_warning() {
    let shop = Shop::new();
    shop.write("tests.txt", "b.Other\n").write("far.info", lcov("A:elsewhere:1 B:elsewhere:2"));
    let line = "order --coverage lcov.info --tests tests.txt";
    shop.says(line, "names look like \"a.Big\", and the tests' names like \"b.Other\"");
    shop.fails(&format!("{line} --strict"), 1, &["none of the tests"]);
    shop.says(
        "order --coverage far.info --repo .",
        "none of the coverage's files, such as /home/ci/shop/src/elsewhere.c",
    );
    shop.says("order --coverage lcov.info --policy recent", "recent does not use coverage");
}

#[test]
fn a_fault_counts_at_the_first_test_that_reveals_it() {
    let sandbox = Sandbox::new();
    sandbox.write("m", MATRIX).write("f", "fault,tests\n7\t2 4\n\nlate,6\n");
    let line =
        "replay --coverage m --faults f --policy total --policy additional --policy original";
    let lines = sandbox.json(&format!("{line} --budget 100% --budget 2tests"));
    let apfd = |first: f64, second: f64| 1.0 - (first + second) / 12.0 + 1.0 / 12.0;
    let half = 0.5 - 2.0 / 12.0 + 0.5 / 12.0;
    for (line, expected) in
        lines.iter().zip([apfd(2.0, 5.0), half, apfd(2.0, 4.0), half, apfd(2.0, 6.0), half])
    {
        assert!((mean(line, "napfd") - expected).abs() < 1e-12, "{line}");
    }
    assert_eq!((lines.len(), mean(&lines[1], "recall")), (6, 0.5));
    sandbox.fails("replay --coverage m --faults f --policy auto", 2, &["auto needs a history"]);
    sandbox.write("f", "1\t2\n2\t7\n").fails(
        line,
        1,
        &["f: line 2: the coverage has no test \"7\""],
    );
}

#[test]
fn a_dataset_is_replayed_with_given_coverage_and_refused_with_none() {
    let sandbox = Sandbox::new();
    sandbox
        .write("a.csv", history(&["a.Big! a.Cart a.Coupon a.Tax"; 2]))
        .write("lcov.info", lcov(SHOP));
    assert_eq!(
        mean(&sandbox.json("replay a.csv --policy total --coverage lcov.info")[0], "rftc"),
        1.0
    );
    sandbox.fails("replay a.csv --policy total", 1, &["total needs coverage", "record --coverage"]);
}

#[test]
#[ignore = "needs ../shared"]
fn the_corpus_s_files_and_subjects_give_the_expected_figures() {
    let sandbox = Sandbox::new();
    let corpus = "~/../shared/corpus/coverage";
    let expected =
        std::fs::read_to_string(in_repository(&format!("{}/expected.json", &corpus[2..]))).unwrap();
    let expected: serde_json::Value = serde_json::from_str(&expected).unwrap();
    for file in expected["files"].as_array().unwrap() {
        let line = format!("stats --coverage {corpus}/{}", text(&file["file"]));
        let tests = file["tests"].as_object().unwrap();
        if tests.is_empty() {
            sandbox.fails(&line, 1, &[&format!("covered lines ({})", file["covered_lines"])]);
            continue;
        }
        let got = sandbox.json(&line).remove(0);
        for count in
            ["covered_lines", "sequence_points", "visited_sequence_points", "visited_by_no_test"]
        {
            assert_eq!(got[count], file[count], "{line}: {count}");
        }
        assert_eq!(got["tests"].as_object().unwrap().len(), tests.len());
        for (name, counts) in tests {
            let name =
                name.trim_start_matches("System.Void ").trim_end_matches("()").replace("::", ".");
            assert_holds(&got["tests"][name], counts);
        }
    }
    for (name, subject) in expected["subjects"].as_object().unwrap() {
        let files = format!(
            "--coverage {corpus}/subjects/{name}/lines.txt.gz --faults {corpus}/subjects/{name}/faults.txt.gz"
        );
        let lines = sandbox.json(&format!(
            "replay {files} --policy original --policy total --policy additional --runs 50"
        ));
        assert!(
            (mean(&lines[0], "napfd") - subject["file_order_apfd"].as_f64().unwrap()).abs() < 1e-6,
            "{name}"
        );
        let targets = [
            &subject["total"]["random_ties"],
            &subject["additional"]["larger_test_then_random_ties"],
        ];
        for (line, target) in lines[1..].iter().zip(targets) {
            // Four standard errors of the difference between two means of 50.
            let allowed = 0.8 * target["sd"].as_f64().unwrap() + 1e-6;
            assert!(
                (mean(line, "napfd") - target["mean"].as_f64().unwrap()).abs() <= allowed,
                "{line}"
            );
        }
    }
}

#[test]
fn the_default_policy_and_select_start_with_the_tests_that_run_a_changed_line() {
    let shop = Shop::measured();
    // By its name alone, Cart would go first.
    shop.edit_cart(0, &[55]);
    assert!(shop.listed("order").starts_with("Coupon Cart"));
    assert!(shop.listed("select").starts_with("Coupon"));
    assert_eq!(shop.json("order")[0]["reason"], "passed its one run; runs a changed line");
}

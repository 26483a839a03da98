//! Tests `blame`, which ranks a build's commits by how likely each is to have caused a failure.

use serde_json::Value;

use super::*;

/// Returns a line for each failing test, with each suspect's index in `commits`, its evidence and
/// its score.
fn ranked(lines: &[Value], commits: &[Oid]) -> Vec<String> {
    let suspect = |own: &Value| {
        let index = commits.iter().position(|commit| own["commit"] == commit.to_string()).unwrap();
        format!(", {index} {} {:.2}", text(&own["evidence"]), own["score"].as_f64().unwrap())
    };
    let line = |line: &Value| {
        text(&line["test"]).to_owned()
            + &line["commits"].as_array().unwrap().iter().map(suspect).collect::<String>()
    };
    lines.iter().map(line).collect()
}

#[test]
fn each_failure_points_to_the_commit_whose_lines_it_runs() {
    let shop = Shop::measured();
    let commits = [
        shop.push(&[("src/tax.c", &source("tax", 40, &[]))]),
        // These were lines 95 and 70 when they were measured. Big passes, and runs the second too.
        shop.push(&[("src/tax.c", &source("tax", 40, &[95]))]),
        shop.push(&[("src/tax.c", &source("tax", 40, &[95, 70])), ("README", "edited")]),
        shop.edit_cart(0, &[55]),
    ];
    shop.write("run.log", maven("Big Cart Coupon! Tax!"));
    let expected = [
        "a.Coupon, 3 lines 0.71, 2 none 0.00, 1 none 0.00, 0 none 0.00",
        "a.Tax, 1 lines 0.71, 2 lines 0.50, 0 file 0.50, 3 none 0.00",
    ];
    assert_eq!(ranked(&shop.json("blame run.log"), &commits), expected);
    let alone = "blame run.log --coverage lcov.info --base HEAD~4 --store none";
    assert_eq!(ranked(&shop.json(alone), &commits), expected);
    shop.run("record run.log --build 2");
    assert_eq!(ranked(&shop.json("blame run.log"), &commits), expected);
    shop.code.check_out(shop.first);
    assert_eq!(ranked(&shop.json("blame"), &commits), expected);
    assert!(shop.run("blame --build 2").0.contains(&format!("{:.7}", commits[3].to_string())));
}

#[test]
fn a_test_that_was_edited_points_to_that_commit() {
    let shop = Shop::measured();
    let commits = [shop.push(&[("test/a/NewTest.java", "new")]), shop.edit_cart(0, &[55])];
    shop.built("Big Cart Coupon NewTest! Tax", "--build 2");
    assert_eq!(ranked(&shop.json("blame"), &commits), ["a.NewTest, 0 own-file 1.00, 1 none 0.00"]);
}

#[test]
fn uncommitted_edits_are_a_suspect_and_code_outside_the_tests_a_weaker_one() {
    let shop = Shop::measured();
    let commit = shop.edit_cart(0, &[1]).to_string();
    shop.write("src/cart.c", source("cart", 0, &[1, 55]))
        .write("run.log", maven("Big Cart Coupon! Tax!"));
    let blamed = shop.json("blame run.log");
    let suspects = |test: usize| {
        [0, 1]
            .map(|at| &blamed[test]["commits"][at])
            .map(|own| (own["commit"].as_str(), text(&own["evidence"])))
    };
    let commit = Some(commit.as_str());
    assert_eq!(suspects(0), [(None, "lines"), (commit, "outside")]);
    assert_eq!(suspects(1), [(commit, "outside"), (None, "none")]);
}

#[test]
fn what_is_missing_is_named() {
    let shop = Shop::new();
    shop.built(PASSING, "--build 1 --repo .");
    shop.says("blame", "no test failed");
    shop.edit_cart(0, &[55]);
    shop.built("Big Cart Coupon! Tax", "--build 2 --repo .");
    shop.fails("blame", 1, &["no coverage", "record --coverage"]);
    shop.fails("blame --build 9", 1, &["no build \"9\""]);
    shop.fails("blame run.log --coverage lcov.info --store none", 1, &["--base"]);
}

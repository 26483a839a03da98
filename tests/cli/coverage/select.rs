//! Tests `select`, which uses coverage to pick the tests that a change needs.

use serde_json::json;

use super::*;

/// Creates the sample project with two more tests. `Wide` covers all that `Cart` and `Coupon` do
/// together, and takes longer. `Again` has failed before.
fn shop() -> Shop {
    let shop = Shop::new();
    shop.write("lcov.info", lcov(&format!("{SHOP} Wide:cart:11-40,51-60 Again:cart:11-15")));
    shop.built("Again=2! Big Cart Coupon Tax Wide=5", "--build 1");
    shop.built("Again=2 Big Cart Coupon Tax Wide=5", "--build 2 --coverage lcov.info");
    shop
}

fn selected(shop: &Shop, options: &str) -> String {
    let listed = shop.listed(&format!("select{options}"));
    let mut tests: Vec<_> = listed.split(' ').collect();
    tests.sort_unstable();
    tests.join(" ")
}

#[test]
fn the_first_objective_decides_and_the_later_ones_break_its_ties() {
    let shop = shop();
    shop.edit_cart(0, &[55]);
    assert_eq!(selected(&shop, ""), "Coupon Wide");
    for (objectives, tests) in [
        ("coverage,duration", "Cart Coupon"),
        ("Coverage;tests", "Wide"),
        ("failures,coverage,duration", "Again Cart Coupon"),
        ("tests,failures", "Again"),
    ] {
        assert_eq!(selected(&shop, &format!(" --objectives {objectives}")), tests, "{objectives}");
    }
    shop.fails("select --objectives luck", 2, &["choose from change, ddu"]);
}

#[test]
fn json_has_the_front_in_order_of_preference() {
    let shop = shop();
    shop.push(&[("src/cart.c", &source("cart", 0, &[55]))]);
    let got = shop.json("select --objectives coverage,duration").remove(0);
    assert_holds(&got, &json!({"objectives": "coverage,duration", "fallback": null}));
    // Half the cells are ones, the two rows differ, and 2 of the 40 columns do.
    let both = json!({"tests": ["a.Cart", "a.Coupon"], "coverage": 1.0, "duration": 2.0, "ddu": 0.05, "failures": 0, "change": 0.5});
    assert_eq!(got["front"].as_array().unwrap().len(), 2);
    assert_holds(&got["front"][0], &both);
    assert_holds(
        &got["front"][1],
        &json!({"tests": ["a.Cart"], "coverage": 0.75, "duration": 1.0}),
    );
}

#[test]
fn a_change_to_code_outside_the_tests_selects_all_of_the_file_s_tests() {
    let shop = shop();
    shop.edit_cart(0, &[2]);
    assert_eq!(selected(&shop, ""), "Again Cart Coupon Wide");
    // The line before that opens no function, so it may be a constant that any test reads.
    shop.edit_cart(0, &[1]);
    assert_eq!(shop.json("select")[0]["fallback_path"], "src/cart.c");
}

#[test]
fn an_insertion_before_such_code_or_at_the_end_selects_all_of_the_file_s_tests() {
    let shop = Shop::new();
    shop.write("lcov.info", lcov(&format!("{SHOP} -:cart:50")));
    for (after, tests) in [(20, "Cart"), (50, "Coupon"), (40, "Cart Coupon"), (100, "Cart Coupon")]
    {
        let line = format!("cart {after}\n");
        shop.write("src/cart.c", source("cart", 0, &[]).replace(&line, &format!("{line}more\n")));
        assert_eq!(selected(&shop, " --coverage lcov.info --objectives change"), tests, "{after}");
    }
}

#[test]
fn a_file_that_tests_may_use_unseen_runs_them_all_whatever_else_changed() {
    let shop = Shop::new();
    let old = ["src/rates.c", "src/unused.c", "pom.xml", "docs/use.md", "test/a/BigTest.java"];
    shop.push(&old.map(|path| (path, path)));
    shop.write(
        "lcov.info",
        lcov(&format!("{SHOP} -:rates:1")) + "SF:src/unused.c\nDA:1,0\nend_of_record\n",
    );
    shop.built("Big BigTest Cart Coupon Tax", "--build 1 --coverage lcov.info");
    shop.write("failfirst.toml", "[select]\nignore = ['docs/', 'CHANGES.*']");
    let measured = shop.push(&[]);
    for (path, is_unseen) in [
        ("src/rates.c", true),
        ("src/idle.c", true),
        ("pom.xml", true),
        ("test/conftest.py", true),
        ("src/unused.c", false),
        ("src/migrations/0002.c", true),
        ("test/fixture.md", true),
        ("README", true),
        ("docs/use.md", false),
        ("docs/new/page.rst", false),
        ("CHANGES.txt", false),
        ("test/a/BigTest.java", false),
    ] {
        shop.code.check_out(measured);
        shop.push(&[(path, "edited"), ("src/cart.c", &source("cart", 0, &[55]))]);
        let got = shop.json("select").remove(0);
        assert_eq!(got["fallback_path"].as_str(), is_unseen.then_some(path));
        assert_eq!(got["tests"].as_array().unwrap().len(), if is_unseen { 5 } else { 3 }, "{path}");
    }
}

#[test]
fn a_test_that_failed_while_it_was_measured_may_run_anything() {
    let shop = Shop::new();
    shop.built("Big Cart Coupon Tax!", "--build 1 --coverage lcov.info");
    shop.built(PASSING, "--build 2");
    shop.edit_cart(0, &[55]);
    assert_eq!(selected(&shop, " --objectives change"), "Coupon Tax");
}

#[test]
fn a_test_that_the_coverage_lacks_runs_and_the_rest_is_kept_for_later() {
    let shop = shop();
    shop.edit_cart(0, &[55]);
    shop.write("tests.txt", "a.Big\na.New\na.Cart\na.Coupon\n");
    assert_eq!(
        selected(&shop, " --tests tests.txt --rest rest.txt --objectives change"),
        "Coupon New"
    );
    assert_eq!(shop.read("rest.txt").lines().count(), 2);
    shop.built("Coupon New", "--build 3");
    assert_eq!(shop.listed("order").split(' ').count(), 4);
}

#[test]
fn a_test_that_fails_runs_until_it_passes() {
    let shop = shop();
    for (build, results, expected) in [(3, "Tax!", "Coupon Tax Wide"), (4, "Tax", "Coupon Wide")] {
        shop.built(&format!("Again Big Cart Coupon {results} Wide=5"), &format!("--build {build}"));
        shop.edit_cart(0, &[50 + build]);
        assert_eq!(selected(&shop, ""), expected);
    }
}

#[test]
fn a_test_that_a_stopped_run_never_reached_is_selected_until_it_runs_on_that_branch() {
    let shop = shop();
    shop.edit_cart(0, &[55]);
    assert_eq!(selected(&shop, " --build 3 --branch main"), "Coupon Wide");
    shop.built("Coupon!", "--build 3 --branch main");
    shop.built("Again Big Cart Coupon! Tax Wide=5", "--build 4 --branch other");
    for (build, results, expected) in [
        (5, "Big!", "Big Coupon Tax Wide"),
        (6, "Big Coupon Tax Wide=5", "Big Coupon Tax Wide"),
        (7, "Big Tax", "Big Tax"),
    ] {
        shop.push(&[("src/tax.c", &source("tax", 0, &[build]))]);
        let keys = format!(" --build {build} --branch main");
        assert_eq!(selected(&shop, &format!("{keys} --base HEAD~")), expected, "{build}");
        shop.built(results, keys.trim());
    }
}

#[test]
fn what_a_run_left_in_the_checkout_is_no_change() {
    let shop = shop();
    shop.write(".git/info/exclude", "").write("tests.txt", "a.Big\na.Coupon\n");
    shop.edit_cart(0, &[55]);
    assert_eq!(selected(&shop, " --tests tests.txt"), "Coupon");
    shop.write("rates.csv", "1");
    assert_eq!(selected(&shop, " --tests tests.txt"), "Big Coupon");
}

#[test]
fn shards_and_budgets_take_only_what_is_selected() {
    let shop = shop();
    shop.edit_cart(0, &[55]);
    assert_eq!(
        [" --shard 1/2", " --shard 2/2", " --budget 2s"].map(|options| selected(&shop, options)),
        ["Coupon", "Wide", "Coupon"]
    );
}

#[test]
fn every_runner_is_told_what_order_would_tell_it_of_the_same_tests() {
    let shop = shop();
    shop.edit_cart(0, &[55]);
    shop.write("pom.xml", "<project><artifactId>shop</artifactId></project>");
    shop.write("CMakeCache.txt", "").write("CTestTestfile.cmake", "");
    for runner in failfirst::testing::RUNNERS {
        // A budget of one test keeps the one that has failed, and so does this preference.
        let [selected, ordered] = ["select --objectives failures,tests", "order --budget 1tests"]
            .map(|command| {
                (
                    shop.run(&format!(
                        "{command} --policy recent --unit case --format {}",
                        runner.name
                    ))
                    .0,
                    shop.tree(".failfirst-order"),
                )
            });
        assert_eq!(selected, ordered, "{}", runner.name);
        let all = (
            shop.run(&format!("order --policy recent --unit case --format {}", runner.name)).0,
            shop.tree(".failfirst-order"),
        );
        // Not every runner can leave out a test of such a name, but then it says so.
        let (_, messages) = shop.run(&format!("select --unit case --format {}", runner.name));
        assert!(all != selected || messages.contains("warning"), "{}", runner.name);
    }
}

#[test]
fn with_no_selection_every_test_runs_in_the_history_s_order() {
    let unmeasured = Shop::new();
    unmeasured.built("Big Cart Tax!", "--build 1");
    for (shop, file, fallback, words) in [
        (shop(), "README", "no-code-changed", "no code changed"),
        (shop(), "src/new.c", "only-new-files", "files newer than the coverage"),
        (shop(), "src/idle.c", "not-covered", "which tests use a changed file (src/idle.c)"),
        (unmeasured, "src/cart.c", "no-coverage", "no coverage is known"),
    ] {
        shop.push(&[(file, "edited")]);
        assert_eq!(shop.listed("select --base HEAD~"), shop.listed("order --base HEAD~"));
        shop.says("select", words);
        assert_holds(&shop.json("select")[0], &json!({"fallback": fallback, "front": []}));
    }
}

#[test]
fn replay_scores_it_beside_random_selections_on_the_builds_that_it_answers() {
    let shop = Shop::measured();
    for (build, file, content, results) in [
        (2, "src/cart.c", source("cart", 0, &[20]), "Big=7! Cart! Coupon Tax"),
        (3, "README", "edited".to_owned(), "Big=7 Cart Coupon Tax"),
        (4, "src/cart.c", source("cart", 0, &[20, 55]), "Big=7! Cart Coupon Tax"),
    ] {
        shop.push(&[(file, &content)]);
        shop.built(results, &format!("--build {build}"));
    }
    let lines = shop.json("replay --select --objectives change --size 100% --runs 200");
    assert_eq!(
        lines.iter().map(|line| text(&line["selection"])).collect::<Vec<_>>().join(" "),
        "motsd random-fixed random-fresh random-fixed random-fresh"
    );
    assert_holds(
        &lines[0],
        &json!({"builds": 2, "failing_builds": 2, "fallbacks": {"no-coverage": 1, "no-code-changed": 1}}),
    );
    let means = |line: usize| {
        ["recall", "any_found", "size", "feedback_seconds", "full_seconds"]
            .map(|metric| mean(&lines[line], metric))
    };
    assert_eq!((means(0), means(4)), ([0.25, 0.5, 1.0, 1.0, 10.0], [1.0, 1.0, 4.0, 10.0, 10.0]));
    assert!((mean(&lines[0], "micro_recall") - 1.0 / 3.0).abs() < 1e-12);
    assert!(
        [1, 2].iter().all(|&line| means(line)[2] == 1.0 && (means(line)[0] - 0.25).abs() < 0.07)
    );
    // A fixed selection finds Big in both builds or in neither.
    assert!(lines[1]["recall"]["sd"].as_f64() > lines[2]["recall"]["sd"].as_f64());

    // This build fails only as the one before did, and its selection finds that.
    shop.edit_cart(0, &[20]);
    shop.built("Big=7! Cart Coupon Tax", "--build 5");
    for (filter, failing, recall) in [("all", 3, 0.5), ("guilty", 2, 0.25)] {
        let line =
            shop.json(&format!("replay --select --objectives change --score {filter}")).remove(0);
        assert_eq!((&line["failing_builds"], mean(&line, "recall")), (&json!(failing), recall));
    }

    shop.edit_cart(0, &[]);
    shop.run("select");
    shop.built("Big=7 Cart Coupon", "--build 6");
    assert_holds(&shop.json("replay --select")[0], &json!({"builds": 3, "subset_builds": 1}));
}

#[test]
fn a_change_from_a_guessed_base_selects_nothing_away() {
    let shop = Shop::measured();
    shop.push(&[("src/tax.c", &source("tax", 0, &[95]))]);
    let parent = shop.push(&[("README", "a fine shop")]);
    shop.edit_cart(0, &[55]);
    // The clone has only the last of the three commits' changes.
    let first = shop.first.to_string();
    std::fs::remove_file(shop.path(&format!(".git/objects/{}/{}", &first[..2], &first[2..])))
        .unwrap();
    shop.write(".git/shallow", format!("{parent}\n"));
    assert!(shop.built(PASSING, "--build 2 --repo .").0.contains("1 file since"));
    assert_eq!(shop.listed("select --build 2").split(' ').count(), 4);
    shop.says("select --build 2", "the change is unknown");
}

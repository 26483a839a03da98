//! Tests coverage that is recorded in the store and used by later builds.

use super::*;

const ECHELON: &str = "order --policy echelon";

#[test]
fn lines_are_mapped_through_later_commits_and_a_rename() {
    let shop = Shop::measured();
    shop.push(&[("src/cart.c", ""), ("lib/basket.c", &source("cart", 40, &[]))]);
    shop.built(PASSING, "--build 2");
    // The edited line is now line 55, which Coupon covered before the lines moved.
    shop.write("lib/basket.c", source("cart", 40, &[15]));
    assert_eq!(shop.listed(ECHELON), "Cart Big Tax Coupon");
    shop.says(ECHELON, &format!("the coverage is from commit {:.7}", shop.first.to_string()));
}

#[test]
fn the_nearest_ancestor_s_is_used_and_never_another_branch_s() {
    let shop = Shop::measured();
    let total = "order --policy total";
    let nearer = shop.edit_cart(0, &[99]);
    shop.write("lcov.info", lcov("Cart:cart:1-9 Tax:tax:1-3 Big:tax:1-2 Coupon:cart:1"));
    shop.built(PASSING, "--build 2 --coverage lcov.info");
    shop.code.check_out(shop.first);
    shop.edit_cart(0, &[98]);
    assert_eq!(shop.listed(total), "Big Tax Cart Coupon");
    shop.code.check_out(nearer);
    assert_eq!(shop.listed(total), "Cart Tax Big Coupon");
    assert_eq!(shop.listed(&format!("{total} --build 2")), "Big Tax Cart Coupon");
    shop.code.check_out(shop.code.adding(&[], "unrelated"));
    shop.says(total, "none of the store's coverage was measured in");
    shop.says(total, "total puts the latest failures first");
    shop.fails(&format!("{total} --strict --base HEAD"), 1, &["the checkout has no changes"]);
}

#[test]
fn shards_add_up_across_stores_and_a_subset_does_not_replace_the_whole() {
    let shop = Shop::new();
    let total = "order --policy total";
    shop.write("1.info", lcov("Big:tax:1-90 Cart:cart:11-40"))
        .write("2.info", lcov("Tax:tax:61-100 Coupon:cart:51-60"));
    shop.built("Big Cart", "--build 1 --shard 1/2 --coverage 1.info");
    shop.built("Coupon Tax", "--build 1 --shard 2/2 --coverage 2.info --store other");
    shop.run("store merge other");
    assert_eq!(shop.listed(total), "Big Tax Cart Coupon");
    shop.edit_cart(0, &[55]);
    shop.run("select --objectives change --build 2");
    shop.write("3.info", lcov("Coupon:cart:1-100"));
    shop.built("Coupon", "--build 2 --coverage 3.info");
    shop.write("3.info", lcov("Coupon:cart:1-99")).run("record --build 2 --coverage 3.info");
    assert_eq!(shop.listed(total), "Big Tax Cart Coupon");
}

#[test]
fn coverage_of_an_edited_checkout_is_kept_with_its_commit_s_lines() {
    let shop = Shop::new();
    shop.write("src/cart.c", source("cart", 40, &[]))
        .write("lcov.info", lcov("Cart:cart:51-80 Coupon:cart:91-100"));
    assert!(shop.run("record --coverage lcov.info").0.contains("2 tests, 40 covered lines"));
    shop.write("src/cart.c", source("cart", 0, &[55]));
    assert_eq!(shop.listed(ECHELON), "Coupon Cart");
}

#[test]
fn with_no_repository_the_last_recorded_is_used_and_no_path_of_the_machine_is_kept() {
    let sandbox = Sandbox::new();
    sandbox.write("run.log", maven(PASSING)).write("lcov.info", lcov(SHOP));
    sandbox.run("record run.log --build 1 --coverage lcov.info");
    let stored = sandbox.tree(".failfirst/files");
    sandbox.run("record run.log --build 1 --coverage lcov.info");
    assert_eq!(
        (sandbox.tree(".failfirst/files"), sandbox.tree(".failfirst/coverage").len()),
        (stored.clone(), 1)
    );
    let plain: String = stored
        .values()
        .map(|file| String::from_utf8_lossy(&zstd::decode_all(&**file).unwrap()).into_owned())
        .collect();
    assert!(plain.contains("cart.c") && !plain.contains("/home"));
    assert_eq!(sandbox.listed("order --policy total"), "Big Tax Cart Coupon");
    sandbox.says("order --policy total", "the last recorded coverage is used");
}

#[test]
fn relative_paths_start_in_the_working_folder() {
    let shop = Shop::new();
    let cart = source("cart", 0, &[]);
    shop.push(&[("api/src/cart.c", &cart), ("web/src/cart.c", &cart)]);
    shop.write(
        "lcov.info",
        lcov("Cart:cart:11-40 Coupon:cart:51-60").replace("/home/ci/shop/", ""),
    );
    shop.run("record --coverage lcov.info --repo web");
    shop.write("api/src/cart.c", source("cart", 0, &[20]))
        .write("web/src/cart.c", source("cart", 0, &[55]));
    assert_eq!(shop.listed(ECHELON), "Coupon Cart");
}

#[test]
fn results_are_recorded_though_their_coverage_is_refused() {
    let shop = Shop::new();
    shop.write("run.log", maven(PASSING)).write("lcov.info", lcov("-:cart:1"));
    let output =
        shop.command("record run.log --build 1 --coverage lcov.info", &[]).assert().code(1);
    assert!(String::from_utf8_lossy(&output.get_output().stderr).contains("--test-name"));
    assert_eq!(shop.json("stats")[0]["tests"], 4);
}

#[test]
fn a_damaged_file_is_named_and_can_be_deleted() {
    let shop = Shop::measured();
    shop.edit_cart(0, &[20]);
    shop.built(PASSING, "--build 2");
    let is_coverage = |file: &Vec<u8>| {
        String::from_utf8_lossy(&zstd::decode_all(&**file).unwrap()).contains("src/tax.c")
    };
    let (name, _) =
        shop.tree(".failfirst/files").into_iter().find(|(_, file)| is_coverage(file)).unwrap();
    shop.write(&format!(".failfirst/files/{name}"), "damaged");
    shop.fails("replay --policy echelon", 1, &[&name]);
    shop.says(ECHELON, &name);
    assert_eq!(shop.listed(ECHELON).split(' ').count(), 4);
    std::fs::remove_file(shop.path(&format!(".failfirst/files/{name}"))).unwrap();
    assert_eq!(shop.json("stats")[0]["builds"], 2);
}

/// The builds to simulate. Each has the number of lines added at the top of the `cart` source file,
/// the lines edited in it, and the test results (`!` fails, and `=3` takes 3 seconds).
const BUILDS: [(usize, &[usize], &str); 4] = [
    (5, &[20], "Big Cart! Coupon Tax"),
    (5, &[20, 58], "Big=3 Cart Coupon! Tax"),
    (5, &[58], "Big Cart! Coupon Tax=2"),
    (5, &[], "Big Cart Coupon! Tax"),
];

#[test]
fn replay_gives_the_orders_that_the_jobs_got() {
    let shop = Shop::measured();
    let mut live = Vec::new();
    let policies: Vec<_> = BY_COVERAGE
        .into_iter()
        .chain(["feature:by=change_coverage", "lambdamart:trees=5"])
        .collect();
    for (build, (above, edited, results)) in (2..).zip(BUILDS) {
        shop.edit_cart(above, edited);
        for policy in &policies {
            let order = shop.listed(&format!("order --policy {policy} --build {build} --repo ."));
            live.extend(order.split(' ').map(|test| format!("{policy} {build} a.{test}")));
        }
        // A build's own coverage must not affect its order.
        shop.write("lcov.info", lcov("Big:tax:1-9 Tax:tax:1-99 Cart:cart:16-45 Coupon:cart:56-65"));
        shop.built(
            results,
            &format!("--build {build}{}", if build == 3 { " --coverage lcov.info" } else { "" }),
        );
    }
    shop.run(&format!("replay --runs 1 --orders o.csv --policy {}", policies.join(" --policy ")));
    let mut replayed = shop.columns("o.csv", "policy build test");
    replayed.retain(|row| !row.contains(" 1 "));
    live.sort_by_key(|row| {
        policies.iter().position(|policy| row.starts_with(&format!("{policy} ")))
    });
    assert_eq!(live, replayed);
}

#[test]
fn a_harvest_matches_old_builds_to_coverage_and_fills_the_feature() {
    let shop = Shop::new();
    let log = |build: usize, commit: Oid, results: &str| {
        shop.write(&format!("logs/{build}/v/{build}_{commit}_{build}.log"), maven(results))
    };
    log(1, shop.first, PASSING);
    for (build, (above, edited, results)) in (2..).zip(&BUILDS[..2]) {
        log(build, shop.edit_cart(*above, edited), results);
    }
    shop.code.check_out(shop.first);
    shop.run("record --coverage lcov.info");
    shop.run("harvest logs --repo .");
    let stored = shop.tree(".failfirst/changes");
    shop.run("harvest logs --repo .");
    assert_eq!(shop.tree(".failfirst/changes"), stored);
    assert_eq!(mean(&shop.json("replay --policy echelon")[0], "rftc"), 1.0);

    shop.run("export --format features --out f.csv");
    let shares = shop.columns("f.csv", "change_coverage");
    // Build 2 is near lines 1 and 2, which no test runs, and Cart's 11 to 30.
    // Build 3 is near Coupon's alone.
    let share = (20.0_f32 / 22.0).to_string();
    let rounded =
        |share: &String| share.parse::<f32>().map(|share| share.to_string()).unwrap_or_default();
    assert_eq!(
        shares.iter().map(rounded).collect::<Vec<_>>(),
        ["", "", "", "", "0", &share, "0", "0", "0", "0", "1", "0"]
    );
    shop.says("export --out d.csv", "left out the coverage of 2 builds");
}

#[test]
fn a_prune_keeps_only_the_coverage_that_later_builds_use() {
    let shop = Shop::measured();
    for build in 2..=5 {
        shop.edit_cart(build, &[]);
        shop.write("lcov.info", lcov(&format!("{SHOP} Cart:tax:{build}")));
        shop.built(
            PASSING,
            &format!("--build {build}{}", if build < 4 { " --coverage lcov.info" } else { "" }),
        );
    }
    shop.edit_cart(5, &[55]);
    let selected = shop.run("select --strict");
    assert_eq!(shop.json("store prune --keep 1")[0]["coverage_records"], 2);
    assert_eq!(shop.run("select --strict"), selected);
    assert_eq!(shop.json("store check")[0]["lost_files"], 0);
}

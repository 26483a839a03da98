use failfirst::dataset;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::support::*;

#[test]
fn our_formats_hold_everything_that_the_store_gives() {
    let sandbox = Sandbox::new();
    sandbox
        .write("logs/abcdef1-1.1.log", fixture("surefire-rerun.log"))
        .write("logs/abcdef2-2.1.log", fixture("nunit2-labels.log"));
    sandbox.run("harvest logs");
    let source = failfirst::workflow::Source::Store {
        folder: sandbox.path(".failfirst"),
        config: Default::default(),
    };
    let stored = source.load(&()).unwrap().history;
    for file in ["a.csv", "a.parquet"] {
        sandbox.run(&format!("export --out {file}"));
        assert_eq!(dataset::read(&sandbox.path(file)).unwrap(), stored, "{file}");
    }
}

#[test]
fn coleman_s_layout_numbers_builds_without_gaps_and_maps_back() {
    let sandbox = Sandbox::new();
    let skipped = "2,total,Off,1,skipped\n";
    sandbox.write(
        "p.csv",
        history(&["gcc/9.1:B=1.234! gcc/9.1:A=2", "total:A=?", "gcc/9.1:A=2 total:A=5!"]) + skipped,
    );
    assert!(sandbox.run("export p.csv --format coleman --out c").1.contains("left out 1 result"));

    let table =
        |name: &str| sandbox.columns(&format!("c/{name}.csv"), "BuildId Name Duration Verdict");
    assert_eq!(table("p@gcc-9_1/features-engineered"), ["1 1 1.2340 1", "1 2 2 0", "2 2 2 0"]);
    assert_eq!(table("p@total-2/features-engineered"), ["1 2  0", "2 2 5 1"]);
    assert_eq!(
        table("p@total/features-engineered"),
        ["1 1 1.2340 1", "1 2 2 0", "2 2  0", "3 2 5 1"]
    );
    assert_eq!(
        sandbox.columns("c/p@total/data-variants.csv", "Id BuildId Variant")[2..],
        ["3 2 total", "4 3 gcc/9.1", "5 3 total"]
    );
    assert_eq!(sandbox.read("c/test-names.csv"), "Name;Test\n1;B\n2;A\n");

    let original = &sandbox.columns("p.csv", "build variant test seconds verdict")[..5];
    for source in
        ["c", "c/p@total", "c/p@total/data-variants.csv", "c/p@total/data-variants.parquet"]
    {
        sandbox.run(&format!("export {source} --out back.csv"));
        assert_eq!(
            sandbox.columns("back.csv", "build variant test seconds verdict"),
            original,
            "{source}"
        );
    }
    sandbox.run("export c/p@gcc-9_1 --out back.csv");
    assert_eq!(sandbox.columns("back.csv", "build test"), ["1 B", "1 A", "3 A"]);
}

#[test]
fn a_name_that_looks_like_a_formula_stays_text() {
    let sandbox = Sandbox::new();
    sandbox
        .write("a.csv", history(&["+A -B @C"]) + "1,x,=1+1,1,passed\n")
        .run("export a.csv --out b.csv");
    assert_eq!(sandbox.columns("b.csv", "test"), ["'+A", "'-B", "'@C", "'=1+1"]);
    assert_eq!(
        dataset::read(&sandbox.path("b.csv")).unwrap(),
        dataset::read(&sandbox.path("a.csv")).unwrap()
    );
}

#[test]
fn nothing_of_the_user_s_is_overwritten_by_a_slip() {
    let sandbox = Sandbox::new();
    sandbox
        .write("a.csv", history(&["A"]))
        .write("bad.csv", history(&["A", "A=soon"]))
        .write("out.csv", "earlier");
    sandbox.write("published/x@total/features-engineered.csv", "theirs");
    let before = sandbox.tree("");
    sandbox.fails("export bad.csv --out out.csv", 1, &["bad.csv", "line 3", "soon"]);
    sandbox.fails("export a.csv --out ./a.csv", 2, &["being read"]);
    sandbox.fails("export a.csv --format coleman --out published", 1, &["did not write"]);
    sandbox.fails("export a.csv --format csv --out published", 1, &["not a plain file"]);
    sandbox.fails("export a.csv --out a.txt", 2, &["--format"]);
    sandbox.fails("export a.csv --format audit --out a.json", 2, &["only a store"]);
    assert!(before == sandbox.tree(""));
}

proptest! {
    #![proptest_config(Config { cases: 32, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_history_survives_a_round_trip(
        rows in prop::collection::vec(
            (1..5_u8, "[ab]", "['=@a\"é,;.0]([ \n;]?[a1])?", 0..3_usize, prop::option::of(0.0..2e3_f64), any::<bool>()),
            1..30,
        ),
    ) {
        use failfirst::dataset::{results, table::TableFile};
        use failfirst::history::{Builder, TestResult, Verdict};

        let mut builder = Builder::default();
        for (build, variant, test, verdict, seconds, flaky) in rows {
            let verdict = [Verdict::Passed, Verdict::Failed, Verdict::Skipped][verdict];
            let mut result = TestResult::new(builder.test(&test).0, verdict).with_seconds(seconds);
            result.flaky = flaky;
            let (build, variant) = (builder.build(&build.to_string()).0, builder.variant(&variant));
            builder.job(build, variant).add(result, None);
        }
        let (history, sandbox) = (builder.finish().unwrap(), Sandbox::new());
        let (csv, parquet) = (sandbox.path("a.csv"), sandbox.path("a.parquet"));
        results::write(&history, TableFile::csv(&csv, results::FIELDS, b',').unwrap()).unwrap();
        results::write(&history, TableFile::parquet(&parquet, results::FIELDS).unwrap()).unwrap();
        prop_assert_eq!(&dataset::read(&csv).unwrap(), &history);
        prop_assert_eq!(&dataset::read(&parquet).unwrap(), &history);
    }
}

//! Tests how `extract` and `harvest` read test reports in each XML format, from folders and zips.

use crate::support::*;

const TESTNG: &str = r#"<testng-results><class name="org.x.Cart">
    <test-method name="adds" status="PASS" duration-ms="1000"/>
    <test-method name="prices" status="FAIL" duration-ms="2000"/></class>
    <class name="org.x.Server"><test-method name="connect" is-config="true" status="FAIL"/>
    <test-method name="starts" status="SKIP" duration-ms="0"/></class></testng-results>"#;
const TRX: &str = r#"<TestRun><Results>
    <UnitTestResult testName="Shop.Cart.Prices(at: 1.5)" outcome="Failed" duration="00:00:03"/>
    </Results></TestRun>"#;
const XUNIT: &str = r#"<assemblies><assembly><errors><error name="Shop.Tax"/></errors>
    <test name="Shop.Tax.Rounds" result="Pass" time="4"/></assembly></assemblies>"#;
const CTEST: &str =
    r#"<Site><Testing><Test Status="passed"><Name>parser</Name></Test></Testing></Site>"#;

#[test]
fn a_folder_reads_as_its_zip_does() {
    let sandbox = Sandbox::new();
    let log = maven("A");
    let files = [
        ("z.trx", TRX),
        ("a.b/Test.xml", CTEST),
        ("a/testng-results.xml", TESTNG),
        ("a/job.log", &log),
        ("Build.xml", "<Site><Build/></Site>"),
        ("pom.xml", "<project/>"),
        ("run.coverage", "binary"),
    ];
    for (name, content) in files {
        sandbox.write(&format!("in/{name}"), content);
    }
    sandbox.write("in.zip", zip(&files)).write("in/.git/a.trx", TRX).write("in/b.zip", zip(&[]));
    for source in ["in", "in.zip"] {
        let lines = sandbox.json(&format!("extract {source}"));
        let read = lines.iter().map(|line| {
            format!("{} {}", text(&line["file"]).replace('\\', "/"), text(&line["formats"][0]))
        });
        let expected = [
            "a/job.log surefire",
            "a/testng-results.xml testng",
            "a.b/Test.xml ctest-xml",
            "z.trx trx",
        ];
        assert_eq!(read.collect::<Vec<_>>(), expected.map(|line| format!("{source}/{line}")));
    }
}

#[test]
fn a_folder_keeps_its_position_and_order_over_many_batches() {
    let sandbox = Sandbox::new();
    let mut names: Vec<String> = (100..400).map(|number| format!("{number}.xml")).collect();
    names.iter().for_each(|name| _ = sandbox.write(&format!("in/{name}"), CTEST));
    sandbox.write("z.xml", CTEST).write("a.xml", CTEST);
    names.insert(0, "z.xml".to_owned());
    names.push("a.xml".to_owned());
    let lines = sandbox.json("extract z.xml in a.xml");
    let files = lines.iter().map(|line| text(&line["file"]).rsplit(['/', '\\']).next().unwrap());
    assert_eq!(files.collect::<Vec<_>>(), names);
}

#[test]
fn a_folder_with_nothing_or_a_damaged_report_fails() {
    let sandbox = Sandbox::new();
    sandbox.write("none/pom.xml", "<project/>").write("cut/a.trx", &TRX[..30]);
    sandbox.fails("extract none", 1, &["none", "the folder holds no log or report"]);
    sandbox.fails("extract cut", 1, &["a.trx", "cut off"]);
}

#[test]
fn a_failure_outside_any_test_is_printed_as_one() {
    let (printed, _) = Sandbox::new().write("a.xml", XUNIT).run("extract a.xml");
    assert_eq!(
        printed.lines().collect::<Vec<_>>(),
        [
            "a.xml: 1 run, 0 failed, 0 skipped; FAILED outside its tests (xunit)",
            "  passed      4.000 s  Shop.Tax::Rounds",
            "  FAILED: Shop.Tax failed outside any of its tests",
        ]
    );
}

#[test]
fn each_format_is_harvested_from_a_folder() {
    let sandbox = Sandbox::new();
    sandbox.write("logs/1/x/a.trx.gz", gzip(TRX)).write("logs/2/x/a.zip", zip(&[("a.xml", XUNIT)]));
    sandbox.write("logs/3/x/Test.xml", CTEST).write("logs/3/x/Build.xml", "<Site><Build/></Site>");
    sandbox.write("logs/4/x/testng-results.xml", TESTNG);
    assert_eq!(
        sandbox.dataset("build test verdict"),
        [
            "1 Shop.Cart failed",
            "2 Shop.Tax passed",
            "3 parser passed",
            "4 org.x.Cart failed",
            "4 org.x.Server skipped"
        ]
    );
    sandbox.fates();
    let audit = sandbox.read_json("audit.json");
    let statuses = audit["jobs"].as_array().unwrap().iter().map(|job| text(&job["status"]));
    assert_eq!(statuses.collect::<Vec<_>>(), ["failed", "failed", "passed", "failed"]);
}

#[test]
fn one_run_in_two_formats_counts_once() {
    let sandbox = Sandbox::new();
    let of_testng = r#"<testsuite name="TestSuite">
        <testcase classname="org.x.Cart" name="adds" time="1.1"/>
        <testcase classname="org.x.Cart" name="prices[1.5](0)" time="2.1"><failure/></testcase>
        <testcase classname="org.x.Cart" name="onlyHere" time="5"/>
        <testcase classname="org.x.Server" name="connect" time="1"><failure/></testcase>
        <testcase classname="org.x.Server" name="starts"><skipped/></testcase></testsuite>"#;
    let of_trx = r#"<testsuite><testcase classname="Shop.Cart" name="Shop.Cart.Prices(at: 1.5)" time="3"><failure/></testcase></testsuite>"#;
    let of_another_run = r#"<testsuite><testcase classname="Shop.Tax" name="Rounds" time="1"><failure/></testcase></testsuite>"#;
    for (build, own, junit) in
        [(1, TESTNG, of_testng), (2, TRX, of_trx), (3, XUNIT, of_another_run)]
    {
        sandbox.write(&format!("logs/{build}/x/own.xml"), own);
        sandbox.write(&format!("logs/{build}/x/junit.xml"), junit);
    }
    assert_eq!(
        sorted(sandbox.dataset("build test count failures seconds flaky")),
        [
            "1 org.x.Cart 3 1 8 false",
            "1 org.x.Server 2 1 1 false",
            "2 Shop.Cart 1 1 3 false",
            "3 Shop.Tax 2 1 5 false"
        ]
    );
    sandbox.fates();
    let audit = sandbox.read_json("audit.json");
    assert_eq!(
        audit["jobs"][0]["totals"],
        serde_json::json!({"tests": 5, "failed": 2, "skipped": 1})
    );
}

fn sorted(mut rows: Vec<String>) -> Vec<String> {
    rows.sort();
    rows
}

#[test]
fn a_zip_whose_files_share_a_name_fails() {
    let mut packed = zip(&[("one.xml", TRX), ("two.xml", CTEST)]);
    // The writer refuses to repeat a name.
    while let Some(at) = packed.windows(7).position(|name| name == b"two.xml") {
        packed[at..at + 3].copy_from_slice(b"one");
    }
    let sandbox = Sandbox::new();
    let ended = sandbox.write("a.zip", packed).command("extract a.zip", &[]).assert().code(1);
    assert!(String::from_utf8_lossy(&ended.get_output().stderr).contains("share a name"));
}

//! Tests reading each coverage format, and the errors for reports that cannot be used.

use serde_json::{Value, json};

use super::*;

const FIXTURES: &str = "~/tests/cli/coverage/fixtures";

/// An OpenCover report. Tests are declared after the points, and branch points refer to them too.
/// `Rates` has only an entry point.
const OPENCOVER: &str = r#"<?xml version="1.0"?><CoverageSession><Modules><Module>
<Files><File uid="7" fullPath="C:\ci\Shop\Cart.cs"/></Files><Classes><Class><Methods>
<Method><Name>System.Void Shop.Cart::Add()</Name><FileRef uid="7"/><SequencePoints>
  <SequencePoint vc="2" sl="5" fileid="7"><TrackedMethodRefs><TrackedMethodRef uid="1"/><TrackedMethodRef uid="2"/></TrackedMethodRefs></SequencePoint>
  <SequencePoint vc="1" sl="5"><TrackedMethodRefs><TrackedMethodRef uid="1"/></TrackedMethodRefs></SequencePoint>
  <SequencePoint vc="1" sl="6"><TrackedMethodRefs><TrackedMethodRef uid="1"/></TrackedMethodRefs></SequencePoint>
  <SequencePoint vc="1" sl="16707566"><TrackedMethodRefs><TrackedMethodRef uid="1"/></TrackedMethodRefs></SequencePoint>
  <SequencePoint vc="1" sl="7"/><SequencePoint vc="0" sl="8"/></SequencePoints>
  <BranchPoints><BranchPoint vc="1" sl="8"><TrackedMethodRefs><TrackedMethodRef uid="2"/></TrackedMethodRefs></BranchPoint></BranchPoints></Method>
<Method><Name>System.Void Shop.Cart::Rates()</Name><FileRef uid="7"/>
  <MethodPoint vc="1"><TrackedMethodRefs><TrackedMethodRef uid="2"/></TrackedMethodRefs></MethodPoint></Method>
</Methods></Class></Classes></Module><Module><TrackedMethods>
<TrackedMethod uid="1" name="System.Void Shop.Tests::Adds(System.Int32)"/>
<TrackedMethod uid="2" name="System.Threading.Tasks.Task Shop.Tests/Inner::Waits()"/>
</TrackedMethods></Module></Modules></CoverageSession>"#;

fn described(sandbox: &Sandbox, path: &str) -> Value {
    sandbox.json(&format!("stats --coverage {path}")).remove(0)
}

/// Returns each test's name, with the numbers of lines and methods that it covers.
fn sizes(described: &Value) -> Vec<String> {
    let size =
        |(name, test): (&String, &Value)| format!("{name} {} {}", test["lines"], test["methods"]);
    described["tests"].as_object().unwrap().iter().map(size).collect()
}

#[test]
fn opencover_with_tracked_methods() {
    let sandbox = Sandbox::new();
    let got = described(sandbox.write("a.xml", OPENCOVER), "a.xml");
    assert_eq!(sizes(&got), ["Shop.Tests+Inner.Waits 1 2", "Shop.Tests.Adds 2 1"]);
    let counts =
        json!({"lines": 4, "covered_lines": 3, "sequence_points": 6, "visited_by_no_test": 1});
    assert_holds(&got, &counts);
}

#[test]
fn coverage_py_with_contexts_and_the_names_in_pytest_s_report() {
    let sandbox = Sandbox::new();
    let got = described(&sandbox, &format!("{FIXTURES}/coverage.json"));
    assert_holds(&got, &json!({"formats": ["coverage.py"], "files": 4, "covered_lines": 31}));
    assert_eq!(
        sizes(&got)[1..3],
        [
            "tests/test_prices.py::TestTax::test_is_added 2 2",
            "tests/test_prices.py::test_coupon[HALF-5] 3 2"
        ]
    );
    sandbox.run(&format!(
        "record {FIXTURES}/pytest.xml --build 1 --coverage {FIXTURES}/coverage.json"
    ));
    sandbox.says("order --policy total", "the coverage has 5 of the 5 tests");
    assert!(
        sandbox
            .listed("order --policy total")
            .starts_with("tests.test_pages::test_title tests.test_prices::test_total")
    );
}

#[test]
fn a_report_for_each_test_in_a_folder_or_a_zip() {
    let sandbox = Sandbox::new();
    let folder = format!("{FIXTURES}/jacoco");
    let expected = ["shop.CouponTest 2 1", "shop.PageTest 4 1", "shop.TotalTest 6 2"];
    assert_eq!(sizes(&described(&sandbox, &folder)), expected);
    let reports = ["Coupon", "Page", "Total"].map(|name| {
        let path = in_repository(&format!("{}/shop.{name}Test.xml", &folder[2..]));
        (format!("shop.{name}Test/jacoco.xml"), std::fs::read_to_string(path).unwrap())
    });
    let mut files: Vec<_> = reports.iter().map(|(name, text)| (&**name, &**text)).collect();
    files.extend([("index.html", "<html/>"), ("counts.txt", "1 2\n3\n")]);
    assert_eq!(sizes(&described(sandbox.write("a.zip", zip(&files)), "a.zip")), expected);

    sandbox
        .write("each/adds.info", lcov("-:cart:1-3"))
        .write("each/pays.info.gz", gzip(lcov("-:cart:3")));
    assert_eq!(sizes(&described(&sandbox, "each")), ["adds 3 null", "pays 1 null"]);
}

#[test]
fn lcov_of_either_version_and_in_several_files() {
    let sandbox = Sandbox::new();
    sandbox.write("a.info", "# note\r\nTN:x\r\nSF:a.c\r\nFNL:0,1,7\r\nFNA:0,2,f<a,b>\r\nFNDA:0,g\r\nDA:1,1e+06,sum\r\nDA:1,3\r\nDA:2,0\r\nend_of_record\r\n");
    sandbox.write(
        "b.info",
        "TN:x\nSF:b.c\nFNDA:1,f<a,b>\nDA:1,-1\nend_of_record\nTN:y\nSF:a.c\nDA:3,1\nend_of_record",
    );
    let got = described(&sandbox, "a.info --coverage b.info");
    assert_eq!(sizes(&got), ["x 2 2", "y 1 0"]);
    assert_holds(&got, &json!({"lines": 4, "covered_lines": 3}));
}

#[test]
fn a_matrix_as_people_save_it() {
    let sandbox = Sandbox::new();
    let utf16 =
        [0xff, 0xfe].into_iter().chain("0\t7\r\n\r\n7\r\n".bytes().flat_map(|byte| [byte, 0]));
    for content in [
        b"0 7 7\n\n7\n\n\n".to_vec(),
        "\u{feff}7;0\r\n;\r\n\"7\";".into(),
        b"0 7\r\r7\r".to_vec(),
        gzip("7, 0\n\n7"),
        utf16.collect(),
    ] {
        assert_eq!(
            sizes(&described(sandbox.write("m", content), "m")),
            ["1 2 null", "2 0 null", "3 1 null"]
        );
        sandbox.says("stats --coverage m", "an empty row is a test that covers nothing");
    }
}

#[test]
fn coverage_of_a_whole_run_is_refused_with_the_way_to_collect_it() {
    let sandbox = Sandbox::new();
    let python =
        r#"{"meta": {"show_contexts": false}, "files": {"a.py": {"executed_lines": [1, 2]}}}"#;
    let jacoco =
        std::fs::read(in_repository("tests/cli/coverage/fixtures/jacoco/shop.PageTest.xml"))
            .unwrap();
    sandbox
        .write("a.json", python)
        .write("a.info", lcov("-:cart:1-3"))
        .write("site/shop.xml", jacoco);
    sandbox.write("a.xml", OPENCOVER.replace("TrackedMethod", "Time"));
    for (path, phrases) in [
        ("a.json", ["(2)", "--cov-context=test"]),
        ("a.info", ["(3)", "--test-name"]),
        ("a.xml", ["(3)", "-coverbytest"]),
        ("site", ["(4)", "a folder with an XML report"]),
        ("site/shop.xml", ["(4)", "a folder with an XML report"]),
    ] {
        sandbox.fails(&format!("order --coverage {path}"), 1, &[path, phrases[0], phrases[1]]);
    }
}

#[test]
fn damage_is_reported_with_its_location() {
    let sandbox = Sandbox::new();
    let whole = lcov(SHOP);
    let python =
        std::fs::read_to_string(in_repository("tests/cli/coverage/fixtures/coverage.json"))
            .unwrap();
    for (content, phrase) in [
        (&whole[..whole.len() - 14], "cut off before end_of_record"),
        ("TN:a\nSF:b\nDA:x,1\n", "line 3: \"DA:x,1\" is not an LCOV record"),
        (&OPENCOVER[..600], "cut off"),
        (&OPENCOVER.replace("sl=\"6\"", "sl=\"six\""), "<SequencePoint> has no number in sl"),
        (&python[..900], "cut off or damaged"),
        ("1 2\n3 x\n", "line 2: \"x\" is not a line number"),
        ("1 0 1\n0 0 1\n", "only 0 and 1"),
        ("SQLite format 3\0", "coverage json --show-contexts"),
        ("", "holds no coverage"),
    ] {
        sandbox.write("given", content).fails("order --coverage given", 1, &["given", phrase]);
    }
    sandbox.fails("order --coverage missing", 1, &["cannot read missing"]);
}

//! Tests that same-named tests in a report are told apart by their package, or by the environment
//! that they ran in, such as a browser or a device.

use super::reports::report;
use super::*;

fn environments(extraction: &Extraction) -> Vec<Option<&str>> {
    extraction.results.iter().map(|result| result.environment.as_deref()).collect()
}

fn packages(extraction: &Extraction) -> Vec<Option<&str>> {
    extraction.results.iter().map(|result| result.package.as_deref()).collect()
}

/// Returns the XML of a JUnit suite with one passing case, of the class `c`, for each letter of
/// `tests`.
fn suite(name: &str, tests: &str) -> String {
    let case = |test| format!(r#"<testcase classname="c" name="{test}"/>"#);
    let cases: String = tests.chars().map(case).collect();
    format!(r#"<testsuite name="{name}" hostname="{name}.example.org">{cases}</testsuite>"#)
}

fn side_by_side(suites: &[String]) -> Extraction {
    report(&format!("<testsuites>{}</testsuites>", suites.concat()))
}

#[test]
fn playwright_s_host_name_is_its_project() {
    let text = fixture_text("playwright.xml");
    let merged = text.replace(r#"<testsuites id="" name="""#, r#"<testsuites name="all""#);
    for xml in [text, merged] {
        let expected = [[Some("chromium"); 4], [Some("Mobile Safari"); 4]].concat();
        assert_eq!(environments(&report(&xml)), expected);
    }
    let prefixed = report(
        r#"<testsuites id="" name=""><testsuite name="a.spec.js" hostname="webkit">
           <testcase name="[webkit] opens"/></testsuite></testsuites>"#,
    );
    assert_eq!(verdicts(&prefixed), ["a.spec.js::opens passed"]);
}

#[test]
fn a_real_host_is_no_environment() {
    let other_host = suite("unit", "a").replace("unit.example", "other.example");
    let got = side_by_side(&[suite("unit", "a"), other_host]);
    assert_eq!(environments(&got), [None, None]);
    assert_eq!(packages(&got), [None, None]);
}

#[test]
fn devices_and_browsers() {
    for (name, property, expected) in [
        ("Pixel2.arm-30-en_US-portrait", "", Some("Pixel2.arm-30-en_US-portrait")),
        ("Pixel2-30-en-landscape#shard_1", "", Some("Pixel2-30-en-landscape")),
        ("the-self-portrait", "", None),
        ("a.B", r#"<property name="device" value="Pixel 6 - 13"/>"#, Some("Pixel 6 - 13")),
    ] {
        let xml = format!(
            r#"<testsuite name="{name}"><properties>{property}</properties><testcase name="t"/></testsuite>"#
        );
        assert_eq!(environments(&report(&xml)), [expected]);
    }
    let karma = report(
        r#"<testsuite name="Chrome Headless 120.0.1 (Linux)"><properties><property name="browser.fullName"/></properties>
           <testcase name="Cart adds" classname="Chrome_Headless_120_0_1_(Linux).Cart"/></testsuite>"#,
    );
    assert_eq!(environments(&karma), [Some("Chrome Headless")]);
    assert_eq!(verdicts(&karma), ["Cart::Cart adds passed"]);
}

#[test]
fn each_dotnet_format_gives_the_framework_in_its_assembly_s_path() {
    let formats = [
        r#"<TestRun><Results><UnitTestResult testId="1" testName="t" outcome="Passed"/></Results>
           <TestDefinitions><UnitTest id="1"><TestMethod codeBase="PATH"/></UnitTest></TestDefinitions></TestRun>"#,
        r#"<TestRun><Results><UnitTestResult testId="1" testName="t" outcome="Passed"/></Results>
           <TestDefinitions><UnitTest id="1" storage="PATH"><TestMethod/></UnitTest></TestDefinitions></TestRun>"#,
        r#"<assembly name="PATH"><test name="t" result="Pass"/></assembly>"#,
        r#"<test-results><test-suite name="PATH"><test-case name="t" result="Success"/></test-suite></test-results>"#,
        r#"<test-suite name="A.dll" fullname="PATH"><test-case name="t" result="Passed"/></test-suite>"#,
        r#"<testsuite name="PATH"><testcase name="t" classname="A.B"/></testsuite>"#,
    ];
    for (path, expected) in [
        ("/net48/bin/Debug/net10.0/linux-x64/A.dll", Some("net10.0")),
        (r"C:\bin\Release\net472\A.dll", Some("net472")),
        ("bin/netcoreapp3.1/A.dll", Some("netcoreapp3.1")),
        ("artifacts/bin/A/debug_net8.0-windows/A.dll", Some("net8.0-windows")),
        ("bin/net8.0-ios17.2/A.dll", Some("net8.0-ios17.2")),
        ("out/tests-net8.0-x64/A.dll", Some("net8.0")),
        ("network/net1/bin/Debug/A.dll", None),
    ] {
        for xml in formats {
            assert_eq!(environments(&report(&xml.replace("PATH", path))), [expected], "{xml}");
        }
    }
}

#[test]
fn a_framework_s_full_name_is_spelled_as_in_a_path() {
    for (name, expected) in [
        (".NETCoreApp,Version=v8.0", "net8.0"),
        (".NETCoreApp,Version=v3.1", "netcoreapp3.1"),
        (".NETFramework,Version=v4.7.2", "net472"),
    ] {
        let xunit = format!(
            r#"<assembly name="A.dll" target-framework="{name}"><test name="t" result="Pass"/></assembly>"#
        );
        let nunit = format!(
            r#"<test-suite name="A.dll"><settings><setting name="ImageTargetFrameworkName" value="{name}"/></settings>
               <test-case name="t" result="Passed"/></test-suite>"#
        );
        for xml in [xunit, nunit] {
            assert_eq!(environments(&report(&xml)), [Some(expected)]);
        }
    }
}

#[test]
fn sibling_suites_of_nearly_the_same_tests_are_environments() {
    let got = side_by_side(&[suite("qemu/x86", "abcdefghi"), suite("nrf52", "abcdefghij")]);
    assert_eq!(environments(&got), [&[Some("qemu/x86"); 9][..], &[Some("nrf52"); 10]].concat());
    assert_eq!(packages(&got), [None; 19]);
}

#[test]
fn sibling_suites_that_share_fewer_tests_are_packages() {
    for [api, web] in [["ab", "ac"], ["abcd", "abcd"], ["abcde", "abcdef"]] {
        let got = side_by_side(&[suite("api", api), suite("web", web)]);
        assert_eq!(
            packages(&got),
            [vec![Some("api"); api.len()], vec![Some("web"); web.len()]].concat()
        );
        assert!(environments(&got).iter().all(Option::is_none));
    }
}

#[test]
fn one_of_several_suites_is_the_package_without_a_name_collision_too() {
    let names = ["web", "c", "undefined", "run 2024-03-01T10:00"];
    let suites: Vec<_> =
        names.iter().zip(["a", "b", "c", "d"]).map(|(name, test)| suite(name, test)).collect();
    assert_eq!(packages(&side_by_side(&suites)), [Some("web"), None, None, None]);
    // A lone suite may be a board.
    assert_eq!(packages(&side_by_side(&suites[..1])), [None]);
}

#[test]
fn a_file_is_the_package_unless_the_class_holds_it() {
    for (suite, case, expected) in [
        ("", r#"file="./a/b/util.js""#, Some("a/b/util.js")),
        (r#"file="/home/ci/shop/test/util.js""#, "", Some("test/util.js")),
        (r#"file="other.js""#, r#"file="D:\shop\test\util.js""#, Some("test/util.js")),
        ("", r#"file="""#, None),
        ("", r#"file="c.js""#, None),
        (r#"name="pytest""#, r#"file="tests/test_a.py""#, None),
        (r#"name="A.dll""#, r#"file="A.cs""#, None),
    ] {
        let xml = format!(
            r#"<testsuite {suite}><testcase classname="c.js" name="t" {case}/></testsuite>"#
        );
        assert_eq!(packages(&report(&xml)), [expected], "{xml}");
    }
}

#[test]
fn two_suites_that_run_one_file_stay_apart() {
    let suites =
        ["h2", "pg"].map(|name| suite(name, "a").replace("<testcase", r#"<testcase file="a.php""#));
    assert_eq!(packages(&side_by_side(&suites)), [Some("h2/a.php"), Some("pg/a.php")]);
}

#[test]
fn a_script_s_host_name_is_an_environment_if_it_is_a_browser() {
    let on = |host| {
        format!(r#"<testsuite name="a.spec.ts" hostname="{host}"><testcase name="t"/></testsuite>"#)
    };
    let got = side_by_side(&["chromium", "webkit", "runner-2"].map(on));
    assert_eq!(environments(&got), [Some("chromium"), Some("webkit"), None]);
}

#[test]
fn the_siblings_may_lie_above_the_suites_that_hold_the_cases() {
    let browser =
        |name| format!(r#"<testsuite name="c: {name}">{}</testsuite>"#, suite("rows", "abcde"));
    let got = report(&format!(
        r#"<testsuite name="c">{}{}</testsuite>"#,
        browser("chrome"),
        browser("edge")
    ));
    assert_eq!(environments(&got), [[Some("chrome"); 5], [Some("edge"); 5]].concat());
}

#[test]
fn a_script_or_a_package_s_path_is_the_package_with_or_without_its_sibling() {
    for [one, other] in [["api/a.test.ts", "web/a.test.ts"], ["x.org/api/c", "x.org/web/c"]] {
        let both = side_by_side(&[suite(one, "a"), suite(other, "a")]);
        assert_eq!(packages(&both), [Some(one), Some(other)]);
        assert_eq!(environments(&both), [None, None]);
        assert_eq!(packages(&side_by_side(&[suite(one, "a")])), [Some(one)]);
    }
}

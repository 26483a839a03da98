//! Tests of the job facts read from a log: toolchain, variables, uploads and runners.

use super::*;

fn toolchain(text: &str) -> Option<String> {
    let mut job = log(text).job;
    job.attributes.remove(&job.toolchain?)
}

#[test]
fn each_toolchain_is_named_as_it_was_selected() {
    for (text, name) in [
        ("$ jdk_switcher use oraclejdk7\n$ nvm install 8\njavac 1.7.0_76", "oraclejdk7"),
        ("Installing openjdk11", "openjdk11"),
        ("$ git clone x\n$ export CXX=${CXX:-clang++}\n$ export CC=${CC:-clang}", "clang"),
        ("$ source ~/virtualenv/python3.6/bin/activate", "python3.6"),
        ("$ rvm use 2.3.7 --install --binary --fuzzy", "ruby2.3.7"),
        ("with:\n  java-version: '17'", "jdk17"),
        ("Using Docker executor with image debian:11 ...", "debian:11"),
        (
            "Java version: Picked up JAVA_TOOL_OPTIONS\nJava version: 1.8.0_292, vendor: Oracle",
            "jdk8",
        ),
        ("-- The CXX compiler identification is GNU 10.2.1", "gcc10"),
        (
            "Build system information\ngo version go1.4 linux\n$ go version\ngo version go1.12.7 linux/amd64",
            "go1.12",
        ),
    ] {
        assert_eq!(toolchain(text).as_deref(), Some(name), "{text}");
    }
    assert_eq!(toolchain("$ nvm install $NODE_VERSION"), None);
}

#[test]
fn only_the_configured_variables_are_kept() {
    let got = log("Build system information\n$ export DEBIAN_FRONTEND=noninteractive\n\
                   Setting environment variables from repository settings\n$ export UPLOAD=hunter2\n\n\
                   Setting environment variables from .travis.yml\n$ export DB=\"my sql\"\n$ export CXX=g++-5\n\
                   $ export A=[secure]\n$ export GH_TOKEN=hunter2\n\
                   $ export OPTS=-Dsonar.password=hunter2\n\n$ export TERM=dumb\n$ export CXX=g++\n");
    assert_eq!(
        got.job.env.iter().map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>(),
        [
            "A=[secure]",
            "CXX=g++-5",
            "DB=my sql",
            "GH_TOKEN=hunter2",
            "OPTS=-Dsonar.password=hunter2"
        ]
    );
}

#[test]
fn early_travis_logs_export_with_no_heading() {
    let got = log("Using worker: x\n\n$ export DB=mysql\n$ git clone x\n$ export LATER=1\n");
    assert_eq!(got.job.env.keys().collect::<Vec<_>>(), ["DB"]);
}

#[test]
fn a_log_names_its_uploads_its_pull_request_and_its_runners() {
    let job = log("Job defined at: o/r/.github/workflows/ci.yml@refs/pull/12/merge\n\
                   Artifact name is valid!\nArtifact old logs has been successfully uploaded!\n\
                   Artifact new.zip successfully finalized. Artifact ID 77\n\
                   Artifact new has been successfully uploaded! Final size is 9 bytes. Artifact ID is 77\n\
                   Ran 3 tests in 12.5s\nTests:       1 passed, 1 total\n")
    .job;
    let uploads = job.uploads.iter().map(|upload| (upload.name.as_str(), upload.id));
    assert_eq!(uploads.collect::<Vec<_>>(), [("old logs", None), ("new", Some(77))]);
    assert_eq!((job.pull_request, job.downloads_artifacts), (Some(12), false));
    assert_eq!(job.runners, ["jest", "unittest"]);
    assert_eq!(log("Skipping 3 tests in this folder").job.runners, [""; 0]);
}

#[test]
fn the_end_is_the_last_time_in_a_log_that_goes_on_to_the_end() {
    let seconds = |text: &str| {
        let job = log(text).job;
        job.finished_at.map(|end| end.as_second() - job.started_at.unwrap().as_second())
    };
    let travis = "travis_time:end:a:start=1500000000000000000,finish=1500000001000000000\n\
                  2030-01-01T00:00:00.0Z a server's own line\n\
                  travis_time:end:b:start=1500000002000000000,finish=1500000090000000000\n";
    let finished_at = |end: &str| log(&format!("{travis}{end}")).job.finished_at;
    assert_eq!(finished_at("Done. Your build exited with 0.").unwrap().as_second(), 1_500_000_090);
    assert_eq!(finished_at("No output has been received in the last 10m0s"), None);
    assert_eq!(finished_at(""), None);
    let github = "2024-01-01T00:00:00.5Z Current runner version\n2024-01-01T00:01:00.5Z ";
    assert_eq!(seconds(&format!("{github}Cleaning up orphan processes")), Some(60));
    assert_eq!(seconds(&format!("{github}compiling")), None);
    assert_eq!(seconds("section_start:100:a\r\nsection_end:130:a\r\nJob succeeded"), Some(30));
}

#[test]
fn an_advised_option_counts_only_where_its_runner_is_given_it() {
    for (text, expected) in [
        (
            "$ python -m pytest -vv --junitxml=secret.xml",
            "pytest --junitxml=report.xml, pytest -vv",
        ),
        ("$ pip install -vv pytest && pytest -v", ""),
        ("$ pytest; tar -vv -x", ""),
        ("py311: commands[0]> .tox/bin/pytest --durations=0", "pytest --durations=0"),
        ("$ pytest --durations=10", ""),
        (
            "##[group]Run cd a\ncd a\n# go test -v\nrspec -fd\nshell: bash\njest --verbose",
            "rspec --format documentation",
        ),
        ("> a@1.0.0 test\n> jest --verbose", "jest --verbose"),
        ("+ go build -v ./... && go test ./...", ""),
        ("go test -race -v ./...", "go go test -v"),
        ("$ dotnet test --logger \"trx;LogFileName=a.trx\"", "dotnet --logger trx"),
        ("Use pytest -vv to see more", ""),
    ] {
        assert_eq!(Vec::from_iter(log(text).job.given_options).join(", "), expected, "{text}");
    }
}

#[test]
fn a_remedy_leaves_out_the_options_that_were_given() {
    let remedy = |runner: &str, command: &str| {
        failfirst_extractors::Runner::by_name(runner)
            .unwrap()
            .remedy(&log(command).job.given_options)
    };
    assert_eq!(
        remedy("pytest", "$ pytest --durations 0"),
        "have it print each test (-vv), or keep its XML reports as artifacts (--junitxml=report.xml)"
    );
    assert_eq!(
        remedy("jest", "$ jest --verbose --reporters=jest-junit"),
        "keep the XML reports that it already writes as artifacts"
    );
    assert!(remedy("maven", "$ mvn -Dsurefire.printSummary=true").contains("test (no -q), or"));
    assert!(remedy("minitest", "$ jest --verbose").contains("--verbose"));
}

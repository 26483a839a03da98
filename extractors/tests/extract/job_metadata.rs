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

//! Recognizes the lines of build tools, package managers and test runners that say why they failed.

use std::iter::successors;

use super::task_names::is_lint;
use crate::JobFailureCause::{
    self, Compilation, Dependencies, Infrastructure, Lint, Tests, Timeout,
};
use crate::log::Trigger::{self, AfterNumber, Prefix, Suffix};
use crate::log::prefilter::ReaderSet;
use crate::log::text_parsing::FastSplit;

/// What a line says about the failure of its step.
#[derive(Clone, Copy)]
pub(super) enum Evidence {
    /// A build tool's closing statement of why it stopped, which may be none of our causes.
    Statement(Option<JobFailureCause>),
    /// A line of a closing statement that gives its cause.
    Detail(JobFailureCause),
    /// The last line of a closing statement, which a long list of errors may precede.
    StatementEnd,
    /// A build tool says that a program which it ran has failed. That program's output says why.
    WrappedFailure,
    /// An error that stops its tool, but that a script can survive or a test can print.
    Error(JobFailureCause),
    /// The summary of a run in which tests failed.
    FailedTests,
    /// A build succeeded, so the errors before it were survived.
    Success,
    /// The step's command starts again.
    Retry,
    /// The log is from a service that echoes each command after `$ `.
    EchoingService,
}

use Evidence::{Detail, Error, FailedTests, Statement};

/// How the evidence is read from a line that a rule selects.
#[derive(Clone, Copy)]
enum Reading {
    Always(Evidence),
    /// The evidence holds if the line contains one of these texts.
    With(&'static [&'static str], Evidence),
    By(fn(&str) -> Option<Evidence>),
}

use Reading::{Always, By, With};

/// The rules, each a line's pattern and its reading. The first that gives evidence applies.
#[rustfmt::skip]
const RULES: &[(Trigger, Reading)] = &[
    // Services
    (Prefix(&["Build system information", "Using worker: ", "Running with gitlab-"]), Always(Evidence::EchoingService)),
    (Prefix(&["The command \""]), With(&["\" failed. Retrying, "], Evidence::Retry)),
    (Prefix(&["Attempt "]), With(&[" failed. Reason: "], Evidence::Retry)),
    (Prefix(&["Timeout ("]), With(&[") reached. Terminating"], Statement(Some(Timeout)))),
    // Maven, Gradle, Ant, sbt, Xcode and MSBuild
    (Prefix(&["[ERROR] Failed to execute goal "]), By(maven_goal)),
    (Prefix(&["[ERROR] Plugin "]), With(UNRESOLVED, Statement(Some(Dependencies)))),
    (Prefix(&["[ERROR] The build could not read "]), Always(Statement(None))),
    (Prefix(&["[ERROR]     Non-resolvable ", "[ERROR]     Unresolveable "]), Always(Detail(Dependencies))),
    (Prefix(&["[ERROR] [Help 1] "]), Always(Evidence::StatementEnd)),
    (Suffix(&["BUILD SUCCESS", "BUILD SUCCESSFUL"]), Always(Evidence::Success)),
    (Prefix(&["BUILD SUCCESSFUL in "]), Always(Evidence::Success)),
    (Prefix(&["* What went wrong:"]), Always(Statement(None))),
    (Prefix(&["Execution failed for task '"]), By(gradle_task)),
    (Prefix(&["> There were failing tests", "> Process 'Gradle Test Executor"]), Always(Detail(Tests))),
    (Prefix(&["> Compilation failed", "> Compilation error"]), Always(Detail(Compilation))),
    (Prefix(&["> Could not resolve ", "Could not resolve all ", "> Could not download ", "> Could not GET ", "Plugin [id: "]), Always(Detail(Dependencies))),
    (Prefix(&["> Process 'command "]), Always(Evidence::WrappedFailure)),
    (Prefix(&["> Conn", "> Read timed out", "> java.net.", "> Received status", "> Could not HEAD "]), By(|text| is_network_error(text).then_some(Detail(Infrastructure)))),
    (Suffix(&["Name or service not known", "failure in name resolution"]), Always(Detail(Infrastructure))),
    (Prefix(&["BUILD FAILED"]), Always(Evidence::StatementEnd)),
    (Suffix(&["error output for details."]), With(&["Compile failed", "Compilation failed"], Error(Compilation))),
    (Prefix(&["[error] (", "[error] sbt.", "[error] Failed tests:", "[error] Error during tests:"]), By(sbt)),
    (Prefix(&["The following build commands failed:"]), Always(Statement(None))),
    (Prefix(&["CompileSwift", "CompileC ", "SwiftCompile ", "Ld "]), Always(Detail(Compilation))),
    (Suffix(&["proj]"]), With(&[": error CS", ": error FS", ": error C2", ": error LNK"], Error(Compilation))),
    (Suffix(&["proj]", ".sln]"]), With(&[": error NU1"], Error(Dependencies))),
    // Test runners
    (Prefix(&["FAILURES!", "ERRORS!", "Result: FAIL", "TEST FAILURE", "Failing tests:", "Failing Scenarios:", "FAILED TEST SUMMARY", "Failed Tests (", "Failing Tests (", "error: test failed", "The following tests FAILED"]), Always(FailedTests)),
    (AfterNumber(&[" test,", " tests,", " doctest", " example,", " examples,", " spec,", " specs,", " scenario", " tests completed"]), By(failures_before_label)),
    (Prefix(&["Test Suites: "]), By(failures_before_label)),
    (Suffix(&["FAILURES!!!"]), Always(FailedTests)),
    (Suffix(&["tests failed          ]"]), By(|text| (!text.contains(" 0 tests")).then_some(FailedTests))),
    (Prefix(&["# fail ", "# FAIL:", "# failed "]), By(failures_after_label)),
    // Compilers
    (Prefix(&["error: could not compile", "error: Could not compile", "collect2: ", "collect2.exe: ", "compilation terminated.", "clang: error: linker", "** (CompileError)", "== Compilation error", "Failed to compile."]), Always(Error(Compilation))),
    (AfterNumber(&[" error generated.", " errors generated."]), Always(Error(Compilation))),
    (Suffix(&[": error:"]), With(&[".hs:"], Error(Compilation))),
    (Suffix(&["[build failed]"]), Always(Statement(Some(Compilation)))),
    (Prefix(&["make: *** [", "make[1]: *", "make[2]: *", "make[3]: *", "make[4]: *", "gmake"]), By(make_target)),
    // Package managers
    (Prefix(&["npm ERR! code ", "npm error code ", "npm ERR! Failed at "]), By(npm)),
    (Prefix(&["E: "]), With(&["Unable to ", "Failed to fetch", "dpkg returned", "installation candidate", "index files failed", "Unmet dep", "was not found", "unauthenticated"], Error(Dependencies))),
    (Prefix(&["ERROR: No matching distribution", "No matching distribution", "ERROR: ResolutionImpossible", "ERROR: Could not install packages", "ERROR: Could not build wheels", "ERROR: could not install deps", "error: metadata-generation-failed", "PackagesNotFoundError", "ResolvePackageNotFound", "UnsatisfiableError"]), Always(Error(Dependencies))),
    (Prefix(&["Bundler could not find compatible", "Could not find gem ", "An error occurred while installing ", "Gem::InstallError", "ERROR:  Error installing ", "Your requirements could not be resolved", "error: failed to select a version", "error: no matching package", "Could not transfer artifact ", "Could not find artifact ", "Could NOT find "]), Always(Error(Dependencies))),
    // Checkers
    (Prefix(&["\u{2716} "]), By(|text| (text.contains(" problem") && !text.contains("(0 errors")).then_some(Error(Lint)))),
    (AfterNumber(&[" files inspected, ", " file inspected, "]), By(|text| (!text.contains(" no offenses")).then_some(Error(Lint)))),
    (AfterNumber(&[" file would be reformatted", " files would be reformatted"]), Always(Error(Lint))),
    (Prefix(&["[warn] Code style issues"]), Always(Error(Lint))),
    // The network and the machine
    (Prefix(&["curl: (", "fatal: unable to ", "fatal: read error", "error: RPC failed", "wget: ", "CondaHTTPError", "Error response from daemon", "docker: Error response", "error An unexpected error", "Gem::RemoteFetcher"]), By(|text| is_network_error(text).then_some(Error(Infrastructure)))),
    (Prefix(&["Failed to clone from GitHub", "ERROR: Error cloning remote repo", "ERROR: Error fetching remote repo", "# There is insufficient memory for the Java"]), Always(Error(Infrastructure))),
    (Suffix(&["No space left on device", "Cannot allocate memory"]), Always(Error(Infrastructure))),
];

// Each rule has a bit of a `ReaderSet`, and two bits are taken.
const _: () = assert!(RULES.len() <= 62);

/// Maven's words for a dependency that it could not get.
const UNRESOLVED: &[&str] =
    &["not resolve dependencies", "not be resolved", "Non-resolvable ", "Unable to find artifact"];

/// The words for a host that cannot be reached, or a server that is failing. A missing file, a
/// refused login and a bad certificate are not the network's fault.
#[rustfmt::skip]
const NETWORK_ERRORS: &[&str] = &[
    "name or service not known", "unknown host", "unknownhost", "not resolve host",
    "unable to resolve host", "name resolution", "failure resolving", "timed out",
    "timeoutexception", "readtimeout", "connection reset", " refused", "connection failed",
    "failed to connect", "unable to connect", "network is unreachable", "no route to host",
    "etimedout", "econnreset", "enotfound", "eai_again", "bad gateway", "service unavailable",
    "internal server error", "too many requests", "toomanyrequests", "error: 50", "code is: 50",
    "code 50", "code: 50",
];

/// Returns the patterns that select the lines that may be evidence.
pub(in crate::log::job) fn triggers() -> impl Iterator<Item = Trigger> {
    RULES.iter().map(|&(trigger, _)| trigger)
}

/// Returns what a line, without its indentation, says about a failure. `rules` has a bit for each
/// of [`triggers`] that the line matches.
pub(super) fn read(text: &str, rules: ReaderSet) -> Option<Evidence> {
    let rest = successors(Some(rules), |rules| Some(rules & rules.wrapping_sub(1)));
    let mut selected = rest.map_while(|rules| RULES.get(rules.trailing_zeros() as usize));
    selected.find_map(|&(_, reading)| match reading {
        Always(evidence) => Some(evidence),
        With(texts, evidence) => has_any(text, texts).then_some(evidence),
        By(read) => read(text),
    })
}

pub(super) fn is_network_error(text: &str) -> bool {
    has_any(&text.to_ascii_lowercase(), NETWORK_ERRORS)
}

pub(super) fn is_machine_error(text: &str) -> bool {
    has_any(text, &["No space left on device", "Cannot allocate memory"])
}

fn has_any(text: &str, words: &[&str]) -> bool {
    words.iter().any(|word| text.contains(word))
}

/// Reads `[ERROR] Failed to execute goal group:plugin:version:goal (id) on project a: why`.
fn maven_goal(text: &str) -> Option<Evidence> {
    let goal = text.cut(" goal ")?.1;
    let plugin = goal.split([':', ' ']).nth(1)?;
    let cause = if has_any(goal, &["Compilation fail", "CompileFailed", "Fatal error compiling"]) {
        Some(Compilation)
    } else if has_any(goal, &["test failures", "There was a timeout", "forked VM terminated"]) {
        Some(Tests)
    } else if has_any(goal, UNRESOLVED) {
        Some(Dependencies)
    } else if has_any(plugin, &["exec-maven", "frontend-maven", "antrun"]) {
        return Some(Evidence::WrappedFailure);
    } else if goal.ends_with(':') && has_any(plugin, &["surefire", "failsafe"]) {
        Some(Tests)
    } else {
        let checks = is_lint(plugin) || has_any(plugin, &["license", "format"]);
        // `Execution ... of goal ... failed` is a crash of the plugin, and not its finding.
        (checks && !goal.contains(" of goal ")).then_some(Lint)
    };
    Some(Statement(cause))
}

fn gradle_task(text: &str) -> Option<Evidence> {
    let task = text.split('\'').nth(1)?.rsplit(':').next()?;
    is_lint(task).then_some(Detail(Lint))
}

fn sbt(text: &str) -> Option<Evidence> {
    let cause =
        if has_any(text, &["TestsFailedException", "] Failed tests:", "] Error during tests:"]) {
            return Some(FailedTests);
        } else if text.ends_with("Compilation failed") {
            Compilation
        } else if has_any(text, &["ResolveException", "unresolved dependency"]) {
            Dependencies
        } else {
            return None;
        };
    Some(Error(cause))
}

/// Reads `make[2]: *** [Makefile:12: src/a.o] Error 1`.
fn make_target(text: &str) -> Option<Evidence> {
    let (target, outcome) = text.cut(": *** [")?.1.cut("] ")?;
    let target = target.rsplit(' ').next().filter(|_| !outcome.ends_with("(ignored)"))?;
    if outcome == "Killed" {
        Some(Error(Infrastructure))
    } else if [".o", ".lo", ".obj"].iter().any(|object| target.ends_with(object)) {
        Some(Error(Compilation))
    } else {
        is_lint(target.rsplit('/').next()?).then_some(Error(Lint))
    }
}

fn npm(text: &str) -> Option<Evidence> {
    let text = text.splitn(3, ' ').nth(2)?;
    let cause = match text.strip_prefix("code ") {
        Some("ERESOLVE" | "ETARGET" | "E404" | "EINTEGRITY" | "EBADENGINE") => Dependencies,
        Some(code) => is_network_error(code).then_some(Infrastructure)?,
        // `Failed at the package@1.0.0 lint script.`
        None => match text.strip_prefix("Failed at the ")?.split(' ').nth(1)? {
            "install" => Dependencies,
            script => is_lint(script).then_some(Lint)?,
        },
    };
    Some(Error(cause))
}

/// Reads a summary such as `12 tests, 1 failure` or `Test Suites: 2 failed, 9 total`.
fn failures_before_label(text: &str) -> Option<Evidence> {
    let words = || text.split([' ', '(']).filter(|word| !word.is_empty());
    let counts_failures = |(count, label): (&str, &str)| {
        count.parse::<u64>().is_ok_and(|count| count > 0)
            && (label.starts_with("fail")
                || label.starts_with("error")
                || label.starts_with("FAIL"))
    };
    words().zip(words().skip(1)).any(counts_failures).then_some(FailedTests)
}

/// Reads a summary such as `# fail  2`.
fn failures_after_label(text: &str) -> Option<Evidence> {
    let count: u64 = text.split_ascii_whitespace().nth(2)?.parse().ok()?;
    (count > 0).then_some(FailedTests)
}

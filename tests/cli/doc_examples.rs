//! Runs the example commands in the docs and in `--help`, in a project that has the files they
//! name.

use std::collections::BTreeMap;
use std::fs;

use crate::git_repository::Code;
use crate::mock::{Build, Mock, Service, TOKEN};
use crate::support::*;

/// Words that mark an example as one to parse but not run. Such a command needs the Python package,
/// published data, a git server or a search of a service, and each of those has its own tests.
const OUT_OF_REACH: [&str; 7] = [
    "--scheduler",
    "lightgbm",
    "studies/thesis",
    "studies/sap-hana",
    "made/logs",
    "--clone",
    "discover",
];

/// Returns the arguments of each `failfirst` command in a text, without comments, redirections or
/// the runner's command.
fn commands(text: &str) -> Vec<Vec<String>> {
    let command = |line: &str| {
        let line = line
            .trim()
            .trim_start_matches("Example: ")
            .replace("cargo run --release --", "failfirst");
        let words = shlex::split(line.strip_prefix("failfirst ")?).unwrap();
        Some(words.into_iter().take_while(|word| word != ">" && word != "--").collect::<Vec<_>>())
    };
    text.lines().filter_map(command).collect()
}

/// Returns the name and `--help` text of a command and of all its subcommands.
fn help_pages(command: &mut clap::Command) -> Vec<(String, String)> {
    let mut pages = vec![(command.get_name().to_owned(), command.render_help().to_string())];
    pages.extend(
        command.get_subcommands_mut().filter(|it| it.get_name() != "help").flat_map(help_pages),
    );
    pages
}

/// Returns each `sh` code block in the docs, with the path of its file.
fn shell_blocks() -> Vec<(String, String)> {
    let docs = fs::read_dir(in_repository("docs")).unwrap().map(|entry| entry.unwrap().path());
    let others = ["README.md", "datasets/README.md"].map(|name| in_repository(name).into());
    let mut blocks = Vec::new();
    for path in docs.chain(others).filter(|path| path.extension().is_some_and(|it| it == "md")) {
        let text = fs::read_to_string(&path).unwrap();
        let own = text.split("```sh\n").skip(1).map(|rest| rest.split("```").next().unwrap());
        blocks.extend(own.map(|block| (path.display().to_string(), block.to_owned())));
    }
    blocks
}

/// Returns the files of a git checkout with two recorded builds, the first with coverage, and one
/// later commit.
fn project() -> BTreeMap<String, Vec<u8>> {
    let sandbox = Sandbox::new();
    let failing = r#"<testcase classname="t" name="b" time="1"><failure/></testcase>"#;
    let report =
        format!(r#"<testsuite><testcase classname="t" name="a" time="2"/>{failing}</testsuite>"#);
    let lcov = "TN:t::a\nSF:a.c\nDA:1,1\nend_of_record\nTN:t::b\nSF:b.c\nDA:1,1\nend_of_record\n";
    let plan = "datasets = ['../history.csv']\npolicies = ['auto', 'frrmab']\nruns = 2";
    let table = history(&["A B!", "A! B", "A B"]);
    for (names, content) in [
        (
            "report.xml reports/a.xml target/surefire-reports/TEST-a.xml TEST-*.xml",
            report.as_bytes(),
        ),
        ("logs/owner@repo/1/x/job.log", maven("A B!").as_bytes()),
        ("job.log.gz", &gzip(maven("A"))),
        ("artifacts.zip", &zip(&[("TEST-a.xml", &report)])),
        ("lcov.info coverage.json", lcov.as_bytes()),
        ("history.csv iofrol.csv", table.as_bytes()),
        ("studies/seeded.toml", plan.as_bytes()),
        ("tests.txt", b"t::a\nt::b\n"),
        ("projects.txt", b"logs/owner@repo\n"),
        ("lines.txt", b"1 2\n2 3 4\n"),
        ("faults.txt", b"f1 2\n"),
    ] {
        names.split(' ').for_each(|name| _ = sandbox.write(&name.replace('*', "a"), content));
    }
    for (name, content) in sandbox.tree(&in_repository("datasets/sample")) {
        sandbox.write(&format!("datasets/sample/{name}"), content);
    }
    sandbox.run("mine datasets/sample --out out --runs 1");
    sandbox.run("export history.csv --format rtptorrent --out rtp-torrent/square@okhttp");
    sandbox.run("record report.xml --build 9 --store artifacts/a/.failfirst");

    let code = Code::new(sandbox.path(""));
    let mut commit = code.adding(&[], "a.c b.c");
    sandbox.write(".git/info/exclude", "*\n");
    for (build, options) in [(40, " --coverage lcov.info"), (41, "")] {
        code.branch("main", commit);
        code.check_out(commit);
        sandbox.run(&format!("record report.xml --build {build}{options}"));
        commit = code.commit(&[commit], &[("b.c", &build.to_string())]);
    }
    code.check_out(commit);
    sandbox.tree("")
}

/// Runs a block's commands in turn, in a fresh copy of the project, and returns how many ran.
fn run_block(place: &str, block: &str, project: &BTreeMap<String, Vec<u8>>, mock: &Mock) -> usize {
    let mut sandbox = None;
    let mut ran = 0;
    for words in commands(block) {
        let line = words.join(" ");
        let parsed = failfirst::cli::command()
            .try_get_matches_from(["failfirst"].into_iter().chain(line.split(' ')));
        parsed
            .err()
            .inspect(|error| assert!(error.to_string().contains("Python"), "{place}: {error}"));
        if OUT_OF_REACH.iter().any(|word| line.contains(word)) {
            continue;
        }
        let sandbox = sandbox.get_or_insert_with(|| {
            let copy = Sandbox::new();
            project.iter().for_each(|(name, content)| _ = copy.write(name, content));
            copy
        });
        // Each `mine` or `harvest` example is for a different project, so it needs an empty store.
        let folder = [("mine", "out.failfirst"), ("harvest", ".failfirst")]
            .into_iter()
            .find(|(name, _)| words[0] == *name);
        folder.inspect(|(_, folder)| _ = fs::remove_dir_all(sandbox.path(folder)));
        let mut typed = line.replace("github:owner/repo", &mock.source()).replace('*', "a");
        if words[0] == "record" && !line.contains("--build") {
            typed += " --build 42";
        }
        let ended = sandbox.process(&typed, &[]).envs(mock.login(TOKEN)).output().unwrap();
        assert!(
            ended.status.success(),
            "{place}: {line}: {}",
            String::from_utf8_lossy(&ended.stderr)
        );
        ran += 1;
    }
    ran
}

#[test]
fn every_help_has_an_example_and_every_command_that_is_shown_runs() {
    let mut blocks = shell_blocks();
    for (name, page) in help_pages(&mut failfirst::cli::command().term_width(0)) {
        let examples = page.find("\nExample").map_or("", |at| &page[at..]);
        let is_own = |words: &Vec<String>| name == "failfirst" || words.contains(&name);
        assert!(commands(examples).iter().any(is_own), "{name} has no example");
        blocks.push((format!("{name} --help"), examples.to_owned()));
    }
    let build = |number| Build::new(number, &[("jdk8", maven("A B!"))]);
    let project = project();
    let mock = Mock::start(Service::GitHub, (1..=2).map(build).collect());
    let ran: usize =
        blocks.iter().map(|(place, block)| run_block(place, block, &project, &mock)).sum();
    assert!(ran > 50, "only {ran} commands were found");
}

#[test]
fn completions_know_the_commands_and_their_choices() {
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        let (script, _) = Sandbox::new().run(&format!("completions {shell}"));
        assert!(
            ["harvest", "prune", "dry-run"].iter().all(|word| script.contains(word)),
            "{shell}"
        );
    }
}

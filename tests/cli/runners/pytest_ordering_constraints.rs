//! Tests that ordering respects the rules of pytest and its plugins: fixtures, dependencies, skips,
//! the cache and xdist.

use super::simulated_ci_builds::Builds;

/// Creates a pytest project with only these files. `options` is the pytest program and its
/// arguments. A test calls `run("a")` to write `a` to the trace.
fn project(options: &str, files: &[(&str, &str)]) -> Builds {
    let builds = Builds::of("shared-state/pytest", "pytest");
    builds.shell("rm test_*.py");
    let runner = format!(r#"runner=("$tools"/{options} --junitxml=report.xml)"#);
    builds.sandbox.write("runner.sh", builds.sandbox.read("runner.sh") + &runner);
    builds.sandbox.write("pytest.ini", "[pytest]\npythonpath = .");
    for (name, text) in files {
        builds.sandbox.write(
            name,
            format!("import os, time, pytest\nfrom shared import start as run\n{text}\n"),
        );
    }
    builds
}

const PLAIN: &str = "python/bin/pytest";
const WITH_PLUGINS: &str = "pytest-plugins/bin/pytest";

fn slow(name: &str) -> String {
    format!("def test_{name}(): run('{name}'); time.sleep(0.2)\n")
}

fn quick(name: &str) -> String {
    format!("def test_{name}(): run('{name}')\n")
}

#[test]
#[ignore = "needs pytest"]
fn a_file_keeps_its_order_and_a_packages_fixture_is_set_up_once() {
    let fixture = "@pytest.fixture(scope='package', autouse=True)\ndef db(): run('setup')";
    let builds = project(
        PLAIN,
        &[
            ("p/__init__.py", ""),
            ("p/conftest.py", fixture),
            ("p/test_a.py", &(slow("a1") + &quick("a2") + &slow("a3"))),
            ("p/test_b.py", &quick("b")),
            ("test_c.py", &slow("c")),
            ("test_0.py", "def test_off(): run('off'); pytest.skip()"),
        ],
    );
    builds.next("", "").assert(0, "setup a1 a2 a3 b off c");
    builds.next("", "").assert(0, "setup b a1 a2 a3 c off");
    // A new test brings its file forward.
    builds.sandbox.write("test_c.py", builds.sandbox.read("test_c.py") + &quick("new"));
    builds.next("", "").assert(0, "c new setup b a1 a2 a3 off");

    let cases = builds.shell(r#"failfirst order --unit case --format pytest -- "${runner[@]}""#);
    assert!(cases.ran.find("a2") < cases.ran.find("a1"), "{cases:?}");
}

#[test]
#[ignore = "needs pytest-django"]
fn djangos_transaction_tests_stay_last() {
    let settings = "SECRET_KEY = 'x'\nINSTALLED_APPS = ['django.contrib.contenttypes']
DATABASES = {'default': {'ENGINE': 'django.db.backends.sqlite3', 'NAME': ':memory:'}}";
    let flush = format!("@pytest.mark.django_db(transaction=True)\n{}", quick("flush"));
    let read = format!("@pytest.mark.django_db\n{}", slow("read"));
    let builds = project(
        &format!("{WITH_PLUGINS} --ds=settings"),
        &[("settings.py", settings), ("test_flush.py", &flush), ("test_read.py", &read)],
    );
    for _ in 0..3 {
        builds.next("", "").assert(0, "read flush");
    }
}

#[test]
#[ignore = "needs pytest-dependency"]
fn a_failing_test_that_depends_on_another_stays_red() {
    let first =
        format!("@pytest.mark.dependency(name='login', scope='session')\n{}", slow("login"));
    let second = "@pytest.mark.dependency(depends=['login'], scope='session')
def test_pay(): run('pay'); assert not os.environ['MODE']";
    let files = [("test_a.py", &*first), ("test_b.py", second)];
    // The test starts to fail either in the first build, or after a pass that would let it move.
    for green_builds in [0, 1] {
        let builds = project(WITH_PLUGINS, &files);
        assert_eq!(builds.statuses("", green_builds), vec![0; green_builds]);
        assert_eq!(builds.statuses("broken", 3), [1, 1, 1]);
        builds.next("", "").says("2 passed, 0 failed, 0 skipped");
    }
}

#[test]
#[ignore = "needs pytest"]
fn a_new_skip_is_checked_once_and_a_marked_one_never() {
    let builds = project(PLAIN, &[("test_a.py", &slow("a")), ("test_b.py", &quick("b"))]);
    builds.next("", "");
    let file = builds.sandbox.read("test_b.py");
    builds.sandbox.write("test_b.py", format!("{file}@pytest.mark.skip\ndef test_off(): pass\n"));
    builds.next("", "").assert(0, "b a");
    builds.sandbox.write(
        "test_b.py",
        format!("{file}def test_x(): pytest.skip()\ndef test_y(): pytest.skip()\n"),
    );
    builds.next("", "").assert(0, "b a a b");
    builds.next("", "").assert(0, "b a");
}

#[test]
#[ignore = "needs pytest"]
fn xdist_follows_the_order_when_it_distributes_by_file() {
    let large = slow("a1") + &quick("a2") + &quick("a3");
    let small = "def test_b(): run('b'); assert not os.environ['MODE']";
    let files = [("test_a.py", &*large), ("test_b.py", small)];
    let builds = project(&format!("{PLAIN} -n 1 --dist loadfile"), &files);
    builds.next("", "").assert(0, "a1 a2 a3 b");
    builds.next("", "").assert(0, "b a1 a2 a3");
    let red = builds.next("broken", "");
    red.says("3 passed, 1 failed");
    assert!(
        red.status == 1 && red.ran.starts_with('b') && red.ran.ends_with("a1 a2 a3 b"),
        "{red:?}"
    );
}

#[test]
#[ignore = "needs pytest"]
fn shards_are_balanced_by_one_plan_whatever_their_stores_hold() {
    let files = [
        ("test_a.py", slow("a") + &slow("a2")),
        ("test_b.py", slow("b")),
        ("test_c.py", slow("c")),
    ];
    let builds = project(PLAIN, &files.each_ref().map(|(name, text)| (*name, &**text)));
    builds.next("", "");
    builds.sandbox.run("plan --out plan.json");
    builds.sandbox.write("test_d.py", builds.sandbox.read("test_b.py").replace("'b'", "'d'"));
    let shard = |keys: &str| {
        let order = format!("failfirst order --plan plan.json {keys} --format pytest");
        let ran = builds.shell(&format!(r#"{order} -- "${{runner[@]}}""#)).ran;
        super::sample_project::sorted(ran.split(' ').map(str::to_owned)).join(" ")
    };
    assert_eq!([shard("--shard 1/2"), shard("--shard 2/2 --store empty")], ["a a2 d", "b c"]);
}

#[test]
#[ignore = "needs pytest"]
fn a_skip_in_a_fixture_or_by_unittest_hides_no_failure() {
    let first = "def test_a(): os.environ['IN'] = '1'; time.sleep(0.2)";
    let by_fixture = "@pytest.fixture\ndef db(): 'IN' in os.environ or pytest.skip()
def test_b(db): assert not os.environ['MODE']";
    let by_unittest = "import unittest\nclass B(unittest.TestCase):
    def test_b(self): 'IN' in os.environ or self.skipTest(''); assert not os.environ['MODE']";
    for second in [by_fixture, by_unittest] {
        let builds = project(PLAIN, &[("test_a.py", first), ("test_b.py", second)]);
        assert_eq!([builds.statuses("", 1), builds.statuses("broken", 2)].concat(), [0, 1, 1]);
    }
}

#[test]
#[ignore = "needs pytest"]
fn a_former_skip_does_not_hide_a_new_one() {
    let first = "def test_a(): os.environ['IN'] = '1'; time.sleep(0.2)";
    let second = "def test_down(): os.environ['MODE'] == 'down' and pytest.skip()
def test_b(): assert os.environ['MODE'] != 'broken' or 'IN' not in os.environ and pytest.skip()";
    let builds = project(PLAIN, &[("test_a.py", first), ("test_b.py", second)]);
    assert_eq!(["", "down", "", "broken"].map(|mode| builds.next(mode, "").status), [0, 0, 0, 1]);
}

#[test]
#[ignore = "needs pytest"]
fn a_run_that_does_not_count_leaves_pytests_cache_alone() {
    let test = "def test_b(): run('b'); assert not os.environ['MODE']";
    let builds = project(PLAIN, &[("test_a.py", &slow("a")), ("test_b.py", test)]);
    builds.next("broken", "");
    builds
        .sandbox
        .write("pytest.ini", builds.sandbox.read("pytest.ini") + "\naddopts = --lf --lfnf none");
    builds.next("", "").assert(0, "b b");
    builds.shell("sed -i 's/--lf.*/--ff/' pytest.ini; rm -r .failfirst");
    builds.next("", "");
    builds.next("", "").assert(0, "a b").says("the tests were not reordered");
}

#[test]
#[ignore = "needs pytest"]
fn a_test_that_can_run_only_once_stops_being_previewed() {
    let test = "def test_b(): assert not os.environ['MODE']; open('state', 'x')";
    let builds = project(PLAIN, &[("test_b.py", test)]);
    builds.next("broken", "");
    builds.next("", "").says("passed alone and then failed");
    assert_eq!(builds.statuses("", 2), [0, 0]);
}

#[test]
#[ignore = "needs pytest and git"]
fn a_snapshot_that_a_failing_run_wrote_turns_no_build_green() {
    let builds = project(PLAIN, &[("test_a.py", &slow("a"))]);
    builds.shell(
        "git init -q; git add -A; git -c user.name=A -c user.email=a@example.com commit -qm a",
    );
    builds.next("", "");
    let test = "import os\ndef test_b():\n    if not os.path.exists('b.snap'): open('b.snap', 'w'); assert False";
    builds.sandbox.write("test_b.py", test);
    let build = builds.next("", "");
    assert_eq!(build.says("wrote b.snap").status, 1);
}

#[test]
#[ignore = "needs pytest"]
fn a_plan_neither_repeats_a_test_nor_fails_a_shard_whose_files_have_gone() {
    let files = ["t/A_test.py", "t/B_test.py", "t/Unit/CartCheck.py", "t/test_d.py"];
    let texts = ["a", "b", "c", "d"].map(slow);
    let files: Vec<_> = files.into_iter().zip(texts.iter().map(String::as_str)).collect();
    let builds = project(&format!("{PLAIN} -o 'python_files=*.py'"), &files);
    builds.next("", "");
    builds.sandbox.run("plan --out plan.json");
    for change in ["", "mv t renamed"] {
        builds.shell(change);
        let shards = [1, 2].map(|shard| {
            let order =
                format!("failfirst order --plan plan.json --shard {shard}/2 --format pytest");
            builds.shell(&format!(r#"{order} -- "${{runner[@]}}""#))
        });
        let ran = shards.iter().flat_map(|shard| shard.ran.split_whitespace().map(str::to_owned));
        assert_eq!(super::sample_project::sorted(ran), ["a", "b", "c", "d"], "{shards:?}");
        assert!(shards.iter().all(|shard| shard.status == 0), "{shards:?}");
    }
}

//! Tests with real coverage tools: measures a project, commits some changes of which one is a
//! fault, and finds that one.

use super::*;

struct Project(Sandbox);

impl Project {
    fn measured(name: &str) -> Self {
        let project = Self(Sandbox::new());
        project.0.copy_project(name, |_| true);
        project.0.write("failfirst.toml", "select.ignore = ['README']");
        project.shell("git init -q; echo /out >.gitignore; commit first; measure; failfirst record $reports --coverage $coverage --build 1");
        project
    }

    fn shell(&self, script: &str) -> String {
        let commit = r#"commit() { git add -A; git -c user.name=A -c user.email=a@example.com commit -qm "$1"; }"#;
        let output = self.0.shell(&format!("{commit}\n{script}")).output().unwrap();
        let printed = String::from_utf8_lossy(&output.stdout).into_owned();
        assert!(output.status.success(), "{script}: {printed}");
        printed
    }

    /// Commits a fault to `file`. An earlier build shifts the file's lines, so that the fault is
    /// not at the line number that was measured.
    fn commit_fault(&self, file: &str, comment: &str, [right, wrong]: [&str; 2]) {
        self.0.write(file, format!("{comment}\n").repeat(7) + &self.0.read(file));
        self.shell("commit comments; failfirst record $reports --build 2");
        self.0.write(file, self.0.read(file).replace(right, wrong));
        self.shell("commit fault; echo later >README; commit later");
    }

    /// Asserts that `order`, `select` and `blame` all point to the `failing` test. It runs every
    /// test, to see which really fails.
    fn assert_finds(&self, failing: &str, unrelated: &str) {
        let first = |policy: &str| {
            self.0.listed(&format!("order --policy {policy}")).split(' ').next().unwrap().to_owned()
        };
        assert_eq!(first("echelon"), failing);
        assert_ne!(first("total"), failing);
        let selected = self.0.listed("select");
        assert!(selected.contains(failing) && !selected.contains(unrelated), "{selected}");
        self.shell("measure || true; failfirst record $reports --build 3");
        let [blamed] = &self.0.json("blame")[..] else { panic!("one test fails") };
        assert_eq!(
            (text(&blamed["test"]), text(&blamed["commits"][0]["subject"])),
            (failing, "fault")
        );
    }
}

#[test]
#[ignore = "needs git, pytest and coverage.py"]
fn coverage_py() {
    let project = Project::measured("coverage-py");
    project.commit_fault("shop/prices.py", "# A comment.", ["price // 2", "price // 3"]);
    let run = project.shell(r#"failfirst select --format pytest -- "${runner[@]}" || true"#);
    assert!(run.contains("1 failed") && run.contains(" deselected"), "{run}");
    project.assert_finds("tests.test_prices::test_coupon[HALF-5]", "test_title");
}

#[test]
#[ignore = "needs git, Ant and JaCoCo"]
fn jacoco() {
    let project = Project::measured("jacoco");
    project.commit_fault(
        "src/main/java/shop/Prices.java",
        "// A comment.",
        ["price / 2", "price / 3"],
    );
    project.assert_finds("shop.CouponTest", "shop.PageTest");
}

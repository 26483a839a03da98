//! Tests how `order` finds the base by itself, and reads checkouts that lack objects or belong to
//! another user.

use super::*;

impl Project {
    fn delete_object(&self, id: Oid) {
        let id = id.to_string();
        std::fs::remove_file(self.path(&format!(".git/objects/{}/{}", &id[..2], &id[2..])))
            .unwrap();
    }
}

#[test]
fn the_base_is_where_the_work_in_hand_began() {
    let project = Project::new();
    let before = project.push_function(1, 2);
    let main = project.push_function(2, 2);
    let since = |files: &str, base: Oid| format!("note: the change is {files} since {base:.7}\n");
    assert_eq!(project.assert_starts_with(2, ""), since("1 file", before));
    project.edit_function(3);
    assert_eq!(project.assert_starts_with(3, ""), since("1 file", main));

    let (path, text) = library(4, 2);
    let branch = project.code.commit(&[main], &[(&path, &text)]);
    project.code.check_out(project.code.commit(&[branch], &[("NEWS.md", "new")]));
    assert_eq!(project.assert_starts_with(4, ""), since("2 files", main));
}

#[test]
fn a_shallow_clone_uses_the_commits_that_it_has() {
    let project = Project::new();
    project.write("report.txt", junit("other")).run("record report.txt --build 1 --store out");
    let root = project.head();
    let parent = project.push_function(1, 2);
    let head = project.push_function(2, 2);
    project.write(".git/shallow", format!("{parent}\n"));
    project.delete_object(root);
    project.assert_starts_with(2, "");
    assert!(
        project.assert_starts_with(2, "--base release").contains("the change may be incomplete")
    );
    project.fails(
        "order --tests tests.txt --base release --store out --strict",
        1,
        &["no commit \"release\""],
    );

    project.write(".git/shallow", format!("{head}\n"));
    project.delete_object(parent);
    assert!(
        project
            .run("order --tests tests.txt --store out --strict")
            .1
            .contains("git fetch --deepen 1")
    );
    project.edit_function(3);
    project.assert_starts_with(3, "");
}

#[test]
fn a_partial_clone_uses_the_files_that_it_has() {
    let project = Project::new();
    project.push_function(4, 2);
    let object = |path: &str| project.code.git.revparse_single(path).unwrap().id();
    project.delete_object(object("HEAD^:shop/part4.py"));
    project.delete_object(object("HEAD:tests/test_case1.py"));
    assert!(!project.assert_starts_with(4, "").contains("warning"));
    project.delete_object(object("HEAD^:shop"));
    assert!(project.assert_starts_with(0, "").contains("--filter=blob:none"));
}

#[test]
fn an_edit_that_keeps_a_file_s_size_and_time_is_seen() {
    let project = Project::new();
    let file = project.path(&library(4, 0).0);
    let modified = file.metadata().unwrap().modified().unwrap();
    project.edit_function(4);
    std::fs::File::options().write(true).open(file).unwrap().set_modified(modified).unwrap();
    let index = std::fs::File::options().write(true).open(project.path(".git/index")).unwrap();
    index.set_modified(modified).unwrap();
    project.assert_starts_with(4, "");
}

#[test]
fn git_s_settings_in_the_environment_are_obeyed() {
    let project = Project::new();
    project.edit_function(4);
    let ignored =
        project.write("scratch.py", "1").write("ignored.txt", "scratch.py").path("ignored.txt");
    let ignored = ignored.to_str().unwrap().replace('\\', "/");
    project.write("global.txt", format!("[core]\nexcludesFile = {ignored}"));
    let by_count = [
        ("GIT_CONFIG_COUNT", "1"),
        ("GIT_CONFIG_KEY_0", "core.excludesFile"),
        ("GIT_CONFIG_VALUE_0", &ignored),
    ];
    for (variables, files) in [
        (&[][..], "2 files"),
        (&by_count, "1 file"),
        (&[("GIT_CONFIG_GLOBAL", "global.txt")], "1 file"),
    ] {
        assert!(messages(&project, variables).contains(files), "{variables:?}");
    }
}

fn messages(project: &Project, variables: &[(&str, &str)]) -> String {
    let mut order = project.command("order --tests tests.txt", &[]);
    let output =
        order.env("HOME", project.path("home")).envs(variables.iter().copied()).assert().success();
    String::from_utf8_lossy(&output.get_output().stderr).into_owned()
}

#[test]
#[cfg(unix)]
#[ignore = "needs to be root, or sudo, to give a folder to another user"]
fn another_user_s_checkout_is_read_only_if_git_is_told_to_trust_it() {
    let project = Project::new();
    project.edit_function(4);
    let root = project.path("").canonicalize().unwrap();
    let give_away = "chown 54321 .git || sudo -n chown 54321 .git";
    assert!(
        std::process::Command::new("sh")
            .args(["-c", give_away])
            .current_dir(&root)
            .status()
            .unwrap()
            .success()
    );
    let remedy = format!("git config --global --add safe.directory {}`", root.display());
    assert!(messages(&project, &[]).contains(&remedy));

    let below = format!("{}/*", root.parent().unwrap().display());
    for (values, is_trusted) in [
        (["/elsewhere", root.to_str().unwrap()], true),
        (["*", "/elsewhere"], true),
        (["", &below], true),
        (["*", ""], false),
        (["/elsewhere", "/elsewhere/*"], false),
    ] {
        project.write(
            "global.txt",
            format!("[safe]\ndirectory = {}\ndirectory = {}\n", values[0], values[1]),
        );
        let by_count = [
            ("GIT_CONFIG_COUNT", "2"),
            ("GIT_CONFIG_KEY_0", "safe.directory"),
            ("GIT_CONFIG_VALUE_0", values[0]),
            ("GIT_CONFIG_KEY_1", "safe.directory"),
            ("GIT_CONFIG_VALUE_1", values[1]),
        ];
        for variables in [&by_count[..], &[("GIT_CONFIG_GLOBAL", "global.txt")]] {
            assert_eq!(
                messages(&project, variables).contains("the change is 1 file"),
                is_trusted,
                "{variables:?} {values:?}"
            );
        }
    }
    // A repository cannot vouch for itself.
    project.write(".git/config", project.read(".git/config") + "[safe]\ndirectory = *\n");
    assert!(messages(&project, &[]).contains(&remedy));
}

//! A module uses only those that `docs/architecture.md` lists above it.

use std::fs;

use regex::Regex;

use crate::support::*;

#[test]
fn run_one_way() {
    let page = fs::read_to_string(in_repository("docs/architecture.md")).unwrap();
    let rows = page
        .lines()
        .skip_while(|line| !line.starts_with("| Module"))
        .take_while(|line| line.starts_with('|'));
    let order = Vec::from_iter(
        rows.flat_map(|row| row.split('|').nth(1).unwrap().split('`').skip(1).step_by(2)),
    );
    let rank = |module: &str| order.iter().position(|name| name.trim_end_matches('/') == module);
    let paths = Regex::new(r"\bcrate::(\w+|\{[^;]*\})").unwrap();
    let first_names = Regex::new(r"(?:^|^\{|,)\s*(\w+)").unwrap();
    for (file, source) in Sandbox::new().tree(&in_repository("src")) {
        let module = file.split(['/', '.']).next().unwrap();
        if ["lib", "main"].contains(&module) {
            continue;
        }
        let (own, source) = (rank(module).expect(module), String::from_utf8(source).unwrap());
        for path in paths.captures_iter(&source) {
            for used in first_names.captures_iter(&path[1]) {
                assert!(
                    rank(&used[1]).is_none_or(|other| other <= own),
                    "{file} uses {}",
                    &used[1]
                );
            }
        }
        let prints =
            ["println!", "print!", "stdout()", "stderr()"].iter().any(|word| source.contains(word));
        assert!(module == "cli" || !file.ends_with(".rs") || !prints, "{file} prints");
    }
}

//! Finds the test files of RSpec.

use super::{Cases, Framework, Group, pattern};
use crate::store::{Language, SourceTest};

pub(super) const RSPEC: Framework = Framework {
    runners: &["rspec"],
    settings_files: &[".rspec", "Gemfile"],
    is_test_code: |path| path.ends_with("_spec.rb"),
    parse,
    test: |path, _, _| {
        let suite = path.trim_end_matches(".rb").replace('/', ".");
        path.starts_with("spec/").then(|| SourceTest::new(Language::Ruby, suite))
    },
};

fn parse(_: &str, text: &str) -> Vec<Group> {
    let is_generated =
        pattern!(r"(?m)\.each\w*.* do \|.*\n\s*(it|context|describe|specify)\b").is_match(text);
    let examples = pattern!(
        r#"(?m)^\s*(x?)(?:(?:it|its|specify|example|scenario)(?:\(| +["'{:]| do\b)|(it_behaves_like|it_should_behave_like|include_examples)\b)"#
    );
    let examples: Vec<_> = examples.captures_iter(text).collect();
    let skips_file =
        pattern!(r"(?m)^(RSpec\.)?(xdescribe|describe.*\b(skip|pending|if|unless)\b:)")
            .is_match(text);
    let may_be_skipped = skips_file || examples.iter().all(|example| &example[1] == "x");
    let cases = examples
        .iter()
        .map(|example| Cases { fewest: 1, is_generated: is_generated || example.get(2).is_some() });
    Group::of_file(cases, may_be_skipped)
}

//! Finds the test files of RSpec.

use failfirst_engine::history::test_name::dotted_path;

use super::file_rules::{FileRules, captured, from_root};
use super::outline::{Block, Class, Outline, Runs, indented, split_outside_brackets};
use super::{Framework, patterns};
use crate::store::{Language, SourceTest};

pub(super) const RSPEC: Framework = Framework {
    runners: &["rspec"],
    root_files: &[".rspec", "Gemfile"],
    is_settings: |path| path == ".rspec" || path == "Rakefile" || path.ends_with("_helper.rb"),
    rules,
    is_test_code: |path| path.ends_with("_spec.rb"),
    parse,
    test: |path, _| Some(SourceTest::new(Language::Ruby, dotted_path(path, ".rb"))),
};

patterns! {
    PATTERN_OPTION = r#"(?m)^--(?:pattern|default-path)[= ]+["']?([^"'\s]+)"#;
    EXCLUDE_OPTION = r#"exclude[-_]pattern[= ]+["']?([^"'\s]+)"#;
    TAG_FILTER = r"filter_run_excluding|--tag[= ]+\W?~";
    /// Metadata after the name of a group or an example.
    TAG = r", *(?::\w|\w+:[^:])";
    /// The metadata that Rails gives every file.
    SPEC_TYPE = r", *(?:type:|:type *=>) *:\w+";
    BLOCK_COMMENT = r"(?ms)^=begin.*?^=end|^__END__.*";
    STRING = r#""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'"#;
    /// The start of a heredoc, and the word that ends it.
    HEREDOC = r#"<<[-~]?["']?([A-Z_]+)\b"#;
    GROUP = r"^(?:(?:::)?RSpec\.)?[xf]?(?:describe|context|feature)\b";
    EXAMPLE = r#"^[xf]?(?:it|its|specify|example|scenario)(?:\s*[({]| +[":%]| do\b)"#;
    /// `it_behaves_like`, or a project's own name for it.
    SHARED_EXAMPLES = r"^(?:it_\w+|include_examples)\b";
    LOOP = r"\.(?:each\w*|times|upto|map)\b";
    /// A call or metadata that skips examples, or expects them to fail.
    SKIP = r"^(?:RSpec\.)?x(?:it|specify|example|scenario|describe|context|feature)\b|(?:^|[\s{:(])(?:skip|pending)(?:_for|_if)?\b";
    /// A condition in the metadata of a group or an example.
    CONDITION = r"\b(?:if|unless):|:(?:if|unless) *=>";
    /// Text after the name of an example that gives it a body.
    BODY = r"\bdo\b|\{|[,(\\]$|&";
}

fn rules(settings: &str) -> FileRules {
    let globs = |option| {
        let lists = captured(option, settings).into_iter();
        lists.flat_map(|list| split_outside_brackets(list, ',')).map(from_root).collect::<Vec<_>>()
    };
    let mut files = globs(&PATTERN_OPTION);
    files.extend(files.is_empty().then(|| from_root("spec")));
    let rules = FileRules::default().require(files).exclude(globs(&EXCLUDE_OPTION));
    rules.filter_tags_if(TAG_FILTER.is_match(settings))
}

/// Reads a file's blocks from its indentation.
fn parse(text: &str) -> Vec<Class> {
    let code = BLOCK_COMMENT.replace_all(text, "");
    let mut outline = Outline::new(Class::default());
    let mut lines = indented(code.lines()).filter(|(_, line)| !line.starts_with('#'));
    while let Some((indent, line)) = lines.next() {
        if let Some(heredoc) = HEREDOC.captures(line) {
            lines.find(|(_, line)| *line == &heredoc[1]);
        }
        let line = STRING.replace_all(line, "\"\"");
        let (block, runs) = read_line(&line);
        outline.add(indent, block, runs);
        if SKIP.is_match(&line) {
            outline.may_skip();
        }
    }
    outline.into_classes()
}

fn read_line(line: &str) -> (Block, Runs) {
    let runs = if CONDITION.is_match(line) { Runs::UNKNOWN } else { Runs::ONCE };
    let runs = Runs { is_tagged: TAG.is_match(&SPEC_TYPE.replace(line, "")), ..runs };
    if GROUP.is_match(line) {
        (Block::Group, runs)
    } else if EXAMPLE.is_match(line) {
        // An example with no body is pending.
        (Block::Case(None), runs.skipped_if(!BODY.is_match(line)))
    } else if SHARED_EXAMPLES.is_match(line) {
        (Block::Case(None), Runs::REPEATED)
    } else if line.starts_with("module ") || line.starts_with("class ") {
        (Block::Other, Runs::ONCE)
    } else {
        (Block::Other, if LOOP.is_match(line) { Runs::REPEATED } else { Runs::UNKNOWN })
    }
}

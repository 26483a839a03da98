//! Parses the output of Maven Surefire and Failsafe, 2.x and 3.x.
//!
//! Parsing has three stages. `parser` turns lines into `events`. Since parallel modules share one
//! console, `interleaving` then assigns the events to the runs that printed them. Finally
//! `events_to_results` turns each run's events into results.

mod counts_line;
mod events;
mod events_to_results;
mod failed_case;
mod failure_summary;
mod failure_trace;
mod interleaving;
mod maven_build;
mod nested_classes;
mod parser;
mod tree_reporter;

pub(super) use parser::FORMAT;

use super::pattern;
use super::text_parsing::is_dotted_name as is_class_name;

const FORMAT_NAME: &str = "surefire";

/// Returns whether a name is that of a class with its package, such as `org.x.CartTest`.
fn is_packaged_class(name: &str) -> bool {
    let is_capitalized = |(_, simple): (&str, &str)| simple.starts_with(char::is_uppercase);
    name.rsplit_once('.').is_some_and(is_capitalized) && is_class_name(name)
}

/// Returns the text after Maven's log level, such as `[ERROR] `, and after whatever precedes that.
fn after_log_level(text: &str) -> &str {
    let usual = ["[INFO] ", "[ERROR] "].iter().find_map(|level| text.strip_prefix(level));
    match usual {
        Some(rest) if !rest.starts_with('[') => return rest,
        None if !text.contains('[') => return text,
        _ => {}
    }
    let level =
        pattern!(r"^(?:[^\[]{0,40}(?:\[[^\]]*\] ?)?)??(?:\[(?:INFO|WARN|WARNING|ERROR)\](?: |$))+");
    level.find(text).map_or(text, |found| &text[found.end()..])
}

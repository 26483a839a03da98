//! Finds the jobs that are shards of one test run, and removes the shard number from their names,
//! so that they count as one variant (build configuration).
//!
//! A number in a name is a shard number if the same name comes with each number from 0 or 1 upward.
//! `shard 2` needs no more evidence. `2/4` needs only the first or most of its series, which
//! `JDK 8/11` does not have. A bare matrix value could as well be a version, so its jobs must also
//! have run different tests.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::LazyLock;

use failfirst_engine::history::DEFAULT_VARIANT;
use regex::Regex;

use super::variant_name::{Job, VariantTag};

/// Matches a number in a job's name that may be a shard number, with any word or key before it and
/// any total after it, as in `shard 2/4` or `NODE=2`.
static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?i)(?:(?<word>(?:shard|split|chunk)[ _-]?)|(?<key>\w+=|#))?(?<index>[0-9]+)(?<of>(?:/| of )[0-9]+)?";
    Regex::new(pattern).expect("a valid pattern")
});

/// A job name with one number taken out. Jobs that are shards of one test run have the same
/// pattern.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Pattern {
    before: String,
    /// The word or key just before the possible shard number in a job's name, such as `shard `.
    prefix: String,
    /// The number of shards that follows the shard number in a job's name, such as `/4`.
    total: String,
    after: String,
    /// Whether the possible shard number has neither a word like `shard` before it nor a total like
    /// `/4` after it.
    is_bare: bool,
}

/// Finds the jobs that are shards, and moves the shard number from each one's `tag.name` to its
/// `tag.shard`, so that they share a name. Returns how many more jobs can be added before shard
/// detection must run again.
pub(super) fn merge(jobs: &[Job], tags: &mut [VariantTag]) -> usize {
    let mut indexes: HashMap<_, Vec<usize>> = HashMap::new();
    for (index, tag) in tags.iter().enumerate().filter(|(_, tag)| tag.shard.is_none()) {
        indexes.entry((&jobs[index].0.workflow, &tag.name)).or_default().push(index);
    }
    let mut series: BTreeMap<_, BTreeMap<u16, Vec<usize>>> = BTreeMap::new();
    for ((workflow, name), indexes) in indexes {
        for (pattern, number) in patterns(name) {
            let shards = series.entry((workflow, pattern)).or_default();
            shards.entry(number).or_default().extend(&indexes);
        }
    }
    let mut append_limit = usize::MAX;
    for ((_, pattern), shards) in series {
        if !pattern.is_shard_series(&shards) {
            continue;
        }
        if pattern.is_bare {
            let margin = votes_for_shards(jobs, &shards);
            // One more job can flip one build's vote, which moves the margin by two.
            append_limit = append_limit.min(margin.unsigned_abs().saturating_sub(1) / 2);
            if margin <= 0 {
                continue;
            }
        }
        let name = pattern.without_number(shards.len());
        for (number, indexes) in shards {
            for index in indexes {
                let tag = &mut tags[index];
                let shard = Some(format!("{number}{}", pattern.total));
                if tag.shard.is_none() {
                    (tag.name, tag.shard, tag.is_numbered) = (name.clone(), shard, false);
                }
            }
        }
    }
    append_limit
}

/// Returns a job's name with its shard removed, such as `test` for `test (2/4)`. There is one
/// result for each number in the name that has a word like `shard` or a total like `/4`.
pub fn names_without_shard(name: &str) -> Vec<String> {
    let numbered = patterns(name).filter(|(pattern, _)| !pattern.is_bare);
    numbered.map(|(pattern, _)| pattern.without_number(0)).collect()
}

/// Finds each number in a job's name that could be a shard number, and returns it with the rest of
/// the name.
fn patterns(name: &str) -> impl Iterator<Item = (Pattern, u16)> {
    NUMBER.captures_iter(name).filter_map(|found| {
        let part = |group: &str| found.name(group).map_or("", |part| part.as_str());
        let before = &name[..found.get_match().start()];
        let after = &name[found.get_match().end()..];
        let continues = |c: char| c.is_alphanumeric() || c == '.';
        let is_bare = part("word").is_empty() && part("of").is_empty();
        let is_value = !part("key").is_empty()
            || before.trim_end().ends_with(['(', '[', ',']) && after.starts_with([')', ']', ',']);
        let pattern = Pattern {
            before: before.to_owned(),
            prefix: format!("{}{}", part("word"), part("key")),
            total: part("of").to_owned(),
            after: after.to_owned(),
            is_bare,
        };
        let stands_alone = !before.ends_with(continues) && !after.starts_with(continues);
        Some((pattern, part("index").parse().ok()?))
            .filter(|_| stands_alone && (is_value || !is_bare))
    })
}

/// Returns the number of builds in which these possible shards ran disjoint sets of tests, minus
/// the number in which they shared a test. A positive result means that they are shards. One build
/// alone can mislead, if two of its jobs failed early.
fn votes_for_shards(jobs: &[Job], shards: &BTreeMap<u16, Vec<usize>>) -> isize {
    let mut builds: HashMap<&str, BTreeMap<u16, BTreeSet<u64>>> = HashMap::new();
    for (&number, indexes) in shards {
        let shard = indexes.iter().map(|&index| jobs[index]);
        for (record, job) in shard.filter(|(_, job)| !job.sketch.is_empty()) {
            let build = builds.entry(&record.build.name).or_default();
            build.entry(number).or_default().extend(&job.sketch);
        }
    }
    let vote = |build: &BTreeMap<u16, BTreeSet<u64>>| {
        let mut seen = BTreeSet::new();
        if build.values().flatten().all(|test| seen.insert(test)) { 1 } else { -1 }
    };
    builds.values().filter(|build| build.len() > 1).map(vote).sum()
}

impl Pattern {
    /// Whether the numbers seen with this pattern form a series of shards.
    fn is_shard_series(&self, shards: &BTreeMap<u16, Vec<usize>>) -> bool {
        let (Some(&first), Some(&last)) = (shards.keys().next(), shards.keys().next_back()) else {
            return false;
        };
        match self.total.trim_start_matches(|c: char| !c.is_ascii_digit()).parse::<u16>() {
            Ok(total) => last <= total && (first <= 1 || 2 * shards.len() > total.into()),
            Err(_) => first <= 1 && last > first && usize::from(last - first) + 1 == shards.len(),
        }
    }

    /// Returns the job name without the shard number and its punctuation, such as `test` for
    /// `test (2/4)`.
    fn without_number(&self, shards: usize) -> String {
        let is_gap = |c: char| " ,-_/:".contains(c);
        // A matrix often gives the number of shards as its next value.
        let total = self.after.strip_prefix(&format!(", {shards}"));
        let total = total.filter(|rest| rest.starts_with([')', ']', ',']));
        let before = self.before.trim_end_matches(is_gap);
        let after = total.unwrap_or(&self.after);
        let name = match (before.strip_suffix(['(', '[']), after.strip_prefix([')', ']'])) {
            (Some(before), Some(after)) => format!("{}{after}", before.trim_end_matches(is_gap)),
            (None, _) if !before.is_empty() => format!("{before}{after}"),
            _ => format!("{before}{}", after.trim_start_matches(is_gap)),
        };
        if name.trim().is_empty() { DEFAULT_VARIANT.to_owned() } else { name.trim().to_owned() }
    }
}

#[cfg(test)]
mod tests {
    use super::patterns;

    #[test]
    fn a_name_reads_well_without_its_shard() {
        for (name, expected) in [
            ("test (ubuntu-22.04, 2)", Some("test (ubuntu-22.04)")),
            ("test (2, 3.11)", Some("test (3.11)")),
            ("test (2/4, linux)", Some("test (linux)")),
            ("test (a, 2, 4, b)", Some("test (a, b)")),
            ("test: [2]", Some("test")),
            ("e2e - Shard 2 of 4 (linux)", Some("e2e (linux)")),
            ("Test / split2", Some("Test")),
            ("openjdk8 NODE_INDEX=2 DB=h2", Some("openjdk8 DB=h2")),
            ("group=2,os=linux", Some("os=linux")),
            ("shard-2", Some("default")),
            ("variant-2", None),
            ("test (Java 2)", None),
            ("test (1.2, h2)", None),
        ] {
            let found = patterns(name).find(|&(_, number)| number == 2);
            let variant = found.map(|(pattern, _)| pattern.without_number(4));
            assert_eq!(variant.as_deref(), expected, "{name}");
        }
    }
}

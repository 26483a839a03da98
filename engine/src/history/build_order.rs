//! Orders a history's builds: by number where their names are numbered, and otherwise by start
//! time. Names are never sorted as text, which would put build 10 before build 9.

use std::collections::BTreeMap;

use jiff::Timestamp;

/// The error for a build that has neither a number nor a start time to order it by.
#[derive(Debug, thiserror::Error)]
#[error(
    "cannot tell when build \"{build}\" ran among the others; number every build, or give each a start time"
)]
pub struct UnorderedBuild {
    /// The build's name.
    pub build: String,
}

/// A build's name, and its start time if that is known.
pub(super) type BuildStart<'a> = (&'a str, Option<Timestamp>);

/// Builds whose names differ only in their numbers, such as `run-9` and `run-10`. Each entry has
/// the numbers in a build's name, and the build's index.
type Series = Vec<(Vec<u128>, usize)>;

/// Orders builds, given the name and start time of each. Returns the indexes of the builds that can
/// be ordered, oldest first, and then the indexes of the rest.
pub fn order_builds(builds: &[(&str, Option<Timestamp>)]) -> (Vec<usize>, Vec<usize>) {
    let mut series = main_series(builds);
    if are_hashes(builds.iter().map(|&(name, _)| name)) || is_reordered_as_dates(builds, &series) {
        series.clear();
    }
    sort_builds(builds, &series)
}

/// Whether enough builds are numbered for the numbers to give their order. Most must be, since a
/// few names can look numbered by chance.
pub(super) fn is_mostly_numbered(numbered: usize, builds: usize) -> bool {
    2 * numbered > builds
}

/// Returns the builds whose names differ only in their numbers (`run-9`, `run-10`), sorted by
/// number, if more than half of all builds share one such pattern. Otherwise the list is empty.
pub(super) fn main_series(builds: &[BuildStart<'_>]) -> Series {
    // Numbers compare only in names of one pattern: `main-7` says nothing of `pr-9`.
    let mut by_pattern: BTreeMap<String, Series> = BTreeMap::new();
    for (index, (name, _)) in builds.iter().enumerate() {
        if let Some((pattern, numbers)) = numbers(name) {
            by_pattern.entry(pattern).or_default().push((numbers, index));
        }
    }
    let is_main = |series: &Series| is_mostly_numbered(series.len(), builds.len());
    let mut series = by_pattern.into_values().find(is_main).unwrap_or_default();
    series.sort_by_cached_key(|&(ref numbers, index)| {
        (numbers.clone(), builds[index].1, builds[index].0)
    });
    series
}

/// Orders the numbered builds in `series` by number, and fits the other builds in by start time.
/// Returns the indexes of the ordered builds, oldest first, and then those of the builds that
/// cannot be ordered.
pub(super) fn sort_builds(builds: &[BuildStart<'_>], series: &Series) -> (Vec<usize>, Vec<usize>) {
    let mut ranks = vec![None; builds.len()];
    for (rank, &(_, index)) in series.iter().enumerate() {
        ranks[index] = Some((rank, true));
    }

    // Any other build goes after as many numbered ones as started before it.
    let starts: Option<Vec<_>> = series.iter().map(|&(_, index)| builds[index].1).collect();
    if let Some(mut starts) = starts {
        starts.sort_unstable();
        for (rank, (_, start)) in ranks.iter_mut().zip(builds).filter(|(rank, _)| rank.is_none()) {
            *rank = start.map(|start| (starts.partition_point(|&other| other <= start), false));
        }
    }
    let (mut ordered, unordered): (Vec<usize>, _) =
        (0..builds.len()).partition(|&index| ranks[index].is_some() || builds.len() == 1);
    ordered.sort_by_key(|&index| (ranks[index], builds[index].1, builds[index].0));
    (ordered, unordered)
}

/// Whether a word is all hexadecimal digits, and long enough to be a commit hash.
fn is_hex(word: &str) -> bool {
    const SHORTEST_HASH: usize = 7;
    word.len() >= SHORTEST_HASH && word.chars().all(|c| c.is_ascii_hexdigit())
}

/// Whether a word looks like a commit hash, and cannot be a decimal number.
fn is_hash(word: &str) -> bool {
    is_hex(word) && !word.chars().all(|c| c.is_ascii_digit())
}

/// Whether the names are all commit hashes of one length. One short hash in 27 has no letter, so in
/// a short history most names can look like numbers.
fn are_hashes<'a>(mut names: impl Iterator<Item = &'a str> + Clone) -> bool {
    let hash = names.clone().find(|name| is_hash(name));
    hash.is_some_and(|hash| names.all(|name| is_hex(name) && name.len() == hash.len()))
}

/// Whether the numbered build names in `series` could all be dates with the year last, such as
/// `17.05.2024`, and would sort differently as dates than as numbers. `1.2.10` and `1.2.11` need no
/// such care: they agree as versions and as dates.
fn is_reordered_as_dates(builds: &[BuildStart<'_>], series: &Series) -> bool {
    let dates = series.iter().map(|(numbers, index)| as_date(numbers, builds[*index].0));
    dates.collect::<Option<Vec<_>>>().is_some_and(|dates| {
        !dates.is_sorted() || !dates.is_sorted_by_key(|&(year, one, other, _)| (year, other, one))
    })
}

/// Reads a build name's numbers as a date with the year last, if they can be one. Returns the year,
/// the day and the month in their written order, and the time of day.
pub(super) fn as_date<'a>(
    numbers: &'a [u128],
    name: &str,
) -> Option<(u128, u128, u128, &'a [u128])> {
    let &[one @ 1..=31, other @ 1..=31, year, ref clock @ ..] = numbers else { return None };
    let mut groups = name.split(|c: char| !c.is_ascii_digit()).filter(|group| !group.is_empty());
    let is_year = groups.nth(2).is_some_and(|year| [2, 4].contains(&year.len()));
    (is_year && one.min(other) <= 12 && !name.starts_with('v')).then_some((year, one, other, clock))
}

/// Splits a build name into its pattern (the text without digits) and its numbers. Accepts names
/// such as `12`, `build-12`, `12-abc1234`, `1,200` and `2024-05-17_0930`.
pub(super) fn numbers(name: &str) -> Option<(String, Vec<u128>)> {
    let is_digit = |c: char| c.is_ascii_digit();
    // A name like `push:release-2@COMMIT` says what was built, but not when.
    if name.rsplit_once('@').is_some_and(|(_, commit)| is_hex(commit)) {
        return None;
    }
    let words: Vec<&str> = name.split(['-', '_', ' ']).filter(|word| !is_hash(word)).collect();
    let name = words.join("-").replace(',', "");

    let groups: Vec<&str> =
        name.split(|c| !is_digit(c)).filter(|group| !group.is_empty()).collect();
    let pattern = name.replace(is_digit, "");
    // Several numbers in one name give an order only in a version or a date.
    if groups.is_empty()
        || groups.len() > 1 && pattern.contains(|c: char| c.is_alphabetic() && !"TZv".contains(c))
    {
        return None;
    }
    Some((pattern, groups.iter().map(|group| group.parse().ok()).collect::<Option<_>>()?))
}

#[cfg(test)]
mod tests {
    use jiff::Timestamp;

    fn order<'a>(builds: &[(&'a str, Option<i64>)]) -> (Vec<&'a str>, Vec<&'a str>) {
        let at = |second: i64| Timestamp::from_second(second).unwrap();
        let starts: Vec<_> = builds.iter().map(|&(name, second)| (name, second.map(at))).collect();
        let (ordered, unordered) = super::order_builds(&starts);
        let names = |all: Vec<usize>| all.into_iter().map(|index| builds[index].0).collect();
        (names(ordered), names(unordered))
    }

    #[test]
    fn numbers_beat_times_and_text() {
        assert_eq!(order(&[("10", Some(1)), ("9", Some(2)), ("100", None)]).0, ["9", "10", "100"]);
        assert_eq!(order(&[("run-10", None), ("run-9", None)]).0, ["run-9", "run-10"]);
        for names in [
            ["999", "1,002"],
            ["9.0", "10.0"],
            ["9-fed9999", "10-abc1234"],
            ["20240105-235900", "20240106-000100"],
            ["2024-01-31", "2024-02-01"],
        ] {
            assert_eq!(order(&[(names[1], Some(1)), (names[0], Some(2))]).0, names);
        }
        let stray = [("1", Some(30)), ("2", Some(10)), ("latest", Some(40)), ("3", Some(20))];
        assert_eq!(order(&stray).0, ["1", "2", "3", "latest"]);
    }

    #[test]
    fn versions_are_not_taken_for_dates() {
        for names in [
            ["1.2.9", "1.2.10", "1.3.0"],
            ["1.2.10", "1.2.11", "1.2.12"],
            ["1.2.10", "1.2.11", "1.10.2"],
            ["v1.2.11", "v1.3.10", "v2.1.10"],
        ] {
            assert_eq!(order(&[(names[2], None), (names[0], None), (names[1], None)]).0, names);
        }
        // As dates these come the other way round, so only a start time can order them.
        assert_eq!(order(&[("1.3.24", None), ("15.2.24", None)]).0, [""; 0]);
        assert_eq!(order(&[("1.3.24", Some(2)), ("15.2.24", Some(1))]).0, ["15.2.24", "1.3.24"]);
    }

    #[test]
    fn hashes_and_mixed_series_are_ordered_by_time() {
        let hashes = [("a000001", Some(3)), ("a000002", Some(1)), ("1234567", Some(2))];
        assert_eq!(order(&hashes).0, ["a000002", "1234567", "a000001"]);
        let mostly_digits = [("1234567", Some(2)), ("9234567", Some(1)), ("abc1234", Some(3))];
        assert_eq!(order(&mostly_digits).0, ["9234567", "1234567", "abc1234"]);
        let pushes = [("push:main@0000001", Some(2)), ("push:main@0000002", Some(1))];
        assert_eq!(order(&pushes).0[0], "push:main@0000002");
        assert_eq!(order(&[("main-1", Some(2)), ("pr-2", Some(1))]).0, ["pr-2", "main-1"]);
        assert_eq!(order(&[("01-02-2024", Some(2)), ("31-01-2024", Some(1))]).0[0], "31-01-2024");
    }

    #[test]
    fn a_build_with_no_number_and_no_time_is_unordered() {
        assert_eq!(
            order(&[("2", None), ("latest", None), ("1", None)]),
            (vec!["1", "2"], vec!["latest"])
        );
        assert_eq!(order(&[("beta", None), ("alpha", None)]), (vec![], vec!["beta", "alpha"]));
    }
}
